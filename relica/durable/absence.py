"""What a room does while nobody is there: how far it plays, and when it leaves memory."""

from sys import maxsize

from relica.durable.options import Pacing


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


class Bedtime:
    """What keeps one room awake, or sends it away early. Times are of the game clock."""

    __slots__ = (
        *("_awake_until", "_must_sleep", "_pacing"),
        *("is_handed_over", "is_restless", "is_watched"),
    )

    def __init__(self, pacing: Pacing) -> None:
        self._pacing = pacing
        self._awake_until = pacing.clock.now()
        self._must_sleep = self.is_watched = self.is_handed_over = False
        self.is_restless = not pacing.sleep_ticks
        """Whether it has been found unable to sleep."""

    def stay_awake(self, now: int) -> None:
        self._awake_until = max(self._awake_until, now + self._pacing.linger_ticks)
        self._must_sleep = False

    def set_watched(self, is_watched: bool, now: int) -> None:
        self.is_watched = is_watched
        self.stay_awake(now)

    def send_to_sleep(self) -> None:
        """However short the sleep, unless someone comes first."""
        self._must_sleep = True

    def hand_over(self) -> None:
        """Its next commit leaves it due at once, for any process."""
        self.is_handed_over = True

    def has_come(self, now: int, *, is_paused: bool) -> bool:
        may_sleep = is_paused or self._pacing.sleep_ticks > 0
        return self._must_sleep or (may_sleep and now >= self._awake_until)

    def is_worth_it(self, now: int, due_at: int | None) -> bool:
        """If so short a sleep is not, the room stays up for a while before it looks again."""
        linger_ticks = self._pacing.linger_ticks
        if due_at is None or due_at >= now + linger_ticks or self._must_sleep:
            return True
        self._awake_until, self.is_restless = now + 3 * linger_ticks, True
        return False
