from dataclasses import dataclass

from relica.protocol.payload import DEFAULT_MAX_NESTING


@dataclass(frozen=True, slots=True, kw_only=True)
class RoomLimits:
    max_rooms: int = 100_000
    """Rooms in memory. A join that needs one more is refused with 503."""

    seat_seconds: float = 15
    """How long a reserved seat waits for its socket, and a socket for its acknowledgement."""

    max_nesting: int = DEFAULT_MAX_NESTING
    """Levels of arrays and objects in a message or in join options."""

    max_held_messages: int = 1024
    """For each client: messages held until it has joined, and its async handlers in progress."""

    hook_seconds: float = 30
    """An async hook that takes longer is cancelled, and counts as having raised."""
