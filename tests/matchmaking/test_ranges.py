import asyncio
import random
from datetime import UTC, datetime

import pytest

from relica import Between, MatchmakeError, Room, Server, SetupError
from relica.testing import boot
from tests.support.mine import MineRoom
from tests.support.rooms import World


class SlowPair(Room):
    max_clients = 2

    async def on_create(self, options):
        await asyncio.sleep(0)


async def joined(world, **options):
    try:
        return (await world.reserve("join", **options)).room
    except MatchmakeError as error:
        return error.code


@pytest.mark.parametrize("seed", range(3))
async def test_a_range_picks_the_room_that_a_full_search_would(seed):
    dice, within, rooms = random.Random(seed), {"rating": 100, "ping": 0.1}, []
    world = World(Room, filter_by=["map"], within=within, sort_by={"tier": -1})

    def values():
        rating, ping = dice.randrange(-400, 400, 25), dice.randrange(8) / 16
        return {"map": dice.choice("ab"), "rating": rating, "ping": ping}

    def fits(room, name, value):
        own = room.metadata[name]
        return own == value if name == "map" else own != "?" and abs(own - value) <= within[name]

    outcomes = set()
    for _ in range(600):
        if dice.random() < 0.2 or not rooms:
            rooms.append(await world.matchmaker.create_room("game", values() | {"tier": 0}))
        dice.choice(rooms).metadata = values() | {"tier": dice.randrange(3)}
        dice.choice(rooms).metadata["rating"] = dice.choice(["?", 0, 99, 100, 101])
        room = dice.choice(rooms)
        dice.choice([room.lock, room.unlock])()
        await asyncio.sleep(0)
        wanted = dict(dice.sample(sorted(values().items()), dice.randint(1, 3)))
        matching = [
            room
            for room in rooms
            if not room.locked and all(fits(room, *pair) for pair in wanted.items())
        ]
        best = max(matching, key=lambda room: room.metadata["tier"], default=521)
        assert await joined(world, **wanted) == best
        outcomes.add(best == 521)
    assert outcomes == {True, False}


async def test_simultaneous_joins_that_are_near_share_the_room_that_is_being_created():
    world = World(SlowPair, within={"rating": 100})
    ratings = [1000, 2000, 1150, 2100, 950, 1200]
    seats = await asyncio.gather(*(world.reserve(rating=rating) for rating in ratings))
    assert [seat.room.metadata["rating"] for seat in seats] == [1000, 2000, 1150, 2000, 1000, 1150]


@pytest.mark.parametrize("method", ["joinOrCreate", "create"])
@pytest.mark.parametrize(
    "rating", ["1500", None, True, [1], 1e300, 10**400, float("nan")], ids=type
)
async def test_a_value_that_has_no_distance_is_refused(method, rating):
    world = World(Room, within={"rating": 100})
    with pytest.raises(MatchmakeError, match="'rating' must be a number") as caught:
        await world.reserve(method, rating=rating)
    assert (caught.value.code, world.room_count) == (400, 0)


@pytest.mark.parametrize(
    ("within", "cause"),
    [
        (["rating"], "maps names"),
        ({"rating": 0}, "above 0"),
        ({"rating": "100"}, "distances"),
        ({"map": 1}, "both"),
        ({"passcode": 1}, "on_auth"),
    ],
)
def test_a_mistake_in_a_range_is_named(within, cause):
    with pytest.raises(SetupError, match=cause):
        World(Room, filter_by=["map"], within=within)


async def test_a_kind_that_places_its_own_joins_refuses_a_range():
    server = Server()
    server.define("mine", MineRoom, within={"rating": 100})
    with pytest.raises(SetupError, match="DurableRoom places its own joins"):
        await boot(server).__aenter__()


async def test_queries_compare_the_fields_of_a_listing_and_ranges():
    world = World(Room)
    rooms = [await world.matchmaker.create_room("game") for _ in range(4)]
    locked, private, unlisted, full = rooms
    locked.lock()
    private.private = unlisted.unlisted = True
    full.max_clients = 1
    await world.reserve("joinById", full.room_id)
    for room, rating in zip(rooms, [1400, 1500.5, "1500", 1601], strict=True):
        room.metadata = {"rating": rating, "name": f"at {rating}", "roomId": locked.room_id}

    for name, fields, expected in [
        ("game", {"locked": True}, [locked, full]),
        ("game", {"locked": False, "private": False}, [unlisted]),
        (None, {"unlisted": True}, [unlisted]),
        (None, {"roomId": locked.room_id}, [locked]),
        (None, {"room_id": full.room_id, "clients": 1}, [full]),
        (None, {"name": "game"}, rooms),
        ("game", {"name": "at 1400"}, [locked]),
        ("other", {}, []),
        ("game", {"rating": Between(1400, 1600)}, [locked, private]),
        ("game", {"rating": Between(low=1500)}, [private, full]),
        ("game", {"absent": Between()}, []),
        ("game", {"createdAt": Between(high=datetime.now(UTC))}, rooms),
    ]:
        assert world.matchmaker.query(name, **fields) == expected, fields
        found = await world.matchmaker.find_rooms(name, **fields)
        assert [one["roomId"] for one in found] == [room.room_id for room in expected]
