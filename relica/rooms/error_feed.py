"""Where errors in a game's code are told, besides the log."""

from collections.abc import Callable
from typing import NamedTuple

from relica.store.records import Fault


class Sighting(NamedTuple):
    """One error, or the fault that has paused one room."""

    error: BaseException | Fault
    during: str
    """What was being done, such as the name of a hook."""
    room_type: str = ""
    room_id: str = ""
    account: str | None = None
    """Whose message, join or request it was, if that is known."""


class ErrorFeed:
    """With no listener, as without an operator's password, telling it costs next to nothing."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Sighting], None]] = []

    def tell(self, sighting: Sighting) -> None:
        for listener in self.listeners:
            listener(sighting)
