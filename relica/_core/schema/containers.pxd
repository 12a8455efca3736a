from relica._core.schema.kinds cimport Kind
from relica._core.schema.nodes cimport Watcher


cdef class StateList(list):
    cdef Kind kind
    cdef Watcher watcher

    cdef list checked(self, object items)
    cdef Py_ssize_t position(self, object index) except -1
    cdef int splice(self, Py_ssize_t start, Py_ssize_t stop, list items) except -1
    cdef int report(self, Py_ssize_t start, list old, list new) except -1
    cdef int report_removal(self, Py_ssize_t index) except -1
    cdef int report_shuffle(self) except -1


cdef class StateDict(dict):
    cdef Kind kind, key_kind
    cdef Watcher watcher

    cdef dict checked(self, object entries, object holder)
    cdef int report(self, object keys) except -1
