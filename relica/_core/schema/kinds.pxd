from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.long cimport PyLong_Check
from cpython.unicode cimport PyUnicode_Check

from relica._core.schema.buffer cimport Buffer, append_float32


cdef class Kind:
    cdef readonly str label, wire
    cdef readonly object cls
    cdef public bint may_loop
    cdef bint is_float32

    cdef object check(self, object value, object holder)
    cdef int write(self, Buffer out, object value) except -1
    cdef object wrong_type(self, object value, str wanted)


cdef object check_text(Kind kind, object value, str role)


# Positions are most of what changes, so these two spare a float32 the call of its kind.
cdef inline bint needs_no_check(Kind kind, object value) noexcept:
    return (
        kind.is_float32
        and PyFloat_CheckExact(value)
        and <float>PyFloat_AS_DOUBLE(value) == PyFloat_AS_DOUBLE(value)
    )


cdef inline int write_primitive(Buffer out, Kind kind, object value) except -1:
    if kind.is_float32 and PyFloat_CheckExact(value):
        return append_float32(out, <float>PyFloat_AS_DOUBLE(value))
    return kind.write(out, value)


cdef inline bint same(object old, object new) except -1:
    """Primitives are the same by value, anything else by identity."""
    if old is new:
        return True
    if PyFloat_CheckExact(old) and PyFloat_CheckExact(new):
        return PyFloat_AS_DOUBLE(old) == PyFloat_AS_DOUBLE(new)
    return (PyLong_Check(old) or PyUnicode_Check(old)) and old == new
