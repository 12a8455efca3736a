"""What all rooms of all processes share: topics to publish to, and keys."""

import asyncio
from collections.abc import Awaitable, Callable
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from msgspec import msgpack

from relica.rooms.hooks import Future, Hooks, log
from relica.rooms.presence_keys import SharedKeys
from relica.rooms.presence_queue import KeyQueue
from relica.tasks import resolved

MAX_PUBLISHED_BYTES = 1 << 20

Subscriber = Callable[[Any], object]


class Topics:
    """The subscriptions of this process, and its ways to the others and to the keys."""

    def __init__(self) -> None:
        self.tell_others: Callable[[str, bytes], None] | None = None
        self.ask_others: Callable[[], Awaitable[list[str]]] | None = None
        """For their `names`."""
        self.keys: KeyQueue | None = None
        self._subscribers: dict[str, dict[Subscriber, None]] = {}

    def names(self) -> list[str]:
        return list(self._subscribers)

    def add(self, topic: str, subscriber: Subscriber) -> None:
        self._subscribers.setdefault(topic, {})[subscriber] = None

    def remove(self, topic: str, subscriber: Subscriber) -> None:
        del self._subscribers[topic][subscriber]
        if not self._subscribers[topic]:
            del self._subscribers[topic]

    def deliver(self, topic: str, data: bytes) -> None:
        for subscriber in tuple(self._subscribers.get(topic, ())):
            if subscriber in self._subscribers.get(topic, ()):
                subscriber(msgpack.decode(data))  # Each gets a copy of its own.


class Presence(SharedKeys):
    """A message reaches whoever is subscribed at the time, at most once, in its sender's order.

    The other methods are Redis's, on keys in the database:

    - Each is atomic. A process makes its calls in order, awaited or not, so a plain hook can write.
    - A value is a string of up to 1 MiB. A key, field or member has up to 1,024 bytes.
    - A call for one kind of key on another raises `ValueError`, and changes nothing.
    - While the database is down, or 10,000 calls are waiting, a call raises `StoreUnavailable`.
    - A pop that is cancelled, as by a timeout, leaves its value in the list.
    """

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._subscriptions: dict[tuple[str, Subscriber], Subscriber] = {}
        self._running: set[Future] = set()

    @property
    def _queue(self) -> KeyQueue:
        if self._topics.keys is None:
            raise RuntimeError("presence has keys only while the server runs")
        return self._topics.keys

    def publish(self, topic: str, data: object = None) -> None:
        """After this returns, each subscriber gets a copy: up to 1 MiB of MessagePack values."""
        encoded = msgpack.encode(data)
        if len(encoded) > MAX_PUBLISHED_BYTES:
            raise ValueError(f"a published message may have at most {MAX_PUBLISHED_BYTES} bytes")
        if self._topics.tell_others:
            self._topics.tell_others(_checked(topic), encoded)
        asyncio.get_running_loop().call_soon(self._topics.deliver, _checked(topic), encoded)

    def subscribe(self, topic: str, callback: Subscriber) -> None:
        """Call `callback(data)`, plain or async. A room's subscriptions end with the room."""
        if not self._closed and (_checked(topic), callback) not in self._subscriptions:
            guarded = self._subscriptions[topic, callback] = partial(self._call, callback)
            self._topics.add(topic, guarded)

    def unsubscribe(self, topic: str, callback: Subscriber | None = None) -> None:
        """End one subscription, or all that were made here to the topic."""
        keys = [(topic, callback)] if callback else list(self._subscriptions)
        for key in keys:
            if key[0] == topic and key in self._subscriptions:
                self._topics.remove(topic, self._subscriptions.pop(key))

    async def channels(self, pattern: str = "*") -> list[str]:
        """The topics that have a subscriber in any process, and fit a pattern such as `chat:*`."""
        others = await self._topics.ask_others() if self._topics.ask_others else []
        return sorted(one for one in {*self._topics.names(), *others} if fnmatchcase(one, pattern))

    def _call(self, callback: Subscriber, data: Any) -> None:
        task = asyncio.ensure_future(_logging_faults(callback, data))
        self._running.add(task)
        task.add_done_callback(self._running.discard)


class RoomPresence(Presence):
    """One room's. Its subscribers' faults go to the room, and they end with it."""

    def __init__(self, topics: Topics, hooks: Hooks) -> None:
        super().__init__(topics)
        self._hooks = hooks

    def close(self) -> None:
        self._closed = True
        for topic, callback in list(self._subscriptions):
            self.unsubscribe(topic, callback)

    def _call(self, callback: Subscriber, data: Any) -> None:
        self._hooks.fire("subscriber", callback, data)


async def _logging_faults(callback: Subscriber, data: Any) -> None:
    try:
        await resolved(callback(data))
    except Exception:
        log.exception("a subscriber failed")


def _checked(topic: str) -> str:
    if not isinstance(topic, str):
        raise TypeError(f"a topic is a string, not {type(topic).__name__}")
    return topic
