import asyncio
import random
from collections import deque

import pytest

from relica import Room, Server
from relica.store.presence import Key
from relica.testing import boot

NAMES = ["a", "b\0", "\ud83d", ""]
WORDS = ["1", "-7", "x", "", "é\0"]


@pytest.fixture
async def booted(db_location):
    async with boot(Server(), db=db_location, frozen=True) as booted:
        yield booted


class Model:
    """The same commands on plain values."""

    def __init__(self):
        self.keys, self.expiries, self.now = {}, {}, 0

    def call(self, command, key, *args):
        for name in list(self.keys):
            if self.expiries.get(name, self.now + 1) <= self.now or self.keys[name] in EMPTY:
                del self.keys[name]
                self.expiries.pop(name, None)
        if command in ("delete", "set", "setex"):
            self.keys.pop(key, None), self.expiries.pop(key, None)
            if args:
                self.keys[key] = args[0]
        elif command == "exists":
            return key in self.keys
        elif command != "expire":
            kind, effect = EFFECTS[command]
            if not isinstance(self.keys.get(key, kind()), kind):
                raise ValueError
            if kind is str:
                return effect(self.keys, key)
            result = effect(self.keys.setdefault(key, kind()), *args)
            if command != "hincrbyex":
                return result
        if command in ("setex", "expire", "hincrbyex") and key in self.keys:
            self.expiries[key] = self.now + args[-1]
        return result if command == "hincrbyex" else None


def add(values, name, amount, *_):
    values[name] = str(total := int(values.get(name, 0)) + amount)
    return total


def grew(held, edit, *args):
    size = len(held)
    edit(*args)
    return len(held) != size


EMPTY = (set(), {}, deque())
EFFECTS = {
    "get": (str, dict.get),
    "incr": (str, lambda keys, key: add(keys, key, 1)),
    "decr": (str, lambda keys, key: add(keys, key, -1)),
    "sadd": (set, lambda it, word: grew(it, it.add, word)),
    "srem": (set, lambda it, word: grew(it, it.discard, word)),
    "sismember": (set, set.__contains__),
    "smembers": (set, sorted),
    "scard": (set, len),
    "hset": (dict, lambda it, field, word: grew(it, it.__setitem__, field, word)),
    "hdel": (dict, lambda it, field: grew(it, it.pop, field, None)),
    "hget": (dict, dict.get),
    "hgetall": (dict, dict),
    "hlen": (dict, len),
    "hincrby": (dict, add),
    "hincrbyex": (dict, add),
    "lpush": (deque, lambda it, *words: it.extendleft(words) or len(it)),
    "rpush": (deque, lambda it, *words: it.extend(words) or len(it)),
    "lpop": (deque, lambda it: it.popleft() if it else None),
    "rpop": (deque, lambda it: it.pop() if it else None),
    "llen": (deque, len),
}
# After the key: w is a word, and n a small number.
ARGUMENTS = dict.fromkeys([*EFFECTS, "delete", "exists"], "") | {
    **dict.fromkeys(["set", "sadd", "srem", "sismember", "hdel", "hget"], "w"),
    **dict.fromkeys(["hset", "lpush", "rpush"], "ww"),
    "expire": "n",
    "setex": "wn",
    "hincrby": "wn",
    "hincrbyex": "wnn",
}


async def test_calls_give_what_plain_values_would_in_the_order_made(booted):
    dice, model, answered = random.Random(1), Model(), set()
    for _ in range(80):
        calls, expected = [], []
        for command in dice.choices(sorted(ARGUMENTS), k=dice.choice([1, 25])):
            args = [dice.choice(WORDS if one == "w" else [1, 2]) for one in ARGUMENTS[command]]
            key = dice.choice(NAMES)
            calls.append(getattr(booted.server.presence, command)(key, *args))
            try:
                expected.append(model.call(command, key, *args))
                answered.add(command)
            except ValueError:
                expected.append(ValueError)
        results = await asyncio.gather(*calls, return_exceptions=True)
        assert [ValueError if isinstance(one, ValueError) else one for one in results] == expected
        await booted.advance(0.75)
        model.now += 0.75
    assert answered == set(ARGUMENTS)


async def test_sets_intersect_and_a_wrong_kind_is_named(booted):
    presence = booted.server.presence
    for key, members in {"a": (1, 2, 3), "b": (2, 3), "c": (3, 1.5)}.items():
        for member in members:
            presence.sadd(key, member)
    assert await presence.sinter("a", "b", "c") == ["3"]
    assert await presence.sinter("a", "none") == []
    with pytest.raises(ValueError, match="'c' holds a set, not a hash"):
        await presence.hset("c", "x", 1)
    assert await presence.smembers("c") == ["1.5", "3"]


async def test_a_whole_number_is_the_same_as_an_int_or_as_a_float(booted):
    presence = booted.server.presence
    presence.set("at", 1.7e12)  # As `Date.now()` arrives.
    assert await presence.incr("at") == 1_700_000_000_001
    assert [await presence.sadd("ids", one) for one in (2**40, 2.0**40)] == [True, False]


