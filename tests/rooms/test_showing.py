import random

import pytest

from relica.protocol.frames import parse_frame
from relica.protocol.payload import decode_payload
from relica.rooms import showing
from relica.rooms.showing import Screen, events_post, send
from relica.sim import Simulation, rng
from relica.sim.delta import DeltaDecoder

PLAYERS = ("a", "b", "c")


class Fog(Simulation):
    """Each row is `[who may see it or None for all, value]`."""

    def on_create(self, options):
        self.state["rows"] = []

    def view(self):
        return {n: (value,) for n, (who, value) in enumerate(self.state["rows"]) if who is None}

    def view_for(self, player):
        rows = enumerate(self.state["rows"])
        return {n: (value,) for n, (who, value) in rows if who and player in who}


class Socket:
    def __init__(self):
        self.packets, self.rows = [], DeltaDecoder()

    def deliver(self, packet):
        self.packets.append(packet)
        name, payload = (frame := parse_frame(packet.data)).type, decode_payload(frame.body)
        if name == "frame":
            self.rows.apply(payload)
        self.last = payload


@pytest.fixture
def fog():
    return Fog.create("room", rng.seed(1))


@pytest.mark.parametrize("seed", range(5))
def test_every_socket_holds_its_own_view_however_rows_and_clients_come_and_go(fog, seed):
    dice, screen, audience = random.Random(seed), Screen(), {}
    rows = fog.state["rows"] = [[None, 0] for _ in range(40)]
    for _ in range(200):
        for row in dice.sample(rows, dice.choice([0, 1, 30])):
            row[:] = dice.choice([None, None, "", "a", "bc"]), dice.choice([0, 1, 2**40, 10**99])
        if dice.random() < 0.3:
            socket, player = Socket(), dice.choice([None, *PLAYERS])
            socket.deliver(screen.keyframe(player, dice.choice([fog, None])))
            audience[socket] = player
        if audience and dice.random() < 0.3:
            del audience[dice.choice(list(audience))]
        if dice.random() < 0.1:
            screen.ask_for_keyframe()
        seated = dice.choice([PLAYERS, PLAYERS, ("a",)])
        send(screen.frame(fog, audience.values(), seated), audience)
        for socket, player in audience.items():
            assert socket.rows.view == fog.view() | (
                fog.view_for(player) if player in seated else {}
            )


def test_what_is_public_is_encoded_once_and_shares_a_packet(fog, monkeypatch):
    encoded = []
    for name in "encode_payload", "data_frame":
        encode = getattr(showing, name)
        monkeypatch.setattr(showing, name, lambda *a, f=encode: encoded.append(a) or f(*a))
    audience = {Socket(): player for player in (*PLAYERS, None)}
    a, b, c, watcher = audience
    fog.state["rows"] = [[None, "sun"], ["ab", "moon"]]
    fog.emit("rain")
    fog.emit("hail", to={"b", "a"})
    fog.emit("snow")
    send(Screen().frame(fog, audience.values(), PLAYERS), audience)
    send(events_post(fog._events, audience), audience)

    assert [repr(encoded).count(f"'{word}'") for word in ("sun", "rain", "hail")] == [1, 1, 1]
    assert all(one is other for one, other in zip(c.packets, watcher.packets, strict=True))
    assert a.last == b.last == [["rain", 0, 1], ["hail", 0, 2], ["snow", 0, 3]]
    assert c.last == [["rain", 0, 1], ["snow", 0, 3]]


def test_a_private_change_sends_nothing_to_the_others(fog):
    audience, screen = {Socket(): player for player in ("a", "b", None)}, Screen()
    fog.state["rows"] = [["a", 1]]
    fog.emit("hail", to="a")
    assert screen.frame(fog, audience.values(), PLAYERS).keys() == {"a"}
    assert events_post(fog._events, audience).keys() == {"a"}


@pytest.mark.parametrize("to", [None, 7, ["a", None], b"a"])
def test_an_event_for_no_player_is_an_error_and_not_public(fog, to):
    with pytest.raises(TypeError, match="an event goes to a player's id"):
        fog.emit("hail", to=to)
    assert fog._events == []
