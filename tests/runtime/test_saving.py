import copy
import json
import random
import struct
from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property, partial

import pytest

from relica._core.saving import encode_state
from relica.runtime.running import guarded, restored
from relica.sim import Simulation, SnapshotError, rng
from relica.sim.catalog import read_only
from relica.sim.exact import MAX_SAFE_INT
from relica.sim.plain import MAX_INT
from relica.sim.runner import Runner
from relica.sim.saving import MAX_DEPTH, first_unsaveable

Rank = IntEnum("Rank", ["PAWN"])
Suit = StrEnum("Suit", ["CUPS"])
HIGH, LOW = chr(0xD83D), chr(0xDE00)


@pytest.fixture(params=[Runner, guarded], ids=["reference", "compiled"])
def save(request):
    return lambda simulation: request.param(simulation).save()


def holding(value):
    simulation = Simulation.create("room", rng.seed(1))
    simulation.state["bag"] = [0, {"item": value}]
    return simulation


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


def circle():
    value = []
    value.append(value)
    return value


def doubling():
    value = []
    for _ in range(100):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: {7: True}, " has the key 7"),
        (lambda: {Suit.CUPS: 1}, " has the key <Suit.CUPS"),
        (lambda: (1, 2), " is of type tuple"),
        (lambda: {1}, " is of type set"),
        (lambda: defaultdict(int), " is of type defaultdict"),
        (lambda: Rank.PAWN, " is of type Rank"),
        (lambda: Suit.CUPS, " is of type Suit"),
        (lambda: MAX_INT + 1, " has more than 300 digits"),
        (lambda: -(10**5000), " has more than 300 digits"),
        (lambda: float("nan"), " is the float nan"),
        (lambda: float("-inf"), " is the float -inf"),
        (lambda: HIGH + LOW, " holds a character as two surrogates"),
        (lambda: [[]] * 2, "[1] is the same object as state.bag[1].item[0]"),
        (lambda: dict.fromkeys("ab", {}), ".b is the same object as state.bag[1].item.a"),  # noqa: RUF024
        (circle, "[0] leads back to state.bag[1].item"),
        (doubling, "[0][0]"),
    ],
)
def test_what_a_restore_would_change_is_named(save, make, problem):
    with pytest.raises(SnapshotError) as caught:
        save(holding(make()))
    assert f"Simulation cannot be saved: state.bag[1].item{problem}" in str(caught.value)


def test_the_deepest_state_that_saves_also_restores(save):
    snapshot = save(holding(nested(MAX_DEPTH - 3)))
    assert save(restored(Simulation, snapshot, None)) == save(Simulation.restore(snapshot))
    for depth in (MAX_DEPTH - 2, 5_000):
        with pytest.raises(SnapshotError, match=r"state\.bag is nested more than 500 deep"):
            save(holding(nested(depth)))


def random_text(dice):
    top = dice.choice((0x80, 0x80, 0x100, 0x10000, 0x110000))
    letters = [chr(dice.randrange(top)) for _ in range(dice.choice((0, 1, 3, 8, 8, 900)))]
    return "".join(letters + dice.choices((HIGH, LOW, '"', "a"), k=dice.choice((0, 0, 0, 2))))


def random_value(dice, made, depth=0):
    roll = dice.random()
    if roll < 0.01:
        return dice.choice([(), {1: 1}, OrderedDict(), Rank.PAWN, b"", 1e999, ~MAX_INT, *made[-4:]])
    if depth < 4 and roll < 0.35 + (not depth):
        items = [random_value(dice, made, depth + 1) for _ in range(dice.randrange(7))]
        value = items if dice.random() < 0.5 else {random_text(dice): item for item in items}
        if dice.random() < 0.5:  # A reference from outside the state is no sharing.
            made.append(value)
        return value
    bits = dice.getrandbits(dice.randrange(1, 54))
    real = struct.unpack("d", dice.randbytes(8))[0]
    edges = (None, True, False, -0.0, 1e16, 1e-7, MAX_SAFE_INT, -MAX_SAFE_INT, 10 ** (bits % 16))
    edges += (1 << 53, -1 << 63, 1 << 64, MAX_INT, -MAX_INT, 10 ** (bits % 300))
    return dice.choice((bits, -bits, real, bits / 8, random_text(dice), dice.choice(edges)))


