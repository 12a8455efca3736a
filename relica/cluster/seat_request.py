"""A socket's request for its seat, and what the socket must be able to do."""

from typing import Any, NamedTuple, Protocol, Self

import msgspec

from relica.cluster.callers import Caller, to_bytes, to_text
from relica.rooms.connection import Connection
from relica.rooms.reservation import LEGACY_SUFFIX
from relica.rooms.transport import Context, Listener, Transport


class ClientSocket(Transport, Protocol):
    """A client's socket, here or at another process."""

    def listen(self, listener: Listener) -> None: ...


class SeatRequest(NamedTuple):
    """The seat that a socket asks for, and who is asking."""

    room_id: str
    session_id: str
    process_id: str
    reconnection_token: str
    skip_handshake: bool
    context: Context
    hops: int = 0

    @property
    def first_process(self) -> str:
        """The one that reserved the seat. A reconnection names it even if the room has moved."""
        return self.process_id.removesuffix(LEGACY_SUFFIX)

    def connection(self, socket: ClientSocket) -> Connection:
        return Connection(
            socket,
            self.context,
            legacy=self.process_id.endswith(LEGACY_SUFFIX),
            skip_handshake=self.skip_handshake,
            reconnecting=bool(self.reconnection_token),
        )

    def packed(self) -> tuple[Any, ...]:
        texts = list(map(to_bytes, self[:4]))
        return texts, self.skip_handshake, Caller.of(self.context), self.hops + 1

    @classmethod
    def unpack(cls, texts: list[bytes], skip_handshake: bool, caller: Any, hops: int) -> Self:
        room_id, session_id, process_id, token = map(to_text, texts)
        context = msgspec.convert(caller, Caller).context()
        return cls(room_id, session_id, process_id, token, skip_handshake, context, hops)
