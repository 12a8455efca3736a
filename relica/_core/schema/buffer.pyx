# cython: language_level=3, auto_pickle=False
"""A growing run of bytes, and the schema format's little-endian primitives."""

from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.float cimport FLT_MAX
from libc.math cimport fabs
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy


cdef class Buffer:
    """Bytes that grow as they are written."""

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef int reserve(self, Py_ssize_t extra) except -1:
        cdef Py_ssize_t capacity = max(256, 2 * (self.size + extra), self.expected + 8)
        cdef char* data = <char*>PyMem_Realloc(self.data, capacity)
        if data == NULL:
            raise MemoryError
        self.data, self.capacity = data, capacity
        return 0

    cdef int raw(self, const char* data, Py_ssize_t size) except -1:
        if not size:
            return 0
        if self.size + size >= self.capacity:
            self.reserve(size)
        memcpy(self.data + self.size, data, size)
        self.size += size
        return 0

    cdef int float64(self, double value) except -1:
        cdef uint64_t bits
        memcpy(&bits, &value, 8)
        return append_fixed(self, bits, 8)

    cdef int number(self, double value) except -1:
        """The shortest form that loses nothing."""
        # Haxe reads a larger whole number as negative.
        if -2147483648.0 <= value <= 2147483647.0 and value == <int64_t>value:
            return append_integer(self, <int64_t>value)
        if fabs(value) <= FLT_MAX and <float>value == value:
            append_fixed(self, 0xCA, 1)
            return append_float32(self, <float>value)
        append_fixed(self, 0xCB, 1)
        return self.float64(value)

    cdef int string(self, object text) except -1:
        cdef Py_ssize_t size
        cdef const char* utf8 = PyUnicode_AsUTF8AndSize(text, &size)
        if size < 32:
            append_fixed(self, 0xA0 | size, 1)
        else:
            append_unsigned(self, 0xD9, size)
        return self.raw(utf8, size)


cdef inline int append_sized(Buffer out, uint8_t prefix, int step, int64_t value) except -1:
    """Prefixes come in threes, for bodies of one, two and four bytes."""
    append_fixed(out, prefix + step, 1)
    return append_fixed(out, <uint64_t>value, 1 << step)


cdef inline int append_unsigned(Buffer out, uint8_t prefix, int64_t value) except -1:
    return append_sized(out, prefix, (value > 0xFF) + (value > 0xFFFF), value)


cdef inline int append_integer(Buffer out, int64_t value) except -1:
    if -32 <= value < 128:
        return append_fixed(out, <uint64_t>value, 1)
    if value > 0:
        return append_unsigned(out, 0xCC, value)
    return append_sized(out, 0xD0, (value < -0x80) + (value < -0x8000), value)
