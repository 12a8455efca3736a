"""Granting, taking back and unranking."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from msgspec import field, json

from relica.durable.admin.adjusting import Adjustment, adjust, check_adjustment
from relica.operator.actions.action import About, Action, Attempt, Tools
from relica.operator.players import player_named, players_named
from relica.sim import Refused
from relica.sim.plain import MAX_DIGITS
from relica.store.players import read_items
from relica.store.rankings import set_ranked
from relica.wording import counted

_AMOUNT = re.compile(rf"[1-9][0-9]{{0,{MAX_DIGITS - 1}}}")


class _Adjust(Action):
    """A trade. Amounts and items come as text, so that no JavaScript has rounded them.

    Without `once`, the same amounts, items and reason are traded once, whoever asks and from where.
    """

    verb: ClassVar[str]
    player: str
    balances: dict[str, str] = field(default_factory=dict)
    items: list[str] = field(default_factory=list)
    once: str | None = None

    def changes(self, amounts: dict[str, int]) -> tuple[dict[str, int], list[Any], list[str]]:
        """What is added to the balances, the items to make, and those to take."""
        raise NotImplementedError

    async def about(self, tools: Tools) -> About:
        player = await player_named(tools.database, self.player)
        check_adjustment(Adjustment(player.wallet, player.id, "-", *self.changes(self._amounts())))
        parts = [f"{amount} {name}" for name, amount in self.balances.items()]
        parts += [counted(len(self.items), "item")] * bool(self.items)
        return About(f"{self.verb} {', '.join(parts)}", player.id, player.account)

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        player = await player_named(tools.database, attempt.entry.subject)
        asked = Adjustment(player.wallet, player.id, attempt.reason, *self.changes(self._amounts()))
        try:
            receipt = await adjust(tools.database, asked, self.once, attempt.key)
        except Refused as refusal:
            if refusal.reason not in ("not_enough", "not_found") or not tools.collect:
                raise
            await tools.collect(asked)
            receipt = await adjust(tools.database, asked, self.once, attempt.key)
        if receipt.result != attempt.key:
            return (
                f"Nothing changed: that was done before, as trade {receipt.id}. "
                f"To repeat it, give another {'key' if self.once else 'reason'}."
            )
        what = spell_changes(asked.balances, receipt.new_items, asked.spend_items)
        return f"Trade {receipt.id} of player {player.id}: {what}"

    def _amounts(self) -> dict[str, int]:
        if not (self.balances or self.items):
            raise Refused("invalid", "give an amount or an item")
        if not all(map(_AMOUNT.fullmatch, self.balances.values())):
            limit = f"above 0, of up to {MAX_DIGITS} digits"
            raise Refused("invalid", f"an amount must be a whole number {limit}")
        return {name: int(amount) for name, amount in self.balances.items()}


class Grant(_Adjust):
    """Each of `items` is the JSON of one to make."""

    kind, verb = "grant", "Grant"

    def changes(self, amounts: dict[str, int]) -> tuple[dict[str, int], list[Any], list[str]]:
        try:
            return amounts, [json.decode(item) for item in self.items], []
        except (ValueError, RecursionError) as error:
            raise Refused("invalid", f"an item's data must be JSON: {error}") from None


class Take(_Adjust):
    """`items` are ids. If the player lacks anything, nothing is taken."""

    kind, verb = "take", "Take back"

    def changes(self, amounts: dict[str, int]) -> tuple[dict[str, int], list[Any], list[str]]:
        if not all(map(str.isprintable, self.items)):
            raise Refused("invalid", "that is not an item's id")
        return {name: -n for name, n in amounts.items()}, [], sorted(set(self.items))

    async def about(self, tools: Tools) -> About:
        about = await super().about(tools)
        items = await read_items(tools.database, about.subject, sorted(set(self.items)))
        lines = (f"{item.id}: {json.encode(item.data).decode()}" for item in items)
        return about._replace(detail="\n".join(lines))


class Rank(Action):
    """Takes a player, or all of an account's, off every leaderboard, or puts them back."""

    kind = "rank"
    player: str
    is_ranked: bool

    async def about(self, tools: Tools) -> About:
        first, *others = await players_named(tools.database, self.player)
        what = "Put back on the leaderboards" if self.is_ranked else "Take off the leaderboards"
        return About(what, "" if others else first.id, first.account)

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        players = await players_named(tools.database, self.player)
        standing = "ranked again" if self.is_ranked else "off every leaderboard"
        async with tools.database.transaction() as transaction:
            for player in players:
                await set_ranked(transaction, player.id, self.is_ranked)
            outcome = " ".join(f"Player {player.id} is {standing}." for player in players)
            return await attempt.finish(transaction, outcome)


def spell_changes(balances: Mapping[str, int], gained: Sequence[str], spent: Sequence[str]) -> str:
    return ", ".join(
        [f"{n:+} {name}" for name, n in balances.items()]
        + [f"+item {item}" for item in gained]
        + [f"-item {item}" for item in spent]
    )
