"""Finding players and accounts, and reading what they hold."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from relica.accounts import User, moderation
from relica.durable.ids import is_id
from relica.durable.serving.kind import DurableKind
from relica.operator.answers import PAGE_ROWS, Key
from relica.sim import Refused
from relica.store import Database
from relica.store.accounts import Account
from relica.store.finding import find_by_start
from relica.store.history import read_history
from relica.store.player_search import PlayerName, find_players, read_particulars
from relica.store.players import as_stored_player, count_items, read_item_page, read_player_rows

_PAYING_SECONDS = 2
_ROWS = 20
_NEVER_MS = 2**62

_Text = Annotated[str, msgspec.Meta(max_length=600, pattern=r"\A[^\x00]*\Z")]


class Search(msgspec.Struct, rename="camel"):
    """A whole id, or the start of a name or an email."""

    text: _Text
    after_text: _Text = ""
    after_id: Key = ""


class PlayerQuery(msgspec.Struct, rename="camel"):
    """A player or an account, and where the last page of items or history ended."""

    id: _Text
    after: Key = ""
    after_ms: Annotated[int, msgspec.Meta(ge=0, le=_NEVER_MS)] = _NEVER_MS


async def players_named(database: Database, who: str) -> list[PlayerName]:
    """By a player's id, an account's id, or an email address."""
    who = who.strip()
    if is_id(who) and (found := await find_players(database, "id", who)):
        return found
    if (account := await moderation.find(database, who)) is None:
        raise Refused("not_found", f"there is no player or account {who!r}")
    if not (found := await find_players(database, "account_id", account.id)):
        raise Refused("not_found", f"the account {account.id} has no player")
    return found


async def player_named(database: Database, who: str) -> PlayerName:
    first, *others = await players_named(database, who)
    if others:
        listed = ", ".join(f"{one.id} (in {one.wallet})" for one in (first, *others))
        raise Refused("invalid", f"that account has several players; name one of {listed}")
    return first


class PlayerFiles:
    """The console's readings of players. Amounts and games' data are sent as text, to be exact."""

    def __init__(self, db: Database, durable: DurableKind | None) -> None:
        self._db = db
        self._durable = durable

    async def search(self, search: Search) -> dict[str, Any]:
        if not (text := search.text.strip()):
            return {"rows": [], "next": None}
        after = search.after_text, search.after_id
        matches = await find_by_start(self._db, text, after, _ROWS + 1)
        ids = [] if search.after_id else [text]
        found = {}
        for one in (*ids, *(match.id for match in matches[:_ROWS])):
            account, player = await self._owner(one)
            if account:
                key = player.id if player else account.id
                players = await read_particulars(self._db, account.id, _ROWS, player and player.id)
                found[key] = {"account": User.of(account), "players": players}
        last = matches[_ROWS - 1] if matches[_ROWS:] else None
        following = last and {"afterText": last.text, "afterId": last.id}
        return {"rows": list(found.values()), "next": following}

    async def one(self, query: PlayerQuery) -> dict[str, Any] | None:
        """An account with its players, and all about the one with this id, or else the first."""
        account, player = await self._owner(query.id)
        if not account:
            return None
        players = await read_particulars(self._db, account.id, PAGE_ROWS)
        shown = await read_particulars(self._db, account.id, 1, player and player.id)
        return {
            "account": User.of(account),
            "isOutside": account.is_outside,
            "players": players,
            "player": shown[0] | await self._holdings(shown[0]) if shown else None,
        }

    async def items(self, query: PlayerQuery) -> dict[str, Any]:
        items = await read_item_page(self._db, query.id, (query.after_ms, query.after), _ROWS + 1)
        last = items[_ROWS - 1] if items[_ROWS:] else None
        return {
            "rows": [
                {"id": item.id, "foundMs": item.found_ms, "data": _text(item.data)}
                for item in items[:_ROWS]
            ],
            "next": last and {"afterMs": last.found_ms, "after": last.id},
        }

    async def history(self, query: PlayerQuery) -> dict[str, Any]:
        entries = await read_history(self._db, query.id, query.after or None, _ROWS + 1)
        return {
            "rows": [
                vars(entry) | {"balances": _exact(entry.balances)} for entry in entries[:_ROWS]
            ],
            "next": {"after": entries[_ROWS - 1].cursor} if entries[_ROWS:] else None,
        }

    async def pay_up(self, wallet: str, player_id: str) -> bool:
        """Has the player's rooms commit what they have earned. False if no game here can."""
        if not (durable := self._durable):
            return False
        for name, served in durable.served.items():
            if durable.rooms.rulebooks[name].game.wallet == wallet:
                await served.game.player(player_id)
                return True
        return False

    async def _owner(self, who: str) -> tuple[Account | None, PlayerName | None]:
        players = await find_players(self._db, "id", who) if is_id(who) else []
        player = next(iter(players), None)
        return await moderation.find(self._db, player.account if player else who), player

    async def _holdings(self, particulars: dict[str, Any]) -> dict[str, Any]:
        player_id, wallet = particulars["id"], particulars["wallet"]
        is_paid_up = False
        with suppress(TimeoutError, Refused):
            async with asyncio.timeout(_PAYING_SECONDS):
                is_paid_up = await self.pay_up(wallet, player_id)
        if not (row := (await read_player_rows(self._db, wallet, [player_id])).get(player_id)):
            raise Refused("not_found", "this player has just been deleted")
        player, rooms = as_stored_player(row, wallet)
        return {
            "isPaidUp": is_paid_up or not rooms,
            "profile": _text(player.profile),
            "balances": _exact(player.balances),
            "rooms": rooms,
            "items": await count_items(self._db, player_id, -_NEVER_MS),
        }


def _text(data: Any) -> str:
    return msgspec.json.encode(data).decode()


def _exact(amounts: Any) -> list[tuple[str, str]]:
    return [(name, str(amount)) for name, amount in sorted(amounts.items())]
