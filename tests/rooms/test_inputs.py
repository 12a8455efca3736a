import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relica import MatchmakeError, Server
from relica.protocol.codes import ProtocolError
from relica.protocol.inputs import InputReader, input_frame, read_timed_frame, value_reader
from relica.rooms.inputs.rewind import Rewind
from relica.schema import Schema, float32, uint8
from relica.testing import boot
from tests.support.rooms import Logged, World


class Move(Schema):
    seq: uint8 = 0
    dx: float32 = 0
    dy: float32 = 0.5
    tool: Literal["axe", "bow"] = "axe"


class Dot(Schema):
    x: float = 0


def seq(number):
    return b"\x13\x80" + bytes([number])


async def playing(**options):
    """A world, a client's socket, and its inputs, which nothing consumes."""

    class Game(Logged):
        def on_create(self, _):
            self.inputs = self.define_input(Move, **options)
            self.state = Dot()

        def on_drop(self, client, code):
            self.allow_reconnection(client, 5)

    world = World(Game)
    socket = await world.join()
    return world, socket, world.room(socket).inputs.get(socket.session_id)


async def acknowledged(world, socket):
    await world.advance(0.05)
    return read_timed_frame(socket.packets[-1].data)[2]


async def test_a_patch_acknowledges_what_was_consumed_or_overflowed_and_no_more():
    world, socket, inputs = await playing(buffer_max_size=6)
    for number in range(1, 8):
        socket.connection.receive(seq(number))
    assert (len(inputs), inputs.latest.seq, await acknowledged(world, socket)) == (6, 7, 1)
    assert inputs.next().seq == 2
    assert [move.seq for move in inputs.take(2)] == [3, 4]
    assert next(iter(inputs)).seq == 5
    assert [move.seq for move in inputs.peek()] == [6, 7]
    assert (inputs.consumed_count, await acknowledged(world, socket)) == (5, 5)
    inputs.clear()
    assert (inputs.drain(), await acknowledged(world, socket)) == ([], 7)


async def test_a_client_that_only_watches_gets_one_timed_frame_for_each_patch():
    world, socket, _ = await playing()
    for _ in range(3):
        world.room(socket).state.x += 1
        await world.advance(0.05)
    assert socket.codes == [0x2A, 0x8E, 0x8F, 0x8F, 0x8F]


async def test_0_17_is_welcomed_again_and_gets_only_plain_frames_that_have_changes():
    world, first, _ = await playing()
    seat = await world.reserve()
    socket = await world.open_socket(seat.room_id, seat.session_id)
    await world.advance(2)
    socket.leave()  # As it answers the room's LEAVE_ROOM.
    socket.ack()
    world.room(first).state.x += 1
    await world.advance(0.2)
    assert (socket.codes, socket.close_code) == ([0x2A, 0x0C, 0x0A, 0x0E, 0x0F], None)


async def test_an_idle_input_stands_in_and_acknowledges_nothing():
    world, socket, inputs = await playing(idle=lambda inputs: {"seq": inputs.latest.seq + 100})
    socket.connection.receive(seq(1))
    assert [(move.seq, inputs.was_idle) for _ in "ab" for move in inputs] == [
        (1, False),
        (101, True),
    ]
    assert (inputs.next(idle=True).seq, inputs.next(idle=inputs.latest).seq) == (0, 1)
    assert (inputs.next(idle=False), inputs.take(1)) == (None, [])
    assert await acknowledged(world, socket) == 1
    assert world.room(socket).inputs.get("nobody").drain() == []


async def test_a_repeated_seq_is_dropped_and_still_acknowledged():
    world, socket, inputs = await playing(seq_field="seq")
    for number in (5, 5, 7, 6):
        socket.connection.receive(seq(number))
    assert (inputs.at(7).seq, inputs.at(6)) == (7, None)
    assert [move.seq for move in inputs] == [5, 7]
    assert await acknowledged(world, socket) == 4


@pytest.mark.parametrize(("sent", "dx"), [("nan", -1), ("inf", 1), ("-inf", -1)])
async def test_no_input_holds_a_number_that_is_not_finite(sent, dx):
    _, socket, inputs = await playing(sanitize={"dx": (-1, 1)})
    value = struct.pack("<f", float(sent))
    socket.connection.receive(b"\x13\x81" + value + b"\x82" + value)
    assert (inputs.latest.dx, inputs.latest.dy) == (dx, 0.5)


async def test_a_field_keeps_what_the_client_sent_whatever_sanitize_made_of_it():
    def no_bow_while_even(move):
        move.tool = move.tool if 1 // (move.seq % 3) and move.seq % 2 else "axe"

    world, socket, inputs = await playing(sanitize=no_bow_while_even)
    for frame in (seq(4) + b"\x83\xa3bow", seq(3), seq(1), b"\x13\x43"):
        socket.connection.receive(frame)
    assert [move.tool for move in inputs] == ["axe", "bow", "axe"]
    assert world.room(socket).failures == [("sanitize", ZeroDivisionError)]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"\x13\x81\x00", "cut short"),
        (b"\x13\x84\x00", "unknown"),
        (b"\x13\x83\xa3gun", "Move.tool must be one of"),
        (b"\x13" + b"\x80\x01" * 5, "a field twice"),
        (b"\x14\x01" + bytes(9), "8 that are new"),
        (b"\x14\xd0\x80" + bytes(65), "at most 64"),
        (b"\x94\x41" + bytes(200), "at most 64"),
        (b"\x14\x01\xff", "cut short"),
    ],
)
async def test_a_bad_input_is_named_and_ends_its_socket(frame, cause):
    _, socket, _ = await playing()
    socket.connection.receive(frame)
    [(code, text)] = socket.errors
    assert (code, socket.close_code, cause in text) == (4217, 4002, True)


