"""The reconnection tokens of one seat."""

from typing import Generic, TypeVar

S = TypeVar("S")


class SeatTokens(Generic[S]):
    """The last acknowledged token holds until a newer one is, in case that never arrives."""

    __slots__ = ("_by_token", "_seat", "_tokens")

    def __init__(self, seat: S, by_token: dict[str, S]) -> None:
        """It files the seat in `by_token`, which is the whole room's."""
        self._seat = seat
        self._by_token = by_token
        self._tokens: tuple[str, ...] = ()

    def offer(self, token: str) -> None:
        self._keep(*self._tokens[:1], token)

    def acknowledge(self) -> None:
        self._keep(*self._tokens[-1:])

    def clear(self) -> None:
        self._keep()

    def _keep(self, *tokens: str) -> None:
        for token in self._tokens:
            if self._by_token.get(token) is self._seat:
                del self._by_token[token]
        self._tokens = tokens
        self._by_token.update(dict.fromkeys(tokens, self._seat))
