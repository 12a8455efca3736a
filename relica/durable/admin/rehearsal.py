"""Doing to a saved room all that a server would, with nothing committed."""

from math import inf
from time import perf_counter

from relica.durable.progress import LEAVE, Progress, Savepoint
from relica.protocol.frames import data_frame
from relica.rooms.showing import Screen
from relica.sim import TICKS_PER_SECOND, Command
from relica.store import StoreUnavailable
from relica.store.trial import SqlTrial

_LONGEST_STEP_TICKS = 60 * TICKS_PER_SECOND


class Rehearsal:
    """Whatever would pause the room, or trouble its watchers, raises here. So does making one."""

    def __init__(self, room_id: str, point: Savepoint, trial: SqlTrial) -> None:
        self.progress = Progress(room_id, point)
        self.last_start = self._good = point
        """Where play began, or began again under a later catalog."""
        self._room_id = room_id
        self._trial = trial
        self._screen = Screen()

    async def play(self, to_tick: int, *, seconds: float = inf, shown: bool = True) -> bool:
        """False if the time ran out first. Each step is settled, saved, paid and perhaps shown."""
        until, step, watched = perf_counter() + seconds, 1, False
        while True:
            progress = self.progress
            try:
                stop = min(to_tick, progress.tick + progress.quiet_ticks() + step)
                events = progress.play(stop, watched=watched, until=until)
                await self._commit()
            except StoreUnavailable:
                raise
            except Exception:
                if (point := self._good.under_next_catalog()) is None:
                    raise
                self.progress = Progress(self._room_id, point)
                self.last_start = self._good = point
                continue
            self._good = progress.savepoint()
            if shown:
                data_frame("events", events)
                self.show()
            if progress.tick >= to_tick or progress.is_over:
                return True
            if perf_counter() >= until:
                return False
            # An engine may have a path of its own for each.
            step, watched = min(2 * step, _LONGEST_STEP_TICKS), shown and not watched

    def show(self) -> None:
        players = self.progress.players
        self._screen.frame(self.progress.simulation, players, players)

    def restore(self) -> None:
        """As the next waking would."""
        self.progress.rules.restore(self.progress.snapshot())

    async def leave(self, player: str) -> None:
        self.progress.apply(Command(LEAVE, player))
        await self._commit()

    async def _commit(self) -> None:
        progress = self.progress
        progress.snapshot()
        if (earned := progress.hand_in()).rows:
            outsiders = earned.outsiders(progress.players)
            await self._trial.pay(progress.rules.game.name, outsiders, earned.statements)
