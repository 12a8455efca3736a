"""What a room sends a client that comes back, and one that may be too old for its state."""

import asyncio
import gc
import time
import weakref
from typing import Annotated

import pytest

from relica import Room, Server
from relica.protocol.codes import FrameCode
from relica.schema import Schema, StateView, Streamed
from relica.testing import boot
from tests.support.rooms import World

EMPTIED = b"\xff\x01\x0a"


class Diary(Schema):
    lines: list[str]


class Spark(Schema):
    pass


class Sky(Schema):
    sparks: Annotated[set[Spark], Streamed(2)]


class Desk(Room):
    auto_dispose = False

    def on_create(self, options):
        self.state = Diary(lines=["a", "b"])

    def on_join(self, client, options):
        client.view = StateView()

    async def on_drop(self, client, code):
        await self.allow_reconnection(client, 5)


class Night(Room):
    def on_create(self, options):
        self.state = Sky(sparks=[Spark() for _ in range(5)])


@pytest.mark.parametrize("confirmed", [False, True])
async def test_a_list_is_refilled_only_if_the_client_may_have_missed_its_shift(confirmed):
    world = World(Desk)
    socket = await world.join()
    world.room(socket).state.lines.pop(0)
    await world.advance(0.1)
    socket.received_until = time.monotonic() if confirmed else 0

    socket.drop()
    await world.advance()
    (state,) = (await world.come_back(socket)).frames(FrameCode.ROOM_STATE)

    assert (EMPTIED in state) is not confirmed


async def test_a_pong_tells_the_room_what_has_arrived():
    server = Server()
    server.define("desk", Desk)
    async with boot(server, heartbeat_seconds=0.01) as booted:
        joined = await booted.client().create("desk")
        (client,) = server.matchmaker.get_room_by_id(joined.room_id).clients
        transport, joined_at = client.deliver.__self__, time.monotonic()

        async with asyncio.timeout(30):
            while transport.received_until <= joined_at:
                await joined.ping()
        assert transport.received_until < time.monotonic()


async def test_the_view_of_a_client_that_never_comes_back_is_let_go():
    world = World(Desk)
    socket = await world.join()
    room = world.room(socket)
    view = weakref.ref(room.clients[0].view)

    socket.drop()
    await world.advance(6)
    room.state.lines.clear()
    await world.advance(1)
    gc.collect()

    assert view() is None


async def test_a_stream_keeps_a_pace_for_each_client_that_has_no_view():
    server = Server()
    server.define("night", Night)
    async with boot(server, frozen=True) as booted:
        for _ in range(2):
            joined = await booted.client().join_or_create("night")
            assert len(joined.state["sparks"]) == 2
            await booted.advance(1)
            await joined.ping()
            assert len(joined.state["sparks"]) == 5


async def test_a_new_client_that_is_slow_to_acknowledge_is_not_taken_for_an_old_one():
    world = World(Night)
    seat = await world.reserve()
    socket = await world.open_socket(seat.room_id, seat.session_id)
    await world.advance(2)
    assert socket.codes == [0x2A, FrameCode.LEAVE_ROOM]

    socket.ack()
    socket.leave()  # Its answer to the question.
    await world.advance(1)
    assert socket.close_code is None and socket.frames(FrameCode.ROOM_STATE)

    socket.leave()
    await world.advance(1)
    assert socket.close_code == 4000
