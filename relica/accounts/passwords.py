"""Argon2id, on one thread of its own: the event loop never waits, and memory stays bounded."""

import asyncio
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import argon2

from relica.sim import Refused

T = TypeVar("T")

MAX_WAITING = 128

_hasher = argon2.PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def _hash(password: str) -> str:
    return _hasher.hash(_normal(password))


def _matches(password: str, password_hash: str | None) -> bool:
    if password_hash is None:
        _hash(password)  # So that an unknown email takes as long as a wrong password.
        return False
    try:
        return _hasher.verify(password_hash, _normal(password))
    except argon2.exceptions.VerifyMismatchError:
        return False


def _normal(password: str) -> str:
    """Keyboards differ in how they spell an accented letter."""
    return unicodedata.normalize("NFKC", password)


class Passwords:
    """Hashes and checks passwords, one at a time."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "relica-argon2")
        self._waiting = 0

    async def hash(self, password: str) -> str:
        return await self._run(lambda: _hash(password))

    async def matches(self, password: str, password_hash: str | None) -> bool:
        return await self._run(lambda: _matches(password, password_hash))

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    async def _run(self, work: Callable[[], T]) -> T:
        if self._waiting >= MAX_WAITING:
            raise Refused("busy", "too many people are signing in; try again shortly")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        finally:
            self._waiting -= 1
