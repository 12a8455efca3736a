"""What `relica players` does, on a database that a server may be using."""

import asyncio
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import json

from relica.accounts import moderation
from relica.accounts.unpaid import current_holdings
from relica.cli.servers import games_of, guarding, pacing_of
from relica.cli.terminal import count, moment, say
from relica.durable.admin.adjusting import Adjustment, adjust
from relica.durable.options import is_id
from relica.durable.trade import Receipt
from relica.server import Server
from relica.sim import Refused
from relica.store import Database
from relica.store.history import HistoryEntry, read_history
from relica.store.rankings import set_ranked
from relica.store.support import PlayerName, find_players, hasten_rooms

_NEWEST_ITEMS = 20
_PAYING_SECONDS = 15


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


async def show(server: Server, who: str, database: Database) -> None:
    found = await players_named(database, who)
    holdings = await _holdings(server, database, found[0].account)
    for name in found:
        player = holdings[name.id]
        items = player["items"]
        say(
            f"player {name.id} in {name.wallet}, account {name.account}",
            f"  created {moment(player['createdMs'])}",
            f"  profile {_text(player['profile'])}",
            *(f"  seat in {game} room {room}" for game, room in player["seats"].items()),
            *(f"  home in {game} room {room}" for game, room in player["homes"].items()),
            *(f"  {n} {balance}" for balance, n in sorted(player["balances"].items())),
            f"  {count(len(items), 'item')}"
            + f", of which the newest {_NEWEST_ITEMS}:" * (len(items) > _NEWEST_ITEMS),
            *(f"    {one['id']} {_text(one['data'])}" for one in items[: -_NEWEST_ITEMS - 1 : -1]),
        )


async def show_history(who: str, after: str | None, limit: int, database: Database) -> None:
    player = await player_named(database, who)
    entries = await read_history(database, player.id, after, limit)
    say(*(line for entry in entries for line in _described(entry)))
    if len(entries) == limit:
        say(f"For older entries, add --after {entries[-1].cursor}")
    elif not entries:
        say("Nothing more." if after else "Nothing has been paid or traded.")


async def change(
    server: Server, who: str, key: str | None, asked: Adjustment, database: Database
) -> None:
    """`asked` has yet to name its player."""
    player = await player_named(database, who)
    asked = asked._replace(wallet=player.wallet, player_id=player.id)
    try:
        receipt = await adjust(database, asked, key)
    except Refused as refusal:
        if refusal.reason not in ("not_enough", "not_found"):
            raise
        receipt = await _once_paid(server, database, player, asked, key)
    if receipt.is_repeat:
        again = "give another --key" if key else "give another --reason, or a --key"
        say(f"Nothing changed: that was done before, as trade {receipt.id}. To repeat it, {again}.")
    else:
        what = _changes(asked.balances, receipt.new_items, asked.spend_items)
        say(f"Trade {receipt.id} of player {player.id}: {what}")


async def rank(who: str, is_ranked: bool, database: Database) -> None:
    for player in await players_named(database, who):
        await set_ranked(database, player.id, is_ranked)
        say(f"Player {player.id} is {'ranked again' if is_ranked else 'off every leaderboard'}.")


async def _once_paid(
    server: Server, database: Database, player: PlayerName, asked: Adjustment, key: str | None
) -> Receipt:
    """What is missing may have been earned by a room that has yet to commit it."""
    earned = (await _holdings(server, database, player.account))[player.id]
    for name, amount in asked.balances.items():
        if (held := earned["balances"].get(name, 0)) + amount < 0:
            raise Refused("not_enough", f"the player has only {held} {name}")
    if not {item["id"] for item in earned["items"]}.issuperset(asked.spend_items):
        return await adjust(database, asked, key)
    rooms = [*earned["seats"].values(), *earned["homes"].values()]
    await hasten_rooms(database, rooms)
    deadline = time.monotonic() + _PAYING_SECONDS
    while True:
        try:
            return await adjust(database, asked, key)
        except Refused as refusal:
            if time.monotonic() > deadline:
                why = f"{refusal} until its room pays what it has earned; is a server running?"
                raise Refused(refusal.reason, why) from None
        await asyncio.sleep(0.25)


async def _holdings(server: Server, database: Database, account: str) -> dict[str, Any]:
    """By player, with what their rooms have earned and not yet committed."""

    def warn(text: str) -> None:
        say(f"warning: {text}", file=sys.stderr)

    with guarding(server):
        found = await current_holdings(database, account, games_of(server), pacing_of(server), warn)
    return {player["id"]: player for player in found["players"]}


def _described(entry: HistoryEntry) -> Iterator[str]:
    what = _changes(entry.balances, entry.gained, entry.spent)
    if entry.kind == "earlier":
        yield f"before that: {what}"
    elif entry.kind == "payment":
        yield f"{moment(entry.time_ms)}  room {entry.id} has paid {what}"
    else:
        yield f"{moment(entry.time_ms)}  trade {entry.id}: {what}".rstrip()
    yield from (f"    item {item} to {player}" for item, player in entry.given.items())
    if entry.others:
        yield f"    with {', '.join(entry.others)}"
    if entry.reason:
        yield f"    reason: {entry.reason}"


def _changes(balances: Mapping[str, int], gained: Sequence[str], spent: Sequence[str]) -> str:
    return ", ".join(
        [f"{n:+} {name}" for name, n in balances.items()]
        + [f"+item {item}" for item in gained]
        + [f"-item {item}" for item in spent]
    )


def _text(data: Any) -> str:
    return json.encode(data).decode()
