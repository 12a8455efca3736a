import copy
import dataclasses
import enum
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import pytest

from relica.schema import (
    Filtered,
    Private,
    Quantized,
    Schema,
    Streamed,
    as_dict,
    float32,
    int8,
    uint8,
    uint64,
)
from relica.schema.encoder import StateEncoder
from tests.schema.mutations import Bag, Item, Player, World


class Phase(enum.StrEnum):
    LOBBY = "lobby"
    PLAY = "play"


class Point(Schema):
    x: float = 0


class Sample(Schema):
    count: int
    small: uint8
    signed: int8 | None
    big: uint64
    ratio: float
    rough: float32
    text: str
    flag: bool
    phase: Phase
    side: Literal["left", "right"]
    point: Point
    rolls: list[uint8]
    points: dict[str, Point]


def declare(**annotations):
    return type(Schema)("Made", (Schema,), {"__annotations__": annotations})


@pytest.mark.parametrize("mark", [Private(), Private(2), Filtered()])
def test_a_copy_neither_shows_nor_drops_a_marked_field_unasked(mark):
    seat = declare(name=str, hand=Annotated[list[Point], mark])
    table = declare(seats=dict[str, seat])(seats={"a": seat(name="Ann", hand=[Point()])})
    with pytest.raises(TypeError, match=r"Made\.hand is not for every client"):
        as_dict(table)
    assert as_dict(table, private=False) == {"seats": {"a": {"name": "Ann"}}}
    assert as_dict(table, private=True)["seats"]["a"]["hand"] == [{"x": 0}]


def test_a_field_without_a_default_starts_empty():
    assert as_dict(Sample()) == {
        **dict.fromkeys(["count", "small", "big", "ratio", "rough"], 0),
        "signed": None,
        "text": "",
        "flag": False,
        "phase": "lobby",
        "side": "left",
        "point": {"x": 0},
        "rolls": [],
        "points": {},
    }


def test_instances_never_share_a_default():
    class Route(Schema):
        start: Point = Point(x=1)
        end: Point = dataclasses.field(default_factory=Point)
        stops: list[Point] = [Point(x=2)]  # noqa: RUF012
        _seen: set[str] = set()  # noqa: RUF012

    changed = Route()
    changed.start.x = changed.end.x = changed.stops[0].x = 9
    changed._seen.add("a")

    assert as_dict(Route()) == {"start": {"x": 1}, "end": {"x": 0}, "stops": [{"x": 2}]}
    assert Route()._seen == set()


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("count", 1.0, TypeError, "Sample.count must be an int, not float"),
        ("count", True, TypeError, "Sample.count must be an int, not bool"),
        ("count", None, TypeError, "Sample.count must be an int, not None"),
        ("count", 2**53, ValueError, "Sample.count must be from -9007199254740991 to"),
        pytest.param("count", 1 << 20_000, ValueError, "Sample.count .* 20001 bits", id="huge"),
        ("small", 256, ValueError, "Sample.small must be from 0 to 255, not 256"),
        ("signed", -129, ValueError, "Sample.signed must be from -128 to 127"),
        ("big", -1, ValueError, "Sample.big must be from 0"),
        ("ratio", "1", TypeError, "Sample.ratio must be a float, not str"),
        pytest.param("ratio", 10**400, ValueError, "Sample.ratio .* too large", id="overflow"),
        ("rough", 1e39, ValueError, "Sample.rough is a float32"),
        ("text", b"a", TypeError, "Sample.text must be a str, not bytes"),
        pytest.param("text", "\ud800", ValueError, "Sample.text .* lone surrogate", id="surrogate"),
        ("flag", 1, TypeError, "Sample.flag must be a bool, not int"),
        ("phase", "over", ValueError, "Sample.phase must be one of"),
        ("side", "up", ValueError, "Sample.side must be one of"),
        ("point", {"x": 1}, TypeError, "Sample.point must be an instance of Point, not dict"),
        ("rolls", "12", TypeError, "Sample.rolls must be a list, not str"),
        ("rolls", [1, 300], ValueError, "an item of Sample.rolls must be from 0 to 255"),
        ("points", [], TypeError, "Sample.points must be a dict, not list"),
        ("points", {1: Point()}, TypeError, "key of an item of Sample.points must be a str"),
    ],
)
def test_a_bad_value_is_refused_by_name_and_changes_nothing(name, value, error, message):
    sample = Sample(rolls=[7])

    with pytest.raises(error, match=message):
        setattr(sample, name, value)
    with pytest.raises(error, match=message):
        Sample(**{name: value})
    assert as_dict(sample) == as_dict(Sample(rolls=[7]))


