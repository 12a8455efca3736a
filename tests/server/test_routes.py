import logging

import aiohttp
import pytest
from aiohttp import web
from prometheus_client import Gauge
from prometheus_client.parser import text_string_to_metric_families

from relica import MatchmakeError, Room, Server
from relica.testing import ServerError, boot
from tests.server.game import make_server
from tests.server.wire import connected, refusal, upgrade


async def test_a_route_gets_the_account_and_a_validated_body(booted):
    client = booted.client()
    assert await refusal(client.post("/api/orders", {"item": "axe"})) == (401, "unauthorized")
    account = (await client.sign_in_anonymously())["id"]

    reply = await client.post("/api/orders", {"item": "axe"})
    assert reply == {"buyer": account, "order": {"item": "axe", "count": 1}}
    with pytest.raises(ServerError, match=r"Expected `int`, got `str` - at `\$.count`"):
        await client.post("/api/orders", {"item": "axe", "count": "two"})


@pytest.mark.parametrize("body", [b"{", b'{"a": \xff}', b'{"a": "\\ud8"}', b"[1]", b"1e999"])
async def test_a_body_that_is_not_a_json_object_is_400(booted, body):
    async with aiohttp.request("POST", f"{booted.url}/matchmake/create/echo", data=body) as reply:
        assert reply.status == 400
        assert (await reply.json()).keys() == {"error", "reason", "code"}


@pytest.mark.parametrize(
    ("path", "status", "reason", "text"),
    [
        ("/api/raise/too_poor", 409, "too_poor", "the rules say no"),
        ("/api/raise/forbidden", 403, "forbidden", "the rules say no"),
        ("/api/raise/gone", 410, "gone", "it was sold"),
        ("/api/raise/outage", 503, "unavailable", "the database is unavailable; try again shortly"),
        ("/api/raise/bug", 500, "internal", "the server failed; its log has the cause"),
        ("/no/where", 404, "not_found", "404: Not Found"),
        ("/metrics", 404, "not_found", "404: Not Found"),
        ("/auth/login", 405, "method_not_allowed", "405: Method Not Allowed"),
    ],
)
async def test_every_error_is_json_that_a_page_can_read(booted, path, status, reason, text):
    origin = {"Origin": "https://game.example"}
    async with aiohttp.request("GET", booted.url + path, headers=origin) as reply:
        assert reply.status == status
        assert await reply.json() == {"error": text, "reason": reason, "code": status}
        assert reply.headers["Access-Control-Allow-Origin"] == "https://game.example"


async def test_a_raised_redirect_is_followed(booted):
    assert await booted.client().get("/api/raise/moved") == "OK"


@pytest.mark.parametrize("origin", ["https://game.example", "https://other.example"])
async def test_origins_can_be_restricted(origin):
    async with (
        boot(make_server(), origins="https://Game.example/, http://localhost:5173") as booted,
        aiohttp.request("OPTIONS", f"{booted.url}/auth/login", headers={"Origin": origin}) as reply,
    ):
        assert ("Access-Control-Allow-Origin" in reply.headers) == ("game" in origin)


async def test_only_our_own_pages_and_named_ones_bring_the_browsers_credentials():
    def seen_in(headers):
        return [headers.get("cookie"), headers.get("authorization")]

    class Nosy(Room):
        def on_join(self, client, options):
            heard.append(seen_in(client.context.headers))

    server, heard, ambient = make_server(), [], ["session=ann", "Basic YTpi"]
    server.define("nosy", Nosy)

    @server.routes.post("/api/me")
    async def me(request):
        return web.json_response([*seen_in(request.headers), dict(request.cookies)])

    settings = {"origins": "*,https://named.example", "public_url": "https://public.example/a"}
    async with boot(server, **settings) as booted, aiohttp.ClientSession(booted.url) as http:
        for page, trusted in (
            ({}, True),
            ({"Origin": booted.url}, True),
            ({"Origin": "https://named.example"}, True),
            ({"Origin": "https://public.example"}, True),
            ({"Origin": "https://proxied.example", "Sec-Fetch-Site": "same-origin"}, True),
            ({"Origin": booted.url, "Sec-Fetch-Site": "cross-site"}, False),
            ({"Origin": "https://other.example"}, False),
            ({"Origin": "null"}, False),
        ):
            headers = {"Cookie": ambient[0], "Authorization": ambient[1], **page}
            expected = ambient if trusted else [None, None]
            reply = await http.post("/api/me", headers=headers)
            assert await reply.json() == [*expected, {"session": "ann"} if trusted else {}], page
            assert ("Access-Control-Allow-Credentials" in reply.headers) == bool(page)

            reply = await http.post("/matchmake/create/nosy", json={}, headers=headers)
            path = "/{processId}/{roomId}?sessionId={sessionId}".format(**await reply.json())
            async with http.ws_connect(path, headers=headers) as socket:
                await socket.receive()
            assert heard.pop() == expected, page

        headers = {"Origin": "https://other.example", "Cookie": "a=b", "Authorization": "Bearer t"}
        assert await (await http.post("/api/me", headers=headers)).json() == [None, "Bearer t", {}]


