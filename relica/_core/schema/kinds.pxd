from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.long cimport PyLong_Check
from cpython.unicode cimport PyUnicode_Check

from relica._core.schema.buffer cimport Buffer


cdef class Kind:
    cdef readonly str label, wire
    cdef readonly object cls, quantized
    cdef public bint may_loop
    cdef bint is_float32
    cdef int int_width  # Unless the width varies, or the int may not fit a long long.
    cdef int shared_ints  # So many of `small_ints` are in range.

    cdef object check(self, object value, object holder)
    cdef int write(self, Buffer out, object value) except -1
    cdef object node_of(self, object value)
    cdef object wrong_type(self, object value, str wanted)


cdef tuple small_ints


cdef inline bint same(object old, object new) except -1:
    """Primitives are the same by value, anything else by identity."""
    if old is new:
        return True
    if PyFloat_CheckExact(old) and PyFloat_CheckExact(new):
        return PyFloat_AS_DOUBLE(old) == PyFloat_AS_DOUBLE(new)
    return (PyLong_Check(old) or PyUnicode_Check(old)) and old == new
