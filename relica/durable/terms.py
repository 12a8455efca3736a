"""Works a `Trade` out into what each player gains and loses, and refuses what cannot be."""

import asyncio
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import Struct, json

from relica.durable.boards import score_key
from relica.durable.errands import Job, as_errand, as_json, bounded_json, checked_name
from relica.durable.players import Players
from relica.durable.rules import GameSpec
from relica.durable.trade import Receipt, Trade
from relica.sim import Command, Refused
from relica.sim.plain import MAX_DIGITS, MAX_INT
from relica.store.deals import Deal, Errand, GameStatement, KeyRecord, PlayerChange, Scores
from relica.store.players import Player

MOST_PLAYERS = 100
MOST_ITEMS = 10_000
MOST_ERRANDS = 1000
"""Of statements, messages and jobs together."""
LONGEST_REASON = 1000


class _Side(Struct):
    """One player's part, with the others' payments and gifts counted in."""

    trade: Trade | None = None
    balances: dict[str, int] = {}
    gained: dict[str, str | None] = {}
    scores: Scores = {}

    def add(self, amounts: Mapping[str, int], sign: int = 1) -> None:
        for name, amount in amounts.items():
            if total := self.balances.pop(name, 0) + sign * amount:
                self.balances[name] = total

    @property
    def only_gains(self) -> bool:
        trade = self.trade
        if trade and (
            trade.command or trade.spend_items or trade.give or trade.profile is not None
        ):
            return False
        return all(amount > 0 for amount in self.balances.values())


class Agreement(NamedTuple):
    """A trade that can be committed, unless one of its players changes first."""

    deal: Deal | None
    """None if there is nothing to write but commands."""
    commands: dict[str, list[Command]]
    """By room."""
    planned_on: dict[str, Player]


def checked_amounts(amounts: Mapping[str, int]) -> Mapping[str, int]:
    for name, amount in amounts.items():
        if type(amount) is not int:
            raise TypeError(f"a trade of {name} must be an integer, not {amount!r}")
        checked_name("the name of a balance", name)
        if abs(amount) > MAX_INT:
            raise _too_many_digits()
    return amounts


