import asyncio
import gc
import zlib

import pytest
from aiohttp import web

from relica.protocol import websocket as frames
from relica.protocol.frames import PING, data_frame, error_frame
from relica.server.late_refusals import NO_ROOM
from relica.server.sockets import BURST_SECONDS, Socket
from relica.testing import boot
from tests.server.game import make_server
from tests.server.wire import KEY, connected, deflate, eventually, joined, refusal, upgrade

OFFER = "permessage-deflate; client_max_window_bits"


async def test_the_handshake_gives_the_proof_of_rfc_6455(booted):
    async with connected(booted.url, upgrade("/")) as wire:
        assert b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n" in wire.head


async def test_a_handshake_that_breaks_rfc_6455_is_refused(booted):
    for right, wrong, status in [
        (KEY, "short", b"400"),
        (KEY, "!" * 22 + "==", b"400"),
        (KEY, "A" * 24, b"400"),
        (KEY, f"{KEY}\r\nSec-WebSocket-Key: {KEY}", b"400"),
        ("Connection: Upgrade", "Connection: keep-alive", b"400"),
        ("Host: test\r\n", "", b"400"),
        ("HTTP/1.1", "HTTP/1.0", b"400"),
        ("GET", "POST", b"400"),
        (OFFER, "permessage-deflate;;", b"400"),
        ("Version: 13", "Version: 8", b"426"),
        ("Connection: Upgrade", "Connection: keep-alive, upgrade", b"101"),
    ]:
        async with connected(booted.url, upgrade("/", OFFER).replace(right, wrong)) as wire:
            assert wire.head.split()[1] == status, wrong
            assert (b"Sec-WebSocket-Version: 13" in wire.head) == (status == b"426")


async def test_a_close_reason_that_is_not_utf_8_gets_1007(booted):
    async with joined(booted) as (wire, _):
        wire.send((1000).to_bytes(2) + b"\xed\xa0\x80", frames.CLOSE)
        assert await wire.close_code() == 1007


async def test_a_cookie_of_9_kb_joins(booted):
    client = booted.client()
    client.headers["Cookie"] = "site=" + "a" * 9000
    assert await (await client.create("echo")).request("echo", 1) == 1


@pytest.mark.parametrize("session_id", ["", "%C3%A9", "A", "kgE"])
async def test_a_made_up_refusal_is_an_expired_seat(booted, session_id):
    async with connected(booted.url, upgrade(f"/x/{NO_ROOM}?sessionId={session_id}")) as wire:
        assert (await wire.receive())[1] == error_frame(524, "there is no such seat")


async def test_the_latency_socket_answers_pings_and_leaves_the_page_at_root_alone():
    server = make_server()

    @server.routes.get("/")
    async def page(request):
        return web.Response(text="the game")

    async with boot(server) as booted, connected(booted.url, upgrade("/")) as wire:
        wire.send(PING)
        assert await wire.receive() == (0x82, PING)
        assert await booted.client().get("/") == "the game"
        assert await wire.close_code() == 1000


async def test_a_large_broadcast_is_deflated_once_and_only_for_those_who_asked(booted, monkeypatch):
    calls, original = [], frames.deflated_frame
    monkeypatch.setattr(frames, "deflated_frame", lambda data: calls.append(1) or original(data))
    small, large = data_frame("m", "a" * 100), data_frame("m", "a" * 5000)
    async with (
        joined(booted, OFFER) as (first, room),
        joined(booted, OFFER) as (second, _),
        joined(booted) as (plain, _),
        joined(booted, "permessage-deflate; server_max_window_bits=9") as (narrow, _),
    ):
        room.broadcast("m", "a" * 100)
        room.broadcast("m", "a" * 5000)
        for wire in (first, second):
            assert await wire.receive() == (0x82, small)
            flags, packed = await wire.receive()
            assert (flags, zlib.decompressobj(-15).decompress(packed)) == (0xC2, large)
        for wire in (plain, narrow):
            assert [await wire.receive(), await wire.receive()] == [(0x82, small), (0x82, large)]
    assert len(calls) == 1


