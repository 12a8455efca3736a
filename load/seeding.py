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

from load.plan import LoadFailed
from load.population import draw_party
from load.swarm import each
from relica.cli.servers import load_games
from relica.durable.clock import GameClock
from relica.durable.forecast import Forecast
from relica.durable.last_commit import LastCommit
from relica.durable.options import DurableOptions, Pacing, spell_id
from relica.durable.progress import JOIN, Progress, Savepoint
from relica.durable.rules import Rulebook, Rules
from relica.games.hunt.constants import Row
from relica.games.hunt.server.holdings import XP, Profile, Seen, potion_balance
from relica.sim import TICK_MS, TICKS_PER_SECOND, Command
from relica.store import Database
from relica.store.commits import commit_rooms
from relica.store.database import Batch
from relica.store.migrations import migrate_game
from relica.store.records import OUTSIDE_ROOMS, PlayerChange, RoomCommit, SavedRoom, Verdict
from relica.store.releases import mark_reviewed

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


def _enlist(
    drafted: _Drafted, dice: Random, hero: Row, joined_ms: int
) -> tuple[Command, PlayerChange]:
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
    return Command(JOIN, hero_id, hero), PlayerChange(hero_id, 0, taken, takes_seat=True)


def _draft_room(drafted: _Drafted, number: int, now_ms: int) -> None:
    rules, dice = _rules(), Random(number)
    zone, party = draw_party(rules.catalog, dice)
    age_ticks = dice.randrange(1, OLDEST_TICKS)  # Or all would fight in unison.
    joined_ms = now_ms - age_ticks * TICK_MS
    room_id, words = spell_id(dice.getrandbits(96)), [dice.getrandbits(32) for _ in range(4)]
    sim = rules.game.simulation.create(room_id, words, {"zone": zone}, rules.catalog, joined_ms)
    start = Savepoint(0, sim.seq, sim.version, sim.snapshot_json(), rules, ())
    joins = [_enlist(drafted, dice, hero, joined_ms) for hero in party]
    progress = Progress(room_id, start)
    for command, _ in joins:
        progress.apply(command)
    progress.play(age_ticks)
    pacing, point = Pacing(DurableOptions(), GameClock()), progress.savepoint()
    row = SavedRoom(room_id, "hunt", _text({"zone": zone}), "", "", 1, 0, 0, 0, 0, 0, 0, 1)
    last = LastCommit(row, start, pacing.clock.tick_at(joined_ms), None)
    commit = last.followed_by(point, progress.hand_in(), pacing)
    commit.changes = [change for _, change in joins]
    last.put_to_sleep(
        commit, Forecast(age_ticks + dice.randrange(pacing.sleep_ticks), False), pacing
    )
    last.add_save(commit, point, b"")
    drafted.commits.append(commit)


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
    rulebook = Rulebook(database, game)
    await rulebook.publish(now_ms)
    await mark_reviewed(database, game.name, rulebook.release.number)
    batches = [rooms[n : n + _BATCH_ROOMS] for n in range(0, len(rooms), _BATCH_ROOMS)]
    cores = min(os.cpu_count() or 1, 4)
    with _drafters(len(batches), cores) as pool:

        async def store(numbers: range) -> None:
            drafted = await asyncio.wrap_future(pool.submit(_draft, numbers, now_ms))
            await _write(database, drafted, now_ms)
            advance(len(numbers))

        await each(batches, store, cores + 1)
