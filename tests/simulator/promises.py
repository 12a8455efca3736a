"""What must hold at the end of every seed, worked out without the code under test."""

import json
from collections import Counter

from relica.durable.audit import Audit
from relica.durable.packing import unpack
from relica.sim import Command
from tests.simulator import game
from tests.support.mine import PICK_PRICE, Mine


async def check(world):
    _nothing_raised(world)
    _no_tick_is_paid_twice(world)
    _commands_happen_as_answered(world)
    _balances_add_up(world)
    _only_broken_rooms_are_set_aside(world)
    faults = set(world.weather.faults)
    if "new_engine" not in faults:
        _payments_equal_an_unbroken_replay(world)
    if not faults & {"new_engine", "clock_jump"} and world.weather.processes == 1:
        _what_was_shown_is_paid(world)
    if not faults & {"clock_jump", "outage", "partition"} and not world.weather.failure_chance:
        assert all(abs(ms) <= 100 for ms in world.lateness_ms), "a room is off the clock"
    clean_release = game.release(world.engine, world.richness, lambda *_: False)
    findings = [f async for f in Audit(world.calm_wire(), [clean_release]).findings()]
    assert not [finding.text for finding in findings if finding.is_difference], findings


def _nothing_raised(world):
    for task in world.tasks:
        if not task.cancelled():
            task.result()
    for process in world.everyone:
        if failure := process.keeper.tasks.failure or process.keeper._upkeep.failure:
            raise failure


def _no_tick_is_paid_twice(world):
    for key in ("room, tick, player", "room, seq"):
        twice = world.disk.rows(f"SELECT {key} FROM ore_log GROUP BY {key} HAVING count(*) > 1")
        assert not twice, f"paid twice: {twice[:3]}"


def _journalled_commands(world):
    rows = world.disk.rows("SELECT room_id, tick, detail FROM journal WHERE kind = 'command'")
    return [(room, tick, Command(*json.loads(detail))) for room, tick, detail in rows]


def _commands_happen_as_answered(world):
    commands = _journalled_commands(world)
    times = Counter(command.payload["number"] for _, _, command in commands if command.payload)
    assert all(times[number] for number in world.acknowledged), "an acknowledged command is lost"
    assert not any(times[number] for number in world.refused), "a refused command happened"
    assert max(times.values(), default=1) == 1, "a command happened twice"
    journalled = {(room, tick, command.name, command.player) for room, tick, command in commands}
    for room, kind, tick, _, *values in world.shown:
        assert kind != "did" or (room, tick, *values) in journalled, "shown but never committed"


def _balances_add_up(world):
    rows = world.disk.rows
    owed = Counter(dict(rows("SELECT player, sum(ore) FROM ore_log GROUP BY player")))
    for (player,) in rows("SELECT player_id FROM items WHERE spent_in IS NOT NULL"):
        owed[player] += 5
    for _, _, command in _journalled_commands(world):
        owed[command.player] -= PICK_PRICE * (command.name == "pick")
    held = Counter(dict(rows("SELECT player_id, sum(amount) FROM ledger GROUP BY player_id")))
    assert held == owed, f"players hold {held} but are owed {owed}"
    assert min(held.values(), default=0) >= 0, "a player overspent"


def _only_broken_rooms_are_set_aside(world):
    for room, status in world.disk.rows("SELECT id, status FROM rooms"):
        assert status == "finished" or (status == "set_aside" and room in world.broke), (
            room,
            status,
        )
        world.seen[status] += 1


def _payments_equal_an_unbroken_replay(world):
    rows = world.disk.rows
    for room, last_tick in rows("SELECT id, tick FROM rooms"):
        events = _replay(rows, room, last_tick)
        paid = rows("SELECT tick, seq, player, ore FROM ore_log WHERE room = ? ORDER BY seq", room)
        assert paid == [e[1:] for e in events if e[0] == "ore"], f"room {room} paid other ore"
        gems = rows("SELECT seq, player_id FROM items WHERE source = ? ORDER BY seq", room)
        assert gems == [e[2:4] for e in events if e[0] == "gem"], f"room {room} gave other gems"


def _replay(rows, room, last_tick):
    """Every tick is stepped, in one process, with no checkpoint."""

    def catalog(catalog_hash):
        return json.loads(
            unpack(rows("SELECT data FROM catalogs WHERE hash = ?", catalog_hash)[0][0])
        )

    first, *later = rows(
        "SELECT tick, kind, detail, state FROM journal WHERE room_id = ?"
        " ORDER BY commit_number, position",
        room,
    )
    sim, events = Mine.restore(unpack(first[3]), catalog(json.loads(first[2])["catalog"])), []
    for tick, kind, detail, _ in [*later, (last_tick, "end", None, None)]:
        assert kind != "start", f"room {room} lost its way, and started afresh at tick {tick}"
        while sim.tick < tick:
            events += sim.step()
        if kind == "command":
            events += sim.apply(Command(*json.loads(detail)))
        elif kind == "catalog":
            sim.catalog = catalog(json.loads(detail))
    return events


def _what_was_shown_is_paid(world):
    paid = set(world.disk.rows("SELECT * FROM ore_log"))
    for room, kind, *values in world.shown:
        if kind == "ore" and room not in world.broke:
            assert (room, *values) in paid, f"shown but never paid: {room} {values}"
