"""Events and rows that only some players may see."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, TypeVar, final

Changes = TypeVar("Changes")

EVERYONE: Any = object()
"""Not None, so that a missing player is an error and never makes a secret public."""

NOT_IN_LOCKSTEP = (
    "cannot keep a secret in a lockstep room, where every client holds the whole state; "
    "use a HostedRoom or a DurableRoom"
)


@final
class PrivateEvent(tuple[Any, ...]):
    """An event like any other, but that only the players in `to` are sent."""

    to: tuple[str, ...]


def private(event: Iterable[Any], to: str | Iterable[str]) -> PrivateEvent:
    players = list(to) if isinstance(to, Iterable) and not isinstance(to, str) else [to]
    for player in players:
        if type(player) is not str:
            raise TypeError(f"an event goes to a player's id, or to several, not to {player!r}")
    marked = PrivateEvent(event)
    marked.to = tuple(sorted(set(players)))
    return marked


def encode_own(
    encode: Callable[[Any], Changes], own: Any, public: Container[Any], player: str
) -> Changes:
    """Encode what `view_for` returned. A client keeps it in one view with the `public` rows."""
    if not isinstance(own, Mapping):
        raise ValueError(f"view_for({player!r}) must return a dict, not {type(own).__name__}")
    for row_id in own:
        if row_id in public:
            raise ValueError(
                f"view_for({player!r}) and view() both have the row {row_id!r}; "
                "give the private one an id of its own"
            )
    try:
        return encode(own)
    except ValueError as error:
        raise ValueError(f"in view_for({player!r}), {error}") from None
