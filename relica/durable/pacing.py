"""How often a durable room is saved, and how long it lingers and sleeps."""

from math import inf

from relica.durable.clock import GameClock
from relica.settings import Settings

_LINGER_SECONDS = 10
_SLACK_SECONDS = 2
_STRETCHES_RETAINED = 4


class Pacing:
    """The server's settings as each room uses them: in ticks of the game clock."""

    def __init__(self, settings: Settings, clock: GameClock) -> None:
        sleep_seconds = settings.sleep_seconds
        self.clock = clock
        self.checkpoint_ticks = clock.ticks_in(settings.checkpoint_seconds)
        self.sleep_ticks = clock.ticks_in(sleep_seconds) if sleep_seconds else 0
        self.linger_ticks = clock.ticks_in(min(_LINGER_SECONDS, sleep_seconds / 4 or inf))
        """How long a room stays awake after a visit, and the shortest sleep that pays."""
        self.slack_ticks = clock.ticks_in(_SLACK_SECONDS)
        """A room that is no further behind the clock than this counts as caught up."""
        self.stretch_ms = settings.retention_days * 86_400_000 / _STRETCHES_RETAINED or inf
        """History is folded away a stretch at a time, so one ends at least this often."""