async def test_a_game_can_have_a_websocket_of_its_own():
    server = make_server()

    @server.routes.get("/admin/feed")
    async def feed(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_str("news")
        return socket

    async with boot(server) as booted, connected(booted.url, upgrade("/admin/feed")) as wire:
        assert await wire.receive() == (0x81, b"news")


async def test_a_seat_reserved_by_the_server_belongs_to_the_account_it_names(booted):
    seat = await booted.server.reserve_seat("echo", account="ann")
    room = await booted.client().take_seat(seat)

    assert (await room.wait_for("context"))["account"] == "ann"


async def test_hooks_run_around_the_rooms_with_the_database_open():
    server, events = make_server(), []

    class Noted(Room):
        def on_dispose(self):
            events.append("disposed")

    server.define("noted", Noted)
    server.on_startup(lambda: events.append("started"))

    @server.on_shutdown
    async def stopped():
        events.append((await server.db.fetch("SELECT 'stopped'"))[0][0])

    async with boot(server) as booted:
        room = await booted.client().create("noted")
    assert events == ["started", "disposed", "stopped"]
    assert room.close_code == 4001


async def test_no_log_holds_a_token_a_password_or_a_query_string(booted, caplog):
    caplog.set_level(logging.DEBUG)
    bearer = "Host: t\r\nAuthorization: Bearer SECRET"
    for request in (
        f"GET /api/raise/bug?token=SECRET HTTP/1.1\r\n{bearer}\r\n\r\n",
        f"GET /a?_authToken=SECRET HTTP/9\r\n{bearer}\r\n\r\n",
        f"GET /a?_authToken=SECRET{'x' * 9000} HTTP/1.1\r\n\r\n",
        f"GET /a?_authToken=SECRET \x01 HTTP/1.1\r\n{bearer}\r\n\r\n",
        f"GET http://[SECRET/?SECRET HTTP/1.1\r\n{bearer}\r\n\r\n",
        f"GET /a HTTP/1.1\r\n{bearer}\x00\r\n\r\n",
        f"GET /a HTTP/1.1\r\n{bearer}{'x' * 9000}\r\n\r\n",
        f"GET /auth/userdata HTTP/1.1\r\n{bearer}\udcff\r\nOrigin: \udcff\r\n\r\n",
        "POST /auth/login HTTP/1.1\r\nHost: t\r\nTransfer-Encoding: chunked\r\n\r\nSECRET\r\n",
        'POST /auth/login HTTP/1.1\r\nHost: t\r\nContent-Length: 19\r\n\r\n{"password":"SECRET',
        upgrade("/p/r?sessionId=SECRET&reconnectionToken=SECRET&_authToken=SECRET"),
    ):
        async with connected(booted.url, request):
            pass

    assert "SECRET" not in caplog.text
    errors = [record.getMessage() for record in caplog.records if record.levelno > logging.INFO]
    assert errors == ["GET '/api/raise/bug' failed"]


async def test_metrics_need_their_token_and_count_what_happened():
    server = make_server()
    Gauge("game_dragons", "Dragons alive.", registry=server.registry).set(3)
    async with boot(server, metrics_token="peek") as booted:
        room = await booted.client().create("echo")
        await room.request("echo", "hello")
        assert await refusal(booted.client("guess").get("/metrics")) == (401, "unauthorized")
        text = await booted.client("peek").get("/metrics")

    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    found = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert found["relica_rooms",] == found["relica_sockets",] == found["relica_seats",] == 1
    assert found["relica_sent_messages_total",] == 4
    assert found["relica_sent_bytes_total",] == room.bytes_received + 4 * 2
    assert found["relica_refusals_total", "unauthorized"] == 1
    assert found["game_dragons",] == 3
    assert ("relica_loop_stall_seconds_bucket", "0.02") in found


async def test_a_refusal_past_599_holds_no_seat_and_never_has_an_empty_error():
    class Barred(Room):
        @staticmethod
        def on_auth(token, options, context):
            raise MatchmakeError(4001, "")

    server = Server()
    server.define("barred", Barred)
    async with boot(server) as booted:
        reply = await booted.client().post("/matchmake/create/barred")
        assert (reply["code"], reply["error"]) == (4001, "refused")  # 0.16 takes "" for success.
        assert await refusal(booted.client().create("barred")) == (4001, "matchmaking")
        assert await server.matchmaker.find_rooms() == []


async def test_an_empty_room_name_is_an_unknown_one(booted):
    assert await refusal(booted.client().join_or_create("")) == (520, "matchmaking")


async def test_only_a_whole_number_past_64_bits_becomes_a_float(booted):
    room = await booted.client().create("echo", {"n": [2**64 - 1, {"huge": 10**20}]})
    options = booted.server.matchmaker.get_room_by_id(room.room_id).options
    assert repr(options["n"]) == repr([2**64 - 1, {"huge": 1e20}])
    assert await refusal(booted.client().create("echo", {"n": 10**400})) == (400, "invalid")
