"""Plain counters, cheap enough for the hot path. `/metrics` reads them when it is asked."""

from collections import Counter

from relica._core.sending import SentTotals

_MAX_REASONS = 200


class Traffic(SentTotals):
    """What a server's sockets have sent and received, and what it has refused."""

    __slots__ = ("bytes_received", "messages_received", "refusals")

    def __init__(self) -> None:
        self.bytes_received = self.messages_received = 0
        self.refusals: Counter[str] = Counter()

    def refuse(self, reason: str) -> None:
        # A game might build its reasons from what players type.
        known = reason in self.refusals or len(self.refusals) < _MAX_REASONS
        self.refusals[reason if known else "other"] += 1
