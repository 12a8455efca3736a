"""What a game asks to have done to its players, and what it is told."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from relica.durable.errands import Job, Message
from relica.durable.payout import check_statement
from relica.sim import Command
from relica.store.players import Player
from relica.tasks import resolved


class Sql:
    """A statement on the game's own tables, for a trade. Placeholders are `$1`, `$2`, ….

    With `or_refuse`, the trade is refused for that reason unless the statement changes or finds
    a row.
    """

    def __init__(self, statement: str, *params: Any, or_refuse: str | None = None) -> None:
        check_statement("a trade's Sql", statement)
        self.statement, self.params, self.or_refuse = statement, params, or_refuse


@dataclass(frozen=True)
class Trade:
    """Changes to a player, and perhaps to others, that happen together or not at all."""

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
    _: KW_ONLY
    pay: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """Amounts to move to others, as in `{player_id: {"gold": 5}}`. A negative one is refused."""
    give: Mapping[str, str] = field(default_factory=dict)
    """Items to move to other players, as `{item_id: player_id}`. They keep their ids."""
    new_items: Sequence[Any] = ()
    """Items to make for the player, each as JSON data."""
    scores: Mapping[str, int] = field(default_factory=dict)
    """Scores to submit for the player, as `{leaderboard_name: score}`."""
    others: Mapping[str, "Trade"] = field(default_factory=dict)
    """The other sides: `{player_id: Trade(...)}`, with no `others`, `reason` or `result`."""
    sql: Sequence[Sql] = ()
    """Statements to run in the same transaction."""
    send: Sequence[Message | Job] = ()
    """Messages and jobs that go out if the trade happens."""
    reason: str = ""
    """Why it was made, as the players' histories will show."""
    result: Any = None
    """JSON data for the receipt, which a client's command gets as its reply."""

    def __post_init__(self) -> None:
        if not isinstance(self.command, Command | None):
            raise TypeError(f"a trade's command is a Command or None, not {self.command!r}")
        if isinstance(self.spend_items, str):
            raise TypeError("spend_items is a list of ids, not one id")
        for name in ("new_items", "sql", "send"):
            if isinstance(getattr(self, name), _SINGLE_THINGS):
                raise TypeError(f"a trade's {name} is a list, even of one")
        for name, example in _MAPPINGS.items():
            if not hasattr(getattr(self, name), "items"):
                raise TypeError(f"a trade's {name} is like {example}")
        for amounts in self.pay.values():
            if not hasattr(amounts, "items"):
                raise TypeError(f"a trade's pay is like {_MAPPINGS['pay']}")
        for statement in self.sql:
            if not isinstance(statement, Sql):
                raise TypeError("each of a trade's sql is an Sql(statement, *params)")


_SINGLE_THINGS = (str, dict, Sql, Message, Job)
_MAPPINGS = {
    "balances": '{"gold": -5}',
    "pay": '{player_id: {"gold": 5}}',
    "give": "{item_id: player_id}",
    "scores": '{"board": 5}',
    "others": "{player_id: Trade(...)}",
}


@dataclass(frozen=True)
class Key:
    """Makes a trade happen once. A plain string stands for `Key(text)`."""

    text: str
    _: KW_ONLY
    request: Any = None
    """What was asked for, as JSON data. The same key with another request is refused."""
    whole_game: bool = False
    """Whether it is unique among all players, as a shop's receipt is, and not for one."""
    seconds: float | None = None
    """How long it is remembered. By default, for ever."""


@dataclass(frozen=True)
class Receipt:
    """What came of a trade."""

    id: str = ""
    """The trade's id, which the players' histories show too."""
    result: Any = None
    """The trade's `result`."""
    new_items: Sequence[str] = ()
    """The ids of the items that it made: the first player's, and then those of `others`."""
    is_repeat: bool = field(default=False, compare=False)
    """Whether its key had been used, so that this is the first trade's receipt."""


Plan = Callable[[Player], Trade | Awaitable[Trade]]


async def planned(result: Trade | Awaitable[Trade]) -> Trade:
    if not isinstance(trade := await resolved(result), Trade):
        raise TypeError(f"a plan must return a Trade, not {trade!r}")
    return trade
