cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint64_t

from relica._core.schema.buffer cimport Buffer
from relica._core.schema.kinds cimport Kind
from relica._core.schema.nodes cimport Field, Watcher


cdef class Ref(Watcher):
    cdef long long ref_id
    cdef object cls
    cdef int type_id


cdef class Edit:
    cdef Ref ref
    cdef Buffer source
    cdef Py_ssize_t start, stop
    cdef list gained, lost


@cython.final
cdef class Script(Buffer):
    cdef long long ref_id
    cdef Py_ssize_t start
    cdef bint selected
    cdef list gained, lost

    cdef void begin(self, Ref ref) noexcept
    cdef Edit end(self, Ref ref)
    cdef int operation(self, uint8_t code) except -1
    cdef int operation_at(self, uint8_t code, Py_ssize_t index) except -1
    cdef int value(self, Kind kind, object value) except -1
    cdef int lose(self, object value) except -1
    cdef int assign(self, PyObject** slots, Field field, object value) except -1


cdef class Mirror:
    cdef Mirror blank(self)
    cdef int list_children(self, list children) except -1
    cdef int describe(self, Script script, bint resync) except -1


cdef class ObjectMirror(Mirror):
    cdef tuple fields
    cdef uint64_t covered_bits
    cdef list values

    cdef PyObject** slots(self) noexcept


cdef class ListMirror(Mirror):
    cdef Kind kind
    cdef list values

    cdef int put(self, Script script, Py_ssize_t index, object value) except -1
    cdef bint prepend(self, Script script, object value) except -1
    cdef int delete(self, Script script, list indexes) except -1
    cdef int truncate(self, Script script, Py_ssize_t size) except -1
    cdef int clear(self, Script script) except -1


cdef class MapMirror(Mirror):
    cdef Kind kind
    cdef dict values, indexes
    cdef list free_indexes

    cdef int put(self, Script script, object key, object value) except -1
    cdef int write_entry(self, Script script, uint8_t code, object key, object value) except -1
    cdef int clear(self, Script script) except -1


cdef ObjectMirror object_mirror(tuple fields, uint64_t covered_bits)
cdef ListMirror list_mirror(Kind kind)
cdef MapMirror map_mirror(Kind kind)
