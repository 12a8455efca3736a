"""What a keeper is given besides its database and games."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from relica.durable.clock import GameClock
from relica.durable.membership import this_host

_ID_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_ID_LENGTH = 12  # 71 bits, so ids are never reused and cannot be guessed.


@dataclass(frozen=True)
class KeeperOptions:
    reward_seconds: float = 3
    checkpoint_seconds: float = 30
    run_ahead_seconds: float = 60
    lease_seconds: float = 10
    patience_seconds: float = 10
    """How long a request waits for its room or its commit, and a shutdown for the database."""
    retention_days: float = 30
    max_rooms: int = 0
    """0 for no limit."""


@dataclass(frozen=True)
class Surroundings:
    """Everything that differs from one run to the next. The fault simulator replaces it all."""

    clock: GameClock = field(default_factory=GameClock)
    random_bits: Callable[[int], int] = secrets.randbits
    host: str = field(default_factory=this_host)
    address: str = ""

    def new_id(self) -> str:
        return spell_id(self.random_bits(96))


def spell_id(number: int) -> str:
    base = len(_ID_ALPHABET)
    return "".join(_ID_ALPHABET[number // base**place % base] for place in range(_ID_LENGTH))


def is_id(text: str) -> bool:
    return len(text) == _ID_LENGTH and text.isascii() and text.isalnum()
