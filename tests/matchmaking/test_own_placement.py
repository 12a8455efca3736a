"""A kind of room that places its own joins, and whose rooms outlive the process."""

import asyncio

import pytest

from relica.matchmaking.kind import RoomKind
from relica.matchmaking.matchmaker import ProcessMatchmaker
from relica.rooms.reservation import Ticket
from relica.rooms.room import live_room_of
from tests.support.rooms import Logged, World


class Lasting(Logged):
    async def on_create(self, options):
        live_room_of(self).core.on_acknowledged = lambda one: one.send("keyframe", one.auth)
        await asyncio.sleep(0)


class LastingKind(RoomKind):
    base_class = Lasting
    is_stored = True
    shutdown_code = 4010

    def __init__(self, directory):
        self.directory = directory
        self.moves = 0

    async def place(self, request, ticket):
        live = await self.directory.find_or_create(request.room_name, request.options["id"])
        return live.reserve(ticket._replace(auth="ann"), request.context)

    async def open_stored(self, room_id):
        live = await self.directory.find_or_create("game", room_id)
        if self.moves:
            self.moves -= 1
            live.close(4010)
        return True

    def issue_token(self, room_id, client):
        return f"{client.session_id}.{client.auth}"

    def redeem_token(self, room_id, token):
        session_id, _, auth = token.partition(".")
        return Ticket(session_id, {}, auth) if auth else None


def lasting_world(room_class=Lasting):
    return World(room_class, kind=LastingKind)


async def test_concurrent_placements_share_the_room_with_their_id():
    world = lasting_world()
    seats = await asyncio.gather(*(world.reserve(id=name) for name in "aab"))
    assert [seat.room_id for seat in seats] == ["a", "a", "b"]
    assert seats[0].room is seats[1].room


@pytest.mark.parametrize("order", [1, -1])
async def test_a_room_is_of_its_nearest_kind_however_the_kinds_are_listed(order):
    class LoggedKind(RoomKind):
        base_class = Logged

    world = World()
    kinds = [LoggedKind(), LastingKind(world.directory)][::order]
    world.matchmaker = ProcessMatchmaker(world.directory, kinds, world.joins.answer, None)
    world.define("game", type("Game", (Lasting,), {}))

    assert (await world.reserve(id="a")).room_id == "a"


async def test_an_id_is_opened_again_only_after_its_last_room_is_disposed():
    class SlowToGo(Lasting):
        async def on_dispose(self):
            await world.sleep(2)

    world = lasting_world(SlowToGo)
    first = await world.reserve(id="a")
    first.room.disconnect()
    second = asyncio.ensure_future(world.reserve(id="a"))
    await world.advance(1)
    assert not second.done()
    await world.advance(1)
    assert second.result().room is not first.room


async def test_a_token_outlives_the_process_that_issued_it():
    before = lasting_world()
    old = await before.join(id="a")
    await before.shut_down()
    assert (old.close_code, (await before.come_back(old)).close_code) == (4010, 4010)

    after = lasting_world()
    seat = await after.reserve("reconnect", "a", reconnectionToken=old.token)
    assert seat.session_id == old.session_id
    assert (await after.come_back(old)).messages == [("keyframe", "ann")]
    assert (await after.enter(old, reconnection_token="forged")).close_code == 4003


@pytest.mark.parametrize(("closings", "close_code"), [(1, None), (100, 4010)])
async def test_a_room_that_moves_as_it_is_opened_is_never_said_to_be_gone(closings, close_code):
    old, world = await lasting_world().join(id="a"), lasting_world()
    world.kind.moves = closings

    assert (await world.come_back(old)).close_code == close_code


async def test_the_bearer_of_a_token_joins_after_its_stale_self_has_left():
    world = lasting_world()
    stale = await world.join(id="a")
    room = world.room(stale)
    room.max_clients = 1
    fresh = await world.come_back(stale)
    assert room.log == ["join", ("leave", 4002), "join"]
    assert (fresh.close_code, len(room.clients), world.seat_count) == (None, 1, 1)


async def test_a_discreet_room_gives_its_first_and_last_joiner_the_same_description():
    class Discreet(LastingKind):
        is_discreet = True

    world = World(type("Pair", (Lasting,), {"max_clients": 2}), kind=Discreet)
    first, last = [(await world.reserve(id="a")).reply()["room"] for _ in range(2)]
    assert first == last
    assert first["createdAt"].startswith("1970")
