"""One client's place in a room, from its reservation to the end of `on_leave`.

    RESERVED -> ENTERING -> PRESENT -> LEAVING
                   ^           |          ^
                   '-- AWAY <--'          |
                         '----------------'

Outside events only attach or detach the socket. One task at a time runs the client's hooks and
looks afterwards at what happened meanwhile, so they never overlap and `on_leave` runs once.
"""

import asyncio
import enum
from collections.abc import Callable
from typing import Any

from relica.protocol.codes import CloseCode, ErrorCode, FrameCode, ProtocolError
from relica.protocol.frames import PING, error_frame, parse_frame
from relica.rooms.admission import interpret_auth
from relica.rooms.client import Client, discard
from relica.rooms.clock import Alarm
from relica.rooms.connection import Connection
from relica.rooms.core import RoomCore
from relica.rooms.dispatch import dispatch, take_input
from relica.rooms.errors import MatchmakeError, ReconnectionExpired
from relica.rooms.hooks import Future, mark_retrieved
from relica.rooms.messages import Handler
from relica.rooms.reservation import Ticket
from relica.rooms.seat_tokens import SeatTokens
from relica.rooms.sign_ins import renewed
from relica.rooms.transport import Context, Packet

_RETRIED_CODES = (
    CloseCode.GOING_AWAY,
    CloseCode.NO_STATUS,
    CloseCode.ABNORMAL,
    CloseCode.MAY_TRY_RECONNECT,
)
_FAREWELL_SECONDS = 1
_PONG = Packet(PING)


class Phase(enum.Enum):
    """Where a seat is in the diagram above."""

    RESERVED = enum.auto()
    ENTERING = enum.auto()
    PRESENT = enum.auto()
    AWAY = enum.auto()
    LEAVING = enum.auto()


