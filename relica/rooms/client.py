"""A player as a room's code sees them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec import UNSET

from relica.protocol.codes import CloseCode
from relica.protocol.frames import MessageType, bytes_frame, data_frame, error_frame
from relica.rooms.sign_ins import SignIn
from relica.rooms.transport import Context, Packet
from relica.schema import StateView

if TYPE_CHECKING:
    from relica.rooms.seat import Seat


def discard(packet: Packet) -> None:
    """Where packets go while a client has no socket."""


class Client:
    """The same object from `on_auth` to `on_leave`, however often the player reconnects."""

    def __init__(self, seat: "Seat", session_id: str, context: Context, auth: Any) -> None:
        self.session_id = session_id
        self.context = context
        """The token, headers, address and account that the client came with."""
        self.auth = auth
        """What `on_auth` returned."""
        self.user_data: Any = None
        """The game's own."""
        self.sign_ins: tuple[SignIn, ...] = ()
        """Internal. The seat ends when any of these does."""
        self._seat = seat
        self._view: StateView | None = None
        self._deliver: Callable[[Packet], None] = discard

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
        if sync := self._seat.host.sync:
            sync.change_view(self)

    def send(
        self, message_type: MessageType, payload: object = UNSET, *, after_next_patch: bool = False
    ) -> None:
        """Held while the client is joining, and dropped while it is away."""
        self._seat.host.send(data_frame(message_type, payload), (self,), after_next_patch)

    def send_bytes(
        self, message_type: MessageType, data: bytes, *, after_next_patch: bool = False
    ) -> None:
        self._seat.host.send(bytes_frame(message_type, data), (self,), after_next_patch)

    def error(self, code: int, text: str = "") -> None:
        """Call the client's `onError`."""
        self._deliver(Packet(error_frame(code, text)))

    def leave(self, code: int = CloseCode.CONSENTED) -> None:
        """Kick the client. Only a code after which SDKs retry, such as 4010, lets it come back."""
        self._seat.kick(code)


Excluded = Client | Collection[Client] | None


class Clients:
    """A room's connected clients, oldest first. Kicking during a loop over them is safe."""

    __slots__ = ("_by_id",)

    def __init__(self, by_id: dict[str, Client] | None = None) -> None:
        self._by_id = {} if by_id is None else by_id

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

    def _except(self, exclude: Excluded) -> Iterable[Client]:
        if exclude is None:
            return self._by_id.values()
        excluded = {exclude} if isinstance(exclude, Client) else set(exclude)
        return [client for client in self._by_id.values() if client not in excluded]