@given(st.sampled_from([0x13, 0x14, 0x93, 0x94]), st.binary(max_size=40))
def test_noise_raises_nothing_but_a_protocol_error(code, noise):
    reader = InputReader([value_reader(wire) for wire in ("number", "string", "bigint64")])
    with suppress(ProtocolError):
        assert len(reader.read(bytes([code]) + noise)) <= 8


async def test_a_drop_clears_the_inputs_and_a_return_counts_afresh():
    world, socket, inputs = await playing()
    socket.connection.receive(input_frame(b"\x80\x09", 500, 100))
    socket.drop()
    await world.advance(0.1)
    assert (len(inputs), world.clock.pending) == (0, 1), "only the seat's alarm is left"
    again = await world.come_back(socket)
    again.connection.receive(input_frame(b"", 700, 100))
    assert (inputs.next().seq, inputs.render_time, inputs.reckon_time) == (0, 600, 700)
    assert await acknowledged(world, again) == 1


class Nested(Schema):
    moves: list[Move]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda room: room.define_input(dict), "must be a Schema class"),
        (lambda room: room.define_input(Nested), "Nested.moves cannot be"),
        (lambda room: room.define_input(Move, sanitize={"tool": (0, 1)}), "no number of Move"),
        (lambda room: room.define_input(Move, sanitize={"dx": (1, 0)}), "(lowest, highest)"),
        (lambda room: room.define_input(Move, seq_field="sek"), "no number of Move"),
        (lambda room: room.define_input(Move, idle={"dz": 0}), "dz"),
        (lambda room: room.define_input(Move, tick_rate=-30), "tick_rate"),
        (lambda room: [room.define_input(Move) for _ in "ab"], "once"),
        (lambda room: room.allow_rewind_state(), "after define_input"),
    ],
)
async def test_a_mistake_in_defining_inputs_is_named(call, cause, caplog):
    class Game(Logged):
        on_exception = Logged.__base__.on_exception

        def on_create(self, options):
            call(self)

    with pytest.raises(MatchmakeError):
        await World(Game).reserve()
    assert cause in str(caplog.records[0].exc_info[1])


@dataclass
class Target:
    x: float
    shielded: bool = False


def test_rewinding_blends_or_holds_within_its_window():
    early, late, blinker, stranger = Target(0), Target(0), Target(0), Target(-1)
    targets = [early]
    rewind = Rewind(100, lambda: 300, lambda _: None)
    rewind.attach_all(lambda: targets, ["x", "shielded"]).attach(blinker, ["x"], interpolate="step")
    for time in range(50, 301, 50):
        early.x = late.x = blinker.x = time
        early.shielded = time >= 250
        targets = [early, late] if time >= 250 else [early]
        rewind.record(time)
    early.x = 999

    assert [rewind.at(225).value(one, "x") for one in (early, late, blinker, stranger)] == [
        *(225, 250, 200, -1)
    ]
    assert [rewind.at(time).value(early, "shielded") for time in (249, 250)] == [False, True]
    assert [rewind.at(time).value(early, "x") for time in (1, 0, 10**9)] == [200, 300, 300]
    assert rewind.last_seen_by("nobody").read(early, ["x"]) == {"x": 300}


@pytest.mark.parametrize("place", [[0, 0], Dot()])
def test_a_field_that_is_edited_in_place_is_refused_and_not_read_as_it_is_now(place):
    rewind = Rewind(100, lambda: 50, lambda _: None).attach(target := Target(place), ["x"])
    rewind.record(50)
    with pytest.raises(TypeError, match=r"Target\.x is a (list|Dot)"):
        rewind.at(50).value(target, "x")


async def test_the_test_client_sends_inputs_from_a_moment_that_it_saw():
    class Range(Logged):
        def on_create(self, options):
            self.state, self.inputs = Dot(), self.define_input(Move)
            self.rewind = self.allow_rewind_state().attach(self.state, ["x"])
            self.set_fixed_timestep(self.step, 20)

        def step(self, step):
            self.state.x += 1
            for client in self.clients:
                for move in self.inputs.get(client.session_id):
                    seen = self.rewind.last_seen_by(client.session_id)
                    client.send("shot", [move.tool, seen.value(self.state, "x")])

    server = Server()
    server.define("range", Range)
    async with boot(server, frozen=True) as booted:
        room = await booted.client().create("range")
        await booted.advance(0.2)
        shown_at, shown = room.server_time, room.state["x"]
        await booted.advance(0.2)
        await room.send_input(Move(tool="bow"), render_time=shown_at)
        await booted.advance(0.1)
        assert await room.wait_for("shot") == ["bow", shown]
        assert (room.last_processed, room.state["x"] - shown) == (1, 6)


async def test_a_room_without_inputs_says_so():
    socket = await World(Logged).join()
    socket.connection.receive(seq(1))
    assert socket.errors == [(4217, "room 'game' has not called define_input")]
