"""This process's last ten minutes, a sample a second. Counts, so that processes can be summed."""

import asyncio
import time
from collections import deque
from typing import Any

from relica.durable.stats import BUCKET_SECONDS, Stats
from relica.server.edge import Edge

_SAMPLES_KEPT = 600
_PROBES_A_SAMPLE = 10


class Figures:
    def __init__(self, edge: Edge) -> None:
        self._edge = edge
        durable = edge.matchmaker.durable
        self._keeper = durable.keeper if durable else None
        self._stats = self._keeper.stats if self._keeper else Stats()
        self._samples: deque[dict[str, Any]] = deque(maxlen=_SAMPLES_KEPT)

    def report(self, after_ms: int) -> dict[str, Any]:
        edge, keeper = self._edge, self._keeper
        return {
            "processId": edge.matchmaker.process_id,
            "openRooms": edge.matchmaker.room_count,
            "sockets": edge.sockets.count,
            "durable": keeper
            and {
                "rooms": len(keeper.roster.runs),
                "watched": len(keeper.scheduler.watched),
                "catchingUp": keeper.scheduler.catching_up,
                "backlog": keeper.outbox.backlog,
                "setAside": keeper.stats.rooms_set_aside,
                "recovering": keeper.recovering,
                "databaseDown": keeper.database_down,
            },
            "bucketSeconds": BUCKET_SECONDS,
            "samples": [sample for sample in self._samples if sample["atMs"] > after_ms],
        }

    async def sample_for_ever(self) -> None:
        before = self._totals()
        while True:
            stall = max([await _lateness(1 / _PROBES_A_SAMPLE) for _ in range(_PROBES_A_SAMPLE)])
            now = self._totals()
            rises = {name: _rise(before[name], now[name]) for name in now}
            self._samples.append({"atMs": time.time_ns() // 10**6, "stallSeconds": stall, **rises})
            before = now

    def _totals(self) -> dict[str, Any]:
        stats, traffic = self._stats, self._edge.traffic
        return {
            "seconds": time.monotonic(),
            "cpuSeconds": time.process_time(),
            "lag": list(stats.tick_lag.counts),
            "commit": list(stats.commit_latency.counts),
            "roomCommits": stats.room_commits,
            "checkpoints": stats.checkpoints,
            "messagesSent": traffic.messages_sent,
            "messagesReceived": traffic.messages_received,
        }


async def _lateness(seconds: float) -> float:
    due = time.monotonic() + seconds
    await asyncio.sleep(seconds)
    return max(time.monotonic() - due, 0)


def _rise(before: Any, now: Any) -> Any:
    return list(map(_rise, before, now)) if isinstance(now, list) else now - before
