from typing import Annotated

import msgspec
import pytest

from relica import Room, message
from relica.errors import SetupError
from relica.sim import Refused
from tests.support.rooms import Logged, World


class Move(msgspec.Struct):
    x: float
    y: Annotated[int, msgspec.Meta(ge=0)] = 0


class Game(Logged):
    @message("move")
    def move(self, client, move: "Move"):
        self.log.append(move)

    @message(7)
    @message("seven")
    async def seven(self, client, text: str = "nothing"):
        self.log.append(text)
        return text.upper()

    @message("blob", binary=True)
    def blob(self, client, data):
        client.send_bytes("blob", data[::-1])

    @message("buy")
    async def buy(self, client):
        raise Refused("poor", "it costs 5 gold")

    @message("bug")
    def bug(self, client):
        raise KeyError("a secret")

    @message("unsendable")
    def unsendable(self, client):
        return object()


async def joined(room_class=Game, **details):
    world = World(room_class, **details)
    socket = await world.join()
    return world, world.room(socket), socket


async def test_handlers_get_validated_payloads_in_the_order_sent_and_before_the_drop():
    world, room, socket = await joined()
    socket.say(7, "first")
    socket.connection.receive(b"\x0d\xa4move" + bytes.fromhex("d4 72 40 91 a1 78 01"))
    socket.say("seven")
    socket.say("move", {"x": 2, "y": 3})
    socket.drop()
    await world.advance()
    assert room.log[1:6] == ["first", Move(1.0), "nothing", Move(2.0, 3), ("drop", 1006)]


async def test_bytes_pass_undecoded_and_pings_are_echoed():
    _, _, socket = await joined()
    socket.connection.receive(b"\x11\xa4blob\xc1\x02")
    socket.connection.receive(b"\x12")
    assert [packet.data for packet in socket.packets[1:]] == [b"\x11\xa4blob\x02\xc1", b"\x12"]


BAD_INPUT = [
    (b"", "empty"),
    (b"\x63", "byte 99"),
    (b"\x0d\xa4nope", "no handler for 'nope'"),
    (b"\x11\xa4move", "no handler for 'move'"),
    (b"\x0d\xa4move\x92\x01", "ends too early"),
    (b"\x0d\xa4move\x82\xa1x\x01\xa1y\xff", "`int` >= 0 - at `$.y`"),
    (b"\x0d\xa4move" + b"\x91" * 40 + b"\x01", "nested more than 32"),
]


@pytest.mark.parametrize("closes", [True, False])
@pytest.mark.parametrize(("data", "cause"), BAD_INPUT)
async def test_bad_input_is_explained_to_its_sender_alone(data, cause, closes):
    world, room, socket = await joined()
    room.close_on_bad_input = closes
    bystander = await world.join()
    socket.connection.receive(data)
    await world.advance()
    ((code, text),) = socket.errors
    assert code == 4217
    assert cause in text
    assert socket.close_code == (4002 if closes else None)
    assert (len(bystander.packets), bystander.close_code, room.failures) == (1, None, [])


async def test_every_request_is_answered_and_none_closes_the_socket():
    world, room, socket = await joined()
    for number, request in enumerate(
        [(7, "a"), ("move", {"x": 1}), ("buy",), ("nope",), (7, 5), ("bug",), ("unsendable",)]
    ):
        socket.request(number, *request)
    await world.advance()
    replies = [reply[1:] for reply in sorted(socket.responses)]
    assert replies[:3] == [(0, "A"), (0, None), (1, "poor")]
    faults = [(status, fault["name"]) for status, fault in replies[3:]]
    assert faults == [(2, "no_handler"), (2, "invalid_payload"), (2, "Error"), (2, "Error")]
    assert room.failures == [("on_message", KeyError), ("on_message", TypeError)]
    assert socket.close_code is None


async def test_a_refusal_names_its_reason_and_a_bug_keeps_its_text():
    world, _, socket = await joined()
    socket.say("bug")
    socket.say("buy")
    await world.advance()
    assert socket.errors == [(526, "handling 'bug' failed"), (4218, "poor: it costs 5 gold")]
    assert socket.close_code is None


async def test_the_wildcard_takes_what_no_other_handler_does():
    class Wild(Game):
        def move(self, client, move):
            self.log.append("overridden")

        @message("*")
        def rest(self, client, kind, payload):
            self.log.append((kind, payload))

    world, room, socket = await joined(Wild)
    other_room = await world.matchmaker.create_room("game")
    other_room.on_message("late", lambda client: room.log.append("wrong room"))
    remove = room.on_message("late", lambda client, payload: room.log.append("added"))
    socket.say("move")
    socket.say("late")
    remove()
    socket.say("late", 1)
    socket.connection.receive(b"\x11\x05ab")
    assert room.log[1:] == ["overridden", "added", ("late", 1), (5, b"ab")]


async def test_a_broadcast_is_one_packet_for_all_who_are_not_excluded():
    world, room, first = await joined()
    second, third = await world.join(), await world.join()
    room.broadcast("news", 1, exclude=room.clients.get(third.session_id))
    room.broadcast_bytes("news", b"", exclude=list(room.clients))
    assert first.packets[-1] is second.packets[-1]
    assert (first.messages, len(third.packets)) == ([("news", 1)], 1)


async def test_a_client_over_the_rooms_rate_is_dropped():
    world, room, socket = await joined()
    room.max_messages_per_second = 2
    for count in (2, 2, 3):
        assert socket.close_code is None
        await world.advance(1)
        for _ in range(count):
            socket.say("move", {"x": 1})
    assert socket.close_code == 4002


async def test_slow_handlers_cannot_pile_up():
    world, room, socket = await joined(limits={"max_held_messages": 3})
    room.on_message("wait", lambda client: room.clock.duration(5000))
    for _ in range(4):
        assert socket.close_code is None
        socket.say("wait")
        await world.advance()
    assert socket.errors[0] == (4217, "too many messages are still being handled")
    await world.advance()


async def test_a_limit_of_0_holds_any_number_of_messages():
    world, room, socket = await joined(limits={"max_held_messages": 0, "max_rooms": 0})
    seat = await world.reserve()
    joining = await world.open_socket(seat.room_id, seat.session_id)
    await world.advance()
    heard = []

    async def wait(client):
        heard.append(client)
        await world.sleep(1)

    room.on_message("wait", wait)
    for number in range(3):
        socket.say("wait")
        room.broadcast("n", number)
    joining.ack()
    await world.advance(5)
    assert (len(heard), len(joining.messages)) == (3, 3)
    assert (socket.close_code, joining.close_code) == (None, None)


def test_a_handler_that_cannot_work_is_named_when_its_room_is_defined():
    class Short(Room):
        @message("*")
        def anything(self, client): ...

    class Ambiguous(Room):
        @message("a")
        def either(self, client, payload: list[int] | set[int]): ...

    for room_class, cause in [
        (Short, "anything.* cannot handle"),
        (Ambiguous, "payload of .*either"),
    ]:
        with pytest.raises(SetupError, match=cause):
            World(room_class)
