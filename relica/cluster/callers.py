"""Who is asking, in a form that can be sent to another process."""

from typing import Self

from msgspec import Struct
from multidict import CIMultiDict

from relica.rooms.sign_ins import SignIn
from relica.rooms.transport import Context

MOST_HOPS = 3
"""A request that is still being passed on after this many is refused, as its room is moving."""


def to_bytes(text: str) -> bytes:
    """HTTP allows bytes that are not UTF-8, and MessagePack's strings do not."""
    return text.encode(errors="surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


class Caller(Struct):
    """A `Context` as it crosses a link."""

    token: bytes | None
    headers: list[tuple[bytes, bytes]]
    ip: str | None
    account: str | None
    sign_in: SignIn | None = None

    @classmethod
    def of(cls, context: Context) -> Self:
        token = None if context.token is None else to_bytes(context.token)
        headers = [(to_bytes(name), to_bytes(value)) for name, value in context.headers.items()]
        return cls(token, headers, context.ip, context.account, context.sign_in)

    def context(self) -> Context:
        token = None if self.token is None else to_text(self.token)
        headers = CIMultiDict((to_text(name), to_text(value)) for name, value in self.headers)
        return Context(token, headers, self.ip, self.account, self.sign_in)