@pytest.mark.parametrize("seed", range(4))
def test_the_compiled_saver_equals_the_reference_and_what_passes_comes_back(seed):
    dice, passed = random.Random(seed), 0
    for _ in range(150):
        made = []
        simulation = holding(random_value(dice, made))
        snapshot = encode_state(simulation.state)
        assert (snapshot is None) == (first_unsaveable(simulation.state) is not None)
        if snapshot is not None:
            passed += 1
            assert snapshot == simulation.snapshot_json()
            for twin in (restored(Simulation, snapshot, None), Simulation.restore(snapshot)):
                assert repr(twin.state) == repr(simulation.state)
    assert 40 < passed < 140, "both outcomes must be common"


def test_sharing_is_found_among_many_lists_that_the_game_also_holds():
    rows = [[number] for number in range(1_000)]
    assert encode_state({"rows": list(rows)}) is not None
    assert encode_state({"rows": [*rows, rows[3]]}) is None


def test_an_older_save_opens_with_what_todays_check_would_refuse():
    state = {"version": 1, "big": [10**30, -(2**63) - 1], "half": HIGH}
    for kept in (state, {**state, "half": ""}):
        assert restored(Simulation, json.dumps(kept).encode(), None).state == kept
    with pytest.raises(SnapshotError, match="is not JSON"):
        restored(Simulation, b'{"version":\xff', None)


@dataclass
class Price:
    coins: int


class Clerk:
    def __init__(self, game):
        self.game = game
        self.served = 0


class Furnished(Simulation):
    """Everything that it keeps on `self`, a restore makes again."""

    def __init__(self, state, catalog):
        super().__init__(state, catalog)
        self.miners = state.setdefault("miners", {})
        self.prices = {name: Price(coins) for name, coins in catalog.items()}
        self.handlers = {"dig": self.on_tick, "rest": lambda: None, "sell": partial(max, 1)}
        self.clerk = Clerk(self)
        self.miner_named, self.price_of = self.miners.get, self.prices.__getitem__
        self.claimed = set()

    @cached_property
    def dearest(self):
        return max(self.catalog.values())


class Slotted(Furnished):
    __slots__ = ("hidden",)


def test_attributes_that_a_restore_makes_again_are_harmless(save):
    game = Slotted.create("room", rng.seed(1), catalog={"pick": 3})
    game.miners["ada"] = game.dearest
    assert save(game) == game.snapshot_json()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("total", lambda game: setattr(game, "total", 1)),
        ("hidden", lambda game: setattr(game, "hidden", 1)),
        ("claimed", lambda game: game.claimed.add("ada")),
        ("clerk", lambda game: setattr(game.clerk, "served", 1)),
        ("prices", lambda game: setattr(game.prices["pick"], "coins", 4)),
        ("miners", lambda game: game.state.update(miners={"ada": 1})),
    ],
)
def test_an_attribute_that_a_restore_would_change_is_named(save, name, change):
    game = Slotted.create("room", rng.seed(1), catalog={"pick": 3})
    change(game)
    with pytest.raises(SnapshotError, match=rf"self\.{name} would not survive a restore"):
        save(game)


class Tally(Simulation):
    @cached_property
    def total(self):
        return sum(self.state["bag"])


def test_a_cached_property_that_has_gone_stale_is_named(save):
    game = Tally.create("room", rng.seed(1))
    game.state["bag"] = [1]
    assert game.total == 1 and save(game)
    game.state["bag"].append(2)
    with pytest.raises(SnapshotError, match=r"self\.total is cached"):
        save(game)


def test_a_state_may_hold_parts_of_the_catalog_and_can_edit_only_copies(save):
    kit = read_only({"kit": {"tools": ["pick"]}})["kit"]
    game = holding([kit, kit, mine := copy.deepcopy(kit)])
    mine["tools"].append("lamp")

    for edit in (lambda: kit["tools"].append(1), lambda: kit.update(a=1), kit["tools"].sort):
        with pytest.raises(TypeError, match="part of the catalog"):
            edit()
    tools = [each["tools"] for each in json.loads(save(game))["bag"][1]["item"]]
    assert tools == [["pick"], ["pick"], ["pick", "lamp"]]