async def test_deflate_can_be_switched_off():
    async with boot(make_server(), deflate_from_bytes=0) as booted, joined(booted, OFFER) as ends:
        assert b"permessage-deflate" not in ends[0].head


async def test_an_empty_close_is_echoed_empty_and_counts_as_a_drop(booted):
    async with joined(booted) as (wire, room):
        wire.send(b"", frames.CLOSE)
        assert await wire.closing() == b""
        assert await room.departures.get() == 1005


async def test_a_cut_connection_is_1006_to_the_room(booted):
    async with joined(booted) as (_, room):
        pass
    assert await room.departures.get() == 1006


@pytest.mark.parametrize(("asked", "sent"), [(4321, 4321), (7, 4002), (70000, 4002)])
async def test_a_kick_always_has_a_code_that_a_browser_accepts(booted, asked, sent):
    async with joined(booted) as (wire, room):
        room.clients[0].send("bye")
        room.clients[0].leave(asked)
        assert await wire.receive() == (0x82, data_frame("bye"))
        assert await wire.close_code() == sent


async def test_bad_frames_end_one_socket_and_touch_no_other(booted):
    async with joined(booted) as (wire, room):
        bystander = await booted.client().join_by_id(room.room_id)
        wire.send(b"hello", frames.TEXT)
        assert (
            await wire.closing() == (1003).to_bytes(2) + b"Colyseus messages are binary, not text"
        )
        assert await bystander.request("echo", 1) == 1


async def test_a_websocket_ping_gets_its_pong(booted):
    async with joined(booted) as (wire, _):
        wire.send(b"abc", frames.PING)
        assert await wire.receive() == (0x8A, b"abc")


async def test_a_silent_socket_is_cut_after_two_pings_and_one_that_answers_stays():
    async with boot(make_server(), heartbeat_seconds=0.2) as booted:
        alive = await booted.client().join_or_create("echo")
        async with joined(booted) as (wire, room):
            assert await room.departures.get() == 1006
            assert [(await wire.receive())[0] for _ in range(2)] == [0x89] * 2
        assert await alive.request("echo", 1) == 1


async def test_a_slow_download_outlasts_the_heartbeat_and_silence_after_it_does_not():
    async with boot(make_server(), heartbeat_seconds=0.1) as booted, joined(booted) as (wire, room):
        room.broadcast("state", bytes(900_000))
        while (await wire.receive())[0] == 0x89:
            pass
        # As if it were still on its way, the pings behind it go unanswered.
        pings = [await wire.receive() for _ in range(6)]
        assert room.departures.empty()
        wire.send(pings[-1][1], frames.PONG)
        assert await asyncio.wait_for(room.departures.get(), 30) == 1006


@pytest.mark.parametrize(("last_bytes", "pings"), [(190_000, 2), (590_000, 6)])
async def test_a_busy_client_that_dies_is_judged_by_the_pace_it_kept(last_bytes, pings):
    async with boot(make_server(), heartbeat_seconds=3) as booted, joined(booted) as (wire, room):
        socket = room.clients[0].deliver.__self__
        socket._sockets._timer.cancel()  # The test beats in its place.
        for _ in range(2):
            room.broadcast("state", bytes(200_000))
            socket.ping()
            while (frame := await wire.receive())[0] != 0x89:
                pass
            wire.send(frame[1], frames.PONG)
            wire.send(PING)
            await wire.receive()

        room.broadcast("state", bytes(last_bytes))
        for _ in range(pings + 1):
            assert socket._close_code is None
            socket.ping()
        assert socket._close_code == 1006


