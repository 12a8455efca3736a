from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy


cdef class Buffer:
    cdef char* data
    cdef Py_ssize_t size, capacity

    cdef int reserve(self, Py_ssize_t extra) except -1
    cdef int raw(self, const char* data, Py_ssize_t size) except -1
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


cdef inline int append_float32(Buffer out, float value) except -1:
    cdef uint32_t bits
    memcpy(&bits, &value, 4)
    return append_fixed(out, bits, 4)


cdef inline int append_index(Buffer out, uint64_t index) except -1:
    """The same as `number`, for the ids and indexes that every operation has."""
    if index < 0x80:
        return append_fixed(out, index, 1)
    if index <= 0xFF:
        return append_fixed(out, 0xCC | index << 8, 2)
    if index <= 0xFFFF:
        return append_fixed(out, 0xCD | index << 8, 3)
    return out.number(index)
