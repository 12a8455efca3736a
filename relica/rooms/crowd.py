"""What `relica cost` hands to a room class's `rehearse` hook."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol


class Crowd(Protocol):
    """`async def rehearse(cls, crowd)`, a class method, fills one room and gets it playing."""

    room_type: str
    """The name under which the room class is defined."""

    size: int | None
    """How many people `--people` asked for. `None` means as many as the room holds."""

    async def person(self) -> Any:
        """A new `relica.testing.GameClient`, signed in as a guest."""

    async def ticket(self, person: Any, room_id: str) -> str:
        """What lets `person` into a hosted room."""

    def every(self, seconds: float, action: Callable[[], Awaitable[object]]) -> None:
        """Repeat what someone does until the measurement ends."""
