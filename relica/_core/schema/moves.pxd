from relica._core.schema.mirrors cimport ListMirror, Script


cdef int rewrite(ListMirror mirror, Script script, dict wanted, Py_ssize_t size) except -1
