import asyncio
import random
from collections import Counter

import msgspec
import pytest

from relica import MatchmakeError, Room
from relica.errors import SetupError
from relica.rooms.live import LiveRoom
from relica.rooms.reservation import LEGACY_SUFFIX
from tests.support.rooms import Logged, World


class Pair(Logged):
    max_clients = 2


async def refusal(request):
    with pytest.raises(MatchmakeError) as caught:
        await request
    return caught.value.code


async def test_one_reply_serves_every_generation():
    world = World(Room, address="eu.example.com")
    seat = await world.reserve()
    reply = seat.reply()
    assert msgspec.json.decode(msgspec.json.encode(reply)) == reply
    assert (reply["name"], reply["sessionId"]) == ("game", seat.session_id)
    assert reply["roomId"] == reply["room"]["roomId"] == seat.room_id
    assert reply["publicAddress"] == reply["room"]["publicAddress"] == "eu.example.com"
    assert reply["room"]["processId"] == reply["processId"] + LEGACY_SUFFIX


async def test_each_failure_has_its_colyseus_code():
    world = World(Pair, limits={"max_rooms": 1, "max_nesting": 2})
    assert await refusal(world.reserve("steal")) == 520
    assert await refusal(world.reserve("create", "other")) == 520
    assert await refusal(world.reserve("join")) == 521
    assert await refusal(world.reserve("joinById", "nowhere")) == 522
    assert await refusal(world.reserve(deep=[[1]])) == 400
    assert await refusal(world.matchmake("create", "game", "text")) == 400
    seat = await world.reserve()
    assert await refusal(world.reserve("reconnect", seat.room_id, reconnectionToken=[])) == 524
    assert await refusal(world.reserve("create")) == 503
    await world.reserve("join")
    assert await refusal(world.reserve("joinById", seat.room_id)) == 522


async def test_a_private_room_is_joined_only_by_id_and_a_locked_one_not_at_all():
    world = World(Room)
    room = (await world.reserve()).room
    room.set_private()
    assert await refusal(world.reserve("join")) == 521
    assert (await world.reserve("joinById", room.room_id)).room is room
    room.set_private(False)
    room.lock()
    assert await refusal(world.reserve("join")) == 521
    assert await refusal(world.reserve("joinById", room.room_id)) == 522
    assert world.room(world.matchmaker.reserve_seat_for(room)) is room
    room.unlock()
    assert (await world.reserve("join")).room is room


async def test_defined_options_override_the_clients_and_are_what_it_is_matched_by():
    class Configured(Room):
        def on_create(self, options):
            self.options = options

    world = World(Configured, options={"map": "fixed"}, filter_by=["map"])
    room = (await world.reserve(map="mine", name="ann")).room
    assert room.options == {"map": "fixed", "name": "ann"}
    assert (await world.reserve(map="mine")).room is room
    assert world.matchmaker.query("game", map="fixed") == [room]
    assert world.matchmaker.query("game", map="mine") == []


async def test_on_create_may_choose_an_id_that_is_free():
    class Named(Room):
        def on_create(self, options):
            self.room_id = options["code"]

    world = World(Named)
    room = (await world.reserve("create", code="ABCD")).room
    for code in ("ABCD", "a:b"):
        assert await refusal(world.reserve("create", code=code)) == 523
    await world.advance()
    assert (await world.reserve("joinById", "ABCD")).room is room
    assert world.room_count == 1


@pytest.mark.parametrize("size_is_declared", [True, False])
async def test_simultaneous_joins_fill_rooms_that_are_created_side_by_side(size_is_declared):
    class Slow(Room):
        max_clients = 4 if size_is_declared else None

        async def on_create(self, options):
            self.max_clients = 4
            await world.sleep(1)

    world = World(Slow)
    joins = asyncio.gather(*(world.reserve() for _ in range(40)))
    await world.advance(1 if size_is_declared else 2)
    assert joins.done()
    assert list(Counter(seat.room_id for seat in joins.result()).values()) == [4] * 10


async def test_a_creation_that_fails_refuses_only_the_client_that_caused_it():
    class Picky(Room):
        async def on_create(self, options):
            await world.sleep(1)
            if options:
                raise MatchmakeError(400, "no options, please")

    world = World(Picky)
    joins = [world.reserve(bad=True), world.reserve(), world.reserve()]
    outcomes = asyncio.gather(*joins, return_exceptions=True)
    await world.advance(2)
    failure, first, second = outcomes.result()
    assert (failure.code, first.room_id) == (400, second.room_id)


@pytest.mark.parametrize("seed", range(5))
async def test_the_index_picks_the_room_that_a_full_search_would(seed):
    dice = random.Random(seed)
    world = World(Room, filter_by=["map", "mode"], sort_by={"tier": "desc", "clients": 1})
    choices = {"map": ["a", "b", ["a"], {"a": 1}], "mode": [1, True], "tier": ["x", "xy", "y"]}
    rooms, seats = [], Counter()

    def options():
        return {name: dice.choice(values) for name, values in choices.items()}

    for _ in range(500):
        if dice.random() < 0.1 or not rooms:
            rooms.append(await world.matchmaker.create_room("game", options()))
        room = dice.choice(rooms)
        dice.choice([room.lock, room.unlock, room.unlock])()
        dice.choice(rooms).metadata = options()
        wanted = {
            name: dice.choice(choices[name]) for name in dice.sample(["map", "mode"], seed % 3)
        }
        matching = [
            room
            for room in rooms
            if not room.locked and all(repr(room.metadata[k]) == repr(wanted[k]) for k in wanted)
        ]
        if not matching:
            assert await refusal(world.reserve("join", **wanted)) == 521
            continue
        best = max(matching, key=lambda room: (room.metadata["tier"], -seats[room]))
        assert (await world.reserve("join", **wanted)).room is best
        seats[best] += 1


async def test_values_of_any_type_can_be_sorted_together():
    world = World(Room, sort_by={"rank": 1})
    ranks = [None, "a", {"x": 1}, 5, [1], float("nan"), 2.5]
    rooms = [await world.matchmaker.create_room("game", {"rank": rank}) for rank in ranks]
    assert (await world.reserve("join")).room is rooms[-1]


async def test_a_join_reads_no_room_but_its_own(monkeypatch):
    world = World(Pair, filter_by=["map"], sort_by={"clients": -1})
    for number in range(200):
        await world.reserve("create", map=number % 7)
    read, field = set(), LiveRoom.field
    monkeypatch.setattr(
        LiveRoom, "field", lambda live, name: read.add(live.id) or field(live, name)
    )
    seat = await world.reserve(map=3)
    seat.room.max_clients = 3
    assert read == {seat.room_id}


@pytest.mark.parametrize(
    ("room_class", "rules", "cause"),
    [
        (dict, {}, "subclass of Room"),
        (type("Shared", (Room,), {"state": object()}), {}, "would share its class"),
        (Room, {"filter_by": "map"}, "takes a list"),
        (Room, {"sort_by": {"clients": "down"}}, "sort_by maps names"),
    ],
)
def test_a_mistake_in_a_definition_is_named(room_class, rules, cause):
    with pytest.raises(SetupError, match=cause):
        World(room_class, **rules)
