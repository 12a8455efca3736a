"""What a process's durable rooms are given besides their database, games and settings."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from relica.durable.clock import GameClock
from relica.durable.ids import spell_id
from relica.durable.membership import this_host
from relica.rooms.error_feed import ErrorFeed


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
