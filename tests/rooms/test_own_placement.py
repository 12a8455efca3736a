"""The seams on which rooms that outlive the process are built."""

import asyncio

import pytest

from relica.rooms.reservation import Ticket
from tests.rooms.harness import Logged, World


class Lasting(Logged):
    _shutdown_code = 4010

    @classmethod
    async def _place(cls, matchmaker, request):
        room = await matchmaker.open_room(request.room_name, request.options["id"])
        return matchmaker.reserve_seat_for(room, request.options, auth="ann")

    async def on_create(self, options):
        await asyncio.sleep(0)

    def _issue_token(self, client):
        return f"{client.session_id}.{client.auth}"

    def _redeem_token(self, token):
        session_id, _, auth = token.partition(".")
        return Ticket(session_id, {}, auth) if auth else None

    def _on_ack(self, client):
        client.send("keyframe", client.auth)


async def test_concurrent_placements_share_the_room_with_their_id():
    world = World(Lasting)
    seats = await asyncio.gather(*(world.reserve(id=name) for name in "aab"))
    assert [seat.room_id for seat in seats] == ["a", "a", "b"]
    assert seats[0].room is seats[1].room


async def test_an_id_is_opened_again_only_after_its_last_room_is_disposed():
    class SlowToGo(Lasting):
        async def on_dispose(self):
            await world.sleep(2)

    world = World(SlowToGo)
    first = await world.reserve(id="a")
    first.room.disconnect()
    second = asyncio.ensure_future(world.reserve(id="a"))
    await world.advance(1)
    assert not second.done()
    await world.advance(1)
    assert second.result().room is not first.room


async def test_a_token_outlives_the_process_that_issued_it():
    before = World(Lasting)
    old = await before.join(id="a")
    await before.matchmaker.shutdown()
    assert (old.close_code, (await before.come_back(old)).close_code) == (4010, 4010)

    after = World(Lasting)
    after.matchmaker.resolvers.append(lambda room_id: after.matchmaker.open_room("game", room_id))
    seat = await after.reserve("reconnect", "a", reconnectionToken=old.token)
    assert seat.session_id == old.session_id
    assert (await after.come_back(old)).messages == [("keyframe", "ann")]
    assert (await after.enter(old, reconnection_token="forged")).close_code == 4003


@pytest.mark.parametrize(("closings", "close_code"), [(1, None), (100, 4010)])
async def test_a_room_that_moves_as_it_is_opened_is_never_said_to_be_gone(closings, close_code):
    old, world = await World(Lasting).join(id="a"), World(Lasting)
    moves = iter(range(1, closings + 1))

    async def resolve(room_id):
        room = await world.matchmaker.open_room("game", room_id)
        if next(moves, None):
            room._host.close(4010)
        return room

    world.matchmaker.resolvers.append(resolve)

    assert (await world.come_back(old)).close_code == close_code


async def test_the_bearer_of_a_token_joins_after_its_stale_self_has_left():
    world = World(Lasting)
    stale = await world.join(id="a")
    room = world.room(stale)
    room.max_clients = 1
    fresh = await world.come_back(stale)
    assert room.log == ["join", ("leave", 4002), "join"]
    assert (fresh.close_code, len(room.clients), world.matchmaker.client_count) == (None, 1, 1)


async def test_a_discreet_room_gives_its_first_and_last_joiner_the_same_description():
    class Discreet(Logged):
        _discreet = True
        max_clients = 2

    world = World(Discreet)
    first, last = [(await world.reserve()).reply()["room"] for _ in range(2)]
    assert first == last
    assert first["createdAt"].startswith("1970")
