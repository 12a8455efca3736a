"""A room in miniature, which records what it sends and what each client should then hold."""

import math
import time
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, get_args, get_origin, get_type_hints

from relica.schema import Filtered, Private, Schema, StateView, bigint64, biguint64
from relica.schema.concealable import concealable
from relica.schema.decoder import StateDecoder
from relica.schema.encoder import ELSEWHERE, StateEncoder


@cache
def rules(cls):
    """Each sent field's name, Private mark, and whether it is filtered or a BigInt."""
    found = []
    for name, hint in get_type_hints(cls, include_extras=True).items():
        if not name.startswith("_"):
            marks = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
            private = next((mark for mark in marks if isinstance(mark, Private)), None)
            found.append((name, private, Filtered() in marks, hint in (bigint64, biguint64)))
    return found


class View(StateView):
    """Keeps its own account of the objects in private fields, as the manual describes it."""

    def __init__(self):
        super().__init__()
        self.came_with_owner, self.removed = set(), set()

    def add(self, item, tag=0):
        super().add(item, tag)

        def opens(private, filtered):
            return not filtered and (not private or not private.tag or private.tag & tag)

        self.removed -= {item} | below({item}, opens)
        for private, filtered, value in object_fields(item):
            is_picked = private and not (private.whole or (private.tag and is_collection(value)))
            if is_picked and opens(private, filtered):
                self.came_with_owner |= objects_in(value)

    def remove(self, item, tag=0):
        super().remove(item, tag)
        if not tag:
            self.came_with_owner.discard(item)
            self.removed.add(item)
        for private, filtered, value in object_fields(item):
            if tag:
                closes = private and (private.tag or 0) & tag and not self.has(item, private.tag)
            else:
                closes = private or filtered or type(item) in concealable().classes
            if closes and not is_whole(private, filtered):
                children = objects_in(value)
                gone = children | below(children, lambda *marks: not is_whole(*marks))
                self.came_with_owner -= gone
                assert not any(map(self.has, gone))

    def clear(self):
        super().clear()
        self.came_with_owner, self.removed = set(), set()


def is_whole(private, filtered):
    return private and private.whole and not filtered


def object_fields(item):
    return [(private, filt, getattr(item, name)) for name, private, filt, _ in rules(type(item))]


def objects_in(value):
    if is_collection(value):
        return set().union(*map(objects_in, value.values() if isinstance(value, dict) else value))
    return {value} if isinstance(value, Schema) else set()


def children_of(owners, follows):
    fields = [field for owner in owners for field in object_fields(owner)]
    return objects_in([value for *marks, value in fields if follows(*marks)])


def below(owners, follows):
    found = set()
    while owners := children_of(owners, follows) - found:
        found |= owners
    return found


def concealed_objects(root):
    """Those from whose unmarked collections a view can remove items."""

    def unmarked(private, filtered):
        return not (private or filtered)

    everything = {root} | below({root}, lambda *_: True)
    picked = children_of(everything, lambda *marks: not (unmarked(*marks) or is_whole(*marks)))
    return (picked | below(picked, unmarked)) - below({root}, unmarked)


def shows(view, child, private, filtered, listed, concealed):
    if filtered:
        return view.has(child)
    if not isinstance(child, Schema) or is_whole(private, filtered):
        return True
    if not private:
        return not (listed and concealed and child in view.removed)
    if private.tag and listed:
        return child not in getattr(view, "removed", ())
    return view.has(child) or child in getattr(view, "came_with_owner", ())


def visible(item, view):
    """The documented meaning of a view, written without the encoder's help."""
    concealed = item in getattr(view, "concealed", ())
    for name, private, filtered, _ in rules(type(item)):
        value = getattr(item, name)
        shown = partial(shows, view, private=private, filtered=filtered, concealed=concealed)
        if private and not view.has(item, private.tag or 0):
            value = None
        elif isinstance(value, list):
            value = [child for child in value if shown(child, listed=True)]
        elif isinstance(value, set):
            value = {child for child in value if shown(child, listed=True)}
        elif isinstance(value, dict):
            value = {key: v for key, v in value.items() if shown(v, listed=True)}
        elif not shown(value, listed=False):
            value = None
        yield name, value


class Members(list):
    """A set as the Python decoder has it."""

    def __eq__(self, other):
        return len(self) == len(other) and all(item in other for item in self)


def is_collection(value):
    return isinstance(value, list | dict | set)


def as_python(value, view):
    def as_item(item):
        return {"items": as_python(item, view)} if is_collection(item) else as_python(item, view)

    if isinstance(value, Schema):
        return {name: as_python(item, view) for name, item in visible(value, view)}
    if isinstance(value, dict):
        return {str(key): as_item(item) for key, item in value.items()}
    if isinstance(value, set):
        return Members(map(as_item, value))
    return list(map(as_item, value)) if isinstance(value, list) else value


