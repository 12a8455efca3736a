from relica._core.schema.containers cimport StateDict
from relica._core.schema.kinds cimport Kind


cdef class StateSet(set):
    cdef Kind kind
    cdef StateDict members

    cdef dict checked(self, object items, object holder)
    cdef int change(self, object gone, dict added) except -1
