cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport uint8_t, uint64_t

from relica._core.schema.buffer cimport Buffer, append_fixed, append_index
from relica._core.schema.kinds cimport Kind, same
from relica._core.schema.nodes cimport Field, Watcher


cdef enum:
    REPLACE = 0x00
    CLEAR = 0x0A
    DELETE = 0x40
    ADD = 0x80
    DELETE_AND_ADD = 0xC0
    TYPE_ID = 0xD5
    SELECT = 0xFF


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

    cdef Edit end(self, Ref ref)
    cdef Edit part(self, Ref ref, Py_ssize_t start, Py_ssize_t stop)
    cdef void reset(self) noexcept
    cdef int operation_at(self, uint8_t code, Py_ssize_t index) except -1
    cdef int value(self, Kind kind, object value) except -1
    cdef int lose(self, object value) except -1
    cdef int assign(self, PyObject** slots, Field field, object value) except -1


# These are functions because a method cannot be inlined into another module.
cdef inline void begin(Script script, Ref ref) noexcept:
    script.ref_id, script.start, script.selected = ref.ref_id, script.size, False
    if script.gained is not None or script.lost is not None:
        script.gained = script.lost = None


cdef inline int select(Script script) except -1:
    script.selected = True
    if script.ref_id < 0x80:
        return append_fixed(script, SELECT | script.ref_id << 8, 2)
    if 0xFF < script.ref_id <= 0xFFFF:
        return append_fixed(script, SELECT | 0xCD << 8 | script.ref_id << 16, 4)
    append_fixed(script, SELECT, 1)
    return append_index(script, script.ref_id)


cdef inline int operation(Script script, uint8_t code) except -1:
    # Replacing the child in field 21 is the byte TYPE_ID, which must not follow a child.
    if not script.selected or code == TYPE_ID:
        select(script)
    return append_fixed(script, code, 1)


cdef inline int assign_primitive(
    Script script, PyObject** slots, Field field, object value
) except -1:
    """`Script.assign`, for a field that never holds a child."""
    cdef PyObject* old = slots[field.index]
    if same(<object>old, value):
        return 0
    Py_INCREF(value)
    slots[field.index] = <PyObject*>value
    Py_DECREF(<object>old)
    if value is None:
        return operation(script, DELETE | field.index)
    operation(script, ADD | field.index)
    return field.kind.write(script, value)


cdef class Mirror:
    cdef Mirror blank(self)
    cdef int list_children(self, list children) except -1
    cdef int describe(self, Script script) except -1
    cdef int redescribe(self, Script script, double since) except -1


cdef class CollectionMirror(Mirror):
    cdef Field field
    cdef Kind kind
    cdef double unsettled_at


cdef class ObjectMirror(Mirror):
    cdef tuple fields
    cdef uint64_t covered_bits
    cdef list values

    cdef PyObject** slots(self) noexcept


cdef class ListMirror(CollectionMirror):
    cdef list values

    cdef int write_items(self, Script script, uint8_t code) except -1
    cdef int put(self, Script script, Py_ssize_t index, object value) except -1
    cdef bint prepend(self, Script script, object value) except -1
    cdef int delete(self, Script script, list indexes) except -1
    cdef int truncate(self, Script script, Py_ssize_t size) except -1
    cdef int clear(self, Script script) except -1


cdef class MapMirror(CollectionMirror):
    cdef dict values, indexes, freed_at
    cdef bint is_set
    cdef list peak
    cdef list free_indexes

    cdef int put(self, Script script, object key, object value) except -1
    cdef int write_entry(self, Script script, uint8_t code, object key, object value) except -1


cdef ObjectMirror object_mirror(tuple fields, uint64_t covered_bits)
cdef CollectionMirror collection_mirror(Field field)