class Seat:
    """Runs one client's hooks in order, whatever its sockets do."""

    def __init__(
        self,
        core: RoomCore,
        ticket: Ticket,
        context: Context,
        by_token: "dict[str, Seat]",
        on_release: "Callable[[Seat], None]",
    ) -> None:
        self.core = core
        self.client = Client(self, ticket.session_id, context, ticket.auth)
        self.phase = Phase.RESERVED
        self.gate: Handler | None = None
        """While set, it takes every message of this client in place of the room's handlers."""
        self.predecessor: Seat | None = None
        """An earlier seat of the same session, until it has left."""
        self._options = ticket.options
        self._tokens = SeatTokens(self, by_token)
        self._on_release = on_release
        self._connection: Connection | None = None
        self._held: list[Packet] | None = None
        self._alarm: Alarm | None = None
        self._task: Future | None = None
        self._reconnection: asyncio.Future[Client] | None = None
        self._close_code: int = CloseCode.ABNORMAL
        self._may_return = False  # Until its first acknowledgement, and again once it is kicked.

    @property
    def is_present(self) -> bool:
        return self.phase is Phase.PRESENT

    @property
    def can_resume(self) -> bool:
        waiting = self._reconnection
        given_up = waiting is not None and waiting.done() and not _came_back(waiting)
        return self._may_return and not given_up and self.phase is not Phase.LEAVING

    # What happens to a seat.

    def expire_after(self, seconds: float) -> None:
        self._set_alarm(self.core.services.clock.call_later(seconds, self._release))

    def claim(self, connection: Connection, predecessor: "Seat | None" = None) -> None:
        """Take the first socket. An earlier seat of the same session leaves before this joins."""
        self._set_alarm(None)
        self._attach(connection)
        self.phase = Phase.ENTERING
        self.predecessor = predecessor
        self._task = self.core.services.lifecycles.start(self._enter())

    def resume(self, connection: Connection) -> None:
        """Take a socket that brought a valid token, even if the last one still looks alive."""
        held = None if self.is_present else self._held
        if stale := self._connection:
            self.lose_socket(CloseCode.ABNORMAL)
            stale.close(CloseCode.WITH_ERROR)
        self._attach(connection)
        self._held = held or []
        self._settle_reconnection()

    def handle(self, connection: Connection, data: bytes) -> None:
        try:
            frame = parse_frame(data)
        except ProtocolError as error:
            connection.reject_input(str(error))
            return
        if frame.code is FrameCode.JOIN_ROOM:
            self._acknowledge()
        elif frame.code is FrameCode.LEAVE_ROOM:
            self._leave_by_consent()
        elif frame.code is FrameCode.PING:
            connection.transport.send(_PONG)
        elif frame.code is FrameCode.INPUT:
            take_input(self.core, self.client, connection, frame.body)
        else:
            dispatch(self.core, self.client, connection, frame, self.gate)

    def send(self, frame: bytes, after_next_patch: bool) -> None:
        self.core.send(frame, (self.client,), after_next_patch)

    def change_view(self) -> None:
        if sync := self.core.sync:
            sync.change_view(self.client)

    def _acknowledge(self) -> None:
        connection, held = self._connection, self._held
        if connection is None or held is None:
            return
        self._set_alarm(None)
        self._held = None
        self._may_return = True
        self._tokens.acknowledge()
        self.client.deliver = connection.transport.send
        if self.core.inputs and connection.is_known_as_0_18:
            self.core.inputs.send_times_to(self.client.session_id)
        if sync := self.core.sync:
            self.core.hooks.fire("patch", sync.add, self.client, connection.reconnecting)
        for packet in held:
            connection.transport.send(packet)
        if self.core.on_acknowledged:
            self.core.hooks.fire("on_join", self.core.on_acknowledged, self.client)

    def lose_socket(self, code: int) -> None:
        self._detach()
        self._close_code = code
        if code == CloseCode.CONSENTED:
            self._may_return = False
        if self.is_present:
            self._task = self.core.services.lifecycles.start(self._depart(self._step_out()))

    def _leave_by_consent(self) -> None:
        """Close after `on_leave`, so that a client that joins again finds its seat free."""
        connection = self._connection
        self.lose_socket(CloseCode.CONSENTED)
        if connection is None or self._task is None:
            return

        def close(_: object = None) -> None:
            alarm.cancel()
            task.remove_done_callback(close)
            connection.close(CloseCode.CONSENTED)

        task, alarm = self._task, self.core.services.clock.call_later(_FAREWELL_SECONDS, close)
        task.add_done_callback(close)

    def kick(self, code: int) -> None:
        if code not in _RETRIED_CODES:
            self.evict(code)
        elif connection := self._connection:
            self.lose_socket(code)
            connection.close(code)

    def evict(self, code: int) -> None:
        """End the seat for good, whatever it is doing."""
        self._may_return = False
        self._expire_reconnection()
        if self.phase is Phase.RESERVED:
            self._release()
        elif connection := self._connection:
            self.lose_socket(code)
            connection.close(code)

    def revoke(self, error: MatchmakeError) -> None:
        """Evict, and say why at once, even to a client whose messages are still being held."""
        if self._connection is not None:
            self._connection.transport.send(Packet(error_frame(error.code, str(error))))
        self.evict(CloseCode.WITH_ERROR)

    def allow_reconnection(self, seconds: float | None) -> asyncio.Future[Client]:
        """For a seat that is away."""
        if self._reconnection is None:
            self._reconnection = asyncio.get_running_loop().create_future()
            self._reconnection.add_done_callback(mark_retrieved)
            if not self._may_return:
                self._expire_reconnection()
            elif seconds is not None:
                clock = self.core.services.clock
                self._set_alarm(clock.call_later(seconds, self._expire_reconnection))
            self._settle_reconnection()
        return self._reconnection

    # The client's hooks, in order.

    async def wait_until_idle(self) -> None:
        while self._task and not self._task.done():
            await asyncio.wait([self._task])

    async def _enter(self) -> None:
        if self.predecessor:
            await self.predecessor.wait_until_idle()
            self.predecessor = None
        options, self._options = self._options, {}
        if self._connection is not None:
            await self._authenticate(options)
        if self._connection is None:
            self._release()
        elif not await self._admit("on_join", options):
            await self._depart(self._step_out())

    async def _authenticate(self, options: dict[str, Any]) -> None:
        if self.core.blueprint.authenticates_early:
            return
        try:
            result = await self.core.hooks.ask("on_auth", self.client, options)
            self.client.auth = interpret_auth(type(self.core.room), result, self.client.auth)
        except Exception as error:
            self._refuse(MatchmakeError.wrap(error, ErrorCode.AUTH_FAILED))

    async def _admit(self, hook: str, *args: Any) -> bool:
        self.phase = Phase.ENTERING
        self.core.connected[self.client.session_id] = self.client
        if inputs := self.core.inputs:
            inputs.connect(self.client.session_id)
        try:
            await self.core.hooks.ask(hook, self.client, *args)
            if self._connection is not None:
                self._welcome(self._connection)
                return True
        except Exception as error:
            self._refuse(MatchmakeError.wrap(error, ErrorCode.APPLICATION_ERROR))
        return False

    async def _depart(self, dropped: bool) -> None:
        while dropped and await self._wait_for_return():
            if await self._admit("on_reconnect"):
                return
            dropped = self._step_out()
        self._refuse(MatchmakeError(ErrorCode.EXPIRED, "the room did not keep the seat"))
        self.phase = Phase.LEAVING
        await self.core.hooks.tell("on_leave", self.client, self._close_code)
        if inputs := self.core.inputs:
            inputs.forget(self.client.session_id)
        self._release()

    async def _wait_for_return(self) -> bool:
        await self.core.hooks.tell(
            "on_drop", self.client, self._close_code, excuse=lambda: self._reconnection
        )
        waiting = self._reconnection
        if waiting is None:
            return False
        await asyncio.wait([waiting])
        self._reconnection = None
        self._set_alarm(None)
        return _came_back(waiting) and self._may_return

    # Steps.

    def _welcome(self, connection: Connection) -> None:
        core, sync = self.core, self.core.sync
        token = core.blueprint.rules.issue_token(core.room_id, self.client)
        joins = core.join_frames(token, connection.legacy, connection.skip_handshake)
        connection.welcome(*joins, sync.needs_0_18 if sync else None)
        self._tokens.offer(token)
        self.phase = Phase.PRESENT
        self._set_alarm(
            core.services.clock.call_later(
                core.services.settings.seat_seconds,
                lambda: connection.overflow("the join was never acknowledged"),
            )
        )
        connection.resume()

    def _step_out(self) -> bool:
        """Leave `room.clients`, and say whether as a drop."""
        self._set_alarm(None)
        self.core.connected.pop(self.client.session_id, None)
        if inputs := self.core.inputs:
            inputs.get(self.client.session_id).clear()
        self.phase = Phase.AWAY if self._may_return else Phase.LEAVING
        return self._may_return

    def _attach(self, connection: Connection) -> None:
        connection.seat = self
        self._connection = connection
        self._held = []
        self.client.deliver = self._hold
        self.client.context = self.client.context.continued_by(connection.context)
        self.client.sign_ins = renewed(self.client.sign_ins, connection.context.sign_in)

    def _detach(self) -> None:
        if self._connection is not None:
            self._connection.seat = None
            if sync := self.core.sync:
                sync.remove(self.client, self._connection.received_until)
        if self.phase is Phase.AWAY:  # It may have been on its way back.
            self.core.connected.pop(self.client.session_id, None)
        self._connection = self._held = None
        self.client.deliver = discard

    def _hold(self, packet: Packet) -> None:
        if self._held is not None and self._connection is not None:
            self._held.append(packet)
            if 0 < self.core.services.settings.max_held_messages < len(self._held):
                self._connection.overflow("too many messages were sent before the join ended")

    def _refuse(self, error: MatchmakeError) -> None:
        self._may_return = False
        if connection := self._connection:
            self._detach()
            if self.phase is Phase.ENTERING:
                self._close_code = CloseCode.WITH_ERROR
            connection.refuse(error)

    def _settle_reconnection(self) -> None:
        waiting = self._reconnection
        if waiting is not None and not waiting.done() and self._connection is not None:
            self.core.connected[self.client.session_id] = self.client  # For whoever awaits it.
            waiting.set_result(self.client)

    def _expire_reconnection(self) -> None:
        if self._reconnection is not None and not self._reconnection.done():
            self._reconnection.set_exception(ReconnectionExpired(f"{self.client} is not back"))

    def _set_alarm(self, alarm: Alarm | None) -> None:
        if self._alarm is not None:
            self._alarm.cancel()
        self._alarm = alarm

    def _release(self) -> None:
        self.phase = Phase.LEAVING
        self._set_alarm(None)
        self._tokens.clear()
        if sync := self.core.sync:
            sync.forget(self.client)
        self._on_release(self)


def _came_back(reconnection: asyncio.Future[Client]) -> bool:
    return not reconnection.cancelled() and reconnection.exception() is None
