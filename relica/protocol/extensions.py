"""Answers a client's `Sec-WebSocket-Extensions` (RFC 6455 section 9.1, RFC 7692 section 7.1)."""

import re
from functools import lru_cache

from relica.protocol.codes import ProtocolError

_TOKEN = r"[-!#$%&'*+.^_`|~0-9A-Za-z]"
# A quoted value must be a token too, so no comma or semicolon can hide in one.
_PARAMETER = re.compile(rf'({_TOKEN}+)(?:[ \t]*=[ \t]*(?:({_TOKEN}+)|"((?:\\?{_TOKEN})+)"))?')
_WINDOW_BITS = {str(bits) for bits in range(8, 16)}
_ACCEPTED: dict[str, set[str | None]] = {
    "server_no_context_takeover": {None},
    "client_no_context_takeover": {None},
    "server_max_window_bits": {"15"},  # A deflated frame is shared, so it has one window.
    "client_max_window_bits": {None, *_WINDOW_BITS},
}
# With no context either way, one deflated frame suits every socket, and none holds a window.
_ANSWER = "permessage-deflate; server_no_context_takeover; client_no_context_takeover"


@lru_cache(maxsize=16)
def answer_offers(header: str) -> str | None:
    """Accepts the first offer of deflate that it can. Raises `ProtocolError` for bad syntax."""
    offers = [_parts(offer) for offer in header.split(",") if offer.strip(" \t")]
    for (name, _), *parameters in offers:
        asked = dict(parameters)
        is_known = all(value in _ACCEPTED.get(key, ()) for key, value in parameters)
        if name == "permessage-deflate" and is_known and len(asked) == len(parameters):
            return _ANSWER + "; server_max_window_bits=15" * ("server_max_window_bits" in asked)
    return None


def _parts(offer: str) -> list[tuple[str, str | None]]:
    """The extension's name, and then its parameters."""
    parts: list[tuple[str, str | None]] = []
    for text in offer.split(";"):
        found = _PARAMETER.fullmatch(text.strip(" \t"))
        if found is None or (not parts and "=" in text):
            raise ProtocolError("the header Sec-WebSocket-Extensions is malformed")
        parts.append((found[1], found[3].replace("\\", "") if found[3] else found[2]))
    return parts
