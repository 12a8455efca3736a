"""A player as a room's code sees them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Protocol

from msgspec import UNSET

from relica.protocol.codes import CloseCode
from relica.protocol.frames import MessageType, bytes_frame, data_frame, error_frame
from relica.rooms.sign_ins import SignIn
from relica.rooms.transport import Context, Packet
from relica.schema import StateView


class ClientSeat(Protocol):
    """What a client asks of its seat."""

    def send(self, frame: bytes, after_next_patch: bool) -> None: ...

    def change_view(self) -> None: ...

    def kick(self, code: int) -> None: ...


def discard(packet: Packet) -> None:
    """Where packets go while a client has no socket."""


class Client:
    """The same object from `on_auth` to `on_leave`, however often the player reconnects."""

    def __init__(self, seat: ClientSeat, session_id: str, context: Context, auth: Any) -> None:
        self.session_id = session_id
        self.context = context
        """The token, headers, address and account that the client came with."""
        self.auth = auth
        """What `on_auth` returned."""
        self.user_data: Any = None
        """Whatever you want to keep with this client."""
        self.sign_ins: tuple[SignIn, ...] = ()
        """Internal. The seat ends when any of these does."""
        self.deliver: Callable[[Packet], None] = discard
        """Internal. Where its packets go just now."""
        self._seat = seat
        self._view: StateView | None = None

    def __repr__(self) -> str:
        return f"<Client {self.session_id}>"

    @property
    def view(self) -> StateView | None:
        """Which of the state's filtered parts this client sees."""
        return self._view

    @view.setter
    def view(self, view: StateView | None) -> None:
        if not isinstance(view, StateView | None):
            raise TypeError(f"client.view must be a StateView() or None, not {view!r}")
        self._view = view
        self._seat.change_view()

    def send(
        self, message_type: MessageType, payload: object = UNSET, *, after_next_patch: bool = False
    ) -> None:
        """Held while the client is joining, and dropped while it is away."""
        self._seat.send(data_frame(message_type, payload), after_next_patch)

    def send_bytes(
        self, message_type: MessageType, data: bytes, *, after_next_patch: bool = False
    ) -> None:
        """Like `send`, for bytes that are sent as they are."""
        self._seat.send(bytes_frame(message_type, data), after_next_patch)

    def error(self, code: int, text: str = "") -> None:
        """Call the client's `onError`."""
        self.deliver(Packet(error_frame(code, text)))

    def leave(self, code: int = CloseCode.CONSENTED) -> None:
        """Kick the client. Only SDKs' retry codes (1001, 1005, 1006, 4010) lead to `on_drop`."""
        self._seat.kick(code)


Excluded = Client | Collection[Client] | None


class Clients:
    """A room's connected clients, oldest first. Kicking during a loop over them is safe."""

    __slots__ = ("_by_id",)

    def __init__(self, by_id: dict[str, Client]) -> None:
        self._by_id = by_id

    def __len__(self) -> int:
        return len(self._by_id)

    def __iter__(self) -> Iterator[Client]:
        return iter(tuple(self._by_id.values()))

    def __contains__(self, client: object) -> bool:
        return isinstance(client, Client) and self._by_id.get(client.session_id) is client

    def __getitem__(self, index: int) -> Client:
        return tuple(self._by_id.values())[index]

    def get(self, session_id: str) -> Client | None:
        return self._by_id.get(session_id)

    def excluding(self, exclude: Excluded) -> Iterable[Client]:
        if exclude is None:
            return self._by_id.values()
        excluded = {exclude} if isinstance(exclude, Client) else set(exclude)
        return [client for client in self._by_id.values() if client not in excluded]
