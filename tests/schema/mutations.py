"""A state with one of everything, and seeded changes of every kind to it."""

from __future__ import annotations

import contextlib
import itertools
from random import Random
from typing import Annotated

from relica.schema import Filtered, Private, Quantized, Schema, Streamed, float32, int16, uint8


class Item(Schema):
    name: str
    weight: float32
    price: int | None
    note: Annotated[str, Private()]


class Bag(Item):
    contents: list[Item]
    lining: Item | None
    pocket: Annotated[Item | None, Private(2)]


class Chest(Bag):
    drawers: Annotated[dict[str, Item], Filtered()]


class Player(Schema):
    name: str
    x: float
    alive: bool
    held: Item | None
    rolls: list[uint8]
    skills: dict[str, int16]
    hand: Annotated[list[Item], Private()]
    diary: Annotated[list[str], Private(1)]
    quiver: Annotated[list[Item], Private(1)]
    purse: Annotated[dict[str, Item], Private(whole=True)]
    stash: Annotated[dict[str, Item], Private(3), Filtered()]


class World(Schema):
    turn: int
    leader: Player | None
    players: dict[str, Player]
    floor: list[Item]
    log: list[str]
    nearby: Annotated[dict[str, Player], Filtered()]
    deck: Annotated[list[Item], Filtered()]
    secret: Annotated[str, Private(1)]
    grid: list[list[int16]]
    racks: dict[int, dict[str, list[Item]]]


class RecentWorld(Schema):
    """What only 0.18 decodes, beside what `Mutator.target` looks in."""

    players: dict[str, Player]
    floor: list[Item]
    nearby: Annotated[dict[str, Player], Filtered()]
    deck: Annotated[list[Item], Filtered()]
    angle: Annotated[float, Quantized(0, 6.28, 8, wrap=True)]
    flags: set[uint8]
    loot: set[Item]
    hoard: Annotated[set[Item], Private()]
    spotted: Annotated[set[Player], Filtered()]
    sparks: Annotated[set[Item], Streamed(1000)]
    teams: dict[str, set[uint8]]