class Terms:
    """One attempt at a trade. All that needs no database is checked as it is made."""

    def __init__(
        self, game: GameSpec, deal_id: str, player_id: str, trade: Trade, now_ms: int
    ) -> None:
        self._game, self._id, self._player_id, self._reason = game, deal_id, player_id, trade.reason
        if player_id in trade.others:
            raise _with_itself()
        _check_shape(trade)
        trades = {player_id: trade, **trade.others}
        self._sides = {one: _Side(its) for one, its in trades.items()}
        self._new_items: list[str] = []
        self._statements: list[GameStatement] = []
        self._errands: list[Errand] = []
        for one, its in trades.items():
            self._count_in(one, its, now_ms)
        if len(self._sides) > MOST_PLAYERS:
            raise Refused("too_large", f"a trade may have up to {MOST_PLAYERS} players")
        # Read back, so that the first receipt is just like its repeats.
        result = trade.result and json.decode(bounded_json("a trade's result", trade.result))
        self.receipt = Receipt(deal_id, result, self._new_items)

    def _count_in(self, player_id: str, trade: Trade, now_ms: int) -> None:
        side = self._sides[player_id]
        side.add(checked_amounts(trade.balances))
        if player_id in trade.pay or player_id in trade.give.values():
            raise _with_itself()
        for payee, amounts in trade.pay.items():
            if any(amount < 0 for amount in checked_amounts(amounts).values()):
                raise Refused("invalid", "a payment cannot be negative")
            side.add(amounts, -1)
            self._sides.setdefault(payee, _Side()).add(amounts)
        for item_id, receiver in trade.give.items():
            self._sides.setdefault(receiver, _Side()).gained[item_id] = None
        for item in trade.new_items:
            self._new_items.append(item_id := f"{self._id}#{len(self._new_items)}")
            side.gained[item_id] = as_json("item", item).decode()
        for board, score in trade.scores.items():
            side.scores[score_key(self._game.leaderboards, player_id, board, score, now_ms)] = score
        for sql in trade.sql:
            self._statements.append(GameStatement(sql.statement, sql.params, sql.or_refuse))
        for sent in trade.send:
            self._errands.append(as_errand(sent, f"{self._id}@{len(self._errands)}"))
            if isinstance(sent, Job) and sent.name not in self._game.jobs:
                raise LookupError(f"the `jobs` of {self._game.name!r} have no {sent.name!r}")

    async def agree(
        self,
        players: Players,
        already_read: Mapping[str, Player],
        key: KeyRecord | None = None,
        *,
        is_a_join: bool = False,
    ) -> Agreement:
        """A player that the plan read must stay as it was. One that only gains may change."""
        planned_on = {one: already_read[one] for one in self._sides if one in already_read}
        found = dict(planned_on)
        if unread := [one for one in self._sides if one not in found]:
            reads = [self._read(players, one) for one in unread]
            others = await asyncio.gather(*reads) if reads[1:] else [await reads[0]]
            found |= {player.id: player for player in others}
            planned_on |= {one: found[one] for one in unread if not self._sides[one].only_gains}
        changes, commands = [], dict[str, list[Command]]()
        for player_id, side in self._sides.items():
            player, trade = found[player_id], side.trade or _NOTHING
            takes_seat = is_a_join and player_id == self._player_id
            if trade.command and not takes_seat:
                if player.room_id:
                    commands.setdefault(player.room_id, []).append(trade.command)
                elif not trade.command_optional:
                    raise Refused("not_seated", "this player has no seat in any room")
            await self._check_means(players, player, side, trade)
            revision = player.revision if player_id in planned_on else None
            changes.append(
                PlayerChange(
                    *(player_id, revision, side.balances, list(trade.spend_items), trade.profile),
                    *(takes_seat, dict(trade.give), side.gained, side.scores),
                )
            )
        if self._errands:
            await players.require_recipients(self._errands)
        return Agreement(self._deal(changes, key), commands, planned_on)

    async def _read(self, players: Players, player_id: str) -> Player:
        """One that only gains is left asleep."""
        read = players.unpaid if self._sides[player_id].only_gains else players.current
        return await read(player_id)

    async def _check_means(
        self, players: Players, player: Player, side: _Side, trade: Trade
    ) -> None:
        is_own = player.id == self._player_id  # What another player holds is not told.
        for name, amount in side.balances.items():
            if (held := player.balances.get(name, 0)) + amount < 0:
                own = f"that takes {-amount} {name}, and you have {held}"
                raise Refused("not_enough", own if is_own else f"another player lacks the {name}")
            if amount > 0 and held + amount > MAX_INT:
                raise _too_many_digits()
        items = [*trade.spend_items, *trade.give]
        if items and len(await players.held_items(player.id, items)) != len(items):
            lacks = "you do not" if is_own else "another player does not"
            raise Refused("not_found", f"{lacks} hold that item")

    def _deal(self, changes: list[PlayerChange], key: KeyRecord | None) -> Deal | None:
        is_free = changes == [PlayerChange(self._player_id, changes[0].revision, {}, [])]
        if is_free and not (self._statements or self._errands or key):
            return None
        game, reason = self._game.name, self._reason
        return Deal(self._id, game, changes, self._statements, self._errands, key, reason)


_NOTHING = Trade()


def _check_shape(whole: Trade) -> None:
    others: list[Any] = [*whole.others.values()]
    for other in others:
        if not isinstance(other, Trade):
            raise TypeError(f"each of a trade's others is a Trade, not {other!r}")
        if other.others or other.reason or other.result is not None:
            raise TypeError("only the outer Trade can have others, a reason or a result")
    items = errands = 0
    for trade in (whole, *others):
        items += len(trade.spend_items) + len(trade.give) + len(trade.new_items)
        errands += len(trade.sql) + len(trade.send)
    if items > MOST_ITEMS:
        raise Refused("too_large", f"a trade may have up to {MOST_ITEMS} items")
    if errands > MOST_ERRANDS:
        limit = f"{MOST_ERRANDS} statements, messages and jobs"
        raise Refused("too_large", f"a trade may have up to {limit}")
    if whole.reason:
        checked_name("a trade's reason", whole.reason, LONGEST_REASON)


def _with_itself() -> Refused:
    return Refused("invalid", "a player cannot trade with itself")


def _too_many_digits() -> Refused:
    return Refused("too_large", f"a balance may have up to {MAX_DIGITS} digits")
