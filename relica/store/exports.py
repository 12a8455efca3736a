"""What Relica's tables hold about one account, as JSON values."""

from collections.abc import Iterable
from typing import Any

from msgspec import json

from relica.store.database import Database, Row, Transaction
from relica.store.ledger import totals
from relica.store.scores import SCORE_COLUMNS, scores_in

_PAGE = 2000


async def read_holdings(db: Database, account_id: str) -> dict[str, Any]:
    async with db.snapshot() as reads:
        created = await reads.fetch("SELECT created_ms FROM accounts WHERE id = $1", account_id)
        providers = await reads.fetch(
            """SELECT provider, subject, linked_ms FROM relica_account_providers
            WHERE account_id = $1
            ORDER BY provider""",
            account_id,
        )
        players = await reads.fetch(
            """SELECT id, game, profile, created_ms FROM players WHERE account_id = $1
            ORDER BY created_ms, id""",
            account_id,
        )
        return {
            "createdMs": created[0][0] if created else None,
            "providers": [
                {"provider": provider, "id": subject, "linkedMs": linked_ms}
                for provider, subject, linked_ms in providers
            ],
            "players": [await _player(reads, row) for row in players],
        }


async def _player(reads: Transaction, row: Row) -> dict[str, Any]:
    player_id, game, profile, created_ms = row
    balances = await reads.fetch("SELECT name, amount FROM ledger WHERE player_id = $1", player_id)
    seats = "SELECT game, room_id FROM relica_seats WHERE player_id = $1"
    homes = "SELECT game, id FROM rooms WHERE home = $1"
    scores = f"SELECT {SCORE_COLUMNS} FROM relica_scores WHERE player_id = $1"
    return {
        "id": player_id,
        "game": game,
        "profile": json.decode(profile),
        "seats": dict(map(tuple, await reads.fetch(seats, player_id))),
        "homes": dict(map(tuple, await reads.fetch(homes, player_id))),
        "createdMs": created_ms,
        "balances": totals(balances),
        "scores": listed_scores(await reads.fetch(scores, player_id)),
        "items": await _items(reads, player_id),
        "trades": await _trades(reads, player_id),
    }


def listed_scores(rows: Iterable[Row]) -> list[dict[str, Any]]:
    """From one player's rows of `SCORE_COLUMNS`."""
    return [
        {"board": board, "keep": keep, "seasonMs": season_ms, "score": score}
        for (_, board, keep, season_ms), score in sorted(scores_in(rows).items())
    ]


async def _items(reads: Transaction, player_id: str) -> list[dict[str, Any]]:
    """A page at a time, so that a large bag does not stall the event loop."""
    sql = f"""SELECT found_ms, id, data FROM items WHERE player_id = $1 AND spent_in IS NULL
    AND (found_ms, id) > ($2, $3) ORDER BY found_ms, id LIMIT {_PAGE}"""
    items: list[dict[str, Any]] = []
    last = (-1, "")
    while page := await reads.fetch(sql, player_id, *last):
        items += [{"id": item, "foundMs": ms, "data": json.decode(data)} for ms, item, data in page]
        last = page[-1][0], page[-1][1]
    return items


async def _trades(reads: Transaction, player_id: str) -> list[dict[str, Any]]:
    sql = f"""SELECT revision, made_ms, balances, spent_items, reason, details FROM trades
    WHERE player_id = $1 AND revision > $2 ORDER BY revision LIMIT {_PAGE}"""
    trades: list[dict[str, Any]] = []
    last = -1
    while page := await reads.fetch(sql, player_id, last):
        trades += [
            {"madeMs": ms, "balances": json.decode(balances), "spentItems": json.decode(items)}
            | ({"reason": reason} if reason else {})
            | json.decode(details or "{}")
            for _, ms, balances, items, reason, details in page
        ]
        last = page[-1][0]
    return trades
