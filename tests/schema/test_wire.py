"""What the official decoders make of particular states and changes."""

import json
import math
import subprocess
from pathlib import Path
from typing import Literal

import pytest

import relica.schema
from relica.protocol.codes import ProtocolError
from relica.schema import Schema, StateView
from relica.schema.decoder import StateDecoder
from relica.schema.encoder import StateEncoder
from tests.schema.mutations import Bag, Chest, Item, Player, World
from tests.schema.stage import Stage
from tests.support.sdk import require_sdks

SAFE = 2**53 - 1
EDGES = [sign * (2**bits + step) for bits in (5, 7, 8, 15, 16, 24, 31, 32)
         for step in (-1, 0, 1) for sign in (1, -1)]  # fmt: skip
EXTREMES = {
    int: [*EDGES, SAFE, -SAFE],
    float: [*EDGES, 0.1, 1e-5, 5e-324, 1.5, 1e300, 2.0**70, math.inf, -math.inf],
    str: ["a" * size for size in (31, 32, 255, 256, 65535, 65536)] + ["é€🙂\0", ""],
    bool: [True, False],
    "varint": [*EDGES, SAFE, -SAFE],
    "int8": [-128, 127],
    "uint8": [255],
    "int16": [-(2**15), 2**15 - 1],
    "uint16": [2**16 - 1],
    "int32": [-(2**31), 2**31 - 1],
    "uint32": [2**32 - 1],
    "int64": [-SAFE, -1, SAFE],
    "uint64": [SAFE],
    "bigint64": [-(2**63), 2**63 - 1],
    "biguint64": [2**64 - 1],
    "float32": [0.1, -3e38, math.inf],
    "float64": [0.1, 1e300],
}


def declare(annotations):
    return type(Schema)("Made", (Schema,), {"__annotations__": annotations})


@pytest.mark.parametrize("kind", EXTREMES, ids=str)
def test_every_primitive_arrives_exactly_at_its_extremes(decoders, kind):
    state = declare({"value": getattr(relica.schema, kind) if isinstance(kind, str) else kind})()
    stage = Stage(state)
    stage.join()

    for value in EXTREMES[kind]:
        state.value = value
        stage.patch()
        assert kind == "float32" or state.value == value

    stage.verify(decoders)


def test_children_can_be_replaced_in_all_63_fields_at_once(decoders):
    """Field 21's operation is also the byte that announces a subclass."""
    names = [f"f{number}" for number in range(63)]
    state = declare(dict.fromkeys(names, Item))()
    stage = Stage(state)
    client = stage.join()

    for name in names:
        setattr(state, name, Item(name=name))
    stage.resync(client, None)

    stage.verify(decoders)


def test_the_double_handshake_is_read_whatever_its_length(decoders):
    for size in [*range(1, 300), 65_000, 66_000]:
        stage = Stage(declare({"f" * size: list[str]})())
        stage.join()
        stage.verify(decoders)


def test_large_collections_survive_bulk_changes(decoders):
    world = World(floor=[Item(name=str(n)) for n in range(300)], log=list(map(str, range(300))))
    world.players = {str(n): Player() for n in range(300)}
    stage = Stage(world)
    stage.join()

    world.floor = world.floor[::3]
    del world.log[20:200]
    world.log[50] = "changed"
    del world.players["299"]
    stage.patch()

    stage.verify(decoders)


def test_an_item_put_in_front_of_its_equal_arrives(decoders):
    world = World(log=["a", "b"], floor=[Item(), Item()])
    stage = Stage(world)
    stage.join()

    world.log.insert(0, "a")
    world.floor.insert(0, world.floor[0])
    stage.patch()

    stage.verify(decoders)


def test_list_callbacks_tell_of_exactly_what_came_and_went(decoders):
    world = World(floor=[Item(name=name) for name in "abcd"])
    stage = Stage(world)
    stage.join(watch=["floor"])

    world.floor.remove(world.floor[1])
    world.floor.append(Item(name="e"))
    stage.patch()
    world.floor = [item for item in world.floor if item.name not in "ad"]
    world.floor.append(Item(name="f"))
    stage.patch()
    world.floor.insert(0, Item(name="g"))
    world.floor.append(Item(name="never seen"))
    world.floor.pop()
    stage.patch()

    assert [event for event in stage.verify(decoders) if event[0] != "onChange"] == [
        ("onRemove", 1, "b"),
        ("onAdd", 3, "e"),
        ("onRemove", 2, "d"),
        ("onRemove", 0, "a"),
        ("onAdd", 2, "f"),
        ("onAdd", 0, "g"),
    ]


