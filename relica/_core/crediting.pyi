from collections.abc import Callable, Iterable
from typing import Any, Self

class Crediting:
    _last_tick: int | None
    def __init__(self, credits: dict[tuple[str, str], int]) -> None: ...
    @property
    def effect(self) -> tuple[Any, ...]:
        """The effect that is being paid, as `(kind, tick, seq, ...)`."""
    def credit(self, player: str, name: str, amount: int) -> None:
        """Add 0 or more to one of a player's balances. To subtract, use a `Trade`."""
    def collect(
        self, settle: Callable[[tuple[Any, ...], Self], None], effects: Iterable[tuple[Any, ...]]
    ) -> None: ...
