"""Compares what clients computed with what the server did."""

from typing import Any

from relica.sim import Refused
from relica.sim.lockstep import CHECK_TICKS, Match, checksum

MAX_KEPT_DIVERGENCES = 20


class Referee:
    """Judges one match's checksums, and keeps the divergences for its recording."""

    def __init__(self, match: Match) -> None:
        self._match = match
        self._final: tuple[int, str] | None = None
        self._synced_ticks: dict[str, int] = {}
        self.divergences: list[dict[str, Any]] = []
        """The first few, for the recording."""

    def note_sync(self, player: str) -> None:
        self._synced_ticks[player] = self._match.simulation.tick

    def note_end(self) -> None:
        self._final = self._match.simulation.tick, checksum(self._match.simulation)

    def judge(self, player: str, tick: int, reported: str) -> dict[str, Any] | None:
        """The divergence, if this is one.

        Reports up to a player's last snapshot are of a state since replaced. Passing over them
        tells a fault once, and lets a liar draw at most one snapshot for each check.
        """
        expected = self._expected(tick)
        if reported == expected or tick <= self._synced_ticks[player]:
            return None
        divergence = {"tick": tick, "player": player, "expected": expected, "reported": reported}
        if len(self.divergences) < MAX_KEPT_DIVERGENCES:
            self.divergences.append(divergence)
        return divergence

    def _expected(self, tick: int) -> str:
        if self._final and tick == self._final[0]:
            return self._final[1]
        index, since_check = divmod(tick, CHECK_TICKS)
        if since_check or not 0 <= index < len(self._match.checksums):
            raise Refused("invalid", f"tick {tick} is not a confirmed tick with a checksum")
        return self._match.checksums[index]
