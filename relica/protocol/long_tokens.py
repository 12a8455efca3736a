"""Lets the Defold SDK join a room whose reconnection token has 32 bytes or more.

It takes only the low five bits of the token's length, and then expects the serializer's name. So a
long token is padded to a multiple of 32 and begins with such a name. Defold sees an empty token
and a room without state; other SDKs see one opaque token.
"""

_PADDING = "~"
# The low five bits of "d" are the name's length. Defold 0.18 reads "z" as 122 bytes to skip.
_NO_SERIALIZER = "dnonez"
# There it expects a section's tag and length, and those of the padding lead past the frame's end.
_NEXT_SECTION = len(_NO_SERIALIZER) + ord("z")


def wrap_token(token: str) -> str:
    """`token` has at most 216 characters, none of them `~`."""
    text = _NO_SERIALIZER + token
    if len(text) > _NEXT_SECTION:
        text = text[:_NEXT_SECTION] + _PADDING * 2 + text[_NEXT_SECTION:]
    return text + _PADDING * (-len(text) % 32)


def unwrap_token(text: str) -> str:
    """Text that is not just as `wrap_token` writes it is left as it is."""
    token = text.removeprefix(_NO_SERIALIZER).replace(_PADDING, "")
    return token if wrap_token(token) == text else text