class Mutator:
    def __init__(self, random):
        self.random = random
        self.serials = itertools.count()
        # Attached or not: detached objects are changed, shown and put back too.
        self.objects = []
        self.makers = {
            **dict.fromkeys(["name", "note", "secret", "log", "diary"], self.text),
            **dict.fromkeys(["contents", "drawers", "hand", "stash", "floor", "deck"], self.item),
            **dict.fromkeys(["quiver", "purse"], self.item),
            **dict.fromkeys(["lining", "pocket", "held"], lambda: self.maybe(self.item)),
            **dict.fromkeys(["players", "nearby"], self.player),
            **dict.fromkeys(["x", "weight"], self.fraction),
            **dict.fromkeys(["loot", "hoard", "sparks"], self.item),
            "spotted": self.player,
            "angle": self.fraction,
            "flags": lambda: random.randrange(6),
            "teams": lambda: {random.randrange(6), 7},
            "grid": lambda: [random.randrange(3) for _ in range(random.randrange(3))],
            "racks": lambda: {key: [self.item()] for key in random.sample("ab", 1)},
            "leader": lambda: self.maybe(self.player),
            "price": lambda: self.maybe(self.whole),
            "turn": self.whole,
            "alive": lambda: random.random() < 0.5,
            "rolls": lambda: random.choice([0, 1, 2, 255]),
            "skills": lambda: random.choice([0, -1, 213, -32768]),
        }

    def text(self):
        """Unique, so that a test can tell where it was sent."""
        return f"<{next(self.serials)}>" + self.random.choice(["", "", "", "é🙂", "x" * 40])

    def whole(self):
        return self.random.randint(-(2 ** self.random.randint(0, 52)), 300)

    def fraction(self):
        return self.random.choice([0, 0.5, 1e30, self.random.random()])

    def maybe(self, make):
        return make() if self.random.random() < 0.7 else None

    def item(self):
        return self.new_or_old(Item, [Item, Item, Bag, Chest])

    def player(self):
        return self.new_or_old(Player, [Player])

    def new_or_old(self, base, classes):
        old = [item for item in self.objects[-16:] if isinstance(item, base)]
        if old and self.random.random() < 0.6:
            return self.random.choice(old)
        self.objects.append(self.random.choice(classes)(name=self.text()))
        return self.objects[-1]

    def target(self, world):
        roll = self.random.random()
        if roll < 0.35 or not self.objects:
            return world
        attached = [*world.players.values(), *world.nearby.values(), *world.floor, *world.deck]
        return self.random.choice(attached if attached and roll < 0.7 else self.objects[-16:])

    def change(self, world):
        owner = self.target(world)
        name = self.random.choice([name for name in self.makers if hasattr(owner, name)])
        value, make = getattr(owner, name), self.makers[name]
        for _ in range(self.random.choice([1, 1, 2, 5])):
            with refusing_loops():
                if name in ("grid", "racks", "teams") and value and self.random.random() < 0.6:
                    self.change_inside(value)
                elif isinstance(value, set):
                    self.change_set(owner, name, make)
                elif isinstance(value, list):
                    self.change_list(owner, name, make)
                elif isinstance(value, dict):
                    self.change_dict(owner, name, make)
                else:
                    setattr(owner, name, make())

    def change_inside(self, outer):
        random = self.random
        keys = list(outer) if isinstance(outer, dict) else range(len(outer))
        one, other = random.choice(keys), random.choice(keys)
        inner, roll = outer[one], random.random()
        if roll < 0.2:
            outer[one], outer[other] = outer[other], outer[one]
        elif roll < 0.3:
            outer[other] = inner
        elif isinstance(inner, dict):
            inner.setdefault(random.choice("abc"), []).append(self.item())
        elif isinstance(inner, set):
            inner ^= {random.randrange(6)}
        else:
            inner[:1] = [random.randrange(3)] * random.randrange(3)

    def change_set(self, owner, name, make):
        random, items = self.random, getattr(owner, name)
        one, some = make(), [make() for _ in range(random.randint(0, 3))]
        calls = [
            *[lambda it: it.add(one)] * 4,
            lambda it: it.discard(one),
            lambda it: it.remove(one),
            lambda it: it.update(some, [one]),
            lambda it: it.difference_update(some, [one]),
            lambda it: it.intersection_update(some),
            lambda it: it.symmetric_difference_update(some),
            lambda it: it.__ior__({*some}),
            lambda it: it.__iand__({*some}),
            lambda it: it.__isub__({*some}),
            lambda it: it.__ixor__({*some}),
            lambda it: it.__isub__(it),
            lambda it: it.clear(),
        ]
        if random.random() < 0.1:
            setattr(owner, name, random.choice([some, items | {*some}]))
        elif items and random.random() < 0.1:
            assert items.pop() not in items
        else:
            assert_acts_like(set, items, random.choice(calls))

    def change_list(self, owner, name, make):
        random, items = self.random, getattr(owner, name)
        one, some = make(), [make() for _ in range(random.randint(0, 3))]
        at, to = (random.randint(-len(items) - 1, len(items) + 1) for _ in range(2))
        step, keys = random.choice([2, -1, -2]), [random.random() for _ in items]
        filtered = [item for item, key in zip(items, keys, strict=True) if key < 0.7]
        order = dict(zip(map(id, items), keys, strict=True))
        calls = [
            *[lambda it: it.append(one)] * 4,
            *[lambda it: it.extend(some)] * 2,
            *[lambda it: it.insert(0, one)] * 2,
            *[lambda it: it.pop(at)] * 2,
            *[lambda it: it.__setitem__(at, one)] * 3,
            lambda it: it.insert(at, one),
            lambda it: it.pop(),
            lambda it: it.remove(one),
            lambda it: it.__delitem__(at),
            lambda it: it.__delitem__(slice(at, to)),
            lambda it: it.__delitem__(slice(at, to, step)),
            lambda it: it.__setitem__(slice(at, to), some),
            lambda it: it.__setitem__(slice(at, None, step), some),
            lambda it: it.__iadd__(some),
            lambda it: it.__imul__(2 if len(it) < 4 else 1),
            lambda it: it.sort(key=lambda item: order[id(item)], reverse=at < 0),
            lambda it: it.reverse(),
            lambda it: Random(at).shuffle(it),
            lambda it: it.clear(),
        ]
        if random.random() < 0.1:
            setattr(owner, name, random.choice([filtered, filtered + some, some]))
        else:
            assert_acts_like(list, items, random.choice(calls))

    def change_dict(self, owner, name, make):
        random, entries = self.random, getattr(owner, name)
        key, one = random.choice(["", *"abcdé"]), make()
        some = {key: make() for key in random.sample("abcdef", random.randint(0, 3))}
        if name == "racks":
            entries[random.choice([0, -1, 2**53 - 1, 10])] = one
            entries.pop(random.choice([0, -1, 10, 11]), None)
            return
        calls = [
            *[lambda it: it.__setitem__(key, one)] * 6,
            lambda it: it.__delitem__(key),
            lambda it: it.pop(key),
            lambda it: it.pop(key, None),
            lambda it: it.popitem(),
            lambda it: it.setdefault(key, one),
            lambda it: it.update(some),
            lambda it: it.update(list(some.items()), z=one),
            lambda it: it.__ior__(some),
            lambda it: it.clear(),
        ]
        if random.random() < 0.1:
            setattr(owner, name, random.choice([some, entries | some]))
        else:
            assert_acts_like(dict, entries, random.choice(calls))

    def change_view(self, world, view):
        roll, tag = self.random.random(), self.random.choice([0, 0, 1, 2, 3])
        if roll < 0.7:
            view.add(self.target(world), tag)
        elif roll < 0.98:
            view.remove(self.target(world), tag)
        else:
            view.clear()


@contextlib.contextmanager
def refusing_loops():
    try:
        yield
    except ValueError as error:
        if "contain itself" not in str(error):
            raise


def assert_acts_like(builtin, collection, call):
    plain = builtin(collection)
    try:
        expected = call(plain)
    except (LookupError, ValueError) as error:
        with contextlib.suppress(type(error)):
            call(collection)
            raise AssertionError(f"a plain {builtin.__name__} raises {error!r}") from None
    else:
        assert call(collection) == expected
    assert collection == plain