@pytest.mark.parametrize(
    "change",
    [
        lambda sample: sample.rolls.append(None),
        lambda sample: sample.rolls.insert(0, "1"),
        lambda sample: sample.rolls.extend([1, "2"]),
        lambda sample: sample.rolls.__iadd__([1, "2"]),
        lambda sample: sample.rolls.__setitem__(0, 1.5),
        lambda sample: sample.rolls.__setitem__(slice(0, 1), [1, "2"]),
        lambda sample: sample.points.__setitem__("a", None),
        lambda sample: sample.points.setdefault("a"),
        lambda sample: sample.points.update(a=Point(), b=2),
        lambda sample: sample.points.__ior__({"a": Point(), 2: Point()}),
    ],
)
def test_every_way_into_a_collection_checks_all_items_first(change):
    sample = Sample(rolls=[7])

    with pytest.raises(TypeError, match=r"an item of Sample\.(rolls|points)"):
        change(sample)
    assert (sample.rolls, sample.points) == ([7], {})


def test_a_value_is_stored_as_clients_will_decode_it():
    sample = Sample(ratio=1, rough=0.1, phase="play")

    assert (repr(sample.ratio), sample.rough) == ("1.0", 0.10000000149011612)
    assert sample.phase is Phase.PLAY


def test_a_misspelt_field_is_an_error():
    with pytest.raises(AttributeError, match="'y'"):
        Point().y = 1
    with pytest.raises(TypeError, match="Point has no field 'y'"):
        Point(y=1)
    with pytest.raises(AttributeError, match=r"Point\.x cannot be deleted"):
        del Point().x


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (bytes, "cannot decode"),
        (tuple[str], "cannot decode"),
        (int | str, "cannot decode"),
        (Schema, "cannot decode"),
        (list, "must name its items' type"),
        (dict[float, str], "must be str or int"),
        (dict[bool, str], "must be str or int"),
        (set[list[int]], "cannot hold collections"),
        (Annotated[int, Quantized(0, 1)], "must be a float"),
        (list[Annotated[float, Quantized(0, 1)]], "cannot be Quantized"),
        (Annotated[list[Point], Streamed()], "must be a set or dict of Schema objects"),
        (Annotated[set[int], Streamed()], "must be a set or dict of Schema objects"),
        (Annotated[list[list[Point]], Filtered()], "must be a collection of Schema objects"),
        (list[int] | None, "cannot be optional"),
        (list[Point | None], "cannot be None"),
        (Annotated[list[int], Filtered()], "must be a collection of Schema objects"),
        (list[Annotated[Point, Private()]], "not on its items"),
        ("Nowhere", "cannot be found"),
        ("Made", "never ends"),
    ],
)
def test_a_type_that_clients_cannot_decode_is_refused_by_name(annotation, message):
    with pytest.raises(TypeError, match=rf"Made\.value.*{message}"):
        declare(value=annotation)()


def test_a_class_beyond_the_formats_limits_is_refused():
    with pytest.raises(TypeError, match="Made has over 63 fields"):
        declare(**{f"f{number}": int for number in range(64)})()
    with pytest.raises(TypeError, match="only one Schema class"):
        type(Schema)("Both", (Point, Sample), {})


@pytest.mark.parametrize("annotation", [Annotated[str, Private], Annotated[str, Private()] | None])
def test_private_holds_however_it_is_spelt(annotation):
    assert b"secret" not in StateEncoder(declare(value=annotation)(value="secret")).full_state()


