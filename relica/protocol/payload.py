"""Message payloads: MessagePack as JavaScript clients write and read it."""

import re
import struct
from collections.abc import Callable
from typing import Any

import msgspec

from relica._core.payloads import PayloadWriter
from relica.protocol.big_integers import with_big_integers
from relica.protocol.codes import ProtocolError
from relica.protocol.records import decode_with_records
from relica.sim.plain import find_unencodable

DEFAULT_MAX_NESTING = 32

_decode = msgspec.msgpack.Decoder().decode

# This pattern also matches inside strings and numbers, which only costs the slower path.
_EXTENSION_FLOAT_OR_HUGE = re.compile(rb"[\xc7-\xc9\xcb\xd4-\xd8\xdd\xdf]")
_NOT_CONTAINERS = bytes({*range(256)} - {*range(0x80, 0xA0), 0xDC, 0xDE})


def explain_unencodable(value: object, pack: Callable[[Any], bytes]) -> str:
    return find_unencodable("payload", value, pack)


encode_payload = PayloadWriter(explain_unencodable, with_big_integers).payload


def decode_payload(data: bytes, max_nesting: int = DEFAULT_MAX_NESTING) -> Any:
    """No payload is `None`. Raises only `ProtocolError`."""
    if not data:
        return None
    if _is_plain(data, max_nesting):
        try:
            return _decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError, TypeError):
            pass  # The reader below mends lone surrogates, and names any other fault.
    try:
        return decode_with_records(data, max_nesting)
    except (IndexError, struct.error):
        raise ProtocolError("the payload ends too early") from None


def _is_plain(data: bytes, max_nesting: int) -> bool:
    if _EXTENSION_FLOAT_OR_HUGE.search(data):
        return False
    return len(data.translate(None, _NOT_CONTAINERS)) <= max_nesting
