import hashlib
import re
from pathlib import Path

import pytest

from relica.games.naval import Battle, pace
from relica.games.naval.angles import DEGREE, turn_between
from relica.games.naval.fleet import FINE, distance
from relica.games.naval.rules import CLASSES, METRE, NIGHTFALL_TICK, SEA_RADIUS, SECOND
from relica.games.naval.samples import mixed_fleets
from relica.sim import Command, Refused, rng
from relica.testing.determinism import assert_deterministic


def battle_of(*ships, crewed=(), seed=1):
    """The first crewed ship is the host's."""
    setup = {"ships": [{"class": kind, "side": side} for kind, side in ships]}
    battle = Battle.create("sea", rng.seed(seed), setup)
    for number in crewed:
        battle.apply(Command("join", str(number), {"host": number == crewed[0]}))
    return battle


def duel(kind="frigate"):
    return battle_of((kind, 0), ("frigate", 1), crewed=(0, 1))


def place(ship, x, y, degrees):
    heading = degrees * DEGREE
    ship.x, ship.y, ship.speed = x * METRE, y * METRE, 0
    ship.heading, ship.course = heading, heading * FINE


def refusal(battle, *command):
    with pytest.raises(Refused) as caught:
        battle.apply(Command(*command))
    return caught.value.reason


def test_the_battle_passes_relica_check():
    assert_deterministic(Battle, seeds=1)


def test_the_pace_report_is_the_one_in_the_docs_and_every_class_beats_another():
    report = pace.report()
    scores = re.findall(r"\| (\w+) v (?!\1)(\w+) \| (\d+) to (\d+)", report)
    winners = {one for one, _, wins, _ in scores if int(wins) >= 7}
    winners |= {other for _, other, _, losses in scores if int(losses) >= 7}

    assert report in (Path(__file__).parents[3] / "docs/games/naval.md").read_text()
    assert winners == set(CLASSES)


def test_a_full_battle_is_pinned():
    battle = Battle.create("sea", rng.seed(99), mixed_fleets())
    battle.advance(NIGHTFALL_TICK)
    assert hashlib.sha256(battle.snapshot_json()).hexdigest()[:16] == "f73e0e45ea0ca70f"


