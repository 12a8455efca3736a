"""Turns a simulation's views and events into the packets that each client may have."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from heapq import merge
from typing import Any

from msgspec import Raw

from relica._core.delta import DeltaEncoder
from relica.protocol.frames import data_frame
from relica.protocol.payload import encode_payload
from relica.rooms.client import Client
from relica.rooms.transport import Packet
from relica.runtime.watchdog import watched_call
from relica.sim import Event, Simulation
from relica.sim.delta import Row
from relica.sim.framing import Frame, Framer
from relica.sim.privacy import PrivateEvent, encode_own
from relica.sim.simulation import has_private_rows

Audience = Mapping[Client, str | None]
"""Each client's player, or None for one who only watches."""

Post = dict[str | None, Packet]
"""One message: a packet for each player with something private in it, and under None the rest's."""

_ARRAY_32 = b"\xdd"


def send(post: Post, audience: Audience) -> None:
    public = post.get(None)
    for client, player in tuple(audience.items()):  # Any of them may leave meanwhile.
        if packet := post.get(player, public):
            client.deliver(packet)


def events_post(events: Sequence[Event], audience: Audience, followed: bool = False) -> Post:
    """Each event is encoded once. `followed` says that everyone is about to be sent more."""
    if PrivateEvent not in map(type, events):
        return {None: Packet(data_frame("events", events), followed)}
    encoded = [Raw(encode_payload(event)) for event in events]
    present = set(audience.values())
    public: list[int] = []
    own: defaultdict[str, list[int]] = defaultdict(list)
    for index, event in enumerate(events):
        if isinstance(event, PrivateEvent):
            for player in present.intersection(event.to):
                own[str(player)].append(index)
        else:
            public.append(index)

    def packet(own_indexes: list[int]) -> Packet:
        seen = [encoded[index] for index in merge(public, own_indexes)]
        return Packet(data_frame("events", seen), followed)

    post: Post = {player: packet(indexes) for player, indexes in own.items()}
    if public:
        post[None] = packet([])
    return post


class Screen:
    """What a room's clients have been shown: the rows that all share, and each player's own."""

    __slots__ = ("_framer", "_private", "ask_for_keyframe")

    def __init__(self) -> None:
        self._framer = Framer(DeltaEncoder())
        self._private: dict[str, DeltaEncoder] = {}
        self.ask_for_keyframe = self._framer.ask_for_keyframe

    def frame(
        self,
        simulation: Simulation,
        connected: Iterable[str | None],
        seated: Container[object],
        *,
        always: bool = False,
    ) -> Post:
        """What has changed. Unless `always`, nobody is sent a frame that tells only the tick."""
        view = watched_call(simulation.view)
        frame = self._framer.frame(simulation.tick, view)
        is_news = always or frame[1] or frame[2] or frame[3]
        try:
            if not has_private_rows(type(simulation)):
                return {None: Packet(data_frame("frame", frame))} if is_news else {}
            shared = _SharedFrame(frame)
            post: Post = {None: shared.packet([], [])} if is_news else {}
            self._private = {
                player: self._private.get(player) or DeltaEncoder()
                for player in connected
                if player is not None
            }
            for player, encoder in self._private.items():
                own = watched_call(simulation.view_for, player) if player in seated else {}
                rows, removed_ids = encode_own(encoder.encode, own, view, player)
                if frame[1]:
                    rows, removed_ids = encoder.keyframe(), []
                if rows or removed_ids:
                    post[player] = shared.packet(rows, removed_ids)
            return post
        except BaseException:
            self.ask_for_keyframe()  # The encoders have moved on, and nobody has been told.
            raise

    def keyframe(self, player: str | None, simulation: Simulation | None) -> Packet:
        """Brings a newcomer level. Without `simulation`, a new player's own rows come later."""
        frame = self._framer.keyframe()
        if player is not None:
            if player not in self._private:
                self._private[player] = _first_rows(frame, player, simulation)
            frame[2] += self._private[player].keyframe()
        return Packet(data_frame("frame", frame))


def _first_rows(public: Frame, player: str, simulation: Simulation | None) -> DeltaEncoder:
    encoder = DeltaEncoder()
    if simulation is None or not has_private_rows(type(simulation)):
        return encoder
    # A row that has turned private since the last frame must wait for that to remove it.
    taken = {row[0] for row in public[2]}
    try:
        own = watched_call(simulation.view_for, player)
        encode_payload(encoder.encode({id_: own[id_] for id_ in own if id_ not in taken}))
    except Exception:  # The next frame meets the same fault, and reports it.
        return DeltaEncoder()
    return encoder


class _SharedFrame:
    """A public frame whose rows are encoded once, however many players add their own."""

    __slots__ = ("_frame", "_rows")

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._rows = _items(frame[2])

    def packet(self, rows: list[Row], removed_ids: list[Any]) -> Packet:
        tick, is_keyframe, public_rows, public_ids = self._frame
        count = len(public_rows) + len(rows)
        header = bytes([0x90 | count]) if count < 16 else _ARRAY_32 + count.to_bytes(4)
        both = Raw(header + self._rows + (_items(rows) if rows else b""))
        return Packet(data_frame("frame", [tick, is_keyframe, both, public_ids + removed_ids]))


def _items(rows: list[Row]) -> bytes:
    """A MessagePack array without its header."""
    return encode_payload(rows)[1 if len(rows) < 16 else 3 if len(rows) < 1 << 16 else 5 :]
