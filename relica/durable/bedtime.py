"""When a room may leave memory. Times are readings of the game clock."""

from relica.durable.pacing import Pacing


class Bedtime:
    """What keeps one room awake, or sends it away early."""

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
