"""Submitted scores. As in the ledger, a player's score is made up of a row for each source."""

from collections.abc import Callable, Iterable, Sequence

from relica.store.database import Batch, Row, Transaction
from relica.store.deals import Keep, ScoreKey, Scores
from relica.store.records import OUTSIDE_ROOMS

COMBINING: dict[Keep, Callable[[Iterable[int]], int]] = {"highest": max, "lowest": min, "sum": sum}

UNENDED = 0
"""The `end_seq` of a row that is not of an ended stretch of history."""

SCORE_COLUMNS = "player_id, board, keep, season_ms, score"

_ADD = Batch(
    "source text, player text, board text, keep text, season_ms bigint, score numeric",
    f"""INSERT INTO relica_scores AS kept (source, {SCORE_COLUMNS}, end_seq)
    SELECT *, {UNENDED} FROM {{batch}} WHERE true
    ON CONFLICT (source, end_seq, player_id, board, keep, season_ms) DO UPDATE
    SET score = CASE kept.keep WHEN 'sum' THEN {{add:kept.score,excluded.score}}
        ELSE excluded.score END
    WHERE CASE kept.keep WHEN 'highest' THEN {{exceeds:excluded.score,kept.score}}
        WHEN 'lowest' THEN {{exceeds:kept.score,excluded.score}} ELSE true END""",
)
END_SCORED_STRETCH = Batch(
    "room text, seq bigint",
    f"""UPDATE relica_scores SET end_seq = batch.seq FROM {{batch}}
    WHERE source = batch.room AND end_seq = {UNENDED}""",
)
_TAKE = Batch(
    "room text, first_seq bigint, last_seq bigint",
    f"""DELETE FROM relica_scores WHERE (source, end_seq) IN (SELECT source, end_seq FROM {{batch}}
        JOIN relica_scores ON source = room AND end_seq BETWEEN first_seq AND last_seq)
    RETURNING {SCORE_COLUMNS}""",
)


def note_score(scores: Scores, key: ScoreKey, score: int) -> None:
    scores[key] = COMBINING[key[2]]((scores[key], score)) if key in scores else score


def scores_in(rows: Iterable[Row]) -> Scores:
    """Puts rows of `SCORE_COLUMNS` together."""
    scores: Scores = {}
    for player, board, keep, season_ms, score in rows:
        note_score(scores, (player, board, keep, season_ms), int(score))
    return scores


async def add_scores(transaction: Transaction, by_source: Iterable[tuple[str, Scores]]) -> None:
    rows = [(source, *key, n) for source, scores in by_source for key, n in scores.items()]
    await transaction.execute_batch(_ADD, sorted(rows))


async def fold_scores(transaction: Transaction, spans: Sequence[tuple[str, int, int]]) -> None:
    """Each is a room, and the first and last `end_seq` of the history that it is losing."""
    if scores := scores_in(await transaction.fetch_batch(_TAKE, spans)):
        await add_scores(transaction, [(OUTSIDE_ROOMS, scores)])
