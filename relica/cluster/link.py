"""One encrypted connection between two processes that have each proved to hold the key."""

import asyncio
import hmac
import secrets
from collections.abc import Sequence
from itertools import count
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import msgpack

_PROTOCOL = b"relica/2"
_NONCE_BYTES = _PROOF_BYTES = 32
_MOST_UNSENT_BYTES = 64 << 20

Message = list[Any]


class NotAPeer(ConnectionError):
    """The other end is not a process of this cluster."""


class _Cipher:
    """One direction of one link. Frames are numbered, so none can be repeated or left out."""

    def __init__(self, key: str, dialled: bool, nonces: bytes) -> None:
        self._aes = AESGCM(_derive(key, b"peer frames", dialled, nonces))
        self._numbers = count()

    def seal(self, frame: bytes) -> bytes:
        return self._aes.encrypt(next(self._numbers).to_bytes(12), frame, None)

    def unseal(self, sealed: bytes) -> bytes:
        try:
            return self._aes.decrypt(next(self._numbers).to_bytes(12), sealed, None)
        except InvalidTag:
            raise NotAPeer("what it sent was altered on the way") from None


class Link:
    """Messages of one turn of the loop leave as one frame: a length, then a sealed array."""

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
        for their_key in keys:
            if hmac.compare_digest(offered, _proof(their_key, not dialled, mine + theirs)):
                break
        else:
            raise NotAPeer("it has another key")
        self._outgoing = _Cipher(keys[0], dialled, theirs + mine)
        self._incoming = _Cipher(their_key, not dialled, mine + theirs)
        if not dialled:
            self._writer.write(proof)

    def send(self, *message: Any) -> None:
        encoded = msgpack.encode(message)
        if not self._unsent:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unsent.append(encoded)

    async def receive(self) -> list[Message]:
        size = int.from_bytes(await self._reader.readexactly(4))
        frame = self._incoming.unseal(await self._reader.readexactly(size))
        messages: list[Message] = msgpack.decode(frame)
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
        sealed = self._outgoing.seal(b"".join([b"\xdd", len(unsent).to_bytes(4), *unsent]))
        self._writer.write(len(sealed).to_bytes(4) + sealed)


def _proof(key: str, dialled: bool, nonces: bytes) -> bytes:
    return _derive(key, b"peer", dialled, nonces)


def _derive(key: str, purpose: bytes, dialled: bool, nonces: bytes) -> bytes:
    derived = hmac.digest(key.encode(), purpose, "sha256")  # Nothing signed here is a token.
    return hmac.digest(derived, bytes([dialled]) + nonces, "sha256")
