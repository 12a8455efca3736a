"""A game's own classes as its state, commands, events and catalog."""

import copy
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, make_dataclass
from enum import Enum, IntEnum
from typing import Annotated, Any, Literal, NewType, Optional

import pytest

from relica.runtime.running import guarded
from relica.sim import (
    Command,
    Refused,
    Sample,
    Simulation,
    SnapshotError,
    TypedSimulation,
    codec,
    rng,
)
from relica.sim.declaration import shared_catalog, with_typed_effects
from relica.sim.lockstep import Follower, Match, checksum
from relica.sim.runner import Runner
from relica.testing import assert_deterministic


@dataclass
class Miner:
    ore: int = 0
    bag: list[str] = field(default_factory=list)


@dataclass
class Shaft:
    depth: int
    miners: dict[str, Miner] = field(default_factory=dict)
    notes: Any = None


@dataclass(frozen=True)
class Seam:
    name: str
    yields: Sequence[int]


@dataclass(frozen=True)
class Content:
    seams: Mapping[str, Seam]
    kit: list[str] = field(default_factory=list)


@dataclass
class Pack:
    tools: list[str]
    label: str = ""


@dataclass
class Ore:
    miner: str
    amount: int


@dataclass
class Packed:
    miner: Miner


CONTENT = {"seams": {"tin": {"name": "Tin", "yields": [1, 2, 3]}}, "kit": ["pick"]}


class Mine(TypedSimulation):
    state: Shaft
    catalog: Content
    commands = {"pack": Pack, "rest": None}  # noqa: RUF012
    events = {"ore": Ore, "packed": Packed}  # noqa: RUF012
    effects = ("ore",)

    def on_create(self, options):
        self.state = Shaft(depth=1)

    def on_command(self, command):
        miner = self.state.miners.setdefault(command.player, Miner())
        match command.payload:
            case Pack(tools):
                miner.bag = tools
                self.emit(Packed(miner))

    def on_tick(self):
        for name, miner in self.state.miners.items() if self.tick % 5 == 0 else ():
            ore = self.catalog.seams["tin"].yields[self.dice.next_int(3)]
            miner.ore += ore
            self.emit(Ore(name, ore))

    def quiet_ticks(self):
        return 4 - self.tick % 5

    @classmethod
    def sample(cls, seed):
        commands = [(0, Command("join", "ada")), (7, Command("pack", "ada", Pack(["lamp"])))]
        return Sample(catalog_data=CONTENT, commands=commands, ticks=40)


class DictMine(Simulation):
    """The same game, before it moved to classes."""

    def on_create(self, options):
        self.state.update(depth=1, miners={}, notes=None)

    def on_command(self, command):
        self.state["miners"][command.player] = {"ore": 0, "bag": []}

    def on_tick(self):
        for name, miner in self.state["miners"].items() if self.tick % 5 == 0 else ():
            miner["ore"] += (ore := 1 + rng.next_int(self.state["rng"], 3))
            self.emit("ore", name, ore)


def opened(game=Mine):
    mine = game.create("room", rng.seed(1), None, shared_catalog(game, CONTENT), 1_000)
    mine.apply(Command("join", "ada"))
    return mine


def holding(annotation):
    """A game whose state has the one field `x`."""
    state = make_dataclass("Box", [("x", annotation, None)])
    state.__module__ = __name__
    return type("Game", (TypedSimulation,), {"__annotations__": {"state": state}})


def test_a_live_game_moves_from_a_dict_to_classes_and_back_with_the_same_saves():
    plain, typed = opened(DictMine), opened()
    assert typed.advance(52) == plain.advance(52) != []
    assert typed.snapshot_json() == plain.snapshot_json()
    assert typed.now_ms == plain.now_ms

    moved = Mine.restore(plain.snapshot_json(), typed.catalog)
    back = DictMine.restore(typed.snapshot_json())
    assert moved.state == typed.state
    assert moved.advance(50) == back.advance(50) == plain.advance(50)


def test_a_typed_game_passes_every_check_of_determinism():
    assert_deterministic(Mine)


def test_a_migrator_edits_the_json_before_it_meets_the_classes():
    class Deeper(Mine):
        version = 2
        migrators = {1: lambda state: state.update(depth=state.pop("level"))}  # noqa: RUF012

    saved = opened().snapshot()
    saved["level"] = saved.pop("depth") + 8
    assert Deeper.restore(saved).state.depth == 9


class Tool(Enum):
    PICK = "pick"


class Rank(IntEnum):
    FIRST = 1


