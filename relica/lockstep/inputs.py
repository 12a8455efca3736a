"""What a client may put into a match, and so into its recording."""

import json
from typing import Any

from relica.sim import TICKS_PER_SECOND, Refused
from relica.sim.exact import MAX_SAFE_INT
from relica.sim.lockstep import canonical

MAX_PAYLOAD_BYTES = 512


def portable(value: Any) -> Any:
    """`value` as small, plain data that comes through JavaScript unchanged."""
    try:
        text = canonical(value)
        if len(text) > MAX_PAYLOAD_BYTES:
            raise Refused("too_large", f"a payload is at most {MAX_PAYLOAD_BYTES} bytes of JSON")
        return json.loads(text, parse_int=_whole, parse_float=_whole, parse_constant=_whole)
    except (TypeError, ValueError) as error:
        raise Refused("invalid", str(error)) from None


def _whole(text: str) -> int:
    if not text.lstrip("-").isdigit() or abs(int(text)) > MAX_SAFE_INT:
        raise Refused("invalid", f"a number must be whole and within 2^53, unlike {text}")
    return int(text)


class Allowance:
    """How many commands one player or bot has left, in this second of play and in the match."""

    def __init__(self, per_second: int, per_match: int) -> None:
        self._per_second = per_second
        self._per_match = per_match
        self._second = self._this_second = self._total = 0

    def check(self, tick: int) -> None:
        if tick // TICKS_PER_SECOND != self._second:
            self._second, self._this_second = tick // TICKS_PER_SECOND, 0
        if self._total >= self._per_match:
            raise Refused("too_many_commands", f"a player has {self._per_match} in a match")
        if self._this_second >= self._per_second:
            raise Refused("rate_limited", f"a player has {self._per_second} commands a second")

    def spend(self) -> None:
        self._this_second += 1
        self._total += 1
