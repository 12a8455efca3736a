"""The rooms that this process has in memory."""

from collections import OrderedDict

from relica.durable.run import Conflict, Ending, Phase, Run
from relica.durable.scheduler import Scheduler


class Roster:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._vacancies: dict[tuple[str, str], OrderedDict[Run, None]] = {}
        self.runs: dict[str, Run] = {}

    def add(self, run: Run) -> None:
        if older := self.runs.get(run.id):
            self.evict(older, Ending.MOVED)
        self.runs[run.id] = run
        self._scheduler.add(run)

    def evict(self, run: Run, ending: Ending) -> None:
        if run.phase is Phase.GONE:
            return
        del self.runs[run.id]
        self._scheduler.remove(run)
        self._withdraw(run)
        run.enter(Phase.GONE)
        run.fail_orders(Conflict())
        viewer, run.viewer = run.viewer, None
        if viewer:
            viewer.end(ending)

    def offer_seats(self, run: Run) -> None:
        if run.takes_orders and run.free_seats > 0:
            key = (run.rules.game.name, run.options)
            self._vacancies.setdefault(key, OrderedDict())[run] = None

    def vacancy(self, game: str, options: str) -> Run | None:
        """The room that has had a free seat the longest."""
        while vacant := self._vacancies.get((game, options)):
            run = next(iter(vacant))
            if run.takes_orders and run.free_seats > 0:
                return run
            self._withdraw(run)
        return None

    def _withdraw(self, run: Run) -> None:
        key = (run.rules.game.name, run.options)
        if vacant := self._vacancies.get(key):
            vacant.pop(run, None)
            if not vacant:
                del self._vacancies[key]
