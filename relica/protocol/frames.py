"""The frames a server sends, and the parser of those a client sends."""

from functools import lru_cache
from typing import NamedTuple

from msgspec import UNSET

from relica._core.payloads import PayloadWriter
from relica.protocol.big_integers import with_big_integers
from relica.protocol.codes import TIMED, FrameCode, ProtocolError, ResponseStatus
from relica.protocol.payload import encode_payload, explain_unencodable
from relica.protocol.primitives import decode_num, decode_str, encode_num, encode_str, starts_str

MessageType = str | int

PING = bytes([FrameCode.PING])

_DATA = bytes([FrameCode.ROOM_DATA])
_BYTES = bytes([FrameCode.ROOM_DATA_BYTES])


class ClientFrame(NamedTuple):
    """A frame from a client, with its payload still encoded."""

    code: FrameCode
    type: MessageType = ""
    body: bytes = b""
    request_id: int | None = None


_BARE_FRAMES: dict[int, ClientFrame] = {
    code: ClientFrame(code) for code in (FrameCode.JOIN_ROOM, FrameCode.LEAVE_ROOM, FrameCode.PING)
}
_MESSAGE_CODES: dict[int, FrameCode] = {
    code: code for code in (FrameCode.ROOM_DATA, FrameCode.ROOM_DATA_BYTES)
}


def parse_frame(data: bytes) -> ClientFrame:
    """Split a client's frame, leaving its payload encoded. Raises only `ProtocolError`."""
    if not data:
        raise ProtocolError("the frame is empty")
    first = data[0]
    if first in _MESSAGE_CODES:
        message_type, offset = _decode_type(data, 1)
        return ClientFrame(_MESSAGE_CODES[first], message_type, data[offset:])
    if first in _BARE_FRAMES:
        return _BARE_FRAMES[first]
    if first == FrameCode.REQUEST:
        request_id, offset = _decode_integer(data, 1)
        message_type, offset = _decode_type(data, offset)
        return ClientFrame(FrameCode.REQUEST, message_type, data[offset:], request_id)
    if first & ~TIMED in (FrameCode.INPUT, FrameCode.INPUT_RING):
        return ClientFrame(FrameCode.INPUT, body=data)  # Only its room knows how to read it.
    raise ProtocolError(f"frames that start with byte {first} are not supported")


def join_frame(reconnection_token: str, serializer: str, tail: bytes = b"") -> bytes:
    token, name = reconnection_token.encode(), serializer.encode()
    return bytes([FrameCode.JOIN_ROOM, len(token), *token, len(name), *name]) + tail


def error_frame(code: int, text: str) -> bytes:
    return bytes([FrameCode.ERROR]) + encode_num(code) + encode_str(text)


@lru_cache(maxsize=1024, typed=True)
def _data_header(message_type: MessageType) -> bytes:
    return _DATA + _encode_type(message_type)


data_frame = PayloadWriter(explain_unencodable, with_big_integers, _data_header).message


def bytes_frame(message_type: MessageType, body: bytes) -> bytes:
    return _BYTES + _encode_type(message_type) + body


def state_frame(state: bytes) -> bytes:
    return bytes([FrameCode.ROOM_STATE]) + state


def patch_frame(patch: bytes) -> bytes:
    return bytes([FrameCode.ROOM_STATE_PATCH]) + patch


def response_frame(request_id: int, status: ResponseStatus, payload: object = UNSET) -> bytes:
    header = bytes([FrameCode.RESPONSE, *encode_num(request_id), status])
    return header + encode_payload(payload)


@lru_cache(maxsize=1024, typed=True)
def _encode_type(message_type: MessageType) -> bytes:
    if message_type == "":
        raise ValueError("a message type cannot be empty: the client SDKs throw on it")
    return encode_str(message_type) if isinstance(message_type, str) else encode_num(message_type)


def _decode_type(data: bytes, offset: int) -> tuple[MessageType, int]:
    if offset < len(data) and starts_str(data[offset]):
        name, offset = decode_str(data, offset)
        if not name:
            raise ProtocolError("the message type is empty")
        return name, offset
    return _decode_integer(data, offset)


def _decode_integer(data: bytes, offset: int) -> tuple[int, int]:
    number, end = decode_num(data, offset)
    if not isinstance(number, int):
        raise ProtocolError(f"byte {offset} does not start an integer")
    return number, end
