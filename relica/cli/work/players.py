"""`relica players` and `accounts export`, on a database that a server may be using."""

import asyncio
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import json

from relica.accounts import moderation
from relica.accounts.export import current_holdings, export
from relica.cli.servers import games_of, guarding, pacing_of
from relica.cli.terminal import moment, say
from relica.durable.admin.adjusting import Adjustment, check_means
from relica.operator.actions.action import Action, Tools
from relica.operator.actions.performing import perform_command
from relica.operator.actions.players import spell_changes
from relica.operator.players import player_named, players_named
from relica.server import Server
from relica.sim import Refused
from relica.store import Database
from relica.store.claims import hasten_rooms
from relica.store.history import HistoryEntry, read_history
from relica.wording import counted

_NEWEST_ITEMS = 20
_PAYING_SECONDS = 15


async def show(server: Server, who: str, database: Database) -> None:
    found = await players_named(database, who)
    holdings = await _holdings_by_player(server, database, found[0].account)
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
            f"  {counted(len(items), 'item')}"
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


async def export_account(server: Server, who: str, database: Database) -> dict[str, Any]:
    server.db = database  # For the game's hooks.
    account = await moderation.existing(database, who)
    holdings = await _holdings(server, database, account.id)
    return await export(account, holdings, server.accounts.hooks.exporters)


async def act(server: Server, action: Action, reason: str, database: Database) -> None:
    tools = Tools(database, collect=partial(_collect, server, database))
    say(await perform_command(tools, action, reason))


async def _collect(server: Server, database: Database, asked: Adjustment) -> None:
    """What is missing may have been earned by a room that has yet to commit it."""
    player = await player_named(database, asked.player_id)
    earned = (await _holdings_by_player(server, database, player.account))[player.id]
    for name, amount in asked.balances.items():
        if (held := earned["balances"].get(name, 0)) + amount < 0:
            raise Refused("not_enough", f"the player has only {held} {name}")
    if not {item["id"] for item in earned["items"]}.issuperset(asked.spend_items):
        return
    await hasten_rooms(database, [*earned["seats"].values(), *earned["homes"].values()])
    deadline = time.monotonic() + _PAYING_SECONDS
    while refusal := (await check_means(database, asked))[1]:
        if time.monotonic() > deadline:
            why = f"{refusal} until its room pays what it has earned; is a server running?"
            raise Refused(refusal.reason, why)
        await asyncio.sleep(0.25)


async def _holdings(server: Server, database: Database, account: str) -> dict[str, Any]:
    """With what its rooms have earned and not yet committed."""

    def warn(text: str) -> None:
        say(f"warning: {text}", file=sys.stderr)

    with guarding(server):
        return await current_holdings(database, account, games_of(server), pacing_of(server), warn)


async def _holdings_by_player(server: Server, database: Database, account: str) -> dict[str, Any]:
    found = await _holdings(server, database, account)
    return {player["id"]: player for player in found["players"]}


def _described(entry: HistoryEntry) -> Iterator[str]:
    what = spell_changes(entry.balances, entry.gained, entry.spent)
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


def _text(data: Any) -> str:
    return json.encode(data).decode()
