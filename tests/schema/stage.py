"""A room in miniature, which records what it sends and what each client should then hold."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Annotated, get_args, get_origin, get_type_hints

from relica.schema import Filtered, Private, Schema, StateView, bigint64, biguint64
from relica.schema.decoder import StateDecoder
from relica.schema.encoder import StateEncoder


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


def visible(item, view):
    """The documented meaning of a view, written without the encoder's help."""
    for name, private, filtered, _ in rules(type(item)):
        value = getattr(item, name)
        if private and not view.has(item, private.tag):
            value = None
        elif filtered and isinstance(value, list):
            value = [child for child in value if view.has(child)]
        elif filtered:
            value = {key: child for key, child in value.items() if view.has(child)}
        yield name, value


def as_python(value, view):
    if isinstance(value, Schema):
        value = dict(visible(value, view))
    if isinstance(value, dict):
        return {key: as_python(item, view) for key, item in value.items()}
    return [as_python(item, view) for item in value] if isinstance(value, list) else value


def as_javascript(value, view, met):
    """The form that decoders.mjs reports."""
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if not isinstance(value, Schema | list | dict):
        return value
    if id(value) in met:
        return {"same as": met[id(value)][0]}
    met[id(value)] = len(met), value
    if isinstance(value, list):
        return [as_javascript(item, view, met) for item in value]
    if isinstance(value, dict):
        return {key: as_javascript(value[key], view, met) for key in sorted(value)}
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


class Stage:
    def __init__(self, state):
        self.encoder = StateEncoder(state)
        self.clients = []
        self.frames = []
        self.expected = []

    def join(self, view=None, watch=(), flush=True):
        """`watch` names the root collections whose callbacks `verify` should report."""
        legacy = len(self.clients) % 2 == 1
        decoder = StateDecoder(self.encoder.handshake(legacy), legacy)
        if flush:
            self.patch()
        client = Client(len(self.clients), view, decoder)
        self.clients.append(client)
        self._send(client, "join", self.encoder.full_state(view), current=flush, watch=watch)
        return client

    def resync(self, client, view):
        """An automatic reconnection, or a change to another view."""
        self.patch()
        client.view, client.connected = view, True
        self._send(client, "state", self.encoder.full_state(view, resync=True))

    def patch(self):
        listening = [client for client in self.clients if client.connected]
        patches = self.encoder.patches([client.view for client in listening])
        for client in listening:
            self._send(client, "patch", patches.get(client.view, b""))
        return patches

    def _send(self, client, kind, body, current=True, watch=()):
        self.frames.append(
            {"client": client.number, "kind": kind, "body": body.hex(), "watch": watch}
        )
        client.decoder.apply(body)
        state, view = self.encoder.root, client.view or StateView()
        if current:
            assert client.decoder.state == as_python(state, view)
        self.expected.append(as_javascript(state, view, {}) if current else None)

    def verify(self, decoders):
        """Checks every frame on the official decoders, and returns the callbacks that fired."""
        tails = {"legacy": self.encoder.handshake(True), "double": self.encoder.handshake(False)}
        handshake = {name: tail.hex() for name, tail in tails.items()}
        replies = decoders({"handshake": handshake, "frames": self.frames})
        events = []
        for frame, expected, reply in zip(self.frames, self.expected, replies, strict=True):
            for group in reply:
                outcome, where = group["outcome"], f"{group['generations']} after {frame}"
                assert "error" not in outcome, f"{where}: {outcome}"
                assert (outcome["warnings"], outcome["leaks"]) == ([], 0), f"{where}: {outcome}"
                assert expected in (None, outcome["state"]), f"{where}: {outcome} != {expected}"
            assert len(reply) == 1, f"the generations disagree after {frame}: {reply}"
            events += [tuple(event) for event in reply[0]["outcome"]["events"]]
        return events