@dataclass
class Cart:
    kind: Literal["cart"] = "cart"
    towing: "Cart | None" = None


@dataclass
class Mule:
    kind: Literal["mule"] = "mule"


@pytest.mark.parametrize(
    ("annotation", "value", "data"),
    [
        (int, 10**40, 10**40),
        (float, 1, 1),
        (float | int | str, 0.5, 0.5),
        (Optional[Miner], None, None),  # noqa: UP045
        ("list[Miner | int]", [Miner(1), 2], [{"ore": 1, "bag": []}, 2]),
        (list["Miner"], [Miner()], [{"ore": 0, "bag": []}]),
        (tuple[int, ...], (1, 2), [1, 2]),
        (tuple[int, Tool], (1, Tool.PICK), [1, "pick"]),
        (dict[int, bool], {10: True, -2: False}, {"10": True, "-2": False}),
        (dict[Tool, Rank], {Tool.PICK: Rank.FIRST}, {"pick": 1}),
        (dict[Rank, int], {Rank.FIRST: 2}, {"1": 2}),
        (Literal[1, True, "a"], True, True),
        (Annotated[NewType("Gold", int), "coins"], 3, 3),
        (Cart | Mule, Mule(), {"kind": "mule"}),
        (Cart | Mule | None, Cart(), {"kind": "cart", "towing": None}),
        (dict[str, list[Miner]], {"a": [Miner()]}, {"a": [{"ore": 0, "bag": []}]}),
        (dict, {"a": [1, {"b": None}]}, {"a": [1, {"b": None}]}),
    ],
)
@pytest.mark.parametrize("walkers", [codec.walkers, None], ids=["compiled", "in a browser"])
def test_a_field_comes_back_as_it_was(annotation, value, data, walkers, monkeypatch):
    monkeypatch.setattr(codec, "walkers", walkers)
    game = holding(annotation)
    simulation = game.restore(header() | {"x": data})
    assert repr(simulation.state.x) == repr(value)
    assert json.loads(guarded(simulation).save()) == header() | {"x": data}


def test_a_chain_deeper_than_the_compiled_walk_goes_is_kept_whole():
    cart = None
    for _ in range(120):
        cart = Cart(towing=cart)
    simulation = holding(Cart | None).create("room", rng.seed(1))
    simulation.state.x = cart
    saved = guarded(simulation).save()
    assert saved.count(b'"cart"') == 120
    assert type(simulation).restore(saved).snapshot_json() == saved


def header():
    return {"version": 1, "room_id": "r", "start_time_ms": 0, "tick": 1, "seq": 0, "rng": [1] * 4}


@dataclass
class Foreman(Miner):
    whistle: bool = True


def share_a_miner(state):
    state.miners["bo"] = state.miners["ada"]


def share_a_bag_with_the_notes(state):
    state.notes = {"bag": state.miners["ada"].bag}


def loop_the_notes(state):
    state.notes = []
    state.notes.append([state.notes])


def nest_the_notes(state):
    for _ in range(2_000):
        state.notes = [state.notes]


SPOILERS = {
    "state.depth is '2', but is declared as int": lambda state: setattr(state, "depth", "2"),
    "state.depth is 0.5, but is declared as int": lambda state: setattr(state, "depth", 0.5),
    "state.depth is True, but is declared as int": lambda state: setattr(state, "depth", True),
    "state.depth has more than 300 digits": lambda state: setattr(state, "depth", 10**300),
    "state.depth has been deleted": lambda state: delattr(state, "depth"),
    "state.dpeth is not a field of Shaft": lambda state: setattr(state, "dpeth", 2),
    "state.miners.ada.bag[0] is None, but": lambda state: state.miners["ada"].bag.append(None),
    "state.miners has the key 1, but": lambda state: state.miners.update({1: Miner()}),
    "state.miners.bo is of type dict, but": lambda state: state.miners.update(bo={}),
    "state.miners.bo is of type Foreman, but": lambda state: state.miners.update(bo=Foreman()),
    "state.miners is of type defaultdict": lambda state: setattr(state, "miners", defaultdict()),
    "state.notes is of type Miner, but": lambda state: setattr(state, "notes", Miner()),
    "state.notes is of type tuple, but": lambda state: setattr(state, "notes", (1,)),
    "state.miners.bo is the same object as state.miners.ada": share_a_miner,
    "state.notes.bag is the same object as state.miners.ada.bag": share_a_bag_with_the_notes,
    "state.notes[0][0] leads back to state.notes": loop_the_notes,
    "is nested": nest_the_notes,
}