def as_javascript(value, view, met, boxed=False):
    """The form that decoders.mjs reports."""
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if not (isinstance(value, Schema) or is_collection(value)):
        return value
    boxed = boxed and is_collection(value)
    if (id(value), boxed) in met:
        return {"same as": met[id(value), boxed][0]}
    met[id(value), boxed] = len(met), value
    if boxed:
        return {"items": as_javascript(value, view, met)}
    if isinstance(value, set):
        value = sorted(value, key=lambda item: getattr(item, "name", item))
    if isinstance(value, list):
        return [as_javascript(item, view, met, True) for item in value]
    if isinstance(value, dict):
        return {str(k): as_javascript(value[k], view, met, True) for k in sorted(value, key=str)}
    bigints = {name for name, _, _, big in rules(type(value)) if big}
    return {
        name: {"bigint": str(item)} if name in bigints else as_javascript(item, view, met)
        for name, item in visible(value, view)
    }


@dataclass(eq=False)
class Client:
    number: int
    view: StateView | None
    decoder: StateDecoder
    connected: bool = True
    since: float = ELSEWHERE
    same_view: bool = True


class Stage:
    def __init__(self, state, lags=False):
        """`lags` is for streams and private nested collections: clients may hold only a part."""
        self.lags = lags
        self.encoder = StateEncoder(state)
        self.clients = []
        self.frames = []
        self.expected = []

    def join(self, view=None, watch=(), flush=True):
        """`watch` names the root collections whose callbacks `verify` should report."""
        legacy = len(self.clients) % 2 == 1 and not self.encoder.needs_0_18
        decoder = StateDecoder(self.encoder.handshake(legacy), legacy)
        if flush:
            self.patch()
        client = Client(len(self.clients), view, decoder)
        self.clients.append(client)
        self._send(client, "join", self.encoder.full_state(view), current=flush, watch=watch)
        client.since = time.monotonic()
        return client

    def resync(self, client, view):
        """An automatic reconnection, or a change to another view."""
        self.patch()
        same_view = client.same_view and view is client.view
        client.view, client.connected, client.same_view = view, True, same_view
        self._send(client, "state", self.encoder.full_state(view, client.since, same_view))

    def confirm(self, client):
        """The server learns that the client has all that it has been sent."""
        client.since, client.same_view = time.monotonic(), True

    def patch(self):
        listening = [client for client in self.clients if client.connected]
        patches = self.encoder.patches([client.view for client in self.clients])
        for client in listening:
            self._send(client, "patch", patches.get(client.view, b""))
        return patches

    def _send(self, client, kind, body, current=True, watch=()):
        self.frames.append(
            {"client": client.number, "kind": kind, "body": body.hex(), "watch": watch}
        )
        client.decoder.apply(body)
        state, view = self.encoder.root, client.view or StateView()
        current = current and not self.lags
        if isinstance(view, View):
            view.concealed = concealed_objects(state) if view.removed else set()
        if current:
            assert client.decoder.state == as_python(state, view)
        self.expected.append(as_javascript(state, view, {}) if current else None)

    def verify(self, decoders):
        """Checks every frame on the official decoders, and returns the callbacks that fired."""
        return [event for events in self.events_by_frame(decoders) for event in events]

    def events_by_frame(self, decoders):
        tails = {"legacy": self.encoder.handshake(True), "double": self.encoder.handshake(False)}
        handshake = {name: tail.hex() for name, tail in tails.items()}
        request = {"handshake": handshake, "frames": self.frames}
        replies = decoders(request | ({"generations": ["0.18"]} if self.encoder.needs_0_18 else {}))
        events = []
        for frame, expected, reply in zip(self.frames, self.expected, replies, strict=True):
            for group in reply:
                outcome, where = group["outcome"], f"{group['generations']} after {frame}"
                assert "error" not in outcome, f"{where}: {outcome}"
                assert (outcome["warnings"], outcome["leaks"]) == ([], 0), f"{where}: {outcome}"
                assert expected in (None, outcome["state"]), f"{where}: {outcome} != {expected}"
            # An insertion moves items by itself on 0.18, which then has fewer changes to report.
            heard = [[e for e in g["outcome"]["events"] if e[0] != "onChange"] for g in reply]
            states = [group["outcome"]["state"] for group in reply]
            assert heard.count(heard[0]) == states.count(states[0]) == len(reply), (frame, reply)
            events.append([tuple(event) for event in reply[-1]["outcome"]["events"]])
        return events
