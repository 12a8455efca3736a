"""Plain counters, cheap enough for the hot path. `/metrics` reads them."""

from bisect import bisect_left
from dataclasses import dataclass, field

BUCKET_SECONDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 2, 5, 15, 60)


class Histogram:
    """How many durations fell in each of the buckets."""

    def __init__(self) -> None:
        self.counts = [0] * (len(BUCKET_SECONDS) + 1)
        self.total_seconds = 0.0

    def observe(self, seconds: float, times: int = 1) -> None:
        self.counts[bisect_left(BUCKET_SECONDS, seconds)] += times
        self.total_seconds += seconds * times


@dataclass
class Stats:
    """What this process's durable rooms have done since it started."""

    tick_lag: Histogram = field(default_factory=Histogram)
    commit_latency: Histogram = field(default_factory=Histogram)
    played_ticks: int = 0
    skipped_ticks: int = 0
    room_commits: int = 0
    rooms_woken: int = 0
    failed_transactions: int = 0
    rooms_paused: int = 0
