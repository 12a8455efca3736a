"""The key-value half of `presence`: Redis's commands, as Colyseus offers them, on the database."""

import builtins
import math
import re
from asyncio import CancelledError
from collections.abc import Awaitable, Callable
from typing import TypeVar

from relica.rooms.presence_queue import KeyQueue, Taking, WrongValue
from relica.store.presence import Key

T = TypeVar("T")
Value = str | int | float

MAX_NAME_BYTES = 1024  # A key and a field together must fit an entry of PostgreSQL's index.
MAX_VALUE_BYTES = 1 << 20

_STRING, _SET, _HASH, _LIST = "string", "set", "hash", "list"
_WHOLE = re.compile(rb"-?[0-9]{1,100}")
_FIRST_POSITION = 1 << 63
_LONGEST_SECONDS = 10**12
_POLL_SECONDS = 0.125


class SharedKeys:
    """Each call is atomic, and begins whether or not it is awaited, after this process's last."""

    _closed = False

    @property
    def _queue(self) -> KeyQueue:
        raise NotImplementedError

    # Any key.

    def exists(self, key: str) -> Awaitable[bool]:
        async def work(held: Key) -> bool:
            return bool(held.kind)

        return self._queue.submit([_name(key)], False, work)

    def delete(self, key: str) -> Awaitable[None]:
        """Colyseus's `del`."""
        return self._queue.submit([_name(key)], True, Key.clear)

    def expire(self, key: str, seconds: float) -> Awaitable[None]:
        """Delete the key after this long, if it exists now."""
        expires_ms = self._after(seconds)

        async def work(held: Key) -> None:
            held.expires_ms = expires_ms if held.kind else None

        return self._queue.submit([_name(key)], True, work)

    # Strings.

    def get(self, key: str) -> Awaitable[str | None]:
        return self._value_of(key, _STRING, b"")

    def set(self, key: str, value: Value) -> Awaitable[None]:
        """Replace whatever the key holds, and its expiry. A number is kept as its text."""
        return self._set(key, _encoded(value), None)

    def setex(self, key: str, value: Value, seconds: float) -> Awaitable[None]:
        return self._set(key, _encoded(value), self._after(seconds))

    def incr(self, key: str) -> Awaitable[int]:
        """Add 1 to a whole number, which starts at 0, and give the sum."""
        return self._add(key, _STRING, b"", 1)

    def decr(self, key: str) -> Awaitable[int]:
        return self._add(key, _STRING, b"", -1)

    # Sets.

    def sadd(self, key: str, value: Value) -> Awaitable[bool]:
        """Whether it was new, which it is for only one of any number of callers."""
        return self._put(key, _SET, _field(value), b"")

    def srem(self, key: str, value: Value) -> Awaitable[bool]:
        return self._remove(key, _SET, _field(value))

    def sismember(self, key: str, value: Value) -> Awaitable[bool]:
        member = _field(value)

        async def work(held: Key) -> bool:
            return await held.get(member) is not None

        return self._on(key, _SET, False, work)

    def smembers(self, key: str) -> Awaitable[list[str]]:
        """Sorted."""
        return self.sinter(key)

    def scard(self, key: str) -> Awaitable[int]:
        return self._on(key, _SET, False, Key.count)

    def sinter(self, key: str, *others: str) -> Awaitable[list[str]]:
        async def work(*sets: Key) -> list[str]:
            for name, held in zip((key, *others), sets, strict=True):
                _require(name, held, _SET)
            members = [{member for member, _ in await held.items()} for held in sets]
            return sorted(map(_text, builtins.set.intersection(*members)))

        return self._queue.submit([*map(_name, (key, *others))], False, work)

    # Hashes.

    def hget(self, key: str, field: Value) -> Awaitable[str | None]:
        return self._value_of(key, _HASH, _field(field))

    def hgetall(self, key: str) -> Awaitable[dict[str, str]]:
        async def work(held: Key) -> dict[str, str]:
            return {_text(field): _text(value) for field, value in await held.items()}

        return self._on(key, _HASH, False, work)

    def hset(self, key: str, field: Value, value: Value) -> Awaitable[bool]:
        """Whether the field was new."""
        return self._put(key, _HASH, _field(field), _encoded(value))

    def hdel(self, key: str, field: Value) -> Awaitable[bool]:
        return self._remove(key, _HASH, _field(field))

    def hlen(self, key: str) -> Awaitable[int]:
        return self._on(key, _HASH, False, Key.count)

    def hincrby(self, key: str, field: Value, amount: int) -> Awaitable[int]:
        return self._add(key, _HASH, _field(field), amount)

    def hincrbyex(self, key: str, field: Value, amount: int, seconds: float) -> Awaitable[int]:
        """`hincrby`, and `expire` for the whole key."""
        return self._add(key, _HASH, _field(field), amount, self._after(seconds))

    # Lists.

    def lpush(self, key: str, *values: Value) -> Awaitable[int]:
        """Add each at the front, and give the list's length."""
        return self._push(key, values, at_end=False)

    def rpush(self, key: str, *values: Value) -> Awaitable[int]:
        return self._push(key, values, at_end=True)

    def lpop(self, key: str) -> Awaitable[str | None]:
        return self._pop(key, at_end=False)

    def rpop(self, key: str) -> Awaitable[str | None]:
        return self._pop(key, at_end=True)

    def llen(self, key: str) -> Awaitable[int]:
        return self._on(key, _LIST, False, _length)

    async def brpop(self, *keys: str, seconds: float) -> tuple[str, str] | None:
        """`(key, value)` from the first list that has one. It looks eight times a second.

        It must be awaited. `seconds=0` waits for ever. The end of its room or server cancels it.
        """
        if not seconds >= 0:
            raise ValueError(f"brpop needs seconds of 0 or more, not {seconds}")
        queue = self._queue
        deadline = queue.clock.time() + (seconds or math.inf)
        while not (self._closed or queue.is_finished):
            for key in keys:
                if not await self.llen(key):
                    continue
                value = await (popping := self._pop(key, at_end=True))
                if self._closed or queue.is_finished:
                    popping.give_back()
                    raise CancelledError
                if value is not None:
                    return key, value
            if (left := deadline - queue.clock.time()) <= 0:
                return None
            await queue.sleep(min(left, _POLL_SECONDS))
        raise CancelledError  # A loop around a call that returned at once would never yield.

    # What the commands share.

    def _on(
        self, key: str, kind: str, writes: bool, work: Callable[[Key], Awaitable[T]]
    ) -> Awaitable[T]:
        def checked(held: Key) -> Awaitable[T]:
            _require(key, held, kind)
            return work(held)

        return self._queue.submit([_name(key)], writes, checked)

    def _after(self, seconds: float) -> int:
        if not 0 < seconds <= _LONGEST_SECONDS:
            raise ValueError(f"a key must expire in a finite time above 0 seconds, not {seconds}")
        return self._queue.now_ms() + math.ceil(seconds * 1000)

    def _value_of(self, key: str, kind: str, field: bytes) -> Awaitable[str | None]:
        async def work(held: Key) -> str | None:
            value = await held.get(field)
            return None if value is None else _text(value)

        return self._on(key, kind, False, work)

    def _set(self, key: str, value: bytes, expires_ms: int | None) -> Awaitable[None]:
        async def work(held: Key) -> None:
            if held.kind != _STRING:
                await held.clear()
            await held.put(_STRING, b"", value)
            held.expires_ms = expires_ms

        return self._queue.submit([_name(key)], True, work)

    def _put(self, key: str, kind: str, field: bytes, value: bytes) -> Awaitable[bool]:
        async def work(held: Key) -> bool:
            before = await held.get(field)
            if before != value:
                await held.put(kind, field, value)
            return before is None

        return self._on(key, kind, True, work)

    def _remove(self, key: str, kind: str, field: bytes) -> Awaitable[bool]:
        return self._on(key, kind, True, lambda held: held.remove(field))

    def _add(
        self, key: str, kind: str, field: bytes, amount: int, expires_ms: int | None = None
    ) -> Awaitable[int]:
        if not (isinstance(amount, int) and abs(amount) < 1 << 63):
            raise ValueError(f"the amount must be a whole number of 64 bits, not {amount!r:.40}")

        async def work(held: Key) -> int:
            before = await held.get(field)
            if before is not None and not _WHOLE.fullmatch(before):
                raise WrongValue(f"presence key {key!r} holds no whole number to add to")
            total = int(before or 0) + amount
            await held.put(kind, field, b"%d" % total)
            held.expires_ms = expires_ms or held.expires_ms
            return total

        return self._on(key, kind, True, work)

    def _push(self, key: str, values: tuple[Value, ...], at_end: bool) -> Awaitable[int]:
        encoded = [*map(_encoded, values)]

        async def work(held: Key) -> int:
            await _extend(held, encoded, at_end)
            return await _length(held)

        return self._on(key, _LIST, True, work)

    def _pop(self, key: str, at_end: bool) -> Taking[str | None]:
        taken: list[tuple[bytes, int | None]] = []

        async def work(held: Key) -> str | None:
            _require(key, held, _LIST)
            if (end := await held.end(at_end)) is None:
                return None
            taken.append((end[1], held.expires_ms))
            await held.remove(end[0])
            return _text(end[1])

        async def undo(held: Key) -> None:
            if taken:
                _require(key, held, _LIST)
                value, expires_ms = taken.pop()
                if not held.kind:  # The key went with its last value.
                    held.expires_ms = expires_ms
                await _extend(held, [value], at_end)

        return self._queue.take(_name(key), work, undo)


