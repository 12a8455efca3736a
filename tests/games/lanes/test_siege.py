from contextlib import suppress

import pytest

from relica.games.lanes import Siege, rules
from relica.games.lanes.bot import decide
from relica.games.lanes.dice import xorshift32
from relica.sim import Command, Refused, rng
from relica.sim.lockstep import checksum
from relica.testing.determinism import assert_deterministic


def idle(siege, player):
    return None


def only(kind):
    return lambda siege, player: Command("spawn", player, kind)


def new_siege(seed=1):
    return Siege.create("room", rng.seed(seed), {})


def play(*strategies, seed=1):
    siege = new_siege(seed)
    while not siege.state.outcome:
        siege.step()
        assert siege.tick <= rules.LAST_TICK
        for player, strategy in zip(rules.PLAYERS, strategies, strict=True):
            if command := strategy(siege, player):
                with suppress(Refused):
                    siege.apply(command)
    return siege


def test_it_passes_relica_check():
    assert_deterministic(Siege, seeds=1)


def test_the_dice_are_marsaglias_xorshift32():
    assert xorshift32(2_463_534_242) == 723_471_715
    assert xorshift32(xorshift32(1)) == 67_634_689


@pytest.mark.parametrize(
    ("seed", "tick", "pinned"),
    [(1, 3615, "de7e1ad55621f250"), (2, 1985, "7ca171c31ccbe6ca"), (3, 3699, "26a9ed4f48be82d8")],
)
def test_a_match_between_bots_has_a_pinned_end(seed, tick, pinned):
    """A change here needs a new `engine_version`, or old recordings would look altered."""
    siege = play(decide, decide, seed=seed)
    assert (Siege.engine_version, siege.tick, checksum(siege)) == (1, tick, pinned)


def test_a_match_in_which_nobody_moves_still_ends():
    siege = play(idle, idle)
    assert (siege.tick, siege.state.outcome.winner) == (rules.LAST_TICK, None)


@pytest.mark.parametrize("kind", ["pike", "archer", "rider"])
def test_each_soldier_beats_its_prey_from_either_side(kind):
    hunter, prey = only(kind), only(rules.KINDS[kind].prey)
    assert play(hunter, prey).state.outcome.winner == "0"
    assert play(prey, hunter).state.outcome.winner == "1"


@pytest.mark.parametrize("kind", rules.KINDS)
def test_the_bot_beats_an_army_of_one_kind(kind):
    assert play(only(kind), decide).state.outcome.winner == "1"


def test_the_bot_only_reads():
    siege, commands = new_siege(), []
    for _ in range(600):
        siege.step()
        before = siege.snapshot_json()
        command = decide(siege, "1")
        assert siege.snapshot_json() == before
        if command:
            commands.append(siege.apply(command))
    assert commands


def test_soldiers_act_in_id_order_and_stay_in_the_lane():
    siege, strikers_by_tick = new_siege(), []
    for _ in range(1500):
        for player, kind in zip(rules.PLAYERS, ("pike", "rider"), strict=True):
            with suppress(Refused):
                siege.apply(Command("spawn", player, kind))
        hits = [event for event in siege.step() if event[0] == "hit"]
        strikers_by_tick.append([hit[3] for hit in hits if isinstance(hit[3], int)])
        assert all(0 <= soldier.marched <= 140_000 for soldier in siege.state.soldiers)

    assert any(len(set(strikers)) > 1 for strikers in strikers_by_tick)
    assert all(strikers == sorted(strikers) for strikers in strikers_by_tick)


def test_a_mine_raises_income_and_the_rush_doubles_it():
    siege = new_siege()
    siege.apply(Command("mine", "0"))
    siege.advance(200)
    assert (siege.gold(0), siege.gold(1)) == (50 + 180, 150 + 140)
    siege.advance(rules.RUSH_TICK)
    assert (siege.income(0), siege.income(1), siege.gold(1)) == (36, 28, rules.MAX_GOLD)


def test_an_army_has_a_largest_size():
    siege = new_siege()
    siege.state.castles[0].purse *= 100
    for _ in range(rules.MAX_SOLDIERS):
        siege.apply(Command("spawn", "0", "pike"))
    with pytest.raises(Refused, match="at most 30"):
        siege.apply(Command("spawn", "0", "pike"))


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (Command("spawn", "0", "ogre"), "no_gold"),
        (Command("spawn", "0", "dragon"), "invalid"),
        (Command("spawn", "0", ["pike"]), "invalid"),
        (Command("spawn", "2", "pike"), "not_a_player"),
        (Command("win", "0"), "unknown_command"),
    ],
)
def test_a_refused_command_changes_nothing(command, reason):
    siege = new_siege()
    with pytest.raises(Refused) as caught:
        siege.apply(command)
    assert (caught.value.reason, siege.snapshot()) == (reason, new_siege().snapshot())