def test_a_subclass_may_change_a_default_but_not_a_type():
    class Enemy(Schema):
        hp: int = 1
        speed: int = 1

    class Boss(Enemy):
        hp: int = 500
        speed = 2

    boss = Boss()
    boss.speed += 1

    assert (as_dict(Enemy()), as_dict(boss)) == ({"hp": 1, "speed": 1}, {"hp": 500, "speed": 3})
    with pytest.raises(TypeError, match=r"Odd\.hp is inherited"):
        type(Schema)("Odd", (Enemy,), {"__annotations__": {"hp": str}})()


def test_an_annotation_may_name_a_later_class_even_inside_a_function():
    class Tree(Schema):
        leaves: "list[Leaf]"
        graft: "Tree | None"

    class Leaf(Schema):
        green: bool = True

    assert as_dict(Tree(leaves=[Leaf()])) == {"leaves": [{"green": True}], "graft": None}


def test_methods_constants_and_underscored_names_stay_on_the_server():
    class Timer(Schema):
        LIMIT: ClassVar[int] = 3
        _owner: "NotImportedHere"  # noqa: F821
        left: int
        laps: list[int]

        def __init__(self, owner):
            self._owner, self.left = owner, self.LIMIT

    timer = Timer("secret")

    assert (timer._owner, as_dict(timer)) == ("secret", {"left": 3, "laps": []})
    assert b"_owner" not in StateEncoder(timer).handshake(legacy=True)
    assert b"secret" not in StateEncoder(timer).full_state()


def test_an_object_cannot_come_to_contain_itself():
    inner = Bag()
    outer = Bag(contents=[Bag(lining=inner)])

    with pytest.raises(ValueError, match=r"Bag\.lining would make a Bag contain itself"):
        inner.lining = outer
    with pytest.raises(ValueError, match=r"Bag\.contents would make"):
        inner.contents.append(inner)
    with pytest.raises(ValueError, match=r"Bag\.contents would make"):
        inner.contents = [outer]


def test_a_loop_through_a_subclass_that_is_used_later_is_refused_too():
    class Thing(Schema):
        pass

    class Shelf(Schema):
        things: dict[str, Thing]

    shelf = Shelf()

    class Label(Thing):
        shelf: Shelf | None

    with pytest.raises(ValueError, match=r"Shelf\.things would make a Label contain itself"):
        shelf.things["a"] = Label(shelf=shelf)


def test_assigning_a_collection_leaves_the_old_one_as_it_was():
    world = World(log=["a"])
    old, new = world.log, ["b"]

    world.log = new
    world.log += ["c"]

    assert (old, new, world.log) == (["a"], ["b"], ["b", "c"])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_copy_keeps_shared_references_and_is_independent(clone):
    sword = Item(name="sword")
    world = World(floor=[sword], players={"a": Player(held=sword)})
    encoder = StateEncoder(world)
    encoder.full_state()

    twin = clone(world)
    twin.floor[0].name = "axe"

    assert twin.players["a"].held.name == "axe"
    assert encoder.patches([None]) == {}


USER_CODE = """
from typing import Annotated
from relica.schema import Private, Schema, StateView, float32, uint8

class Player(Schema):
    name: str
    x: float32 = 0
    gold: Annotated[uint8, Private()] = 0

class World(Schema):
    players: dict[str, Player]
    log: list[str] = []

world = World()
world.players["a"] = player = Player(name="a", x=1.5)
player.gold += 1
StateView().add(player)
Player("a")  # type: ignore
player.gold = 1.5  # type: ignore[assignment]
player.glod = 1  # type: ignore[attr-defined]
"""


def test_strict_mypy_passes_good_code_and_catches_each_mistake(tmp_path):
    """In strict mode an ignore that silences nothing is itself an error."""
    command = [sys.executable, "-m", "mypy", "--strict", tmp_path / "game.py"]
    (tmp_path / "game.py").write_text(USER_CODE)

    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
