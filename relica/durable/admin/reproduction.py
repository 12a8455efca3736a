"""The last good state of a room that is paused, or was when it ended, ready to raise again."""

from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from relica.durable.opening import read_last_commit
from relica.durable.pacing import Pacing
from relica.durable.packing import pack_save
from relica.durable.progress import LEAVE, Savepoint
from relica.durable.replay import CannotReplay, Replay, Stretch, read_history, state_at
from relica.durable.rules import Rulebook
from relica.store import Database
from relica.store.records import ACCEPTED_RULES, EntryKind, JournalEntry, Save, Status, StoredRoom

_SET_ASIDE = "fault"
"""The kind of entry in which the database's first step kept the state before a fault."""


class Reproduction(NamedTuple):
    """Where to play from."""

    point: Savepoint
    is_exact: bool
    """False if today's code had to stand in for other rules to get there."""


async def before_the_fault(
    stored: StoredRoom, rulebook: Rulebook, pacing: Pacing, database: Database
) -> Reproduction:
    is_exact = True
    if stored.row.status == Status.FINISHED:
        stored, is_exact = await _before_it_ended(stored, rulebook, database)
    last, _ = await read_last_commit(stored, rulebook, pacing, database)
    # Those whose seats were taken away are still in the state, and it must play as if they sat.
    return Reproduction(replace(last.point, players=last.point.players or ("",)), is_exact)


async def _before_it_ended(
    stored: StoredRoom, rulebook: Rulebook, database: Database
) -> tuple[StoredRoom, bool]:
    """Its save is from after its players left, and an empty room seldom fails."""
    row, (_, stretches) = stored.row, await read_history(database, stored.row.id)
    for entry in stretches[-1].entries:
        if entry.kind == _SET_ASIDE:
            if not entry.state:
                raise CannotReplay("its save was lost before it was set aside")
            state = state_at(entry)
            return _saved_as(stored, ACCEPTED_RULES, entry.detail["catalog"], state), True
    if (stretch := _up_to_the_leaving(stretches, row.tick)) is None:
        return stored, True
    is_same = stretch.rules == rulebook.game.fingerprint
    if stretch.start.tick == row.tick and not stretch.entries:
        catalog_hash, state = stretch.start.detail["catalog"], state_at(stretch.start)
        return _saved_as(stored, stretch.rules, catalog_hash, state), True
    try:
        replay = await Replay.of(stretch, rulebook)
        for _ in replay.play(effects_only=True):
            pass
    except Exception as error:
        if is_same:
            raise
        raise CannotReplay(
            "it has ended, and only the code that last played it can rebuild it as it was"
        ) from error
    state = replay.simulation.snapshot_json()
    return _saved_as(stored, stretch.rules, replay.rules.catalog_hash, state), is_same


def _up_to_the_leaving(stretches: list[Stretch], tick: int) -> Stretch | None:
    """The stretch in which the last `leave`s began, without them. None if nobody left by one."""
    found = None
    for stretch in reversed(stretches):
        entries = list(stretch.entries)
        while entries and _is_leave_at(entries[-1], tick):
            entries.pop()
            found = stretch._replace(entries=entries)
        if entries or stretch.start.tick < tick:
            break
    return found


def _is_leave_at(entry: JournalEntry, tick: int) -> bool:
    return entry.tick == tick and entry.kind == EntryKind.COMMAND and entry.detail[0] == LEAVE


def _saved_as(stored: StoredRoom, rules: str, catalog_hash: str, state: bytes) -> StoredRoom:
    players = json.encode(()).decode()
    return replace(stored, save=Save(rules, catalog_hash, players, pack_save(state), 0))
