"""Random orders of joins, drops, kicks and disposals, under hooks that are slow, raise or hang."""

import asyncio
import random
from collections import defaultdict
from re import fullmatch

import pytest

from relica import MatchmakeError, Room, message
from relica.matchmaking.filters import Filter
from relica.protocol.codes import FrameCode
from relica.schema import Schema
from tests.support.rooms import World

CAPACITY = 3
HOOK_SECONDS = 5
# auth, join, drop, reconnect and leave; each starts (lower case) and ends (upper) before the next.
CLIENT_STORY = r"(aA(jJ(dDrR)*(dD)?lL)?)?"


class Score(Schema):
    hooks: int = 0


class Chaos:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.stories = defaultdict(str)
        self.rooms, self.seats, self.sockets, self.requests, self.faults = [], [], [], [], []
        self.world = World(
            unruly_room(self),
            limits={"hook_seconds": HOOK_SECONDS, "seat_seconds": 4, "max_rooms": 6},
            filter_by=["map"],
            sort_by={"clients": -1},
        )

    def misbehave(self, room, subject, letter):
        """Act as a hook: plain or async, quick, slow or endless, and sometimes raising."""
        self.stories[subject] += letter
        seconds = self.dice.choice([None] * 6 + [0, 0, 0.5, 2, 1000])
        raises = self.dice.random() < 0.08

        def end():
            self.stories[subject] += letter.upper()
            if raises:
                raise OSError(letter)
            return True

        async def later():
            try:
                await self.world.sleep(seconds)
            finally:
                end()
            return True

        room.state.hooks += 1
        if letter not in "cx" and self.dice.random() < 0.03:
            self.dice.choice([room.disconnect, room.lock, lambda: self.kick_from(room)])()
        return end() if seconds is None else later()

    def kick_from(self, room):
        for client in list(room.clients)[:1]:
            client.leave(self.dice.choice([4000, 4002, 4010]))

    def ask(self, method, target, **options):
        async def request():
            try:
                seat = await self.world.reserve(method, target, **options)
            except MatchmakeError:
                return
            self.seats.append(seat)

        self.requests.append(asyncio.ensure_future(request()))

    async def connect(self, seat, **details):
        socket = await self.world.open_socket(seat.room_id, seat.session_id, **details)
        self.sockets.append(socket)

    async def act(self):
        dice, roll = self.dice, self.dice.random()
        if roll < 0.14 or not self.rooms:
            for _ in range(dice.choice([1, 1, 4])):
                method = dice.choice(["joinOrCreate"] * 4 + ["join", "create"])
                self.ask(method, "game", **dice.choice([{}, {"map": "a"}, {"map": "b"}]))
        elif roll < 0.34 and self.seats:
            await self.connect(self.seats.pop())
        elif roll < 0.75 and self.sockets:
            await self.act_as_client(dice.choice(self.sockets[-6:]))
        elif roll < 0.80:
            self.act_as_game(dice.choice(self.rooms[-4:]))
        elif roll < 0.82:
            dice.choice(self.requests).cancel()
        else:
            await self.world.advance(dice.choice([0, 0, 0.1, 0.5, 2]))

    async def act_as_client(self, socket):
        action = self.dice.choice(["drop", "return", "return", "leave", "say", "say", "junk"])
        welcomed = socket.frames(FrameCode.JOIN_ROOM)
        if action == "drop":
            socket.drop()
        elif action == "return" and welcomed:
            await self.connect(socket, reconnection_token=socket.token)
        elif action == "leave":
            socket.leave()
        elif action == "junk":
            socket.connection.receive(b"\xff")
        else:
            socket.say("poke")

    def act_as_game(self, room):
        if self.world.matchmaker.get_room_by_id(room.room_id):
            kick = self.dice.choice([s.session_id for s in self.sockets[-6:]] or [""])
            self.dice.choice(
                [
                    room.disconnect,
                    room.unlock,
                    lambda: room.kick_client(kick),
                    lambda: self.ask("joinById", room.room_id),
                ]
            )()

    async def play(self, steps):
        for _ in range(steps):
            await self.act()
            for _ in range(self.dice.randrange(4)):
                await asyncio.sleep(0)
            for socket in self.sockets[-6:]:
                if socket.frames(FrameCode.JOIN_ROOM) and self.dice.random() < 0.7:
                    socket.ack()
            for room in self.rooms:
                assert len(room.clients) <= CAPACITY
            assert self.world.room_count <= 6