async def test_a_reader_that_stalls_is_dropped_and_the_rest_hear_everything():
    async with (
        boot(make_server(), max_send_buffer_bytes=500_000, deflate_from_bytes=0) as booted,
        joined(booted) as (_, room),
    ):
        reader = await booted.client().join_by_id(room.room_id)
        for n in range(1000):
            room.broadcast("bulk", [n, bytes(100_000)])
            assert (await reader.wait_for("bulk"))[0] == n
            if not room.departures.empty():
                break
        assert room.departures.get_nowait() == 1006
        assert [client.session_id for client in room.clients] == [reader.session_id]


@pytest.mark.parametrize(("limit", "size"), [(1000, 1000), (0, 200_000)])
async def test_a_message_up_to_the_limit_passes(limit, size):
    async with boot(make_server(), max_message_bytes=limit) as booted:
        room = await booted.client().create("echo")
        await room.send("echo", bytes(size - 9))
        assert len(await room.wait_for("echo")) == size - 9


async def test_a_message_past_the_limit_closes_with_1009_and_says_why():
    async with boot(make_server(), max_message_bytes=1000) as booted, joined(booted) as (wire, _):
        wire.send(bytes(1001))
        assert await wire.closing() == (1009).to_bytes(2) + b"a message may have at most 1000 bytes"


async def test_nesting_in_a_message_is_limited():
    async with boot(make_server(), max_nesting=3) as booted:
        room = await booted.client().create("echo")
        assert await room.request("echo", [[[1]]]) == [[[1]]]
        assert await refusal(room.request("echo", [[[[1]]]])) == (None, "invalid_payload")


@pytest.mark.parametrize("opcode", [frames.BINARY, frames.PING])
async def test_a_burst_passes_but_a_flood_of_any_frame_is_refused(opcode):
    async with (
        boot(make_server(), max_messages_per_second=4) as booted,
        joined(booted) as (wire, _),
    ):
        for _ in range(4 * BURST_SECONDS):
            wire.send(PING, opcode)
            assert (await wire.receive())[1] == PING
        for _ in range(1000):
            wire.send(PING, opcode)
        assert await wire.closing() == (4002).to_bytes(2) + b"more than 4 messages a second"


async def test_large_messages_use_up_the_allowance_by_their_inflated_size(booted):
    bomb = deflate(data_frame("sink", bytes(60_000)))
    async with joined(booted, OFFER) as (wire, room):
        room.on_message("sink", lambda client: None)
        for _ in range(500):
            wire.send(bomb, deflated=True)
        assert await wire.closing() == (4002).to_bytes(2) + b"more than 300 messages a second"


async def test_the_allowance_of_messages_refills():
    async with boot(make_server(), max_messages_per_second=100) as booted:
        room = await booted.client().create("echo")
        await asyncio.gather(*(room.ping() for _ in range(100 * BURST_SECONDS - 1)))
        await asyncio.sleep(0.2)
        await asyncio.gather(*(room.ping() for _ in range(15)))
        assert room.close_code is None


async def test_a_socket_needs_no_task_and_is_freed_when_it_ends(booted):
    def sockets():
        gc.collect()
        return sum(type(thing) is Socket for thing in gc.get_objects())

    before, tasks = sockets(), len(asyncio.all_tasks())
    async with joined(booted):
        await eventually(lambda: len(asyncio.all_tasks()) == tasks)
        assert sockets() == before + 1
    await eventually(lambda: sockets() == before)


async def test_messages_stay_whole_and_in_order_when_the_kernel_takes_only_part():
    async with (
        boot(make_server(), max_send_buffer_bytes=0) as booted,
        joined(booted) as (wire, room),
    ):
        for _ in range(2):  # The second time, the socket has caught up and falls behind again.
            payloads = [bytes([n]) * (3 if n % 2 else 1_000_003) for n in range(24)]
            for payload in payloads:
                room.broadcast("m", payload)
            for n, payload in enumerate(payloads):
                assert await wire.receive() == (0x82, data_frame("m", payload))
                room.broadcast("late", n)
            for n in range(len(payloads)):
                assert await wire.receive() == (0x82, data_frame("late", n))
