"""How far a room may play while none of its players is connected."""

from sys import maxsize


class Absence:
    """One room's cap on time away. Ticks are the room's own, and `due_tick` is the one that it
    would be at by the clock, if it had no cap."""

    __slots__ = ("_cap_ticks", "_is_attended", "_is_back", "_seen_tick", "last_tick")

    def __init__(self, cap_ticks: int | None, seen_tick: int, last_tick: int) -> None:
        self._cap_ticks = cap_ticks
        self._seen_tick = seen_tick
        self._is_attended = self._is_back = False
        self.last_tick = last_tick
        """It stands still there."""

    @property
    def is_returning(self) -> bool:
        """Whether a player has come too late, so that it must skip the time before it plays on."""
        return self._is_attended and not self._is_back

    def seen_tick(self, tick: int) -> int:
        """For a commit at `tick`."""
        return tick if self._is_back else self._seen_tick

    def attend(self, is_attended: bool, due_tick: int) -> None:
        self._is_attended = is_attended
        if is_attended and due_tick <= self.last_tick:
            self._is_back, self.last_tick = True, maxsize
        elif self._is_back and not is_attended:
            self._count_from(due_tick)

    def skip_to_the_present(self, tick: int) -> None:
        self._count_from(tick)
        self.attend(self._is_attended, tick)

    def _count_from(self, tick: int) -> None:
        self._is_back, self._seen_tick = False, tick
        self.last_tick = last_tick_away(self._cap_ticks, tick, tick)


def last_tick_away(cap_ticks: int | None, seen_tick: int, committed_tick: int) -> int:
    """A cap that a release has lowered takes nothing back."""
    return maxsize if cap_ticks is None else max(seen_tick + cap_ticks, committed_tick)