@pytest.mark.parametrize("make_runner", [Runner, guarded])
@pytest.mark.parametrize("message", SPOILERS)
def test_a_command_that_spoils_the_state_is_named_and_undone(make_runner, message):
    class Spoilt(Mine):
        def on_command(self, command):
            super().on_command(command)
            if command.name == "spoil":
                self.emit(Ore("ada", self.dice.next_int(9)))
                SPOILERS[message](self.state)

    runner = make_runner(opened(Spoilt))
    before = runner.save()
    with pytest.raises(SnapshotError) as raised:
        runner.apply(Command("spoil", "ada"))
    assert "Spoilt cannot be saved" in str(raised.value) and message in str(raised.value)
    assert runner.simulation.snapshot_json() == before


@dataclass(frozen=True)
class Kit:
    tools: list[str] | None = None


@pytest.mark.parametrize(
    ("annotation", "make"),
    [
        (list[Miner], lambda: [Miner()] * 2),
        (list[list[int]], lambda: [[1]] * 2),
        (dict[str, dict[str, int]], lambda: dict.fromkeys("ab", {"c": 1})),  # noqa: RUF024
        (list[Kit], lambda: [Kit(["pick"])] * 2),
        (list[Kit | tuple[Kit]], lambda: [kit := Kit(["pick"]), (kit,)]),
        (list[tuple[list[int]]], lambda: [([1],)] * 2),
    ],
)
def test_an_object_in_two_places_is_found_when_nothing_else_refers_to_it(annotation, make):
    simulation = holding(annotation | None).create("room", rng.seed(1))
    simulation.state.x = make()
    with pytest.raises(SnapshotError, match="is the same object as"):
        guarded(simulation).save()


def test_a_frozen_object_may_be_in_two_places():
    simulation = holding(list[Kit] | None).create("room", rng.seed(1))
    simulation.state.x = [Kit()] * 2
    assert simulation.snapshot()["x"] == [{"tools": None}] * 2


@pytest.mark.parametrize("stale", [[2], [True], [1, 1]])
def test_what_init_derives_may_stand_beside_the_state_while_it_is_up_to_date(stale):
    class Gauged(Mine):
        def __init__(self, state, catalog):
            super().__init__(state, catalog)
            self.gauge = [self.state.depth if "depth" in state else 1]

    mine = opened(Gauged)
    assert guarded(mine).save() == mine.snapshot_json()
    mine.gauge = stale
    with pytest.raises(SnapshotError, match=r"self\.gauge would not survive"):
        guarded(mine).save()


def test_an_attribute_beside_the_state_is_refused():
    mine = opened()
    mine.lamp = 1
    with pytest.raises(SnapshotError, match=r"self\.lamp would not survive"):
        Runner(mine).save()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda saved: saved.pop("depth"), "state.depth is missing, and has no default in Shaft"),
        (lambda saved: saved.update(level=saved.pop("depth")), "state.level is not a field of"),
        (lambda saved: saved["miners"]["ada"].update(hat=1), "state.miners.ada.hat is not a field"),
        (lambda saved: saved["miners"]["ada"].update(ore="1"), "ada.ore is '1', but is declared"),
        (lambda saved: saved.update(miners=[]), "state.miners is of type list, but is declared"),
        (lambda saved: saved.update(tick=None), "state.tick is None"),
        (lambda saved: saved.update(rng=[1]), "four integers"),
    ],
)
def test_a_save_that_does_not_fit_is_refused_by_name(edit, message):
    saved = opened().snapshot()
    edit(saved)
    with pytest.raises(SnapshotError) as raised:
        Mine.restore(saved)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("annotation", "data", "message"),
    [
        (dict[int, int], {"1": 1, "01": 2}, "has the key '01'"),
        (tuple[int, int], [1], "has 1 items"),
        (Tool, "axe", "is 'axe', but is declared as Tool"),
        (Literal[1], True, "is True"),
        (Literal[1], [], "is of type list"),
        (Cart | Mule, {"kind": "ox"}, "x.kind is 'ox', but must be one of 'cart', 'mule'"),
    ],
)
def test_data_that_only_looks_right_is_refused(annotation, data, message):
    with pytest.raises(SnapshotError, match=message):
        holding(annotation).restore(header() | {"x": data})


def test_a_new_field_with_a_default_needs_no_migrator():
    saved = opened().snapshot()
    del saved["miners"]["ada"]["bag"]
    assert Mine.restore(saved).state.miners["ada"].bag == []


@dataclass
class Healed:
    hp: int

    def __post_init__(self):
        self.hp = 10


@dataclass
class Built:
    hp: int

    def __init__(self, level):
        self.hp = level


