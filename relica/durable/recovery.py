"""Brings a saved room back to its watermark, the last tick that was paid."""

import logging
import sys
import zlib

from msgspec import DecodeError, json

from relica.durable.clock import GameClock, Slicer
from relica.durable.drafting import start_entry
from relica.durable.packing import DamagedData, unpack
from relica.durable.replay import Replay, read_history
from relica.durable.rules import Rules, Shelf, UnusableCatalog
from relica.durable.run import Run
from relica.durable.scheduler import STRIDE_TICKS
from relica.sim import Event, Simulation
from relica.store import Database
from relica.store.records import Checkpoint, SavedRoom
from relica.store.rooms import read_seated

logger = logging.getLogger("relica.durable")

_decode_players = json.Decoder(tuple[str, ...]).decode


class NeedsOtherCode(Exception):
    """The save is sound but this code cannot read it, so the room is left untouched."""


class Recovery:
    def __init__(
        self, database: Database, shelf: Shelf, clock: GameClock, checkpoint_ticks: int
    ) -> None:
        self._database = database
        self._shelf = shelf
        self._clock = clock
        self._checkpoint_ticks = checkpoint_ticks
        # Longer slices than the rooms already playing get, or the last to load would wait long.
        self._slicer = Slicer(clock, seconds=0.01)

    async def restore(self, saved: SavedRoom, checkpoint: Checkpoint | None) -> Run:
        await self._slicer.breathe()
        try:
            if checkpoint is None:
                raise DamagedData("it is missing")
            run = await self._from_checkpoint(saved, checkpoint)
        except (DamagedData, DecodeError) as error:
            logger.warning("replaying room %s, whose checkpoint is damaged: %s", saved.id, error)
            run = await self._from_journal(saved)
        run.epoch, run.commit_number = saved.epoch, saved.commit_number
        # A wall clock that has gone back never takes a room below its watermark.
        run.origin = min(self._clock.tick_at(saved.tick_time_ms), self._clock.now()) - saved.tick
        current = self._shelf.current[saved.game]
        if run.rules is not current:
            run.next_rules = current
        return run

    async def play_to(self, sim: Simulation, tick: int) -> list[Event]:
        effects = []
        while sim.tick < tick:
            effects += sim.advance_unwatched(min(tick - sim.tick, STRIDE_TICKS + sim.quiet_ticks()))
            await self._slicer.breathe()
        return effects

    async def _from_checkpoint(self, saved: SavedRoom, checkpoint: Checkpoint) -> Run:
        state, players = unpack(checkpoint.state), _decode_players(checkpoint.players)
        try:
            rules = await self._shelf.rules(saved.game, checkpoint.catalog_hash)
        except UnusableCatalog as error:
            logger.warning("room %s moves to today's catalog: %s", saved.id, error)
            rules = self._shelf.current[saved.game]
        run = Run(saved.id, sys.intern(saved.options), rules, _restore(saved, rules, state))
        run.players = players
        # Staggered, or rooms that were saved together would all checkpoint together.
        stagger = zlib.crc32(saved.id.encode()) % self._checkpoint_ticks
        run.checkpoint_tick = run.sim.tick + self._checkpoint_ticks + stagger
        await self.play_to(run.sim, saved.tick)  # What these ticks earned is paid already.

        same_rules = (checkpoint.engine_version, checkpoint.catalog_hash, saved.seq) == (
            run.sim.engine_version,
            rules.catalog_hash,
            run.sim.seq,
        )
        if not same_rules:
            _start_afresh(run, saved)
        return run

    async def _from_journal(self, saved: SavedRoom) -> Run:
        _, journal = await read_history(self._database, saved.id)
        replay = await Replay.of(saved, journal, self._shelf)
        for _ in replay.play(effects_only=True):
            await self._slicer.breathe()
        run = Run(saved.id, saved.options, replay.rules, replay.sim)
        run.players = await read_seated(self._database, saved.id)
        return run


def _restore(saved: SavedRoom, rules: Rules, state: bytes) -> Simulation:
    try:
        return rules.restore(state)
    except Exception as error:
        if saved.state_version == rules.game.simulation.version:
            raise DamagedData(repr(error)) from error
        raise NeedsOtherCode(f"room {saved.id} cannot be loaded: {error}") from error


def _start_afresh(run: Run, saved: SavedRoom) -> None:
    """Other rules reached the watermark by another path, so event ids go on above both paths."""
    state = run.sim.snapshot()
    state["seq"] = max(state["seq"], saved.seq)
    run.sim = run.rules.restore(state)
    run.notes = [start_entry(run)]
