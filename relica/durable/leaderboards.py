"""Reads a wallet's leaderboards, and keeps their rankings fresh."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from relica.durable.boards import Leaderboard, Seasons, as_stored
from relica.durable.clock import GameClock
from relica.durable.ids import is_id
from relica.durable.rules import GameSpec
from relica.sim import Refused
from relica.store import Database, StoreUnavailable
from relica.store.rankings import Standing, read_excerpt
from relica.store.reranking import RankingRound, StoredBoard, Superseded, claim_board, paid_until_ms

logger = logging.getLogger("relica.durable")

LONGEST_PAGE = 1000

_SHARE = 0.01
"""Of a core, how much goes to ranking, for all boards and processes together."""
_WITH_DATABASE = 3
"""A ranking costs at most this many times the processor time that this process spent meanwhile.
Any more of its duration went in waiting, as for the disk."""
_POLL_SECONDS = 1
_GIVING_WAY_SECONDS = 0.5
_IN_FLIGHT_MS = 60_000
"""A trade is dated when it is planned, and has been committed or given up this much later."""


@dataclass(frozen=True)
class LeaderboardPage:
    """Some lines of a leaderboard, as it was last ranked."""

    standings: list[Standing]
    """The best first."""
    own: Standing | None
    """The line of the `player` given to `game.leaderboard`, if that player is on the board."""
    total: int
    """How many players are on the board."""
    as_of_ms: int | None
    """It has all that was committed before this time. None until it has been ranked."""
    season: int
    """0 on a board that has no seasons."""
    ends_ms: int | None
    """When that season ends, or ended."""
    is_final: bool
    """Whether the season is over and all its scores are in, so that no rank will change."""


async def read_page(
    database: Database,
    game: GameSpec,
    now_ms: int,
    name: str,
    season: int | None,
    player_id: str | None,
    offset: int | None,
    limit: int,
) -> LeaderboardPage:
    if (board := game.leaderboards.get(name)) is None:
        raise Refused("not_found", "there is no such leaderboard")
    if type(limit) is not int or not 0 <= limit <= LONGEST_PAGE:
        raise Refused("invalid", f"a page has up to {LONGEST_PAGE} lines")
    if offset is not None and (type(offset) is not int or offset < 0):
        raise Refused("invalid", "an offset is 0 or more")
    seasons = board.seasons
    current = seasons.number_at(now_ms) if seasons else 0
    if season is None:
        season = current
    elif type(season) is not int or not 0 <= season <= current:
        raise Refused("not_found", "there has been no such season")
    start_ms, ends_ms = map(seasons.start_ms, (season, season + 1)) if seasons else (0, None)
    stored, player_id = as_stored(game.wallet, name, board), player_id if is_id(player_id) else None
    found = await read_excerpt(database, stored.id, start_ms or 0, player_id, offset, limit)
    return LeaderboardPage(
        found.standings, found.own, found.total, found.as_of_ms, season, ends_ms, found.is_final
    )


class Ranker:
    """Ranks each board when it is due. Of several processes, the first to see that does it."""

    def __init__(
        self,
        database: Database,
        games: Iterable[GameSpec],
        clock: GameClock,
        sleep_seconds: float,
        rooms_are_behind: Callable[[], bool],
    ) -> None:
        self._rooms_are_behind = rooms_are_behind
        self._given_way_seconds = 0.0
        self._database, self._games, self._clock = database, list(games), clock
        self._longest_sleep_ms = round(sleep_seconds * 1000)
        self._boards = {
            as_stored(game.wallet, name, board): board
            for game in self._games
            for name, board in game.leaderboards.items()
        }
        self._turn = asyncio.Lock()

    async def rank_for_ever(self) -> None:
        while self._boards:
            for stored, board in self._boards.items():
                try:
                    await self._refresh(stored, board, early=False)
                except StoreUnavailable as error:  # Perhaps only the temporary folder is full.
                    logger.warning("cannot rank the leaderboard of %r: %s", stored.name, error)
                    await asyncio.sleep(board.refresh_seconds)
            await asyncio.sleep(_POLL_SECONDS)

    async def rank_now(self) -> None:
        """For tests: every board, due or not."""
        for stored, board in self._boards.items():
            await self._refresh(stored, board, early=True)

    async def _refresh(self, stored: StoredBoard, board: Leaderboard, *, early: bool) -> None:
        clock = self._clock
        async with self._turn:
            started, cpu = clock.monotonic(), time.process_time()
            self._given_way_seconds = 0
            turn = await claim_board(
                self._database, stored, clock.wall_ms, early=early, give_way=self._give_way
            )
            if not turn:
                return
            with suppress(Superseded):
                if board.seasons:
                    await self._rank_seasons(turn, stored.wallet, board.seasons)
                else:
                    await turn.rank(0, is_final=False)
                took = clock.monotonic() - started - self._given_way_seconds
                cpu = time.process_time() - cpu
                rest_seconds = min(took, _WITH_DATABASE * cpu) * len(self._boards) / _SHARE
                rest_ms = round(1000 * max(board.refresh_seconds, rest_seconds))
                await turn.finish(clock.wall_ms() + rest_ms)

    async def _give_way(self) -> None:
        """Only for a while, so that a server which is always behind still ranks."""
        if self._rooms_are_behind():
            await asyncio.sleep(_GIVING_WAY_SECONDS)
            self._given_way_seconds += _GIVING_WAY_SECONDS

    async def _rank_seasons(self, turn: RankingRound, wallet: str, seasons: Seasons) -> None:
        """The oldest first, of those that are not final."""
        number = seasons.number_at(self._clock.wall_ms())
        last_ms, final_ms = seasons.start_ms(number - 1), await turn.last_final_season_ms()
        if number and last_ms > final_ms:
            paid_ms = await self._paid_until_ms(wallet)  # Before any score is looked for.
            for start_ms in (*await turn.scored_seasons_ms(final_ms, last_ms), last_ms):
                ends_ms = seasons.start_ms(seasons.number_at(start_ms) + 1)
                await turn.rank(start_ms, is_final=ends_ms <= paid_ms)
        await turn.rank(seasons.start_ms(number), is_final=False)

    async def _paid_until_ms(self, wallet: str) -> int:
        times_ms = [self._clock.wall_ms()] + [
            await paid_until_ms(
                self._database, one.name, self._longest_sleep_ms, one.max_away_ticks
            )
            for one in self._games
            if one.wallet == wallet
        ]
        return min(times_ms) - _IN_FLIGHT_MS
