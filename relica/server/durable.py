"""Durable rooms in a running server: their start and stop, and their metrics."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from itertools import accumulate

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from relica.durable.keeper import Keeper
from relica.durable.options import KeeperOptions, Surroundings
from relica.durable.stats import BUCKET_SECONDS, Histogram
from relica.rooms.durable.service import DurableRooms
from relica.rooms.durable.specs import game_specs
from relica.server.server import Server


@asynccontextmanager
async def keeping_durable_rooms(
    server: Server, surroundings: Surroundings
) -> AsyncIterator[Keeper | None]:
    """On PostgreSQL there is a keeper even with no durable game, since it keeps the heartbeat."""
    settings, matchmaker = server.settings, server.matchmaker
    games = game_specs(matchmaker)
    if not games and server.db.exclusive:
        yield None
        return
    options = KeeperOptions(
        reward_seconds=settings.reward_seconds,
        checkpoint_seconds=settings.checkpoint_seconds,
        run_ahead_seconds=settings.run_ahead_seconds,
        lease_seconds=settings.lease_seconds,
        patience_seconds=settings.db_timeout_seconds,
        retention_days=settings.retention_days,
        max_rooms=settings.max_durable_rooms,
    )
    keeper = Keeper(server.db, games, options, surroundings)
    if games:
        matchmaker.durable = DurableRooms(matchmaker, keeper, matchmaker.key)
        matchmaker.resolvers.append(matchmaker.durable.resolve)
    await keeper.start()
    collector = _KeeperCollector(keeper)
    server.registry.register(collector)
    try:
        yield keeper
    finally:
        server.registry.unregister(collector)
        await keeper.stop()


def _histogram(name: str, description: str, histogram: Histogram) -> Metric:
    bounds = [*map(str, BUCKET_SECONDS), "+Inf"]
    buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
    return HistogramMetricFamily(name, description, buckets, histogram.total_seconds)


class _KeeperCollector(Collector):
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper

    def collect(self) -> Iterator[Metric]:
        keeper, stats = self._keeper, self._keeper.stats
        for name, description, level in (
            ("durable_rooms", "Durable rooms in memory.", len(keeper.roster.runs)),
            ("watched_rooms", "Durable rooms with a watcher.", len(keeper.scheduler.watched)),
            ("catching_up_rooms", "Rooms far behind the clock.", keeper.scheduler.catching_up),
            ("recovering", "1 until the saved rooms are loaded.", keeper.recovering),
            ("commit_backlog_rooms", "Rooms whose commit is overdue.", keeper.outbox.backlog),
            ("database_down", "1 while commands and joins are refused.", keeper.database_down),
        ):
            yield GaugeMetricFamily(f"relica_{name}", description, level)
        for name, description, total in (
            ("played_ticks", "Ticks played, as of each checkpoint.", stats.played_ticks),
            ("skipped_ticks", "Quiet ticks jumped, likewise.", stats.skipped_ticks),
            ("room_commits", "Commits, one for each room.", stats.room_commits),
            ("checkpoints", "Checkpoints written.", stats.checkpoints),
            ("failed_transactions", "Commits that were retried.", stats.failed_transactions),
            ("reloaded_rooms", "Rooms that raised and were reloaded.", stats.rooms_reloaded),
            ("set_aside_rooms", "Rooms that were set aside.", stats.rooms_set_aside),
        ):
            yield CounterMetricFamily(f"relica_{name}", description, total)
        yield _histogram("relica_tick_lag_seconds", "How late rooms play.", stats.tick_lag)
        yield _histogram("relica_commit_seconds", "Time for a transaction.", stats.commit_latency)
