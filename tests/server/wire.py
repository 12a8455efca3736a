"""A WebSocket client that does only what a test tells it to: it need not read, or answer pings."""

import asyncio
import zlib
from contextlib import asynccontextmanager

import pytest
from yarl import URL

from relica.protocol import websocket as frames
from relica.protocol.websocket import BINARY
from relica.testing import ServerError

MASK = b"\x01\x80\xfe\x37"
KEY = "dGhlIHNhbXBsZSBub25jZQ=="


def client_frame(payload, opcode=BINARY, final=True, deflated=False):
    plain = frames.frame(payload)
    header = bytearray(plain[: len(plain) - len(payload)])
    header[0] = final << 7 | deflated << 6 | opcode
    header[1] |= 0x80
    return bytes(header) + MASK + bytes(byte ^ MASK[n % 4] for n, byte in enumerate(payload))


def deflate(data):
    deflater = zlib.compressobj(wbits=-15)
    return (deflater.compress(data) + deflater.flush(zlib.Z_SYNC_FLUSH))[:-4]


async def refusal(call):
    with pytest.raises(ServerError) as caught:
        await call
    return caught.value.code, caught.value.reason


async def eventually(condition):
    async with asyncio.timeout(30):
        for _ in iter(lambda: bool(condition()), True):
            await asyncio.sleep(0.005)


class Wire:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.head = b""

    def send(self, *args, **options):
        self.writer.write(client_frame(*args, **options))

    async def receive(self):
        """`(first byte, payload)`."""
        async with asyncio.timeout(30):
            first, size = await self.reader.readexactly(2)
            if size >= 126:
                size = int.from_bytes(await self.reader.readexactly(2 if size == 126 else 8))
            return first, await self.reader.readexactly(size)

    async def closing(self):
        """The payload of the close frame."""
        while (frame := await self.receive())[0] != 0x80 | frames.CLOSE:
            pass
        return frame[1]

    async def close_code(self):
        return int.from_bytes((await self.closing())[:2])


@asynccontextmanager
async def connected(url, request):
    """Send the text of an HTTP request, and read the head of its reply."""
    wire = Wire(*await asyncio.open_connection(URL(url).host, URL(url).port))
    try:
        wire.writer.write(request.encode(errors="surrogateescape"))
        wire.head = await asyncio.wait_for(wire.reader.readuntil(b"\r\n\r\n"), 30)
        yield wire
    finally:
        wire.writer.transport.abort()


def upgrade(path, extensions=None, key=KEY):
    offer = f"Sec-WebSocket-Extensions: {extensions}\r\n" if extensions else ""
    return (
        f"GET {path} HTTP/1.1\r\nHost: test\r\nUpgrade: WebSocket\r\nConnection: Upgrade\r\n"
        f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n{offer}\r\n"
    )


@asynccontextmanager
async def joined(booted, extensions=None):
    """A wire that has joined an `echo` room, and that room."""
    seat = await booted.server.reserve_seat("echo")
    path = f"/{seat['processId']}/{seat['roomId']}?sessionId={seat['sessionId']}"
    async with connected(booted.url, upgrade(path, extensions)) as wire:
        wire.send(b"\x0a")
        while not (await wire.receive())[1].startswith(b"\x0d"):
            pass
        yield wire, booted.server.matchmaker.get_room_by_id(seat["roomId"])
