"""A handshake may skip aiohttp. Whichever way it goes, a client must see the same."""

import asyncio

import pytest
from yarl import URL

from relica.server import site
from relica.server.handshake import Handshake
from relica.testing import boot
from tests.server.game import make_server
from tests.server.wire import Wire, connected, eventually, upgrade

END = b"\r\n\r\n"


@pytest.fixture
def long_ways(monkeypatch):
    """The handshakes that aiohttp has read."""
    taken, take_from = [], Handshake.take_from
    monkeypatch.setattr(
        Handshake, "take_from", lambda request: taken.append(1) or take_from(request)
    )
    return taken


async def dial(booted):
    url = URL(booted.url)
    return Wire(*await asyncio.open_connection(url.host, url.port))


@pytest.mark.parametrize("way", ["whole", "in pieces", "second request", "late"])
async def test_a_socket_gets_its_seat_however_its_handshake_arrives(
    booted, way, long_ways, monkeypatch
):
    monkeypatch.setattr(site, "_PATIENCE_SECONDS", 0 if way == "late" else 60)
    seat = await booted.server.reserve_seat("echo")
    path = f"/{seat['processId']}/{seat['roomId']}?sessionId={seat['sessionId']}"
    extra = "Authorization: Bearer abc\r\nX-Forwarded-For: 203.0.113.7\r\nHost:"
    request = upgrade(path, "permessage-deflate").replace("Host:", extra).encode()
    wire = await dial(booted)
    if way == "second request":
        wire.writer.write(b"OPTIONS /nothing HTTP/1.1\r\nHost: test\r\n\r\n")
        assert (await wire.reader.readuntil(END)).startswith(b"HTTP/1.1 204")
    elif way != "whole":
        sent = 40 if way == "in pieces" else 0
        wire.writer.write(request[:sent])
        request = request[sent:]
        await booted.client().get("/healthz")  # By its answer, the server has seen this one too.
    wire.writer.write(request)

    head = await wire.reader.readuntil(END)
    assert head.startswith(b"HTTP/1.1 101")
    assert b"permessage-deflate" in head
    assert (await wire.receive())[1][0] == 10
    context = booted.server.matchmaker.get_room_by_id(seat["roomId"]).clients[0].context
    assert (context.token, context.ip, context.headers["host"]) == ("abc", "203.0.113.7", "test")
    assert len(long_ways) == (way != "whole")
    wire.writer.transport.abort()


@pytest.mark.parametrize(
    ("good", "bad", "status"),
    [
        ("Version: 13", "Version: 8", 426),
        ("Host: test", "Host test", 400),
        ("Host: test", "Host: test" + "\r\nA: b" * 200, 400),
        ("GET /", "GET /elsewhere", 404),
    ],
)
async def test_a_faulty_handshake_is_answered_as_http(booted, good, bad, status):
    async with connected(booted.url, upgrade("/").replace(good, bad)) as wire:
        assert int(wire.head.split()[1]) == status


async def test_a_connection_that_never_speaks_is_closed_when_the_server_stops(monkeypatch):
    monkeypatch.setattr(site, "_PATIENCE_SECONDS", 60)
    async with boot(make_server()) as booted:
        wire = await dial(booted)
        await booted.client().get("/healthz")
    await eventually(wire.reader.at_eof)
    wire.writer.close()
