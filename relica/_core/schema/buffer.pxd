from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy


cdef extern from "Python.h":
    bint PY_LITTLE_ENDIAN
    uint64_t swap_bytes "__builtin_bswap64" (uint64_t value) noexcept


cdef class Buffer:
    cdef char* data
    cdef Py_ssize_t size, capacity
    cdef Py_ssize_t expected  # The size that it is likely to reach.

    cdef int reserve(self, Py_ssize_t extra) except -1
    cdef int raw(self, const char* data, Py_ssize_t size) except -1
    cdef int float64(self, double value) except -1
    cdef int number(self, double value) except -1
    cdef int string(self, object text) except -1


cdef inline int append_fixed(Buffer out, uint64_t value, int width) except -1:
    """Stores all eight bytes, which is one instruction, and keeps the first `width`."""
    if out.size + 8 > out.capacity:
        out.reserve(8)
    if not PY_LITTLE_ENDIAN:
        value = swap_bytes(value)
    memcpy(out.data + out.size, &value, 8)
    out.size += width
    return 0


cdef inline uint32_t float32_bits(float value) noexcept:
    cdef uint32_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef inline int append_float32(Buffer out, float value) except -1:
    return append_fixed(out, float32_bits(value), 4)


cdef inline int append_index(Buffer out, uint64_t index) except -1:
    """The same as `number`, for the ids and indexes that every operation has."""
    if index < 0x80:
        return append_fixed(out, index, 1)
    if index <= 0xFF:
        return append_fixed(out, 0xCC | index << 8, 2)
    if index <= 0xFFFF:
        return append_fixed(out, 0xCD | index << 8, 3)
    return out.number(index)