async def _extend(held: Key, values: list[bytes], at_end: bool) -> None:
    end = await held.end(at_end)
    position = int.from_bytes(end[0]) if end else _FIRST_POSITION
    for value in values:
        position += 1 if at_end else -1
        await held.put(_LIST, position.to_bytes(8), value)


async def _length(held: Key) -> int:
    """A list's positions have no gaps, so it needs no counting."""
    first, last = await held.end(False), await held.end(True)
    return int.from_bytes(last[0]) - int.from_bytes(first[0]) + 1 if first and last else 0


def _require(key: str, held: Key, kind: str) -> None:
    if held.kind not in ("", kind):
        raise WrongValue(f"presence key {key!r} holds a {held.kind}, not a {kind}")


def _name(key: str) -> bytes:
    if not isinstance(key, str):
        raise TypeError(f"a presence key is a string, not {type(key).__name__}")
    return _encoded(key, "key", MAX_NAME_BYTES)


def _field(value: Value) -> bytes:
    return _encoded(value, "field or member", MAX_NAME_BYTES)


def _encoded(value: Value, what: str = "value", limit: int = MAX_VALUE_BYTES) -> bytes:
    if isinstance(value, bool) or not isinstance(value, Value):
        kind = type(value).__name__
        raise TypeError(f"a presence {what} is a string or a number, not {kind}; encode it as JSON")
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # A client's whole numbers arrive as floats from 2^32.
    # An enum's own `str` may be its name.
    text = value if isinstance(value, str) else repr(value + 0)
    encoded = text.encode(errors="surrogatepass")
    if len(encoded) > limit:
        raise ValueError(f"a presence {what} may have at most {limit} bytes")
    return encoded


def _text(encoded: bytes) -> str:
    return encoded.decode(errors="surrogatepass")
