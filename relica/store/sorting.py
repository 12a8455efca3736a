"""Puts any number of scores in order, in a few megabytes and off the event loop.

A private SQLite database does the sorting, and spills to the temporary folder. Rows go in and out
as JSON, since its thread would wait for Python's lock once for each row.
"""

from collections.abc import AsyncIterator, Mapping

from msgspec import json

from relica.store.database import json_text
from relica.store.rankings import BLOCK_PLAYERS
from relica.store.sqlite.connection import Connection

_LOT = 8 * BLOCK_PLAYERS

# A score is kept as its digits, since it may not fit 64 bits. Of two negative ones, the text of the
# lower sorts last.
_SORT = """INSERT INTO ranked SELECT player, score FROM entered ORDER BY
    CASE WHEN score < '0' THEN -length(score) ELSE length(score) END {0},
    CASE WHEN score >= '0' THEN score END {0}, score {1}, player"""

_decode_lot = json.Decoder(list[tuple[int, str, str]]).decode


class Sorter:
    """Takes scores, and gives the blocks of their ranking, each with its last place or player."""

    async def __aenter__(self) -> "Sorter":
        self.total = 0
        self._scratch = Connection("")
        try:
            await self._scratch.execute_script(
                """PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE;
                CREATE TABLE entered (player TEXT, score TEXT);
                CREATE TABLE ranked (player TEXT, score TEXT);"""
            )
        except BaseException:
            await self._scratch.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._scratch.close()

    async def add(self, scores: Mapping[str, int]) -> None:
        digits = json_text({player: str(score) for player, score in scores.items()})
        sql = "INSERT INTO entered SELECT key, value FROM json_each($1)"
        await self._scratch.execute(sql, digits)
        self.total += len(scores)

    async def sort(self, *, lowest_first: bool) -> None:
        directions = ("ASC", "DESC") if lowest_first else ("DESC", "ASC")
        await self._scratch.execute_script(
            f"{_SORT.format(*directions)}; DROP TABLE entered;"
            " CREATE INDEX by_player ON ranked (player);"
        )

    async def blocks_by_place(self) -> AsyncIterator[tuple[int, str]]:
        rank, previous = 0, None
        for start in range(0, self.total, _LOT):
            lot = sorted(await self._lot("rowid", start))
            for block in _blocks(lot):
                lines = []
                for number, player, score in block:
                    if score != previous:
                        rank, previous = number, score
                    lines.append((rank, player, score))
                yield block[-1][0] - 1, json_text(lines)

    async def blocks_by_player(self) -> AsyncIterator[tuple[str, str]]:
        last = ""
        for _ in range(0, self.total, _LOT):
            lot = sorted(await self._lot("player", last, "''"), key=lambda line: line[1])
            for block in _blocks(lot):
                last = block[-1][1]
                yield last, json_text({player: number - 1 for number, player, _ in block})

    async def _lot(
        self, order: str, after: int | str, score: str = "score"
    ) -> list[tuple[int, str, str]]:
        ((lot,),) = await self._scratch.fetch(
            f"""SELECT json_group_array(json_array(number, player, score)) FROM (
                SELECT rowid AS number, player, {score} AS score FROM ranked
                WHERE {order} > $1 ORDER BY {order} LIMIT {_LOT})""",
            after,
        )
        return _decode_lot(lot)


def _blocks(lot: list[tuple[int, str, str]]) -> list[list[tuple[int, str, str]]]:
    return [lot[start : start + BLOCK_PLAYERS] for start in range(0, len(lot), BLOCK_PLAYERS)]
