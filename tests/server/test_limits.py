import asyncio
from contextlib import suppress

import pytest

from relica.server.limits import PerMinute
from relica.sim import Refused
from relica.testing import ServerError, boot
from tests.server.game import make_server
from tests.server.wire import connected, refusal, upgrade


def client_at(booted, forwarded_for):
    client = booted.client()
    client.headers["X-Forwarded-For"] = forwarded_for
    return client


@pytest.mark.parametrize(
    ("setting", "act"),
    [
        ("max_signups_per_minute", lambda client: client.sign_in_anonymously()),
        ("max_joins_per_minute", lambda client: client.join_or_create("echo")),
    ],
)
async def test_an_address_past_its_rate_gets_429_and_others_do_not(setting, act):
    async with boot(make_server(), **{setting: 2}) as booted:
        for host in (1, 2):
            await act(client_at(booted, f"2001:db8::{host}"))
        assert await refusal(act(client_at(booted, "2001:db8::3"))) == (429, "rate_limited")
        await act(client_at(booted, "2001:db8:0:1::1"))


async def test_guessing_passwords_is_limited():
    async with boot(make_server(), max_logins_per_minute=2) as booted:
        client = booted.client()
        await client.register("ann@example.com", "hunter22")
        assert await refusal(client.sign_in("ann@example.com", "guess")) == (401, "wrong_password")
        assert await refusal(client.sign_in("ann@example.com", "hunter22")) == (429, "rate_limited")


async def test_a_rate_is_forgiven_after_a_minute(monkeypatch):
    class Loop:
        now = 0.0
        time = staticmethod(lambda: Loop.now)

    monkeypatch.setattr("relica.server.limits.get_running_loop", Loop)
    rate = PerMinute(1, "joins")
    rate.spend("192.0.2.1")
    Loop.now = 45
    with pytest.raises(Refused, match=r"more than 1 joins a minute .* try again in 15 s"):
        rate.spend("192.0.2.1")
    Loop.now = 60
    rate.spend("192.0.2.1")


@pytest.mark.parametrize(
    ("setting", "code", "reason"),
    [("max_sockets", 503, "full"), ("max_sockets_per_address", 429, "too_many_sockets")],
)
async def test_sockets_are_limited_at_both_steps_of_a_join(setting, code, reason):
    async with boot(make_server(), **{setting: 1}) as booted:
        client = booted.client()
        room = await client.join_or_create("echo")
        assert await refusal(client.join_or_create("echo")) == (code, reason)
        seat = await booted.server.reserve_seat("echo")
        assert await refusal(client.take_seat(seat)) == (code, None)
        async with connected(booted.url, upgrade("/p/r?sessionId=s&reconnectionToken=t")) as wire:
            assert await wire.close_code() == 4010, "a returning client should keep trying"

        await room.leave()
        async with asyncio.timeout(30):
            while not client.rooms:  # The place is free once the client has hung up.
                with suppress(ServerError):
                    await client.take_seat(seat)


async def test_one_address_full_of_sockets_does_not_keep_out_another():
    async with boot(make_server(), max_sockets_per_address=1) as booted:
        first = await client_at(booted, "192.0.2.1").join_or_create("echo")
        second = await client_at(booted, "192.0.2.2").join_or_create("echo")
        assert first.room_id == second.room_id


async def test_at_the_room_limit_existing_rooms_can_still_be_joined():
    async with boot(make_server(), max_rooms=1) as booted:
        room = await booted.client().create("echo")
        assert await refusal(booted.client().create("echo")) == (503, "unavailable")
        assert (await booted.client().join("echo")).room_id == room.room_id


async def test_a_reserved_seat_expires():
    async with boot(make_server(), frozen=True, seat_seconds=5) as booted:
        seat = await booted.server.reserve_seat("echo")
        await booted.advance(5)
        assert await refusal(booted.client().take_seat(seat)) == (524, None)


@pytest.mark.parametrize("path", ["/api/anything", "/matchmake/create/echo", "/auth/anonymous"])
async def test_bodies_are_limited_in_size_and_nesting(path):
    async with boot(make_server(), max_body_bytes=100, max_nesting=3) as booted:
        client = booted.client()
        await client.post(path, {"a": [[1], [2], [3]], "b": "[[[[" + "x" * 60})
        assert await refusal(client.post(path, {"a": "x" * 100})) == (413, "too_large")
        assert await refusal(client.post(path, {"a": [[[1]]]})) == (400, "invalid")


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        pytest.param("Content-Length: 99999999\r\n\r\n", 413, id="refused before it is sent"),
        pytest.param(
            f"Transfer-Encoding: chunked\r\n\r\n11000\r\n{'1' * 0x11000}\r\n", 413, id="chunked"
        ),
        pytest.param(f"Content-Length: 60000\r\n\r\n{'[' * 60000}", 400, id="bottomless"),
        pytest.param("Content-Length: 5\r\n\r\n{", 408, id="never finished"),
    ],
)
async def test_a_hostile_body_is_refused(booted, monkeypatch, rest, status):
    if status == 408:
        monkeypatch.setattr("relica.server.requests.BODY_SECONDS", 0.01)
    async with connected(booted.url, f"POST /api/anything HTTP/1.1\r\nHost: t\r\n{rest}") as wire:
        assert wire.head.startswith(b"HTTP/1.1 %d" % status)
        wire.writer.write_eof()


@pytest.mark.parametrize(
    ("trusted", "forwarded_for", "ip"),
    [
        ("none", "192.0.2.1", "127.0.0.1"),
        ("10.0.0.0/8", "192.0.2.1", "127.0.0.1"),
        ("127.0.0.1", "198.51.100.9, 192.0.2.1", "192.0.2.1"),
        ("127.0.0.1, 10.0.0.0/8", "198.51.100.9,192.0.2.1, 10.1.2.3", "192.0.2.1"),
        ("127.0.0.1", "192.0.2.1:4711", "192.0.2.1"),
        ("127.0.0.1", "[2001:DB8::7]:4711", "2001:db8::7"),
        ("127.0.0.1", "::ffff:192.0.2.1", "192.0.2.1"),
        ("127.0.0.1", "192.0.2.1, unknown", "127.0.0.1"),
    ],
)
async def test_only_a_trusted_proxy_can_name_the_client(trusted, forwarded_for, ip):
    async with boot(make_server(), trusted_proxies=trusted) as booted:
        room = await client_at(booted, forwarded_for).create("echo")
        assert (await room.wait_for("context"))["ip"] == ip
