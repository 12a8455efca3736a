cimport cython
from cpython.ref cimport Py_INCREF, Py_XDECREF, PyObject
from libc.stdint cimport uint64_t

from relica._core.schema.kinds cimport Kind


cdef extern from *:
    void prefetch "__builtin_prefetch" (const void* address) noexcept


cdef enum:
    RECENT_FIELDS = 64
    BACKLOG_NOTES = 16
    MAX_FIELDS = 63


# A public number of a fixed width that is never None. A float32 has an `int_width` of 0.
cdef struct FixedField:
    int offset
    int int_width


cdef class Watcher:
    cdef Watcher next
    cdef object watched

    cdef int note_fields(self, uint64_t bits) except -1
    cdef int note_set(self, Py_ssize_t index) except -1
    cdef int note_insert(self, Py_ssize_t index) except -1
    cdef int note_delete(self, Py_ssize_t index) except -1
    cdef int note_key(self, object key) except -1
    cdef int note_clear(self) except -1
    cdef int note_all(self) except -1
    cdef int wake(self) except -1


@cython.final
cdef class Backlog:
    cdef bint is_open
    cdef int count
    cdef PyObject* watchers[BACKLOG_NOTES]
    cdef uint64_t bits[BACKLOG_NOTES]

    cdef int drain(self) except -1


cdef class Layout:
    cdef readonly tuple fields
    cdef readonly dict by_name
    cdef tuple constants, factories, containers
    cdef uint64_t private_bits, fixed_bits
    cdef FixedField fixed[MAX_FIELDS]
    cdef PyObject* recent[RECENT_FIELDS]


cdef class Node:
    cdef Layout layout
    cdef Watcher watcher
    cdef Backlog backlog
    cdef object __weakref__


cdef class Field:
    cdef readonly str name
    cdef readonly Kind kind
    cdef Py_ssize_t offset
    cdef readonly Py_ssize_t index
    cdef readonly uint64_t shown_by, items_shown_by, items_hidden_by
    cdef readonly object streamed
    cdef readonly bint optional, filtered
    cdef readonly str container

    cdef int store(self, Node node, object value) except -1
    cdef object empty(self)


cdef class ChildKind(Kind):
    cdef int refuse_loop(self, object value, object holder) except -1


cdef inline PyObject** slot_of(Node node, Field field) noexcept:
    return <PyObject**>(<char*><PyObject*>node + field.offset)


cdef inline object read_slot(Node node, Field field):
    cdef PyObject* value = slot_of(node, field)[0]
    return None if value == NULL else <object>value


cdef inline void write_slot(Node node, Field field, object value) noexcept:
    cdef PyObject** slot = slot_of(node, field)
    cdef PyObject* old = slot[0]
    Py_INCREF(value)
    slot[0] = <PyObject*>value
    Py_XDECREF(old)


cdef inline int wake_all(Watcher watcher) except -1:
    while watcher is not None:
        watcher.wake()
        watcher = watcher.next
    return 0