async def test_a_loop_of_brpop_ends_with_its_room_or_its_server():
    async def work(presence):
        for _ in range(1000):  # With no end, a call that returned at once would stop the process.
            await presence.brpop("jobs", seconds=600)

    server = Server()
    server.define("room", Room)
    async with boot(server) as booted:
        room = await booted.server.matchmaker.create_room("room")
        workers = [asyncio.ensure_future(work(one.presence)) for one in (room, booted.server)]
        room.disconnect()
        await asyncio.wait(workers[:1], timeout=30)
        assert [worker.done() for worker in workers] == [True, False]
    await asyncio.wait(workers, timeout=30)
    assert [worker.cancelled() for worker in workers] == [True, True]


POPS = {
    "lpop": lambda presence: presence.lpop("jobs"),
    "rpop": lambda presence: presence.rpop("jobs"),
    "brpop": lambda presence: presence.brpop("jobs", seconds=0),
}


def when_a_value_is_taken(monkeypatch, act):
    remove = Key.remove

    def act_and_remove(key, field):
        monkeypatch.setattr(Key, "remove", remove)
        act()
        return remove(key, field)

    monkeypatch.setattr(Key, "remove", act_and_remove)


async def test_pops_cancelled_while_they_are_saved_put_everything_back(booted, monkeypatch):
    presence = booted.server.presence
    for name, pop in POPS.items():
        presence.rpush("jobs", "a", "b", "c")
        await presence.expire("jobs", 5)
        popping = asyncio.gather(*(pop(presence) for _ in range(3)))
        when_a_value_is_taken(monkeypatch, popping.cancel)
        await asyncio.gather(popping, return_exceptions=True)
        await presence.exists("jobs")  # Pops that were under way have now ended.

        assert [await presence.lpop("jobs") for _ in range(2)] == ["a", "b"], name
        assert await presence.llen("jobs") == 1
        await booted.advance(6)
        assert not await presence.exists("jobs")


async def test_a_pop_cancelled_before_its_turn_or_as_it_is_answered_takes_nothing(booted):
    presence = booted.server.presence
    presence.rpush("jobs", "a", "b")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(presence.lpop("jobs"), 0)
    assert await presence.lpop("jobs") == "a"

    async def take(popping):
        return await popping

    popping = presence.lpop("jobs")
    popping.add_done_callback(lambda _: taker.cancel())
    taker = asyncio.ensure_future(take(popping))
    await asyncio.wait([taker])
    assert taker.cancelled()
    assert [await presence.lpop("jobs") for _ in range(2)] == ["b", None]


async def test_a_brpop_whose_room_ends_as_it_pops_leaves_the_value(monkeypatch):
    server = Server()
    server.define("room", Room)
    async with boot(server, frozen=True):
        presence = (await server.matchmaker.create_room("room")).presence
        presence.rpush("jobs", "a")
        when_a_value_is_taken(monkeypatch, presence.close)
        with pytest.raises(asyncio.CancelledError):
            await presence.brpop("jobs", seconds=0)
        assert await server.presence.lpop("jobs") == "a"


async def test_the_largest_values_are_kept_and_larger_ones_refused_at_once(booted):
    presence, noise = booted.server.presence, random.Random(0).randbytes(1 << 19).hex()
    await presence.hset(noise[:1024], noise[-1024:], noise)
    assert await presence.hget(noise[:1024], noise[-1024:]) == noise
    for call, cause in [
        (lambda: presence.get("k" * 1025), "at most 1024"),
        (lambda: presence.sadd("k", "é" * 513), "at most 1024"),
        (lambda: presence.set("k", noise + "x"), "at most 1048576"),
        (lambda: presence.set("k", {"a": 1}), "not dict"),
        (lambda: presence.setex("k", 1, float("nan")), "finite"),
        (lambda: presence.hincrby("k", "f", 0.5), "whole number"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            call()


async def test_expired_keys_leave_the_database_without_being_read(booted):
    presence = booted.server.presence
    await asyncio.gather(*(presence.setex(f"key {n}", n, 1) for n in range(150)))
    await booted.advance(2)
    for _ in range(2):
        await presence.incr("other")
    for table in ("keys", "items"):
        assert len(await booted.server.db.fetch(f"SELECT 1 FROM relica_presence_{table}")) == 1


async def test_brpop_waits_for_a_value_or_for_its_time():
    async with boot(Server()) as booted:
        presence = booted.server.presence
        waiting = asyncio.ensure_future(presence.brpop("first", "second", seconds=0))  # For ever.
        assert await presence.brpop("first", seconds=0.01) is None
        with pytest.raises(ValueError, match="0 or more"):
            await presence.brpop("first", seconds=-1)
        presence.rpush("second", "a", "b")
        assert await waiting == ("second", "b")


async def test_what_the_last_hook_wrote_without_awaiting_outlives_the_server(tmp_path):
    class Counted(Room):
        def on_dispose(self):
            self.presence.incr("games")

    server = Server()
    server.define("counted", Counted)
    for games in (None, "1"):
        async with boot(server, db=tmp_path / "relica.db") as booted:
            assert await server.presence.get("games") == games
            await booted.client().create("counted")
