from libc.stdint cimport uint64_t


cdef class Buffer:
    cdef char* data
    cdef Py_ssize_t size, capacity

    cdef int reserve(self, Py_ssize_t extra) except -1
    cdef int raw(self, const char* data, Py_ssize_t size) except -1
    cdef int float32(self, float value) except -1
    cdef int float64(self, double value) except -1
    cdef int number(self, double value) except -1
    cdef int string(self, object text) except -1


cdef inline int append_fixed(Buffer out, uint64_t value, int width) except -1:
    cdef int shift
    if out.size + width > out.capacity:
        out.reserve(width)
    cdef char* end = out.data + out.size
    for shift in range(width):
        end[shift] = <char>(value >> (8 * shift))
    out.size += width
    return 0
