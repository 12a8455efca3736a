from typing import Annotated

from relica.protocol.codes import FrameCode
from relica.rooms.reservation import LEGACY_SUFFIX
from relica.schema import Private, Schema, StateView
from tests.support.rooms import Logged, World


class Player(Schema):
    secret: Annotated[str, Private()] = "hidden"


class Table(Schema):
    round: int = 0
    players: dict[str, Player]


class Stateful(Logged):
    def on_create(self, options):
        self.state = Table()

    def on_join(self, client, options):
        self.state.players[client.session_id] = Player()
        client.send("hello")

    def on_drop(self, client, code):
        self.allow_reconnection(client, 10)


async def test_a_joiner_gets_the_state_on_join_made_before_its_messages():
    world = World(Stateful)
    first = await world.join()
    legacy = await world.enter(await world.reserve(), process_id=LEGACY_SUFFIX)
    assert legacy.codes == [FrameCode.JOIN_ROOM, FrameCode.ROOM_STATE, FrameCode.ROOM_DATA]
    assert first.state() == legacy.state(legacy=True)
    assert list(first.state()["players"]) == [first.session_id, legacy.session_id]


async def test_changes_share_one_patch_and_leave_no_timer_behind():
    world = World(Stateful)
    first, second = await world.join(), await world.join()
    room = world.room(first)
    await world.advance(1)
    assert world.clock.pending == 0

    for number in range(1, 101):
        room.state.round = number
        await world.advance(0.01)
    await world.advance(1)

    assert len(second.frames(FrameCode.ROOM_STATE_PATCH)) == 21
    assert first.packets[-1] is second.packets[-1]
    assert (second.state()["round"], world.clock.pending) == (100, 0)


async def test_a_message_can_wait_for_the_patch_and_a_patch_for_the_game():
    world = World(Stateful)
    socket = await world.join()
    room = world.room(socket)
    room.patch_rate = None
    room.broadcast("scored", after_next_patch=True)
    room.state.round = 1
    await world.advance(10)
    assert len(socket.codes) == 3
    room.broadcast_patch()
    assert socket.codes[3:] == [FrameCode.ROOM_STATE_PATCH, FrameCode.ROOM_DATA]


async def test_the_last_changes_arrive_before_a_disconnect():
    world = World(Stateful)
    socket = await world.join()
    room = world.room(socket)
    room.state = Table(round=9)
    room.disconnect()
    await world.advance()
    assert socket.state() == {"round": 9, "players": {}}


async def test_a_view_given_after_joining_shows_its_owner_alone_what_it_holds():
    world = World(Stateful)
    owner, other = await world.join(), await world.join()
    room = world.room(owner)
    client = room.clients[0]
    client.view = StateView()
    client.view.add(room.state.players[client.session_id])
    await world.advance(1)
    assert owner.state()["players"][owner.session_id]["secret"] == "hidden"
    assert not any(b"hidden" in packet.data for packet in other.packets)


async def test_an_automatic_reconnection_mends_the_state_that_the_client_kept():
    world = World(Stateful)
    old = await world.join()
    room = world.room(old)
    old.drop()
    room.state.players = {"new": Player()}
    new = await world.come_back(old, skip_handshake=True)
    assert new.frames(FrameCode.JOIN_ROOM)[0].endswith(b"\x06schema")
    old.packets += new.packets[1:]
    assert list(old.state()["players"]) == ["new"]
