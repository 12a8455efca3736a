"""The rooms that this process has in memory."""

from collections import OrderedDict
from collections.abc import Callable

from relica.durable.run import Conflict, Ending, Phase, Run
from relica.durable.scheduler import Scheduler


class Roster:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._vacancies: dict[tuple[str, str], OrderedDict[Run, None]] = {}
        self.runs: dict[str, Run] = {}
        self.on_vacancy_change: Callable[[tuple[str, str]], None] = lambda kind: None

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
        if not _is_open(run):
            self._withdraw(run)
            return
        key = (run.rules.game.name, run.options)
        self._vacancies.setdefault(key, OrderedDict())[run] = None
        self.on_vacancy_change(key)

    def vacant_kinds(self) -> list[tuple[str, str]]:
        return list(self._vacancies)

    def vacancy(self, game: str, options: str) -> Run | None:
        """The room that has had a free seat the longest."""
        while vacant := self._vacancies.get((game, options)):
            run = next(iter(vacant))
            if _is_open(run):
                return run
            self._withdraw(run)
        return None

    def _withdraw(self, run: Run) -> None:
        key = (run.rules.game.name, run.options)
        if (vacant := self._vacancies.get(key)) and run in vacant:
            del vacant[run]
            if not vacant:
                del self._vacancies[key]
            self.on_vacancy_change(key)


def _is_open(run: Run) -> bool:
    # A room that could not leave an old catalog would refuse what newcomers bring, so it empties.
    return run.takes_orders and run.free_seats > 0 and not run.outdated
