"""Finds people by the start of an email or a name. Each read seeks in an index."""

from typing import NamedTuple

from relica.store.database import Database
from relica.store.tables import searched_names

_LAST_LETTER = "\U0010ffff"


class Match(NamedTuple):
    """They sort by the text that matched, and then by the id of its account or player."""

    text: str
    id: str


def by_start(table: str, text: str) -> str:
    return f"""SELECT {text}, id FROM {table}
    WHERE {text} IS NOT NULL AND {text} >= $1 AND {text} < $3 AND ({text}, id) > ($1, $2)
    ORDER BY {text}, id LIMIT $4"""


async def find_by_start(
    db: Database, typed: str, after: tuple[str, str], limit: int
) -> list[Match]:
    account_name, player_name = searched_names(db.dialect)
    # SQLite lowers only A to Z, so other letters are tried in each of their usual cases.
    spellings = typed, typed.lower(), typed.upper(), typed.title(), typed.capitalize()
    (starts,) = await db.fetch(
        "SELECT " + ", ".join(f"lower(CAST(${n + 1} AS TEXT))" for n in range(5)), *spellings
    )
    found: set[Match] = set()
    async with db.snapshot() as reads:
        for start in {typed.lower(), *starts}:
            for text, table in (
                ("email", "accounts"),
                (account_name, "accounts"),
                (player_name, "players"),
            ):
                bounds = *max(after, (start, "")), start + _LAST_LETTER
                rows = await reads.fetch(by_start(table, text), *bounds, limit)
                found.update(Match(*row) for row in rows)
    return sorted(found)[:limit]
