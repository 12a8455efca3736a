"""What a game asks to have done to a player."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from relica.sim import Command
from relica.store.players import Player
from relica.tasks import resolved


@dataclass(frozen=True)
class Trade:
    """Changes to one player that happen together or not at all."""

    command: Command | None = None
    """For the player's room. If the room refuses it, or the player has none, nothing happens."""
    balances: Mapping[str, int] = field(default_factory=dict)
    """Amounts to add, or to take if negative. No balance may fall below zero."""
    spend_items: Sequence[str] = ()
    """The ids of items to take away. The player must hold each."""
    profile: Any = None
    """A new profile, or None to keep it."""
    command_optional: bool = False
    """Whether the rest still happens, without the command, for a player who has no seat."""

    def __post_init__(self) -> None:
        if not isinstance(self.command, Command | None):
            raise TypeError(f"a trade's command is a Command or None, not {self.command!r}")
        if isinstance(self.spend_items, str):
            raise TypeError("spend_items is a list of ids, not one id")


Plan = Callable[[Player], Trade | Awaitable[Trade]]


async def planned(result: Trade | Awaitable[Trade]) -> Trade:
    if not isinstance(trade := await resolved(result), Trade):
        raise TypeError(f"a plan must return a Trade, not {trade!r}")
    return trade