@pytest.mark.parametrize("kind", CLASSES)
def test_a_ship_takes_seconds_to_answer_the_helm_and_to_stop_turning(kind):
    battle = duel(kind)
    ship, other = battle.ships
    start, hers = ship.heading, other.heading
    battle.apply(Command("helm", "0", 1))
    battle.advance(SECOND // 2)
    assert turn_between(start, ship.heading) < 2 * DEGREE
    battle.advance(4 * SECOND)
    assert turn_between(start, eased_at := ship.heading) > 20 * DEGREE
    battle.apply(Command("helm", "0", 0))
    battle.advance(15 * SECOND)
    assert turn_between(eased_at, ship.heading) > 10 * DEGREE
    assert (ship.swing, other.heading) == (0, hers)


def speed_on(degrees, kind="frigate", sail=2):
    battle = duel(kind)
    place(battle.ships[0], -400, 0, degrees)
    battle.apply(Command("sail", "0", sail))
    battle.advance(20 * SECOND)
    return battle.ships[0].speed


def test_speed_follows_the_point_of_sail_and_the_canvas():
    in_irons, close_hauled, beam, broad, running = map(speed_on, (0, 50, 90, 125, 180))
    assert 5 * in_irons < close_hauled < running < beam < broad
    assert speed_on(270) == beam
    assert speed_on(90, sail=0) == 0 < speed_on(90, sail=1) < beam
    assert speed_on(40, "sloop") > 2 * speed_on(40, "liner")


def test_a_ship_in_irons_can_still_turn_out_of_them():
    battle = duel("liner")
    place(battle.ships[0], 0, 0, 0)
    battle.apply(Command("helm", "0", 1))
    battle.advance(15 * SECOND)
    assert battle.ships[0].heading > CLASSES["liner"].closest_to_wind


def damage_from(battery, x, y, degrees=0):
    """Over ten broadsides from a frigate that heads north, at a ship at (x, y)."""
    total = 0
    for seed in range(10):
        battle = battle_of(("frigate", 0), ("liner", 1), crewed=(0, 1), seed=seed)
        place(battle.ships[0], 0, 0, 0)
        place(battle.ships[1], x, y, degrees)
        battle.apply(Command("fire", "0", battery))
        total += sum(event[4] for event in battle.advance(2 * SECOND) if event[0] == "hit")
    return total


def test_a_broadside_hits_only_abeam_and_in_range_and_hardest_close_or_raking():
    close = damage_from("starboard", 90, 0)
    assert damage_from("port", -90, 0) == close
    assert 0 < damage_from("starboard", 330, 0) < close * 0.7
    assert damage_from("starboard", 90, 0, degrees=90) > close * 1.5
    for x, y in [(-90, 0), (0, -90), (360, 0)]:
        assert damage_from("starboard", x, y) == 0


def test_each_battery_reloads_by_itself():
    battle = duel()
    battle.apply(Command("fire", "0", "port"))
    battle.advance(CLASSES["frigate"].reload_ticks - 1)
    assert refusal(battle, "fire", "0", "port") == "reloading"
    assert battle.apply(Command("fire", "0", "starboard"))
    battle.step()
    assert battle.apply(Command("fire", "0", "port"))


def test_a_beaten_ship_strikes_and_the_last_side_wins():
    battle = battle_of(("liner", 0), ("sloop", 1), ("sloop", 1), crewed=(0, 1, 2))
    for number, x in enumerate((0, 80, -80)):
        place(battle.ships[number], x, 0, 0)
        battle.ships[number].hull = 50
    battle.apply(Command("fire", "0", "starboard"))
    assert [event[0] for event in battle.advance(SECOND)] == ["hit", "out"]
    assert refusal(battle, "helm", "1", 1) == "no_ship"

    battle.apply(Command("fire", "0", "port"))
    assert battle.advance(SECOND)[-1][3] == {"winner": 0, "cause": "struck", "damage": [100, 0, 0]}
    assert refusal(battle, "helm", "0", 1) == "over"


@pytest.mark.parametrize(("kind", "winner"), [("liner", 0), ("frigate", None)])
def test_at_nightfall_the_most_hull_wins_and_nobody_has_left_the_sea(kind, winner):
    battle = duel(kind)
    (over,) = battle.advance(2 * NIGHTFALL_TICK)
    assert (over[1], over[3]["winner"], over[3]["cause"]) == (NIGHTFALL_TICK, winner, "nightfall")
    assert all(ship.x**2 + ship.y**2 <= (SEA_RADIUS + 2) ** 2 for ship in battle.ships)


def test_ships_do_not_sail_through_each_other():
    battle = duel()
    place(battle.ships[0], -100, 0, 90)
    place(battle.ships[1], 100, 0, 270)
    for _ in range(30 * SECOND):
        battle.step()
        assert distance(*battle.ships) > 20 * METRE


@pytest.mark.parametrize("bearing", [(0, -900), (0, 900), (900, 0)], ids=str)
def test_an_npc_works_her_way_to_an_enemy_upwind_or_down_and_beats_her(bearing):
    battle = battle_of(("frigate", 0), ("frigate", 1), crewed=(0,))
    battle.apply(Command("sail", "0", 0))
    place(battle.ships[0], *bearing, 90)
    place(battle.ships[1], 0, 0, 90)
    assert battle.advance(200 * SECOND)[-1][3]["winner"] == 1


@pytest.mark.parametrize("sides", [2, 3, 4])
def test_a_full_fleet_action_is_fought_out_with_few_collisions(sides):
    kinds = list(CLASSES)
    battle = battle_of(*((kinds[n // 4], n % sides) for n in range(16)))
    fouled = looks = 0
    while not battle.state.over:
        events = battle.advance(SECOND)
        for ship in (ship for ship in battle.ships if not ship.struck):
            looks += 1
            fouled += any(0 < distance(ship, other) < 45 * METRE for other in battle.ships)
    assert events[-1][3]["cause"] == "struck"
    assert fouled < looks * 0.08


def signalled(signal, seconds):
    """A flagship and her NPC consort, between two enemies that lie still."""
    battle = battle_of(("liner", 0), ("frigate", 0), ("liner", 1), ("liner", 1), crewed=(0, 2, 3))
    for ship, x in zip(battle.ships, (-300, 200, 700, -800), strict=True):
        place(ship, x, 0, 180)
    for slot in "023":
        battle.apply(Command("sail", slot, 0))
    battle.apply(Command("signal", "0", signal))
    battle.advance(seconds * SECOND)
    return battle.ships


def test_npcs_of_the_flagships_side_obey_each_signal():
    hurt = {
        signal: [ship.id for ship in signalled(signal, 70) if ship.hull < 660]
        for signal in ("engage", "follow", "withdraw")
    }
    assert hurt == {"engage": [2], "follow": [], "withdraw": []}
    *_, near_consort, near_flagship = signalled("concentrate", 110)
    assert near_flagship.hull < near_consort.hull == 1000
    flagship, consort, *_ = signalled("follow", 70)
    assert distance(flagship, consort) < 130 * METRE
    _, consort, *enemies = signalled("withdraw", 70)
    assert min(distance(consort, enemy) for enemy in enemies) > 700 * METRE


def test_a_signal_comes_down_when_the_flagships_player_leaves_and_not_for_another():
    battle = battle_of(("frigate", 0), ("brig", 0), ("frigate", 1), crewed=(0, 1))
    battle.apply(Command("signal", "0", "withdraw"))
    battle.apply(Command("leave", "1"))
    assert battle.view()["sea"][2] == "withdraw"
    battle.apply(Command("leave", "0"))
    assert battle.view()["sea"][2] == "engage"

    battle.apply(Command("join", "0", {"host": True}))
    battle.apply(Command("signal", "0", "follow"))
    assert battle.view()["sea"][2] == "follow"


def test_only_the_flagship_signals_and_neither_people_nor_enemies_obey():
    fleets = [("frigate", 0), ("brig", 0), ("frigate", 1), ("brig", 1)]
    silent, signalling = (battle_of(*fleets, crewed=(0, 1)) for _ in range(2))
    assert refusal(signalling, "signal", "1", "withdraw") == "not_flagship"
    signalling.apply(Command("signal", "0", "withdraw"))
    for battle in (silent, signalling):
        battle.advance(20 * SECOND)
    assert signalling.ships == silent.ships
