"""A leaderboard's rankings as they are stored, and reading a page of one.

A ranking is written twice, in blocks: by place, and by player. So a million players are some
thousands of rows, and any page is a few reads by key.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec import json

from relica.store.database import Batch, Database, Transaction

BLOCK_PLAYERS = 128

_PROFILES = Batch(
    "player text",
    """SELECT id, profile FROM {batch} JOIN players ON id = player WHERE account_id <> ''
    AND NOT EXISTS (SELECT 1 FROM relica_unranked WHERE player_id = player)""",
)
_OF_BUILD = "board = $1 AND season_ms = $2 AND build = $3"

_Line = tuple[int, str, str]
"""A rank, a player, and the digits of a score."""
_decode_lines = json.Decoder(list[_Line]).decode
_decode_places = json.Decoder(dict[str, int]).decode


@dataclass(frozen=True)
class Standing:
    """One player's line on a leaderboard."""

    rank: int
    """From 1. Equal scores have equal ranks, as in 1, 2, 2, 4."""
    player_id: str
    score: int
    profile: Any
    """The player's whole profile, as it is now."""


class Excerpt(NamedTuple):
    """Some lines of one ranking."""

    standings: list[Standing]
    own: Standing | None = None
    total: int = 0
    as_of_ms: int | None = None
    is_final: bool = False


async def set_ranked(database: Database | Transaction, player_id: str, is_ranked: bool) -> None:
    """Its scores stay as they are, for the audit and for an appeal."""
    await database.execute(
        "DELETE FROM relica_unranked WHERE player_id = $1"
        if is_ranked
        else "INSERT INTO relica_unranked VALUES ($1) ON CONFLICT DO NOTHING",
        player_id,
    )


async def read_excerpt(
    database: Database,
    board: str,
    season_ms: int,
    player_id: str | None,
    offset: int | None,
    limit: int,
) -> Excerpt:
    """With no `offset`, the lines around the player's, or the top if it has none."""
    async with database.snapshot() as reads:
        found = await reads.fetch(
            """SELECT season_ms, build, total, as_of_ms, is_final FROM relica_rankings
            WHERE board = $1 AND season_ms >= $2 ORDER BY season_ms LIMIT 1""",
            *(board, season_ms),
        )
        if not found:
            return Excerpt([])
        ((ranked_season_ms, build, total, as_of_ms, is_final),) = found
        if ranked_season_ms > season_ms:  # Seasons are ranked in order, so nobody scored in it.
            return Excerpt([], None, 0, as_of_ms, bool(is_final))
        ranking = board, season_ms, build
        place = await _place_of(reads, ranking, player_id) if player_id else None
        if offset is None:
            offset = max(0, min((place or 0) - (limit - 1) // 2, total - limit))
        places = range(offset, min(offset + limit, total))
        lines = await _lines_at(reads, ranking, places) if places else {}
        if place is not None and place not in lines:
            lines |= await _lines_at(reads, ranking, range(place, place + 1))
        profiles = dict(await reads.fetch_batch(_PROFILES, [(one[1],) for one in lines.values()]))
    standings = {
        at: Standing(rank, player, int(score), json.decode(profiles[player]))
        for at, (rank, player, score) in lines.items()
        if player in profiles  # Or it has been deleted or unranked since.
    }
    page = [standings[at] for at in places if at in standings]
    own = None if place is None else standings.get(place)
    return Excerpt(page, own, total, as_of_ms, bool(is_final))


async def _place_of(reads: Transaction, ranking: tuple[object, ...], player_id: str) -> int | None:
    blocks = await reads.fetch(
        f"""SELECT data FROM relica_ranks_by_player WHERE {_OF_BUILD} AND last >= $4
        ORDER BY last LIMIT 1""",
        *(*ranking, player_id),
    )
    return _decode_places(blocks[0][0]).get(player_id) if blocks else None


async def _lines_at(
    reads: Transaction, ranking: tuple[object, ...], places: range
) -> dict[int, _Line]:
    blocks = await reads.fetch(
        f"""SELECT last, data FROM relica_ranks_by_place
        WHERE {_OF_BUILD} AND last BETWEEN $4 AND $5""",
        *(*ranking, places[0], places[-1] - places[-1] % BLOCK_PLAYERS + BLOCK_PLAYERS - 1),
    )
    return {
        place: line
        for last, data in blocks
        for place, line in enumerate(_decode_lines(data), last - last % BLOCK_PLAYERS)
        if place in places
    }
