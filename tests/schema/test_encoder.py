"""What patches cost, when they are due, who shares them, and what is kept alive."""

import gc
import weakref

import pytest

from relica.schema import Private, StateView
from relica.schema.encoder import StateEncoder
from tests.schema.mutations import Bag, Item, Player, World
from tests.schema.stage import Stage


def serving(world, *views, on_change=None):
    encoder = StateEncoder(world, on_change)
    for view in views:
        encoder.full_state(view)
    return encoder


@pytest.fixture
def without_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.log.append("new"),
        lambda world: world.log.insert(0, "new"),
        lambda world: world.log.pop(0),
        lambda world: world.log.pop(500),
        lambda world: world.log.__setitem__(500, "new"),
        lambda world: world.log.clear(),
        lambda world: setattr(world, "log", [line for line in world.log if line != "500"]),
        lambda world: world.players.pop("500"),
        lambda world: setattr(world.players["500"], "x", 1),
        lambda world: setattr(world, "leader", world.players.pop("500")),
    ],
)
def test_a_small_change_to_a_large_state_is_a_small_patch(change):
    names = list(map(str, range(1000)))
    world = World(log=names, players={name: Player(name=name * 20) for name in names})
    encoder = serving(world, None)

    change(world)

    assert len(encoder.patches([None])[None]) <= 12


def test_a_change_that_is_undone_is_not_sent():
    world = World(log=["a", "b"], players={"a": Player()})
    encoder = serving(world, None)

    world.turn = 5
    world.turn = 0
    world.log.reverse()
    world.log.sort()
    world.players["a"] = world.players.pop("a")

    assert encoder.patches([None]) == {}


def test_on_change_fires_once_per_patch_and_never_in_an_idle_room():
    world, view, calls = World(log=["a"]), StateView(), []
    encoder = serving(world, view, on_change=lambda: calls.append(world.turn))

    world.turn, world.log, world.players = 0, ["a"], {}
    world.log.extend([])
    Player().x = 1
    assert calls == []
    world.turn = 1
    world.turn = 2
    assert calls == [1]
    encoder.patches([view])
    view.add(world)
    assert calls == [1, 2]


def test_views_that_see_the_same_get_the_same_bytes_object():
    world, views = World(leader=Player()), [None, StateView(), StateView()]
    views[2].add(world.leader)
    encoder = serving(world, *views)

    world.turn = 1
    world.leader.hand.append(Item(name="ace"))
    views[2].add(world.leader.hand[0])
    public, stranger, owner = encoder.patches(views).values()

    assert public is stranger
    assert b"ace" in owner and b"ace" not in public


def test_a_last_change_before_going_out_of_sight_is_not_sent():
    card, other, view = Item(), Player(), StateView()
    world = World(floor=[card], nearby={"other": other})
    view.add(other)
    encoder = serving(world, view)

    world.deck.append(world.floor.pop())
    view.remove(other)
    card.name = other.name = "secret"

    assert b"secret" not in encoder.patches([view])[view]


def test_tags_are_flags_that_come_and_go_apart_from_the_object():
    view, player = StateView(), Player()

    view.add(player, 1 | 4)
    view.remove(player, 1)
    assert [view.has(player, tag) for tag in (0, 1, 2, 4)] == [True, False, False, True]
    view.remove(player)
    assert not view.has(player) and not view.has(player, 4)


def test_bad_arguments_are_refused_clearly():
    with pytest.raises(TypeError, match="holds Schema objects, not str"):
        StateView().add("a")
    with pytest.raises(ValueError, match="tag must be from 0"):
        Private(-1)
    with pytest.raises(ValueError, match="0 is not a tag"):
        Private(0)
    with pytest.raises(TypeError, match="must be a Schema object, not dict"):
        StateEncoder({})
    with pytest.raises(TypeError, match="cannot become a Player"):
        StateEncoder(World()).replace(Player())


def test_a_view_that_missed_a_patch_is_refused_without_losing_the_changes():
    world, view = World(), StateView()
    encoder = serving(world, None, view)
    encoder.patches([None])
    world.log.append("kept")

    with pytest.raises(KeyError):
        encoder.patches([None, view])
    assert b"kept" in encoder.patches([None])[None]


def test_one_object_can_be_in_several_rooms(decoders):
    banner = Bag()
    stages = [Stage(World(floor=[banner])) for _ in range(3)]
    for stage in stages:
        stage.join()

    for leaving in (1, 0, 2):
        stages[leaving].encoder.root.floor.clear()
        for _ in range(2):
            banner.contents = [*banner.contents, Item()]
            banner.weight += 1
            for stage in stages:
                stage.patch()

    for stage in stages:
        stage.verify(decoders)


def test_a_detached_object_is_freed_by_the_next_patch(without_collector):
    keepsake, view = Item(), StateView()
    player = Player(hand=[Item()], stash={"a": Item(), "kept": keepsake})
    world = World(nearby={"a": player}, leader=player, deck=[Item(), keepsake])
    doomed = [player, player.hand[0], player.stash["a"], world.deck[0]]
    for item in [*doomed, keepsake]:
        view.add(item, 1)
    encoder = serving(world, None, view)
    references = list(map(weakref.ref, doomed))

    world.leader = None
    del world.nearby["a"], world.deck[0], player, doomed
    encoder.patches([None, view])

    assert [reference() for reference in references] == [None] * 4


def test_a_closed_room_is_not_kept_by_an_object_or_view_that_outlives_it(without_collector):
    survivor, view = Item(), StateView()
    view.add(survivor)
    encoder = serving(World(deck=[survivor]), view)
    world = weakref.ref(encoder.root)

    encoder.close()
    encoder.close()
    survivor.name = "changed"
    assert encoder.patches([]) == {}
    del encoder

    assert world() is None


def test_depth_is_not_limited_by_the_stack():
    world = World(floor=[Bag()])
    last = world.floor[0]
    for _ in range(20_000):
        last.lining = last = Bag()
    encoder = serving(world, None)

    world.floor.clear()

    assert len(encoder.patches([None])[None]) == 3
