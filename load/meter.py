"""Readings of the server, its database and the bots, and the figures between two of them."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families

from load.books import Books
from load.plan import Figures, LoadFailed
from load.processes import ServerProcess, Usage, usage_of
from load.swarm import Swarm


class Metrics:
    """One scrape. Samples that differ only in labels other than `le`, as in `worker`, add up."""

    def __init__(self, text: str) -> None:
        self.samples: dict[str, list[float]] = {}
        self.buckets: dict[str, Counter[float]] = {}
        for family in text_string_to_metric_families(text):
            for name, labels, value, *_ in family.samples:
                if "le" in labels:
                    counts = self.buckets.setdefault(family.name, Counter())
                    counts[float(labels["le"])] += int(value)
                else:
                    self.samples.setdefault(name, []).append(value)

    def __getitem__(self, name: str) -> float:
        if name not in self.samples:
            raise LoadFailed(f"/metrics has no {name}; does the server host a durable game?")
        return sum(self.samples[name])


@dataclass(frozen=True)
class Reading:
    """Every counter at one moment."""

    seconds: float
    metrics: Metrics
    server: Usage
    database_cpu_seconds: float | None
    wal_bytes: int | None
    bot_cpu_seconds: float


@dataclass(frozen=True)
class Meter:
    """Takes readings, from the kernel if the server is the run's own."""

    swarm: Swarm
    token: str
    server: ServerProcess | None = None
    books: Books | None = None
    postmaster: int | None = None

    async def scrape(self) -> Metrics:
        if self.server:
            self.server.require_alive()
        headers = {"Authorization": f"Bearer {self.token}"}
        async with self.swarm.session.get(self.swarm.url / "metrics", headers=headers) as reply:
            if not reply.ok:
                raise LoadFailed(f"/metrics gave {reply.status}; set RELICA_METRICS_TOKEN")
            return Metrics(await reply.text())

    async def read(self) -> Reading:
        wal_bytes = await self.books.wal_bytes() if self.books else None
        metrics = await self.scrape()
        if self.server:
            usage = usage_of(self.server.pid)
        else:
            names = ("process_cpu_seconds_total", "process_resident_memory_bytes")
            usage = Usage(*(metrics[name] for name in names))
        seconds = time.perf_counter()
        database_cpu = usage_of(self.postmaster).cpu_seconds if self.postmaster else None
        return Reading(seconds, metrics, usage, database_cpu, wal_bytes, time.process_time())


@dataclass(frozen=True)
class Window:
    """The time between two readings."""

    before: Reading
    after: Reading

    @property
    def seconds(self) -> float:
        return self.after.seconds - self.before.seconds

    @property
    def cpu_seconds(self) -> float:
        return self.after.server.cpu_seconds - self.before.server.cpu_seconds

    def rise(self, counter: str) -> float:
        name = f"relica_{counter}_total"
        return self.after.metrics[name] - self.before.metrics[name]

    def bound_ms(self, histogram: str, share: float) -> float | None:
        """The upper edge of the bucket that holds this quantile, so never flattering."""
        name = f"relica_{histogram}_seconds"
        earlier, later = self.before.metrics.buckets[name], self.after.metrics.buckets[name]
        counts = {edge: later[edge] - earlier[edge] for edge in sorted(later)}
        if not counts[math.inf]:
            return None
        return 1000 * next(edge for edge in counts if counts[edge] >= share * counts[math.inf])

    def figures(self, rooms: int) -> Figures:
        before, after, seconds = self.before, self.after, self.seconds
        figures: Figures = {
            "seconds": seconds,
            "cpu_percent": 100 * self.cpu_seconds / seconds,
            "cpu_us_per_room_second": 1e6 * self.cpu_seconds / seconds / rooms,
            "rss_mb": after.server.rss_bytes / 2**20,
            "rss_kb_per_room": after.server.rss_bytes / 1024 / rooms,
        }
        for label, histogram in (
            ("lag", "tick_lag"),
            ("stall", "loop_stall"),
            ("commit", "commit"),
        ):
            for name, share in _QUANTILES.items():
                figures[f"{label}_{name}_ms"] = self.bound_ms(histogram, share)
        if len(shares := after.metrics.samples["relica_durable_rooms"]) > 1:
            figures["rooms_by_worker"] = [int(share) for share in shares]
        for counter in ("room_commits", "room_wakes"):
            figures[f"{counter}_per_second"] = self.rise(counter) / seconds
        figures["checkpoints_per_second"] = figures["room_commits_per_second"]  # Each one saves.
        if after.database_cpu_seconds and before.database_cpu_seconds:
            spent = after.database_cpu_seconds - before.database_cpu_seconds
            figures["db_cpu_percent"] = 100 * spent / seconds
            figures["db_cpu_us_per_room_second"] = 1e6 * spent / seconds / rooms
        figures["total_cpu_percent"] = both = figures["cpu_percent"] + figures.get(
            "db_cpu_percent", 0
        )
        figures["total_cpu_us_per_room_second"] = 1e4 * both / rooms
        if after.wal_bytes and before.wal_bytes:
            written = after.wal_bytes - before.wal_bytes
            figures["wal_mb_per_second"] = written / 2**20 / seconds
            figures["wal_bytes_per_room_second"] = written / seconds / rooms
        bot_cpu_seconds = after.bot_cpu_seconds - before.bot_cpu_seconds
        figures["bot_cpu_percent"] = 100 * bot_cpu_seconds / seconds
        return figures


_QUANTILES = {"p50": 0.5, "p99": 0.99, "max": 1}


def percentiles(label: str, seconds: Sequence[float]) -> Figures:
    ordered = sorted(seconds)
    return {
        f"{label}_{name}_ms": 1000 * ordered[math.ceil(share * len(ordered)) - 1]
        for name, share in _QUANTILES.items()
        if ordered
    }
