"""Plain counters, cheap enough for the hot path. `/metrics` reads them when it is asked."""

from collections import Counter

_MAX_REASONS = 200


class Traffic:
    __slots__ = ("bytes_received", "bytes_sent", "messages_received", "messages_sent", "refusals")

    def __init__(self) -> None:
        self.bytes_sent = self.messages_sent = 0
        self.bytes_received = self.messages_received = 0
        self.refusals: Counter[str] = Counter()

    def refuse(self, reason: str) -> None:
        # A game might build its reasons from what players type.
        known = reason in self.refusals or len(self.refusals) < _MAX_REASONS
        self.refusals[reason if known else "other"] += 1
