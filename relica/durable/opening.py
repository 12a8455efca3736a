"""Makes a room in memory: from what the database holds of it, or from nothing."""

import logging
import sys
from collections.abc import Sequence

from msgspec import DecodeError, json
from msgspec.structs import replace

from relica.durable.absence import last_tick_away
from relica.durable.clock import Slicer
from relica.durable.errors import CommandFailed
from relica.durable.faults import KeptCrashing
from relica.durable.forecast import last_quiet_tick
from relica.durable.last_commit import LastCommit
from relica.durable.pacing import Pacing
from relica.durable.packing import DamagedData, unpack_save
from relica.durable.progress import Savepoint, with_field
from relica.durable.replay import CannotReplay, Replay, read_history
from relica.durable.room_options import options_in
from relica.durable.rules import Rulebook, Rules, UnusableCatalog
from relica.durable.state import RoomState
from relica.durable.upgrading import upgrade_save
from relica.runtime.running import guarded
from relica.runtime.watchdog import watched_call
from relica.sim import Refused
from relica.store import Database, StoreUnavailable
from relica.store.pauses import PAUSED_AT_CRASHES
from relica.store.records import ACCEPTED_RULES, UNKNOWN_RULES, Save, SavedRoom, StoredRoom
from relica.store.rooms import read_seated

logger = logging.getLogger("relica.durable")

_decode_players = json.Decoder(tuple[str, ...]).decode
_UNFINGERPRINTED = (UNKNOWN_RULES, ACCEPTED_RULES)


def found_room(
    room_id: str,
    owner: str,
    options: str,
    dice: Sequence[int],
    rulebook: Rulebook,
    pacing: Pacing,
    home: str | None = None,
) -> RoomState:
    """It is stored with its first join, and dropped if that is refused."""
    rules, game, clock = rulebook.current, rulebook.game, pacing.clock
    now_ms = clock.wall_ms()
    try:
        create = game.simulation.create
        simulation = watched_call(create, room_id, dice, options_in(options), rules.catalog, now_ms)
        state = guarded(simulation).save()
    except Refused:
        raise
    except Exception as error:
        raise CommandFailed.by(error) from error
    point = Savepoint(0, simulation.seq, simulation.version, state, rules, ())
    row = SavedRoom(
        *(room_id, game.name, options, "", owner, 1, point.version), *(0, 0, 0, now_ms, 0, 0, home)
    )
    return RoomState(LastCommit(row, point, clock.now(), None), rulebook, pacing)


async def open_room(
    stored: StoredRoom, rulebook: Rulebook, pacing: Pacing, database: Database
) -> RoomState:
    """A save that cannot be read gives a paused room."""
    try:
        if (crashes := stored.row.crashes) >= PAUSED_AT_CRASHES:
            raise KeptCrashing(f"{crashes} processes died in a row while playing it")
        last, forecast = await read_last_commit(stored, rulebook, pacing, database)
    except StoreUnavailable:
        raise
    except Exception as problem:
        row, players = stored.row, await read_seated(database, stored.row.id)
        point = Savepoint(row.tick, row.seq, row.state_version, b"", rulebook.current, players)
        last = LastCommit(row, point, _origin(row, pacing), None)
        return RoomState(last, rulebook, pacing, fault=stored.fault, problem=problem)
    return RoomState(last, rulebook, pacing, forecast=forecast, fault=stored.fault)


async def read_last_commit(
    stored: StoredRoom, rulebook: Rulebook, pacing: Pacing, database: Database
) -> tuple[LastCommit, bytes]:
    """And its forecast, if that still holds. Code meets only catalogs that it was served with."""
    row, save, clock = stored.row, stored.save, pacing.clock
    try:
        state, forecast = unpack_save(save.state) if save else (b"", b"")
        if not (save and state):
            raise DamagedData("it is missing")
        players = _decode_players(save.players)
    except (DamagedData, DecodeError) as error:
        logger.warning("replaying room %s, whose save is damaged: %s", row.id, error)
        save, players = await _rebuild(row, rulebook, pacing, database)
        state, forecast = save.state, b""

    origin, catalogs = _origin(row, pacing), rulebook.catalogs_from(row.tick_time_ms)
    rules, stretch_ms, tick = None, None, row.tick
    last_tick = last_tick_away(rulebook.game.max_away_ticks, row.seen_tick, row.tick)
    if save.rules in _UNFINGERPRINTED:
        state, rules = await upgrade_save(row, save, state, rulebook, clock)
        catalogs = catalogs[-1:]
    elif save.rules == rulebook.game.fingerprint:
        rules = await _usable(rulebook, save.catalog_hash)
        stretch_ms = save.stretch_ms if rules else None
    elif quiet_tick := last_quiet_tick(forecast):
        # An awake room would have saved those ticks, so new code must not make anything of them.
        deploy = min(clock.now_at(rulebook.next_deploy_ms(row.tick_time_ms)), clock.now())
        if (tick := max(tick, min(quiet_tick, deploy - origin, last_tick))) > row.tick:
            state = with_field(state, "tick", lambda _: tick)
    changes = [
        (min(clock.now_at(since_ms) - origin, clock.now() - origin, last_tick), later)
        for since_ms, catalog_hash in catalogs
        if (later := await _usable(rulebook, catalog_hash))
    ]
    while len(changes) > 1 and changes[1][0] <= tick:
        del changes[0]
    rules = rules or changes[0][1]
    if changes[0][1] is rules:
        del changes[0]
    point = Savepoint(tick, row.seq, row.state_version, state, rules, players, tuple(changes))
    last = LastCommit(replace(row, options=sys.intern(row.options)), point, origin, stretch_ms)
    return last, b"" if changes or stretch_ms is None else forecast


def _origin(row: SavedRoom, pacing: Pacing) -> int:
    """A wall clock that has gone back never takes a room below its last commit."""
    return min(pacing.clock.tick_at(row.tick_time_ms), pacing.clock.now()) - row.tick


async def _usable(rulebook: Rulebook, catalog_hash: str) -> Rules | None:
    try:
        return await rulebook.rules(catalog_hash)
    except UnusableCatalog as error:
        logger.warning("passing over an old catalog: %s", error)
        return None


async def _rebuild(
    row: SavedRoom, rulebook: Rulebook, pacing: Pacing, database: Database
) -> tuple[Save, tuple[str, ...]]:
    """From the last stretch of its journal. The save's state is not packed."""
    stretch = (await read_history(database, row.id))[1][-1]
    if stretch.rules not in (rulebook.game.fingerprint, UNKNOWN_RULES):
        raise CannotReplay("its save is damaged; only the code that last played it can rebuild it")
    replay, slicer = await Replay.of(stretch, rulebook), Slicer(pacing.clock)
    for _ in replay.play(effects_only=True):
        await slicer.breathe()
    replay.check_end()
    state = replay.simulation.snapshot_json()
    save = Save(stretch.rules, replay.rules.catalog_hash, "", state, 0)
    return save, await read_seated(database, row.id)