def test_map_callbacks_tell_of_exactly_what_came_and_went(decoders):
    world = World(players={"a": Player(name="Ann"), "b": Player(name="Bo")})
    stage = Stage(world)
    stage.join(watch=["players"])

    world.players = {"b": world.players["b"], "c": Player(name="Cy")}
    world.players["b"].x = 1
    stage.patch()

    assert [event for event in stage.verify(decoders) if event[0] != "onChange"] == [
        ("onRemove", "a", "Ann"),
        ("onAdd", "c", "Cy"),
    ]


def test_overwriting_a_primitive_item_is_only_a_change(decoders):
    world = World(log=["a", "b"])
    stage = Stage(world)
    stage.join(watch=["log"])

    world.log[1] = "c"
    stage.patch()

    assert stage.verify(decoders) == [("onChange", 1, "c")]


def test_a_reconnected_client_drops_what_went_while_it_was_away(decoders):
    world = World(log=["1", "2", "3"], players={"a": Player()}, leader=Player(), secret="s")
    view = StateView()
    view.add(world, 1)
    stage = Stage(world)
    client = stage.join(view)
    client.connected = False

    world.log, world.players, world.leader = ["9", "8"], {"b": Player()}, None
    view.remove(world)
    stage.resync(client, view)

    stage.verify(decoders)


def test_an_int_has_a_type_that_unity_does_not_round_unless_it_is_always_small():
    kinds = {"any": int, "all": list[int], "small": Literal[1, 2**24], "large": Literal[2**24 + 1]}
    fields = declare(kinds).__lay_out__().fields

    assert [field.kind.wire for field in fields] == ["int64", "int64", "number", "int64"]


def test_a_number_from_2_to_the_31_is_sent_as_a_float_as_haxe_would_make_it_negative():
    assert StateEncoder(declare({"n": float})(n=2**31 + 1)).full_state()[1] == 0xCB


def test_a_map_is_emptied_entry_by_entry_as_defold_would_keep_its_keys():
    stage = Stage(declare({"scores": dict[str, bool]})(scores={"a": True, "b": True}))
    client = stage.join()

    stage.encoder.root.scores.clear()

    assert stage.patch()[None].hex(" ") == "ff 01 40 00 40 01"
    stage.resync(client, None)
    assert stage.frames[-1]["body"] == "8001ff0140004001"


def test_a_class_defined_too_late_is_shown_as_its_parent_with_a_warning(caplog):
    class Pet(Schema):
        name: str

    home = declare({"pets": list[Pet]})()
    encoder = StateEncoder(home)
    client = StateDecoder(encoder.handshake(legacy=False))
    client.apply(encoder.full_state())

    class Dog(Pet):
        tricks: list[str]

    home.pets.append(Dog(name="Rex", tricks=["sit"]))
    home.pets[0].tricks.append("stay")
    client.apply(encoder.patches([None])[None])

    assert client.state == {"pets": [{"name": "Rex"}]}
    assert "Dog was defined after" in caplog.text
    assert b"tricks" in StateEncoder(home).handshake(legacy=False)


def test_a_client_that_brings_its_own_classes_tells_subclasses_apart():
    shelf = declare({"owner": Player | None, "items": list[Item]})(items=[Chest(), Item(), Bag()])
    script = Path(__file__).with_name("own_classes.mjs")

    command = [require_sdks(), script, StateEncoder(shelf).full_state().hex()]
    names = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    assert names == [["Chest", "Item", "Bag"]] * 3


def test_the_python_decoder_refuses_bytes_that_do_not_fit():
    encoder = StateEncoder(World())
    client = StateDecoder(encoder.handshake(legacy=False))
    client.apply(encoder.full_state())

    with pytest.raises(ProtocolError, match="does not fit"):
        client.apply(b"\xff\x63")
