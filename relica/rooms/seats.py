"""The seats of one room: who may take one, and which socket gets it."""

from collections.abc import Callable, Iterator

from relica.protocol.codes import CloseCode, ErrorCode
from relica.rooms.client import Client
from relica.rooms.connection import Connection
from relica.rooms.core import RoomCore
from relica.rooms.errors import MatchmakeError
from relica.rooms.reservation import Ticket
from relica.rooms.seat import Phase, Seat
from relica.rooms.sign_ins import SignIn, renewed
from relica.rooms.transport import Context


class Seats:
    """A room's seats by session id, from each one's reservation to the end of its `on_leave`."""

    __slots__ = ("_by_session", "_by_token", "_core", "_on_change", "is_open")

    def __init__(self, core: RoomCore, on_change: Callable[[int], None]) -> None:
        """`on_change` is told by how many the seats have grown."""
        self.is_open = False
        self._core = core
        self._on_change = on_change
        self._by_session: dict[str, Seat] = {}
        self._by_token: dict[str, Seat] = {}

    def __len__(self) -> int:
        return len(self._by_session)

    def __iter__(self) -> Iterator[Seat]:
        return iter(tuple(self._by_session.values()))

    @property
    def is_full(self) -> bool:
        limit = self._core.room.max_clients
        return limit is not None and len(self._by_session) >= limit

    @property
    def has_welcomed_anyone(self) -> bool:
        return bool(self._by_token)

    def get(self, session_id: str) -> Seat | None:
        return self._by_session.get(session_id)

    def of(self, client: Client) -> Seat | None:
        """Even one that is still leaving after its session has been given a new seat."""
        seat = self._by_session.get(client.session_id)
        while seat is not None and seat.client is not client:
            seat = seat.predecessor
        return seat

    def reserve(self, ticket: Ticket, context: Context) -> None:
        if ticket.session_id in self._by_session:
            raise MatchmakeError(ErrorCode.EXPIRED, "that session already has a seat in the room")
        core = self._core
        seconds = core.room.seat_reservation_timeout or core.services.settings.seat_seconds
        self._add(ticket, context).expire_after(seconds)

    def admit(self, connection: Connection, session_id: str, token: str | None) -> None:
        """Give a socket its seat, or raise `MatchmakeError`."""
        self._standing_sign_in(connection.context)
        seat = self._by_session.get(session_id)
        if token is None:
            if seat is None or seat.phase is not Phase.RESERVED:
                raise MatchmakeError(ErrorCode.EXPIRED, "the seat has expired or is taken")
            seat.claim(connection)
        elif (ticket := self._redeem(token)) and ticket.session_id == session_id:
            self._add(ticket, connection.context).claim(connection, predecessor=seat)
            if seat is not None:
                seat.evict(CloseCode.WITH_ERROR)
        elif seat is not None and self._by_token.get(token) is seat and seat.can_resume:
            seat.resume(connection)
        else:
            raise _bad_token()

    def session_of(self, token: str) -> str:
        """Whose a reconnection token is. It holds until a socket brings it."""
        if ticket := self._redeem(token):
            return ticket.session_id
        seat = self._by_token.get(token)
        if seat is None or not seat.can_resume:
            raise _bad_token()
        return seat.client.session_id

    def end_revoked(self, holders: set[int]) -> None:
        """End every seat that rests on an ended sign-in of these accounts."""
        sign_ins = self._core.services.sign_ins
        for seat in self:
            for sign_in in seat.client.sign_ins:
                if sign_in.holder in holders and (refusal := sign_ins.refusal(sign_in)):
                    seat.revoke(MatchmakeError.signed_out(refusal))

    def _redeem(self, token: str) -> Ticket | None:
        return self._core.blueprint.rules.redeem_token(self._core.room_id, token)

    def _add(self, ticket: Ticket, context: Context) -> Seat:
        is_new, room_id = ticket.session_id not in self._by_session, self._core.room_id
        if not self.is_open:
            raise MatchmakeError(ErrorCode.INVALID_ROOM_ID, f"room {room_id!r} is closed")
        if is_new and self.is_full:
            raise MatchmakeError(ErrorCode.INVALID_ROOM_ID, f"room {room_id!r} is full")
        sign_ins = renewed(ticket.sign_ins, self._standing_sign_in(context))
        seat = Seat(self._core, ticket, context, self._by_token, self._release)
        seat.client.sign_ins = sign_ins
        self._by_session[ticket.session_id] = seat
        self._on_change(is_new)
        return seat

    def _release(self, seat: Seat) -> None:
        if self._by_session.get(seat.client.session_id) is seat:
            del self._by_session[seat.client.session_id]
            self._on_change(-1)

    def _standing_sign_in(self, context: Context) -> SignIn | None:
        """It may have ended since its request was let in, here or at another process."""
        sign_ins = self._core.services.sign_ins
        sign_in = context.sign_in or (sign_ins.vouch(context.account) if context.account else None)
        if sign_in and (refusal := sign_ins.refusal(sign_in)):
            raise MatchmakeError.signed_out(refusal)
        return sign_in


def _bad_token() -> MatchmakeError:
    return MatchmakeError(ErrorCode.EXPIRED, "the reconnection token is wrong or has expired")
