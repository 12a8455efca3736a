"""Sets, streams, nested collections and keys that are not strings."""

import copy
import enum
import gc
import pickle
import weakref
from typing import Annotated

import pytest

from relica.schema import Filtered, Schema, StateView, Streamed, as_dict, uint8
from relica.schema.encoder import StateEncoder
from tests.schema.stage import Stage


class Suit(enum.IntEnum):
    HEARTS = 1


class Rock(Schema):
    name: str
    x: int


class Cave(Schema):
    depths: set[uint8]
    rocks: set[Rock]
    grid: list[list[uint8]] = [[0] * 2] * 2
    piles: dict[Suit, list[Rock]]
    tunnels: "dict[int, list[Cave]]"


def nearest(view, rock):
    view.ranked(rock)
    return -abs(rock.x - view.x)


class Eye(StateView):
    x = 0

    def ranked(self, rock):
        pass


class Sky(Schema):
    turn: int
    rocks: Annotated[set[Rock], Streamed(2, nearest)]


class OldSky(Schema):
    rocks: Annotated[dict[int, Rock], Streamed(2), Filtered()]


def rocks(count):
    return [Rock(name=str(x), x=x) for x in range(count)]


def batches(stage, decoders):
    return [
        [name for event, _, name in events if event == "onAdd"]
        for events in stage.events_by_frame(decoders)[1:]
    ]


def test_a_sets_callbacks_tell_of_exactly_what_came_and_went(decoders):
    cave = Cave(depths=[1, 2])
    stage = Stage(cave)
    stage.join(watch=["depths"])

    cave.depths = {2, 3}
    cave.depths.add(2)
    stage.patch()

    events = [(event, item) for event, _, item in stage.verify(decoders) if event != "onChange"]
    assert events == [("onRemove", 1), ("onAdd", 3)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda cave: cave.depths.add("1"), r"item of Cave\.depths must be an int"),
        (lambda cave: cave.depths.update([2], ["1"]), r"item of Cave\.depths must be an int"),
        (lambda cave: cave.depths.__ixor__({1, "1"}), r"item of Cave\.depths must be an int"),
        (lambda cave: setattr(cave, "depths", 1), r"Cave\.depths must be a set, not int"),
        (lambda cave: cave.grid.append(1), r"item of Cave\.grid must be a list, not int"),
        (lambda cave: cave.grid.append([1, "2"]), r"item of Cave_grid\.items must be an int"),
        (lambda cave: cave.grid[0].append("1"), r"item of Cave_grid\.items must be an int"),
        (lambda cave: cave.tunnels.update({"1": []}), r"key of .* Cave\.tunnels must be an int"),
        (lambda cave: cave.piles.setdefault(2, []), r"key of .* Cave\.piles must be one of"),
        (lambda cave: cave.tunnels.update({1: [cave]}), "contain itself"),
        (lambda cave: cave.tunnels[0].append(cave), "contain itself"),
        (lambda cave: cave.tunnels[0][0].tunnels.update(cave.tunnels), "contain itself"),
    ],
)
def test_a_bad_item_or_key_is_refused_by_name_and_changes_nothing(change, message):
    cave = Cave(depths={1}, tunnels={0: [Cave()]})
    before = as_dict(cave)

    with pytest.raises((TypeError, ValueError), match=message):
        change(cave)
    assert as_dict(cave) == before


def test_a_nested_collection_is_the_items_of_an_object_and_an_int_key_is_a_string(decoders):
    cave = Cave()
    stage = Stage(cave)
    state = stage.join().decoder.state

    cave.grid[1][0] = 7
    cave.piles.setdefault(Suit.HEARTS, []).append(Rock(name="a"))
    stage.patch()

    assert state["grid"] == [{"items": [0, 0]}, {"items": [7, 0]}]
    assert state["piles"] == {"1": {"items": [{"name": "a", "x": 0}]}}
    stage.verify(decoders)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_copy_has_sets_and_rows_of_its_own(clone):
    cave = Cave(depths={1}, rocks=rocks(1))
    twin = clone(cave)

    assert as_dict(twin) == as_dict(cave) and repr(twin.depths) == "{1}"
    twin.depths.add(2), twin.grid[0].append(1), twin.rocks.clear()
    assert as_dict(cave) == as_dict(Cave(depths={1}, rocks=rocks(1)))


def test_what_leaves_a_set_or_a_nested_list_is_freed_by_the_next_patch():
    cave = Cave(rocks=rocks(1), piles={Suit.HEARTS: rocks(1)})
    encoder = StateEncoder(cave)
    encoder.full_state()
    gc.disable()
    try:
        gone = weakref.ref(cave.rocks.pop()), weakref.ref(cave.piles.pop(Suit.HEARTS)[0])
        encoder.patches([None])
        assert [reference() for reference in gone] == [None, None]
    finally:
        gc.enable()


def test_a_stream_sends_a_few_items_a_patch_until_the_room_is_idle_again(decoders):
    sky, wakes = Sky(), []
    stage, six = Stage(sky, lags=True), rocks(6)
    state = stage.join(watch=["rocks"]).decoder.state
    stage.encoder.on_change = lambda: wakes.append(len(state["rocks"]))

    sky.rocks.update(six)
    stage.patch()
    six[0].x = six[5].x = 9
    sky.rocks.remove(six[2])
    stage.patch()
    assert [rock["x"] for rock in state["rocks"]] == [9, 1, 3, 4]
    stage.lags = False
    stage.patch()

    assert batches(stage, decoders) == [["0", "1"], ["3", "4"], ["5"]]
    assert len(wakes) == 3 and stage.patch() == {}


def test_each_view_gets_a_streams_items_by_its_own_priority(decoders):
    stage, left, right = Stage(Sky(), lags=True), Eye(), Eye()
    right.x = 4
    stage.join(left, watch=["rocks"]), stage.join(right, watch=["rocks"])

    stage.encoder.root.rocks = rocks(5)
    stage.patch()

    assert batches(stage, decoders)[-2:] == [["0", "1"], ["4", "3"]]


def test_a_priority_that_fails_or_changes_the_state_loses_nothing(decoders, caplog):
    sky, eye = Sky(), Eye()
    stage = Stage(sky, lags=True)
    stage.join(eye)

    def count_and_fail(rock):
        sky.turn += 1
        raise RuntimeError("oops")

    eye.ranked, sky.turn, sky.rocks = count_and_fail, 1, rocks(4)
    stage.patch()
    stage.lags = False
    stage.patch()

    assert sky.turn == 2 and "oops" in caplog.text
    stage.verify(decoders)


def test_a_streamed_dict_suits_every_client_and_may_be_filtered(decoders):
    sky, view = OldSky(), StateView()
    stage = Stage(sky, lags=True)
    stage.join(view, watch=["rocks"])

    sky.rocks = dict(enumerate(rocks(5)))
    for x in (0, 2, 3, 4):
        view.add(sky.rocks[x])
    stage.patch()
    view.remove(sky.rocks[3])
    stage.lags = False
    stage.patch()

    assert stage.encoder.needs_0_18 is None
    assert batches(stage, decoders) == [["0", "2"], ["4"]]