class Undecorated(Miner):
    hat: int = 0


Json = list["Json"] | int


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (set[int], "Box.x is a set"),
        (bytes, "Box.x is declared as bytes, which JSON does not keep"),
        (list[Callable[[], int]], "Box.x is declared as .*Callable"),
        (Sequence[int], "Box.x is declared as .*Sequence"),
        (dict[tuple[int, int], int], "keys are either str or int"),
        (dict[int | str, int], "keys are either str or int"),
        (list[int] | tuple[int, ...], "which are saved alike"),
        (Tool | str, "which are saved alike"),
        (Miner | Shaft, "cannot tell apart"),
        ("Nowhere", "Box.x is declared as Nowhere, which cannot be read"),
        (Json, "holds itself"),
        (Healed, "Healed cannot have its own __init__ or __post_init__"),
        (Built, "Built cannot have its own __init__"),
        (Undecorated, "Undecorated needs @dataclass"),
        (make_dataclass("Kept", [("n", int, field(init=False))]), "would not get its n back"),
        (make_dataclass("Kept", [("n", InitVar[int])]), "would not get its n back"),
    ],
)
def test_an_annotation_that_no_save_could_keep_is_refused_before_any_room(annotation, message):
    with pytest.raises(TypeError, match=message):
        shared_catalog(holding(annotation), None)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"__annotations__": {"state": dict}}, "must name a dataclass as its state"),
        (
            {"__annotations__": {"state": make_dataclass("S", [("tick", int)])}},
            "S.tick has a name that",
        ),
        ({"events": (Ore,)}, "must map names to classes"),
        ({"events": {"ore": int}}, "must be a dataclass"),
        ({"events": {"ore": Ore, "gem": Ore}}, "gives one class two names"),
        ({"effects": (Ore,)}, "must hold the names"),
        ({"commands": {"dig": set[int]}}, r"commands\['dig'\] is a set"),
    ],
)
def test_a_mistake_in_a_declaration_is_named(body, message):
    with pytest.raises(TypeError, match=message):
        shared_catalog(type("Game", (Mine,), body), CONTENT)


def test_forgetting_the_base_class_or_the_state_is_named():
    with pytest.raises(TypeError, match="must be a TypedSimulation"):
        type("Game", (Simulation,), {"__annotations__": {"state": Shaft}})
    with pytest.raises(TypeError, match="must be a TypedSimulation"):
        opened(type("Game", (Simulation,), {"on_create": Mine.on_create}))
    with pytest.raises(SnapshotError, match=r"set self.state = Shaft\(...\) in on_create"):
        opened(type("Game", (Mine,), {"on_create": lambda self, options: None}))


def test_a_state_whose_fields_all_have_defaults_needs_no_on_create():
    assert holding(int | None).create("room", rng.seed(1)).snapshot()["x"] is None


@pytest.mark.parametrize("payload", [{"tools": ["lamp"]}, Pack(["lamp"])])
def test_a_command_arrives_as_an_object_of_its_own(payload):
    mine, sent = opened(), copy.deepcopy(payload)
    events = mine.apply(Command("pack", "ada", sent))
    mine.state.miners["ada"].bag.append("rope")
    assert events == [("packed", 0, 1, {"ore": 0, "bag": ["lamp"]})]
    assert sent == payload


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (None, "payload.tools is missing"),
        ({"tools": [1]}, r"payload.tools\[0\] is 1, but is declared as str"),
        ({"tools": [], "lable": ""}, "payload.lable is not a field of Pack"),
    ],
)
def test_a_payload_that_does_not_fit_is_refused(payload, message):
    with pytest.raises(Refused, match=f"bad payload for pack: {message}") as raised:
        opened().apply(Command("pack", "ada", payload))
    assert raised.value.reason == "invalid"


def test_a_lockstep_match_records_typed_commands_as_json():
    match = Match(Mine, "room", 1, None, CONTENT)
    follower = Follower(Mine, match.simulation.snapshot_json().decode(), CONTENT)
    match.apply(Command("pack", "ada", Pack(["lamp"])))
    for _ in range(20):
        match.step()
    [command] = json.loads(match.recording("mine", "timeout", []))["commands"]
    assert command["payload"] == {"tools": ["lamp"], "label": ""}
    list(follower.play(20, [(0, "ada", "pack", command["payload"])]))
    assert checksum(follower.simulation) == match.checksums[-1]


