"""One input, message or request, from its frame to its handler and back to its sender."""

from functools import partial
from inspect import isawaitable
from typing import Any

import msgspec

from relica.protocol.codes import ErrorCode, FrameCode, ProtocolError, ResponseStatus
from relica.protocol.frames import ClientFrame, error_frame, response_frame
from relica.protocol.payload import decode_payload
from relica.rooms.client import Client
from relica.rooms.connection import Connection
from relica.rooms.core import RoomCore
from relica.rooms.errors import MatchmakeError
from relica.rooms.hooks import Future, HookCancelled
from relica.rooms.messages import Handler
from relica.sim import Refused


def dispatch(
    core: RoomCore, client: Client, connection: Connection, frame: ClientFrame, gate: Handler | None
) -> None:
    """A `gate` takes the message in place of the room's handlers."""
    if 0 < core.services.settings.max_held_messages <= connection.running_handlers:
        connection.overflow("too many messages are still being handled")
        return
    binary = frame.code is FrameCode.ROOM_DATA_BYTES
    handler = gate or core.find_handler(frame.type, binary)
    if handler is None:
        text = f"room {core.blueprint.name!r} has no handler for {frame.type!r}"
        _reject(connection, frame, "no_handler", text)
        return
    try:
        max_nesting = core.services.settings.max_nesting
        payload = frame.body if binary else decode_payload(frame.body, max_nesting)
        payload = handler.validate(payload)
    except (ProtocolError, msgspec.ValidationError) as error:
        _reject(connection, frame, "invalid_payload", f"bad payload for {frame.type!r}: {error}")
        return
    except Exception as error:  # From a payload class's own __post_init__.
        _fail(core, client, connection, frame, error)
        return
    try:
        result = handler.call(core.room, client, frame.type, payload)
    except Exception as error:
        _fail(core, client, connection, frame, error)
        return
    if result is not None and isawaitable(result):
        task = core.hooks.start(result)
        task.add_done_callback(partial(_finish, core, client, connection, frame))
        connection.handler_started()
    else:
        _answer(core, client, connection, frame, result)


def take_input(core: RoomCore, client: Client, connection: Connection, frame: bytes) -> None:
    if core.inputs is None:
        connection.reject_input(f"room {core.blueprint.name!r} has not called define_input")
        return
    try:
        core.inputs.receive(client.session_id, frame)
    except ProtocolError as error:
        connection.reject_input(f"bad input: {error}")
    except Exception as error:
        core.hooks.report(error, "sanitize", client)


def _finish(
    core: RoomCore, client: Client, connection: Connection, frame: ClientFrame, task: Future
) -> None:
    connection.running_handlers -= 1
    if task.cancelled():
        _fault(connection, frame, HookCancelled("the handler was cancelled"))
    elif error := task.exception():
        _fail(core, client, connection, frame, error)
    else:
        _answer(core, client, connection, frame, task.result())


def _answer(
    core: RoomCore, client: Client, connection: Connection, frame: ClientFrame, result: Any
) -> None:
    if frame.request_id is None:
        return
    value = msgspec.UNSET if result is None else result
    try:
        response = response_frame(frame.request_id, ResponseStatus.RESULT, value)
    except Exception as error:
        _fail(core, client, connection, frame, error)
    else:
        connection.reply(response)


def _reject(connection: Connection, frame: ClientFrame, name: str, text: str) -> None:
    """As in Colyseus, a bad request is answered and a bad message ends the connection."""
    if frame.request_id is None:
        connection.reject_input(text)
    else:
        fault = {"name": name, "message": text}
        connection.reply(response_frame(frame.request_id, ResponseStatus.FAULT, fault))


def _fail(
    core: RoomCore, client: Client, connection: Connection, frame: ClientFrame, error: BaseException
) -> None:
    if not isinstance(error, Refused):
        _fault(connection, frame, error)
        if not isinstance(error, MatchmakeError):
            core.hooks.report(error, "on_message", client)
    elif frame.request_id is not None:
        connection.reply(response_frame(frame.request_id, ResponseStatus.REFUSAL, error.reason))
    else:
        text = error.reason if str(error) == error.reason else f"{error.reason}: {error}"
        connection.reply(error_frame(ErrorCode.REFUSED, text))


def _fault(connection: Connection, frame: ClientFrame, error: BaseException) -> None:
    """The sender learns that its message failed, but a bug's text stays in the log."""
    if not isinstance(error, MatchmakeError):
        error = MatchmakeError(ErrorCode.APPLICATION_ERROR, f"handling {frame.type!r} failed")
    if frame.request_id is None:
        connection.reply(error_frame(error.code, str(error)))
    else:
        fault = {"name": "Error", "message": str(error), "code": error.code}
        connection.reply(response_frame(frame.request_id, ResponseStatus.FAULT, fault))
