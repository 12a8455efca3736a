# cython: language_level=3, auto_pickle=False, binding=False
"""A message's way out: one packet for all its receivers, framed once, written with one call."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy


cdef extern from "<sys/socket.h>":
    Py_ssize_t send_to_kernel "send" (int descriptor, const void* data, size_t size, int flags)


cdef enum:
    FINAL = 0x80
    BINARY = 2


cpdef bytes frame(bytes payload, int opcode=BINARY):
    """A whole WebSocket frame, as a server sends it."""
    cdef Py_ssize_t index, size = len(payload)
    cdef Py_ssize_t size_bytes = 0 if size < 126 else 2 if size < 65536 else 8
    cdef bytes framed = PyBytes_FromStringAndSize(NULL, 2 + size_bytes + size)
    cdef uint8_t* out = <uint8_t*>PyBytes_AS_STRING(framed)
    out[0] = FINAL | opcode
    out[1] = size if size_bytes == 0 else 126 if size_bytes == 2 else 127
    for index in range(size_bytes):
        out[1 + size_bytes - index] = <uint8_t>(<uint64_t>size >> (8 * index))
    memcpy(out + 2 + size_bytes, PyBytes_AS_STRING(payload), size)
    return framed


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Packet:
    """One frame. Every receiver of a broadcast is given the same packet.

    `followed` says that they are about to be given another, so the two can share a system call.
    """

    cdef readonly bytes data
    cdef readonly bint followed
    cdef bytes plain, deflated

    def __cinit__(self, bytes data not None, bint followed=False):
        self.data, self.followed = data, followed


def deliver(bytes data not None, clients):
    """Gives one packet to each client. Any of them may leave meanwhile."""
    cdef Packet packet = Packet.__new__(Packet, data)
    for client in tuple(clients):
        client.deliver(packet)


cdef class SentTotals:
    """What all the senders of a server have sent."""

    cdef readonly uint64_t bytes_sent, messages_sent


cdef class Sender:
    """The writing half of a WebSocket. Nothing else may write to its transport.

    With `deflate`, it is what frames a packet of `deflate_from_bytes` or more.
    """

    cdef object transport, is_closing, deflate
    cdef SentTotals totals
    cdef bytes held
    cdef readonly uint64_t bytes_written
    cdef Py_ssize_t deflate_from_bytes
    cdef int descriptor
    cdef bint stopped, may_be_behind

    def __init__(
        self, transport, SentTotals totals not None, deflate, Py_ssize_t deflate_from_bytes
    ):
        self.transport, self.is_closing, self.totals = transport, transport.is_closing, totals
        self.deflate, self.deflate_from_bytes = deflate, deflate_from_bytes
        self.descriptor = -1 if self.is_closing() else transport.get_extra_info("socket").fileno()
        self.may_be_behind = True

    def send(self, Packet packet not None, /):
        if self.stopped or self.transport is None:
            return
        cdef bytes framed = self.framed(packet)
        self.totals.bytes_sent += len(framed)
        self.totals.messages_sent += 1
        if self.held is not None:
            framed, self.held = self.held + framed, None
        if packet.followed:
            self.held = framed
        else:
            self.write_out(framed)

    def write(self, bytes framed not None, /):
        """For what is not a message: the handshake's reply, or a control frame."""
        self.write_out(framed)

    def stop_sending(self):
        """Ignores packets from now on. `write` still works, for a close frame."""
        self.stopped = True

    cdef write_out(self, bytes framed):
        """Goes straight to the kernel, and leaves to the transport only what is left over."""
        # The loop closes a lost connection a turn before it says so, and the number is reused.
        if self.is_closing():
            return
        self.bytes_written += len(framed)
        if self.may_be_behind and self.transport.get_write_buffer_size():
            self.transport.write(framed)
            return
        cdef Py_ssize_t size = len(framed)
        cdef Py_ssize_t sent = send_to_kernel(self.descriptor, <char*>framed, size, 0)
        self.may_be_behind = sent < size
        if self.may_be_behind:  # After an error too, which the transport then meets for itself.
            self.transport.write(framed[max(sent, 0):])

    cdef bytes framed(self, Packet packet):
        if self.deflate is not None and len(packet.data) >= self.deflate_from_bytes:
            if packet.deflated is None:
                packet.deflated = self.deflate(packet.data)
            return packet.deflated
        if packet.plain is None:
            packet.plain = frame(packet.data)
        return packet.plain
