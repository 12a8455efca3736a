# cython: language_level=3, auto_pickle=False, binding=False
"""Writes a message's payload as JavaScript clients read it."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy

import msgspec

cdef object UNSET = msgspec.UNSET
cdef object pack = msgspec.msgpack.Encoder().encode

cdef int64_t MAX_SAFE_INTEGER = 2**53 - 1

cdef enum:
    FLOAT64 = 0xCB
    UINT64 = 0xCF
    INT64 = 0xD3


@cython.final
cdef class PayloadWriter:
    """`explain(value, pack)` says what in a value cannot be sent.

    `enlarge(value)` gives a copy whose integers past 64 bits are extensions.
    `header_of(message_type)` gives the bytes that go before a message's payload.
    """

    cdef object explain, enlarge, header_of

    def __init__(self, explain, enlarge, header_of=None):
        self.explain, self.enlarge, self.header_of = explain, enlarge, header_of

    def payload(self, value):
        """`UNSET` is no payload. Integers up to 2^53 reach JavaScript as numbers, not as BigInt."""
        return self.after(b"", value)

    def message(self, message_type, payload=UNSET):
        """Without a payload, JavaScript receives `undefined`."""
        return self.after(self.header_of(message_type), payload)

    cdef bytes after(self, bytes header, object value):
        if value is UNSET:
            return header
        cdef bytes body
        try:
            try:
                body = pack(value)
            except OverflowError:
                value = self.enlarge(value)
                body = pack(value)
        except TypeError as error:
            raise TypeError(self.explain(value, pack)) from error
        cdef Py_ssize_t start = len(header), size = len(body)
        cdef bytes whole = PyBytes_FromStringAndSize(NULL, start + size)
        cdef uint8_t* out = <uint8_t*>PyBytes_AS_STRING(whole)
        memcpy(out, <char*>header, start)
        memcpy(out + start, <char*>body, size)
        if memchr(out + start, UINT64, size) or memchr(out + start, INT64, size):
            widen_to_floats(out + start, size)
        return whole


cdef void widen_to_floats(uint8_t* data, Py_ssize_t size) noexcept:
    """Both forms take nine bytes, so one flat pass over the values can overwrite them in place."""
    cdef Py_ssize_t body, offset = 0
    while offset < size:
        body = body_size(data + offset, size - offset - 1)
        if body >= size - offset:  # Only a game's own `msgspec.Raw` can be cut short.
            return
        if data[offset] == UINT64 or data[offset] == INT64:
            widen(data + offset)
        offset += 1 + body


cdef inline void widen(uint8_t* value) noexcept:
    cdef int64_t number = <int64_t>big_endian(value + 1, 8)
    if not (0 if value[0] == UINT64 else -MAX_SAFE_INTEGER) <= number <= MAX_SAFE_INTEGER:
        return
    cdef double widened = <double>number
    cdef uint64_t bits
    cdef int index
    memcpy(&bits, &widened, 8)
    value[0] = FLOAT64
    for index in range(8):
        value[8 - index] = <uint8_t>(bits >> (8 * index))


cdef inline Py_ssize_t body_size(const uint8_t* value, Py_ssize_t available) noexcept:
    """The bytes between a MessagePack prefix and the next. Items of a container have their own."""
    cdef uint8_t prefix = value[0]
    if 0xA0 <= prefix < 0xC0:
        return prefix - 0xA0
    if not 0xC4 <= prefix <= 0xDF:
        return 0
    cdef int length_size = LENGTH_SIZES[prefix - 0xC4]
    if length_size > available:
        return length_size
    return FIXED_SIZES[prefix - 0xC4] + length_size + big_endian(value + 1, length_size)


cdef inline uint64_t big_endian(const uint8_t* data, int size) noexcept:
    cdef uint64_t number = 0
    cdef int index
    for index in range(size):
        number = number << 8 | data[index]
    return number


# From prefix 0xC4 on: bin, ext, float, uint, int, fixext, str, array and map.
cdef uint8_t[28] FIXED_SIZES = [
    0, 0, 0, 1, 1, 1, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17, 0, 0, 0, 2, 4, 2, 4,
]
cdef uint8_t[28] LENGTH_SIZES = [
    1, 2, 4, 1, 2, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 0, 0, 0, 0,
]