def unruly_room(chaos):
    class Unruly(Room):
        max_clients = CAPACITY

        def on_create(self, options):
            self.state = Score()
            self.joined = set()
            chaos.rooms.append(self)
            return chaos.misbehave(self, self, "c")

        def on_auth(self, client, options):
            return chaos.misbehave(self, client, "a")

        def on_join(self, client, options):
            self.joined.add(client)
            assert len(self.joined) <= CAPACITY
            assert chaos.stories[self] == "cC"
            return chaos.misbehave(self, client, "j")

        def on_drop(self, client, code):
            if chaos.dice.random() < 0.2:
                return chaos.misbehave(self, client, "d")
            returning = self.allow_reconnection(client, chaos.dice.choice([1, 8]))
            if chaos.dice.random() < 0.5:
                return chaos.misbehave(self, client, "d")
            chaos.stories[client] += "dD"
            return returning

        def on_reconnect(self, client):
            return chaos.misbehave(self, client, "r")

        def on_leave(self, client, code):
            self.joined.remove(client)
            return chaos.misbehave(self, client, "l")

        def on_dispose(self):
            assert not self.joined
            return chaos.misbehave(self, self, "x")

        def on_exception(self, error, hook):
            if not isinstance(error, OSError):
                chaos.faults.append((hook, error))

        @message("poke")
        def poke(self, client):
            assert client in self.joined
            self.broadcast("poked")

    return Unruly


@pytest.mark.parametrize("first_seed", range(0, 120, 20))
async def test_no_order_of_events_breaks_a_rooms_promises(first_seed, caplog):
    letters = ""
    for seed in range(first_seed, first_seed + 20):
        chaos = Chaos(seed)
        await chaos.play(200)
        await (end_by_shutdown if seed % 3 == 0 else end_by_leaving)(chaos)
        check_aftermath(chaos, seed)
        letters += "".join(chaos.stories.values())
    assert not caplog.records
    assert min(letters.count(letter) for letter in "ajdrlcx") > 10, "the run proved too little"


async def end_by_leaving(chaos):
    await chaos.world.advance(4 * HOOK_SECONDS)
    assert all(request.done() for request in chaos.requests), "a request was never answered"
    for socket in chaos.sockets:
        ended = socket.close_code is not None or socket.connection.seat is None
        assert ended or socket.frames(FrameCode.JOIN_ROOM), "a socket was never answered"
        socket.drop()
    await chaos.world.advance(8 * HOOK_SECONDS)


async def end_by_shutdown(chaos):
    stopping = asyncio.ensure_future(chaos.world.shut_down())
    await chaos.world.advance(4 * HOOK_SECONDS)
    assert stopping.done()


def check_aftermath(chaos, seed):
    world = chaos.world
    assert (world.room_count, world.seat_count) == (0, 0), seed
    assert world.directory.types["game"].index.best(Filter()) is None, seed
    assert asyncio.all_tasks() == {asyncio.current_task()}, seed
    assert not chaos.faults, seed
    assert not [socket.misuse for socket in chaos.sockets if socket.misuse], seed
    for request in chaos.requests:
        assert request.cancelled() or request.exception() is None, seed
    for subject, story in chaos.stories.items():
        assert fullmatch("cCxX" if isinstance(subject, Room) else CLIENT_STORY, story), seed
