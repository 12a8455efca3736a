"""This process's last ten minutes, a sample a second. Counts, so that processes can be summed."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from relica.durable.rooms import DurableRooms
from relica.durable.stats import BUCKET_SECONDS, Stats
from relica.matchmaking.directory import Directory
from relica.store.accounts import now_ms
from relica.tasks import lateness

_SAMPLES_KEPT = 600
_PROBES_A_SAMPLE = 10
_LEVELS = ("processes", "openRooms", "sockets", "databaseDown")
_NOT_SUMMED = ("atMs", "seconds", "stallSeconds")


class MessageCounts(Protocol):
    """Totals since the process started."""

    messages_received: int

    @property
    def messages_sent(self) -> int: ...


class Figures:
    """Samples this process's load, and reports it with its present levels."""

    def __init__(
        self,
        directory: Directory,
        durable: DurableRooms | None,
        traffic: MessageCounts,
        count_sockets: Callable[[], int],
        recent_errors: Callable[[], list[str]],
        is_cut_off: Callable[[], bool],
    ) -> None:
        self._directory = directory
        self._rooms = durable
        self._traffic = traffic
        self._count_sockets = count_sockets
        self._recent_errors = recent_errors
        self._is_cut_off = is_cut_off
        self._stats = self._rooms.stats if self._rooms else Stats()
        self._samples: deque[dict[str, Any]] = deque(maxlen=_SAMPLES_KEPT)

    def report(self, after_ms: int) -> dict[str, Any]:
        rooms = self._rooms
        return {
            "processes": 1,
            "latestMs": self._samples[-1]["atMs"] if self._samples else None,
            "openRooms": len(self._directory.rooms),
            "sockets": self._count_sockets(),
            "databaseDown": int(rooms.database_down if rooms else self._is_cut_off()),
            "errors": self._recent_errors(),
            "durable": rooms
            and {
                "rooms": len(rooms.loaded),
                "watched": rooms.scheduler.watched,
                "watchers": rooms.scheduler.watchers,
                "catchingUp": len(rooms.scheduler.backlog),
                "backlog": rooms.count_overdue_commits(),
            },
            "census": rooms and _census(rooms),
            "samples": [sample for sample in self._samples if sample["atMs"] > after_ms],
        }

    async def sample_for_ever(self) -> None:
        before = self._totals()
        while True:
            # On the second, so that the samples of all processes line up.
            second, stall = int(time.time()), 0.0
            while int(time.time()) == second:
                stall = max(stall, await lateness(1 / _PROBES_A_SAMPLE))
            now = self._totals()
            rises = {name: _rise(before[name], now[name]) for name in now}
            self._samples.append({"atMs": (second + 1) * 1000, "stallSeconds": stall, **rises})
            before = now

    def _totals(self) -> dict[str, Any]:
        stats, traffic = self._stats, self._traffic
        return {
            "seconds": time.monotonic(),
            "cpuSeconds": time.process_time(),
            "lag": list(stats.tick_lag.counts),
            "commit": list(stats.commit_latency.counts),
            "roomCommits": stats.room_commits,
            "roomWakes": stats.rooms_woken,
            "messagesSent": traffic.messages_sent,
            "messagesReceived": traffic.messages_received,
        }


def _census(rooms: DurableRooms) -> dict[str, Any] | None:
    if (census := rooms.current_census) is None:
        return None
    return {
        "ageSeconds": (rooms.clock.wall_ms() - (rooms.counted_ms or 0)) / 1000,
        "sleeping": census.sleeping,
        "overdue": census.overdue,
        "overdueSeconds": census.overdue_seconds,
        "paused": census.paused,
        "failedJobs": census.failed_jobs,
    }


def combined(reports: list[dict[str, Any]]) -> dict[str, Any]:
    """The whole cluster, up to the last second that every process has sampled."""
    latest = min(filter(None, (report["latestMs"] for report in reports)), default=0)
    by_second = defaultdict(list)
    for report in reports:
        for sample in report["samples"]:
            if sample["atMs"] <= latest:
                by_second[sample["atMs"]].append(sample)
    durable = [report["durable"] for report in reports if report["durable"]]
    censuses = [report["census"] for report in reports if report["census"]]
    return {
        "nowMs": now_ms(),
        "errors": len({cause for report in reports for cause in report["errors"]}),
        **{name: sum(one[name] for one in reports) for name in _LEVELS},
        "durable": _sum(durable) if durable else None,
        # Each process counts the whole database.
        "census": min(censuses, key=lambda census: census["ageSeconds"], default=None),
        "bucketSeconds": BUCKET_SECONDS,
        "samples": [
            _sum(samples) | {name: max(one[name] for one in samples) for name in _NOT_SUMMED}
            for _, samples in sorted(by_second.items())
        ],
    }


def _sum(values: Sequence[Any]) -> Any:
    if isinstance(values[0], dict):
        return {name: _sum([value[name] for value in values]) for name in values[0]}
    if isinstance(values[0], list):
        return list(map(sum, zip(*values, strict=True)))
    return sum(values)


def _rise(before: Any, now: Any) -> Any:
    return list(map(_rise, before, now)) if isinstance(now, list) else now - before
