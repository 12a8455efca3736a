"""One connection between two processes that have each proved to hold the key."""

import asyncio
import hmac
import secrets
from collections.abc import Sequence
from typing import Any

from msgspec import msgpack

_PROTOCOL = b"relica/1"
_NONCE_BYTES = _PROOF_BYTES = 32
_MOST_UNSENT_BYTES = 64 << 20

Message = list[Any]


class NotAPeer(ConnectionError):
    pass


class Link:
    """Messages of one turn of the loop leave as one frame: a length, then a MessagePack array."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._unsent: list[bytes] = []

    async def prove(self, keys: Sequence[str], dialled: bool) -> None:
        """The first key signs, and any is accepted. Whoever dialled proves itself first."""
        mine = _PROTOCOL + secrets.token_bytes(_NONCE_BYTES)
        self._writer.write(mine)
        theirs = await self._reader.readexactly(len(mine))
        if not theirs.startswith(_PROTOCOL):
            raise NotAPeer("it is not a Relica process that this release can talk to")
        proof = _proof(keys[0], dialled, theirs + mine)
        if dialled:
            self._writer.write(proof)
        offered = await self._reader.readexactly(_PROOF_BYTES)
        expected = (_proof(key, not dialled, mine + theirs) for key in keys)
        if not any(hmac.compare_digest(offered, one) for one in expected):
            raise NotAPeer("it has another key")
        if not dialled:
            self._writer.write(proof)

    def send(self, *message: Any) -> None:
        encoded = msgpack.encode(message)
        if not self._unsent:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unsent.append(encoded)

    async def receive(self) -> list[Message]:
        size = int.from_bytes(await self._reader.readexactly(4))
        messages: list[Message] = msgpack.decode(await self._reader.readexactly(size))
        return messages

    def abort(self) -> None:
        self._writer.transport.abort()

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if not unsent or self._writer.is_closing():
            return
        if self._writer.transport.get_write_buffer_size() > _MOST_UNSENT_BYTES:
            self.abort()
            return
        array = b"".join([b"\xdd", len(unsent).to_bytes(4), *unsent])
        self._writer.write(len(array).to_bytes(4) + array)


def _proof(key: str, dialled: bool, nonces: bytes) -> bytes:
    derived = hmac.digest(key.encode(), b"peer", "sha256")  # Nothing signed here is a token.
    return hmac.digest(derived, bytes([dialled]) + nonces, "sha256")
