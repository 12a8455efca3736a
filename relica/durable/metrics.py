"""Durable rooms for Prometheus."""

from collections.abc import Iterator
from itertools import accumulate
from math import nan

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from relica.durable.rooms import DurableRooms
from relica.durable.stats import BUCKET_SECONDS, Histogram

_CENSUS = (
    ("sleeping_rooms", "sleeping", "Rooms asleep."),
    ("overdue_rooms", "overdue", "Rooms that should have been woken."),
    ("overdue_seconds", "overdue_seconds", "How late the latest of those is."),
    ("paused_rooms", "paused", "Rooms paused by a fault."),
    ("waiting_messages", "waiting_messages", "Messages not yet delivered."),
    ("waiting_jobs", "waiting_jobs", "Jobs that are due, delayed or running."),
    ("failed_jobs", "failed_jobs", "Jobs that have no attempts left."),
)


def _histogram(name: str, description: str, histogram: Histogram) -> Metric:
    bounds = [*map(str, BUCKET_SECONDS), "+Inf"]
    buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
    return HistogramMetricFamily(name, description, buckets, histogram.total_seconds)


class DurableCollector(Collector):
    """Reads the counters of a process's durable rooms when `/metrics` is asked for."""

    def __init__(self, rooms: DurableRooms) -> None:
        self._rooms = rooms

    def collect(self) -> Iterator[Metric]:
        rooms, stats, census = self._rooms, self._rooms.stats, self._rooms.current_census
        for name, description, level in (
            ("durable_rooms", "Durable rooms in memory.", len(rooms.loaded)),
            ("watched_rooms", "Those with a client or a reservation.", rooms.scheduler.watched),
            ("watchers", "Clients in durable rooms, seated or not.", rooms.scheduler.watchers),
            ("catching_up_rooms", "Rooms behind the clock.", len(rooms.scheduler.backlog)),
            (
                "commit_backlog_rooms",
                "Rooms whose commit is overdue.",
                rooms.count_overdue_commits(),
            ),
            ("database_down", "1 while commands and joins are refused.", rooms.database_down),
        ):
            yield GaugeMetricFamily(f"relica_{name}", description, level)
        for name, field, description in _CENSUS:
            text = f"{description} Of the whole database, and NaN while that cannot be counted."
            yield GaugeMetricFamily(f"relica_{name}", text, getattr(census, field, nan))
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