def test_a_hook_gets_an_effect_as_its_class_however_it_was_emitted():
    mine, settle = opened(), with_typed_effects(Mine, lambda effect, payout: (effect, payout))
    [effect] = mine.advance_unwatched(5)
    assert settle(effect, "payout") == (Ore("ada", effect[4]), "payout")
    assert settle(("packed", 1, 1, {"ore": 2}), None)[0] == Packed(Miner(2))
    assert settle(("other", 1, 1, 2), None)[0] == ("other", 1, 1, 2)
    with pytest.raises(TypeError, match="more values than"):
        settle(("ore", 1, 1, "ada", 1, 2), None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Ore("ada", 0.5),), "Ore.amount is 0.5, but is declared as int"),
        ((Miner(),), "one object of a class in Mine.events"),
        ((Ore("ada", 1), 2), "one object of a class in Mine.events"),
        (("seen", [Miner()]), "the event 'seen' holds a Miner"),
    ],
)
def test_an_event_that_would_not_arrive_as_it_was_made_is_refused(arguments, message):
    mine = opened()
    mine.emit(Ore("ada", 1))
    for _ in range(2):
        with pytest.raises((TypeError, ValueError), match=message):
            mine.emit(*arguments)
    assert mine.seq == 1


def test_an_event_keeps_its_audience_and_its_lists_as_its_tick_left_them():
    class Telling(Mine):
        def on_tick(self):
            bag = self.state.miners["ada"].bag
            self.emit("bag", bag, to="ada")
            self.emit(Ore("ada", 1), to=["bo"])
            bag.append("ore")

    events = opened(Telling).advance(10)
    assert [event[3] for event in events[::2]] == [["ore"], ["ore", "ore"]]
    assert [event.to for event in events[:2]] == [("ada",), ("bo",)]


def test_a_typed_catalog_is_read_only_all_the_way_down():
    catalog = shared_catalog(Mine, CONTENT)
    assert catalog == Content({"tin": Seam("Tin", [1, 2, 3])}, ["pick"])
    for edit in (catalog.kit.clear, catalog.seams.clear, catalog.seams["tin"].yields.clear):
        with pytest.raises(TypeError, match="which all rooms share"):
            edit()

    mine = opened()
    mine.state.miners = {name: Miner(bag=mine.catalog.kit) for name in ("ada", "bo")}
    assert Mine.restore(guarded(mine).save()).state.miners["bo"].bag == ["pick"]


def test_a_catalog_that_could_be_edited_or_does_not_fit_is_refused():
    with pytest.raises(TypeError, match=r"Miner is a part of the catalog.*frozen=True"):
        shared_catalog(type("Game", (Mine,), {"__annotations__": {"catalog": Miner}}), {})
    with pytest.raises(ValueError, match=r"catalog.seams.tin.yields is missing"):
        shared_catalog(Mine, {"seams": {"tin": {"name": "Tin"}}})


TYPOS = """
from dataclasses import dataclass
from relica.sim import TypedSimulation

@dataclass
class Hero:
    gold: int = 0

class Game(TypedSimulation):
    state: Hero

    def on_tick(self) -> None:
        self.state.gold += self.dice.next_int(6) + self.tick
        self.state.glod += 1
        self.state.gold = self.dice.next_float()
"""


def test_mypy_catches_a_wrong_field(tmp_path, pytestconfig):
    (tmp_path / "game.py").write_text(TYPOS)
    # Only this package, since reading the server's would take most of a minute.
    shutil.copytree(pytestconfig.rootpath / "relica/sim", tmp_path / "relica/sim")
    compiled = shutil.ignore_patterns("*.so", "schema", "hunt*", "sending*")
    shutil.copytree(
        pytestconfig.rootpath / "relica/_core", tmp_path / "relica/_core", ignore=compiled
    )
    (tmp_path / "relica/__init__.py").touch()
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", os.devnull, "game.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    errors = [line.split(":")[1] for line in done.stdout.splitlines() if ": error:" in line]
    assert errors == ["14", "15"], done.stdout


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("self.tick = 0", "tick"),
        ("self.seq += 1", "seq"),
        ("a, self.room_id = 1, 2", "room_id"),
        ("def later(): self.start_time_ms -= self.tick", "start_time_ms"),
    ],
)
def test_a_game_cannot_set_what_relica_keeps(line, name):
    def define(line):
        text = f"class Game(Base):\n def on_tick(self): self.reset()\n def reset(self):\n  {line}"
        exec(text, {"Base": TypedSimulation})

    define("self.state.last.tick = self.tick; self.state.last.seq += self.seq")
    with pytest.raises(TypeError, match=f"Game.reset sets self.{name}, which Relica keeps"):
        define(line)
