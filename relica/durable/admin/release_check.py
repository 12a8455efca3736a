"""Tries a release on real saves before it ships."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

from relica.durable.admin.rehearsal import Rehearsal
from relica.durable.faults import describe
from relica.durable.opening import read_last_commit
from relica.durable.pacing import Pacing
from relica.durable.rules import GameSpec, Rulebook
from relica.errors import SetupError
from relica.sim import Refused
from relica.store import StoreUnavailable
from relica.store.pauses import PAUSED_AT_CRASHES
from relica.store.players import changes_wallet
from relica.store.records import Fault, Status, StoredRoom
from relica.store.sampling import UnfinishedRooms
from relica.store.trial import SqlTrial

_ROOMS_NAMED = 5


@dataclass
class SharedFault:
    """The first of the faults with one id, and the rooms that have it."""

    first: Fault
    stage: str
    """What was being done to the first room, in words that follow "while"."""
    rooms: int = 0
    paused_already: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class Tally:
    """What a check has done, and what it has left undone."""

    rooms_by_status: Counter[str] = field(default_factory=Counter)
    versions: set[tuple[str, int]] = field(default_factory=set)
    catalogs: set[str] = field(default_factory=set)
    ticks: int = 0
    leaves: int = 0
    refused_leaves: Counter[str] = field(default_factory=Counter)
    cut_short: int = 0
    on_old_catalog: int = 0
    would_resume: int = 0
    deadly: int = 0
    """Paused for killing their process, which they would do to this one."""


class ReleaseCheck:
    """It holds one room at a time, and a few ids for each fault."""

    def __init__(
        self,
        trial: SqlTrial,
        games: Sequence[GameSpec],
        pacing: Pacing,
        *,
        ahead_ticks: int,
        room_seconds: float,
    ) -> None:
        self.problems: list[str] = []
        """Those that are no single room's."""
        self.faults: dict[str, SharedFault] = {}
        self.tally = Tally()
        self.rooms_by_game: Counter[str] = Counter()
        self._trial = trial
        self._games = games
        self._pacing = pacing
        self._ahead_ticks, self._room_seconds = ahead_ticks, room_seconds
        self._rulebooks: dict[str, Rulebook] = {}

    async def begin(self, sample: int | None) -> tuple[int, AsyncIterator[StoredRoom]]:
        """Do what a server does as it starts. Gives how many rooms there are to try, and those."""
        database = self._trial.database
        rooms = await UnfinishedRooms.of(database)
        wallets = () if rooms.is_at_step_1 else {game.wallet for game in self._games}
        for game in self._games:
            try:
                await changes_wallet(database, game.name, game.wallet, wallets)
            except SetupError as error:
                self.problems.append(str(error))
            try:
                await self._trial.migrate(game.name, game.migrations)
            except SetupError as error:
                self.problems.append(str(error))
            try:
                rulebook = self._rulebooks[game.name] = Rulebook(database, game)
            except Exception as error:
                cause = describe(error, 0, 0).cause
                self.problems.append(f"the catalog of {game.name} does not load: {cause}")
                continue
            if not rooms.is_at_step_1:
                await rulebook.read(self._pacing.clock.wall_ms())
        counts, sampled = await rooms.survey(self._rulebooks, sample or 0)
        self.rooms_by_game = counts
        if sample:
            return len(sampled), rooms.read(sampled)
        return sum(counts[game] for game in self._rulebooks), rooms.every(self._rulebooks)

    async def try_room(self, stored: StoredRoom) -> None:
        row, tally, pacing = stored.row, self.tally, self._pacing
        if row.crashes >= PAUSED_AT_CRASHES:
            tally.deadly += 1
            return
        tally.rooms_by_status[Status.SLEEPING if row.status == "idle" else row.status] += 1
        tally.versions.add((row.game, row.state_version))
        tally.catalogs.update([stored.save.catalog_hash] if stored.save else ())
        rulebook, rehearsal = self._rulebooks[row.game], None
        stage = "loading the save"
        try:
            last, _ = await read_last_commit(stored, rulebook, pacing, self._trial.database)
            rehearsal = Rehearsal(row.id, last.point, self._trial)
            stage = "playing on"
            goal = last.tick_at(pacing.clock.now()) + self._ahead_ticks
            tally.cut_short += not await rehearsal.play(goal, seconds=self._room_seconds)
            tally.on_old_catalog += rehearsal.progress.rules is not rulebook.current
            stage = "loading its new save"
            rehearsal.restore()
            tally.would_resume += row.status == Status.PAUSED
            stage = "a player left"
            await self._leave(rehearsal)
        except StoreUnavailable:
            raise
        except Exception as error:
            tick = rehearsal.progress.failing_tick if rehearsal else row.tick
            self._record(stored, describe(error, tick, 0), stage)
        if rehearsal:
            tally.ticks += rehearsal.progress.tick - row.tick

    async def _leave(self, rehearsal: Rehearsal) -> None:
        for player in rehearsal.progress.players:
            if player in rehearsal.progress.players:  # One's leaving may send another away.
                self.tally.leaves += 1
                try:
                    await rehearsal.leave(player)
                except Refused as refusal:
                    self.tally.refused_leaves[refusal.reason] += 1

    def _record(self, stored: StoredRoom, fault: Fault, stage: str) -> None:
        shared = self.faults.setdefault(fault.id, SharedFault(fault, stage))
        shared.rooms += 1
        shared.paused_already += stored.row.status == Status.PAUSED
        if len(shared.examples) < _ROOMS_NAMED:
            shared.examples.append(stored.row.id)
