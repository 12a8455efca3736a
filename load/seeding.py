"""Hunts written straight into a database, by the code that drafts and commits real joins."""

import asyncio
import gc
import multiprocessing
import os
import signal
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from random import Random

from msgspec import json
from msgspec.structs import replace

from load.plan import LoadFailed
from load.population import draw_party
from load.swarm import each
from relica.cli.servers import load_games
from relica.durable.drafting import Stamp, draft_commit, start_entry
from relica.durable.options import spell_id
from relica.durable.rules import Rules, Shelf
from relica.durable.run import JOIN, Order, Run
from relica.games.hunt import hunt_engine
from relica.games.hunt.constants import Row
from relica.games.hunt.server.holdings import XP, Profile, Seen, potion_balance
from relica.sim import TICK_MS, TICKS_PER_SECOND, Command
from relica.store import Database
from relica.store.commits import commit_rooms
from relica.store.database import Batch
from relica.store.migrations import migrate_game
from relica.store.records import NOBODY, OUTSIDE_ROOMS, PlayerChange, RoomCommit, Verdict

OLDEST_TICKS = 5 * 60 * TICKS_PER_SECOND

_BATCH_ROOMS = 250

# A hero's past. It is stored as it would be once the hunts that earned it had been pruned.
_ACCOUNTS = Batch(
    "id text, created_ms bigint", "INSERT INTO accounts (id, created_ms) SELECT * FROM {batch}"
)
_PLAYERS = Batch(
    "id text, account text, profile text, created_ms bigint",
    """INSERT INTO players (id, game, account_id, profile, revision, created_ms)
    SELECT id, 'hunt', account, profile, 0, created_ms FROM {batch}""",
)
_BALANCES = Batch(
    "source text, player text, name text, amount bigint",
    """INSERT INTO ledger (source, player_id, name, amount, opening)
    SELECT source, player, name, amount, amount FROM {batch}""",
)
_GEAR = Batch(
    "id text, player text, source text, found_ms bigint, data text",
    """INSERT INTO items (id, player_id, source, seq, found_ms, data)
    SELECT id, player, source, 0, found_ms, data FROM {batch}""",
)
_CARRIES = Batch("hero text, carry text", "INSERT INTO hunt_carries SELECT * FROM {batch}")


@dataclass
class _Drafted:
    pasts: dict[Batch, list[tuple[object, ...]]] = field(default_factory=lambda: defaultdict(list))
    commits: list[RoomCommit] = field(default_factory=list)


@cache
def _rules() -> Rules:
    (hunt,) = (game for game in load_games(None) if game.name == "hunt")
    return Rules(hunt, json.encode(hunt.catalog_data))


def _text(value: object) -> str:
    return json.encode(value).decode()


def _enlist(drafted: _Drafted, dice: Random, hero: Row, joined_ms: int) -> Order:
    hero_id, account = spell_id(dice.getrandbits(96)), dice.randbytes(10).hex()
    worn = {f"{hero_id}:0:{n}#0": item for n, item in enumerate(hero["gear"])}
    profile = Profile(hero["name"], hero["class"], Seen(joined_ms), hero["talents"], list(worn))
    belt = {potion_balance(potion): count for potion, count in hero["potions"].items()}
    pasts = drafted.pasts
    pasts[_ACCOUNTS].append((account, joined_ms))
    pasts[_PLAYERS].append((hero_id, account, _text(profile), joined_ms))
    pasts[_BALANCES] += [
        (OUTSIDE_ROOMS, hero_id, *held) for held in {XP: hero["xp"], **belt}.items()
    ]
    pasts[_GEAR] += [(key, hero_id, OUTSIDE_ROOMS, joined_ms, _text(worn[key])) for key in worn]
    pasts[_CARRIES].append((hero_id, _text(hero["carry"])))
    taken = {name: -count for name, count in belt.items()}
    return Order(Command(JOIN, hero_id, hero), PlayerChange(hero_id, 0, taken, takes_seat=True))


def _draft_room(drafted: _Drafted, number: int, now_ms: int) -> None:
    rules, dice = _rules(), Random(number)
    zone, party = draw_party(rules.catalog, dice)
    age_ticks = dice.randrange(1, OLDEST_TICKS)  # Or all would fight in unison.
    joined_ms = now_ms - age_ticks * TICK_MS
    room_id, words = spell_id(dice.getrandbits(96)), [dice.getrandbits(32) for _ in range(4)]
    # Both engines run commands on the reference, so starting there saves four round trips.
    sim = hunt_engine("reference").create(room_id, words, {"zone": zone}, rules.catalog, joined_ms)
    run = Run(room_id, _text({"zone": zone}), rules, sim)
    run.notes = [start_entry(run)]
    run.orders = [_enlist(drafted, dice, hero, joined_ms) for hero in party]
    stamp = Stamp(NOBODY, joined_ms, TICK_MS, 0)
    joined = draft_commit(run, stamp)
    if joined is None or len(run.players) != len(party):
        raise LoadFailed(f"the hunt refused a seeded hero in room number {number}")

    run.commit_number, run.sim = 1, rules.restore(run.sim.snapshot_json())
    run.effects = run.sim.advance_unwatched(age_ticks)
    played, first = draft_commit(run, stamp), joined.commit
    assert played, "a checkpoint is always due"
    history = {"founding": first.founding, "journal": first.journal, "changes": first.changes}
    drafted.commits.append(replace(played.commit, number=1, **history))


def _draft(numbers: range, now_ms: int) -> _Drafted:
    drafted = _Drafted()
    for number in numbers:
        _draft_room(drafted, number, now_ms)
    return drafted


async def _write(database: Database, drafted: _Drafted, now_ms: int) -> None:
    async with database.transaction() as transaction:
        for batch, rows in drafted.pasts.items():
            await transaction.execute_batch(batch, rows)
    if set(await commit_rooms(database, drafted.commits, now_ms)) != {Verdict.APPLIED}:
        raise LoadFailed("the database turned a seeded room down")


def _start_drafter() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends the pool.
    gc.set_threshold(1_000_000)  # Drafting makes no cycles, and collecting took a sixth of it.


def _drafters(batches: int, cores: int) -> Executor:
    if batches == 1:
        return ThreadPoolExecutor(1)
    return ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _start_drafter)


async def seed(
    database: Database, rooms: range, now_ms: int, advance: Callable[[int], None]
) -> None:
    """Add hunts that a server left at `now_ms`. A number always gives the same hunt."""
    game = _rules().game
    await migrate_game(database, game.name, game.migrations)
    await Shelf(database, [game]).save()
    batches = [rooms[n : n + _BATCH_ROOMS] for n in range(0, len(rooms), _BATCH_ROOMS)]
    cores = min(os.cpu_count() or 1, 4)
    with _drafters(len(batches), cores) as pool:

        async def store(numbers: range) -> None:
            drafted = await asyncio.wrap_future(pool.submit(_draft, numbers, now_ms))
            await _write(database, drafted, now_ms)
            advance(len(numbers))

        await each(batches, store, cores + 1)
