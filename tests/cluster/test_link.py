import asyncio
import socket

import pytest

from relica.cluster.link import Link, NotAPeer


class Wire:
    """Both ends of a link, and what the end that dialled has written since the handshake."""

    async def connect(self, dialler_keys, listener_keys):
        near, far = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
        self.dialler, self.listener = Link(*near), Link(*far)
        await asyncio.gather(
            self.dialler.prove(dialler_keys, True), self.listener.prove(listener_keys, False)
        )
        self.written, self.deliver = [], near[1].write
        near[1].write = self.written.append

    async def frame(self, *message):
        self.dialler.send(*message)
        await asyncio.sleep(0)
        return self.written.pop()


@pytest.fixture
async def wire():
    wire = Wire()
    await wire.connect(["new", "old"], ["old", "new"])  # Half way through a rotation.
    yield wire
    wire.dialler.abort()
    wire.listener.abort()


async def test_a_token_cannot_be_read_on_the_wire(wire):
    frame = await wire.frame("join", "a player's token")
    assert b"token" not in frame
    wire.deliver(frame)
    assert await wire.listener.receive() == [["join", "a player's token"]]
    wire.listener.send("welcome")
    assert await wire.dialler.receive() == [["welcome"]]


async def test_an_altered_frame_breaks_the_link(wire):
    frame = bytearray(await wire.frame("pay", 1))
    frame[10] ^= 1
    wire.deliver(frame)
    with pytest.raises(NotAPeer):
        await wire.listener.receive()


async def test_a_repeated_frame_breaks_the_link(wire):
    wire.deliver(await wire.frame("pay", 1) * 2)
    assert await wire.listener.receive() == [["pay", 1]]
    with pytest.raises(NotAPeer):
        await wire.listener.receive()
