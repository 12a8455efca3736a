"""What a process's durable rooms are given besides their database and games."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

from relica.durable.clock import GameClock
from relica.durable.membership import this_host
from relica.rooms.error_feed import ErrorFeed
from relica.settings import Settings
from relica.store.ledger import ID_LENGTH

_ID_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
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


@dataclass(frozen=True)
class Surroundings:
    """Everything that differs from one run to the next. The fault simulator replaces it all."""

    process_id: str
    clock: GameClock = field(default_factory=GameClock)
    random_bits: Callable[[int], int] = secrets.randbits
    host: str = field(default_factory=this_host)
    address: str = ""
    errors: ErrorFeed = field(default_factory=ErrorFeed)

    def new_id(self) -> str:
        return spell_id(self.random_bits(96))


def spell_id(number: int) -> str:
    letters = ""
    for _ in range(ID_LENGTH):
        number, digit = divmod(number, len(_ID_ALPHABET))
        letters += _ID_ALPHABET[digit]
    return letters


def is_id(text: object) -> bool:
    return isinstance(text, str) and len(text) == ID_LENGTH and text.isascii() and text.isalnum()


def is_room_id(text: object) -> bool:
    is_private = isinstance(text, str) and is_id(text[:ID_LENGTH]) and is_id(text[ID_LENGTH:])
    return is_private or is_id(text)
