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

from relica.durable.options import DurableOptions, Surroundings
from relica.durable.rooms import DurableRooms
from relica.durable.stats import BUCKET_SECONDS, Histogram
from relica.rooms.durable.service import DurableMatchmaking
from relica.rooms.durable.specs import game_specs
from relica.server.server import Server


@asynccontextmanager
async def running_durable_rooms(
    server: Server, surroundings: Surroundings
) -> AsyncIterator[DurableRooms | None]:
    """On PostgreSQL it runs even with no durable game, since it keeps the heartbeat."""
    settings, matchmaker = server.settings, server.matchmaker
    games = game_specs(matchmaker)
    if not games and server.db.exclusive:
        yield None
        return
    options = DurableOptions(
        reward_seconds=settings.reward_seconds,
        checkpoint_seconds=settings.checkpoint_seconds,
        sleep_seconds=settings.sleep_seconds,
        run_ahead_seconds=settings.run_ahead_seconds,
        lease_seconds=settings.lease_seconds,
        patience_seconds=settings.db_timeout_seconds,
        retention_days=settings.retention_days,
        max_rooms=settings.max_durable_rooms,
    )
    rooms = DurableRooms(server.db, games, options, surroundings)
    if games:
        matchmaker.durable = DurableMatchmaking(matchmaker, rooms, matchmaker.key)
        matchmaker.resolvers.append(matchmaker.durable.resolve)
    await rooms.start()
    collector = _RoomsCollector(rooms)
    server.registry.register(collector)
    try:
        yield rooms
    finally:
        server.registry.unregister(collector)
        await rooms.stop()


def _histogram(name: str, description: str, histogram: Histogram) -> Metric:
    bounds = [*map(str, BUCKET_SECONDS), "+Inf"]
    buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
    return HistogramMetricFamily(name, description, buckets, histogram.total_seconds)


class _RoomsCollector(Collector):
    def __init__(self, rooms: DurableRooms) -> None:
        self._rooms = rooms

    def collect(self) -> Iterator[Metric]:
        rooms, stats, census = self._rooms, self._rooms.stats, self._rooms.census
        for name, description, level in (
            ("durable_rooms", "Durable rooms in memory.", len(rooms.loaded)),
            ("watched_rooms", "Durable rooms with a watcher.", rooms.scheduler.watched),
            ("catching_up_rooms", "Rooms behind the clock.", rooms.scheduler.catching_up),
            ("sleeping_rooms", "Rooms asleep, in the whole database.", census.sleeping),
            ("overdue_rooms", "Rooms that should have been woken, likewise.", census.overdue),
            ("overdue_seconds", "How late the latest of those is.", census.overdue_seconds),
            ("paused_rooms", "Rooms paused by a fault, in the whole database.", census.paused),
            ("commit_backlog_rooms", "Rooms whose commit is overdue.", rooms.queue.backlog),
            ("database_down", "1 while commands and joins are refused.", rooms.database_down),
        ):
            yield GaugeMetricFamily(f"relica_{name}", description, level)
        for name, description, total in (
            ("played_ticks", "Ticks played, as of each commit.", stats.played_ticks),
            ("skipped_ticks", "Quiet ticks jumped, likewise.", stats.skipped_ticks),
            ("room_commits", "Commits, one for each room.", stats.room_commits),
            ("room_wakes", "Rooms brought into memory.", stats.rooms_woken),
            ("room_faults", "Rooms that this process has paused.", stats.rooms_paused),
            ("failed_transactions", "Commits that were retried.", stats.failed_transactions),
        ):
            yield CounterMetricFamily(f"relica_{name}", description, total)
        yield _histogram("relica_tick_lag_seconds", "How late rooms play.", stats.tick_lag)
        yield _histogram("relica_commit_seconds", "Time for a transaction.", stats.commit_latency)
