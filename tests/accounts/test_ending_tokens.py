"""Whatever rests on a token ends with it, and nothing else does."""

import asyncio
import hmac
import sqlite3
import time
from contextlib import closing, suppress
from functools import partial
from types import SimpleNamespace

import aiohttp
import jwt
import pytest
from aiohttp import web

from relica import Refused
from relica.accounts import revocations, service
from relica.durable.serving import tokens as reconnection
from relica.server import account_id
from relica.store.tables import relica_steps
from relica.testing import ServerError, boot
from tests.accounts.game import (
    EMAIL,
    PASSWORD,
    SECRET,
    another_device,
    guest,
    make_server,
    member,
    reset_link,
    submit,
)
from tests.cluster.machines import Machines, mesh_of
from tests.server.wire import refusal
from tests.support.command import run_relica
from tests.support.hosted import Visitor
from tests.support.waiting import eventually

ENDED, BANNED = (401, "unauthorized"), (403, "banned")


async def log_out(booted, client):
    await client.post("/auth/logout")


async def log_out_everywhere(booted, client):
    await (await another_device(booted)).post("/auth/logout", {"everywhere": True})


async def register(booted, client):
    await booted.client(client.token).register(EMAIL, PASSWORD)


async def change_password(booted, client):
    form = {"password": PASSWORD, "newPassword": "another one"}
    await client.post("/auth/change-password", form)


async def reset_password(booted, client):
    assert await submit(await reset_link(booted), "another one") == 200


async def ban(booted, client):
    await booted.server.accounts.ban(client.id, "Selling gold")


async def sign_out_from_python(booted, client):
    await booted.server.accounts.sign_out(EMAIL)


async def delete(booted, client):
    await client.http("DELETE", "/auth/account")


EVENTS = [
    (member, log_out, ENDED),
    (guest, log_out, ENDED),
    (member, log_out_everywhere, ENDED),
    (guest, register, ENDED),
    (member, change_password, ENDED),
    (member, reset_password, ENDED),
    (member, sign_out_from_python, ENDED),
    (guest, delete, ENDED),
    (member, ban, BANNED),
    (guest, ban, BANNED),
]


async def rooms_of(client):
    rooms = [await client.create(name) for name in ("patient", "mine", "tug")]
    return [*rooms, (await Visitor(client, None).host("tally")).room]


async def assert_sent_away(room, code):
    assert await room.wait_closed() == 4002
    assert room.errors[-1].code == code


@pytest.mark.parametrize(("arrive", "event", "told"), EVENTS)
async def test_an_event_ends_the_token_its_sockets_and_their_ways_back(booted, arrive, event, told):
    client, bystander = await arrive(booted), await guest(booted)
    rooms, others = await rooms_of(client), await rooms_of(bystander)
    dropped = await client.create("patient")
    await dropped.ping()
    await dropped.drop()
    reserved = await client.post("/matchmake/create/echo")
    ticket = await Visitor(client, None).ticket(others[-1].room_id)

    await event(booted, client)

    for path in ("/whoami", "/auth/userdata"):
        assert await refusal(client.get(path)) == told
    for room in rooms:
        await assert_sent_away(room, told[0])
    for room in (*rooms, dropped):
        with pytest.raises(ServerError):
            await booted.client().reconnect(room.reconnection_token)
    with pytest.raises(ServerError):
        await booted.client().take_seat(reserved)
    latecomer = await booted.client().join_by_id(others[-1].room_id)
    await latecomer.send("ticket", ticket)
    await assert_sent_away(latecomer, 525)
    assert str(latecomer.errors[-1]).startswith(told[1])
    for room in others:
        await room.ping()
        assert room.close_code is None


async def test_signing_out_leaves_the_accounts_other_devices_alone(on_each_store):
    here, there = await member(on_each_store), await another_device(on_each_store)
    ended, kept = await here.create("mine"), await there.join_or_create("mine")
    await here.post("/auth/logout")

    await assert_sent_away(ended, 401)
    await kept.request("nap", {"ticks": 1})
    assert await there.get("/whoami") == here.id
    await on_each_store.client().reconnect(kept.reconnection_token)


async def test_a_misspelt_everywhere_is_refused_rather_than_half_obeyed(booted):
    client = await member(booted)
    assert await refusal(client.post("/auth/logout", {"everyWhere": True})) == (400, "invalid")
    assert await client.get("/whoami") == client.id


async def test_a_seat_cannot_be_moved_onto_another_accounts_token(booted):
    owner, other = await member(booted), await guest(booted)
    room = await other.take_seat(await owner.post("/matchmake/create/mine"))
    await owner.post("/auth/logout")

    await assert_sent_away(room, 401)
    assert (await refusal(other.reconnect(room.reconnection_token)))[0] == 524


async def test_a_seat_that_the_game_reserved_and_its_own_socket_end_too(booted):
    client = await member(booted)
    seat = await booted.server.reserve_seat("mine", account=client.id)
    room = await booted.client().take_seat(seat)
    headers = {"Authorization": f"Bearer {client.token}"}
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{booted.url}/feed", headers=headers) as socket,
    ):
        await socket.send_str("hello")
        assert await socket.receive_str() == "hello"
        await log_out_everywhere(booted, client)

        await socket.receive(30)
        assert socket.closed
    await assert_sent_away(room, 401)


async def test_a_socket_of_the_games_own_that_opens_late_ends_too():
    server, asked, go_on = make_server(), asyncio.Event(), asyncio.Event()

    @server.routes.get("/slow-feed")
    async def slow_feed(request):
        account_id(request)
        asked.set()
        await go_on.wait()
        await (socket := web.WebSocketResponse()).prepare(request)
        async for message in socket:
            await socket.send_str(message.data)
        return socket

    async with boot(server) as booted, aiohttp.ClientSession() as session:
        client = await guest(booted)
        room = await client.create("echo")
        headers = {"Authorization": f"Bearer {client.token}"}
        opening = asyncio.ensure_future(
            session.ws_connect(f"{booted.url}/slow-feed", headers=headers)
        )
        await asked.wait()
        await log_out(booted, client)
        await room.wait_closed()
        go_on.set()

        socket = await opening
        with suppress(ConnectionError):
            await socket.send_str("hello")
        await socket.receive(30)
        assert socket.closed


async def test_a_reconnection_token_expires_and_cannot_renew_itself(booted, monkeypatch):
    def on_day(day):
        monkeypatch.setattr(reconnection, "time", SimpleNamespace(time=lambda: now + day * 86400))

    now, client = time.time(), await guest(booted)
    room = await client.create("mine")
    on_day(29)
    bare = await booted.client().reconnect(room.reconnection_token)
    signed_in = await client.reconnect(room.reconnection_token)
    on_day(31)

    assert (await refusal(booted.client().reconnect(bare.reconnection_token)))[0] == 524
    await booted.client().reconnect(signed_in.reconnection_token)


async def test_every_process_follows_whichever_has_the_socket(postgres):
    machines = Machines(postgres.new_database())
    try:
        one, two = [await machines.start(make_server()) for _ in range(2)]
        await eventually(lambda: mesh_of(one).serving() and mesh_of(two).serving())
        client = await member(one)
        far = await two.server.matchmaker.create_room("patient")
        await eventually(lambda: one.server.matchmaker.find_rooms("patient"))
        rooms = [
            await client.join_by_id(far.room_id),
            await two.client(client.token).create("mine"),
        ]
        await client.post("/auth/logout")

        for room in rooms:
            await assert_sent_away(room, 401)
        assert await refusal(two.client(client.token).get("/whoami")) == ENDED
    finally:
        await machines.stop_all()


async def test_a_restart_remembers_all_and_a_request_asks_the_database_nothing(
    db_location, monkeypatch
):
    def only_heartbeats(fetch, sql, *params):
        assert "revocations" not in sql and "accounts" not in sql
        return fetch(sql, *params)

    monkeypatch.setattr(revocations, "_PAGE", 2)
    monkeypatch.setattr(service, "POLL_SECONDS", 600)
    async with boot(make_server(), db=db_location) as booted:
        kept, *ended = [await guest(booted) for _ in range(6)]
        await asyncio.gather(*(client.post("/auth/logout") for client in ended))
    async with boot(make_server(), db=db_location) as booted:
        await booted.server.accounts._running.prune()
        with monkeypatch.context() as patched:
            patched.setattr(
                booted.server.db, "fetch", partial(only_heartbeats, booted.server.db.fetch)
            )
            assert await booted.client(kept.token).get("/whoami") == kept.id
            for client in ended:
                assert await refusal(booted.client(client.token).get("/whoami")) == ENDED


async def test_an_ended_token_is_forgotten_only_after_it_has_expired(on_each_store, monkeypatch):
    client, accounts = await member(on_each_store), on_each_store.server.accounts._running
    await client.post("/auth/logout")
    kept = []
    for days in (29, 31):
        monkeypatch.setattr(service, "now_ms", lambda d=days: int(time.time() + d * 86400) * 1000)
        await accounts.prune()
        kept.append(len(await on_each_store.server.db.fetch("SELECT 1 FROM relica_revocations")))

    assert kept == [1, 0]


async def test_another_services_token_counts_by_when_it_was_issued(booted):
    client = await member(booted)

    def issued(seconds_ago):
        claims = {"sub": client.id, "iat": time.time() - seconds_ago}
        return booted.client(jwt.encode(claims, SECRET)).get("/whoami")

    assert await issued(60) == client.id
    await client.post("/auth/logout", {"everywhere": True})
    await asyncio.sleep(0.01)
    assert await refusal(issued(60)) == ENDED
    assert await issued(0) == client.id


async def test_a_token_that_ended_under_one_key_has_ended_under_the_other(tmp_path):
    db = tmp_path / "relica.db"
    async with boot(make_server(), db=db, secret=SECRET) as booted:
        old = (await member(booted)).token
    async with boot(make_server(), db=db, secret=SECRET[::-1], second_secret=SECRET) as booted:
        new = (await booted.client(old).get("/auth/userdata"))["token"]
        await booted.client(new).post("/auth/logout")

        assert await refusal(booted.client(old).get("/whoami")) == ENDED


async def test_released_tokens_work_until_an_event(tmp_path):
    db = tmp_path / "relica.db"
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(
            f"""{relica_steps("sqlite")[0]}
            CREATE TABLE relica_versions (component TEXT PRIMARY KEY, version BIGINT NOT NULL);
            INSERT INTO relica_versions VALUES ('relica', 1);
            INSERT INTO accounts VALUES ('bo', NULL, NULL, NULL, 0), ('ann', '{EMAIL}', '', '', 0);
            """
        )
    async with boot(make_server(), db=db, secret=SECRET) as booted:
        expiry = int(time.time()) + 600
        bo, ann_as_guest, ann, anns_phone = (
            booted.client(jwt.encode(claims, SECRET))
            for claims in (
                {"sub": "bo"},
                {"sub": "ann"},
                {"sub": "ann", "exp": expiry},
                {"sub": "ann", "exp": expiry + 1},
            )
        )
        assert (await bo.get("/auth/userdata"))["user"]["anonymous"]
        assert await refusal(ann_as_guest.get("/auth/userdata")) == ENDED
        await ann.post("/auth/logout")
        assert await refusal(ann.get("/whoami")) == ENDED
        assert (await anns_phone.get("/auth/userdata"))["user"]["email"] == EMAIL
        await booted.server.accounts.sign_out(EMAIL)
        assert await refusal(anns_phone.get("/whoami")) == ENDED


async def test_a_released_reconnection_token_works_for_its_signed_in_owner(booted):
    owner, stranger = await guest(booted), await guest(booted)
    room = await owner.create("mine")
    claim = f"{room.session_id}.{(await owner.get('/me'))['id']}"
    key = hmac.digest(SECRET.encode(), b"reconnection", "sha256")
    signature = hmac.digest(key, f"{room.room_id}.{claim}".encode(), "sha256")[:16].hex()
    token = f"{room.room_id}:{claim}.{signature}"

    for other in (stranger, booted.client()):
        assert (await refusal(other.reconnect(token)))[0] == 525
    again = await owner.reconnect(token)
    await again.request("nap", {"ticks": 1})
    await owner.post("/auth/logout")
    await assert_sent_away(again, 401)
    assert (await refusal(owner.reconnect(token)))[0] == 525


async def test_a_banned_player_is_told_why_wherever_they_try(on_each_store):
    booted, accounts = on_each_store, on_each_store.server.accounts
    client = await member(booted)
    room = await client.create("echo")
    await accounts.ban(" ANN@example.com", "Selling\ngold")

    await assert_sent_away(room, 403)
    told = [room.errors[-1]]
    for attempt in (
        client.get("/auth/userdata"),
        client.create("echo"),
        client.register("fresh@example.com", PASSWORD),
        another_device(booted),
    ):
        with pytest.raises(ServerError) as caught:
            await attempt
        told.append(caught.value)
    assert {(each.code, str(each)) for each in told} == {
        (403, "this account is banned: Selling gold")
    }
    assert await refusal(another_device(booted, "a guess")) == (401, "wrong_password")
    assert (await accounts.find(client.id)).ban == "Selling gold"

    await accounts.unban(client.id)
    assert await refusal(client.get("/whoami")) == ENDED
    assert await (await another_device(booted)).get("/whoami") == client.id


async def test_a_ban_needs_an_account_and_a_reason(booted):
    client = await guest(booted)
    for who, reason, word in (("nobody\0", "Spam", "not_found"), (client.id, " ", "invalid")):
        with pytest.raises(Refused) as caught:
            await booted.server.accounts.ban(who, reason)
        assert caught.value.reason == word


async def test_the_command_bans_and_unbans_a_guest_beside_a_live_server(on_each_store, db_location):
    async def relica(*arguments):
        arguments += ("tests.server.game:server", "--db", db_location)
        done = await asyncio.to_thread(run_relica, "accounts", *arguments)
        return done.returncode, done.stdout + done.stderr

    async def is_let_in():
        (answer,) = await asyncio.gather(client.get("/whoami"), return_exceptions=True)
        return answer == client.id

    client = await guest(on_each_store)
    room = await client.create("echo")

    why = ("--reason", "Spam", "--message", "Spam\x1b[2J")
    assert await relica("ban", client.id, *why) == (0, f"Banned {client.id}\n")
    await assert_sent_away(room, 403)
    listed, unknown = await asyncio.gather(relica("bans"), relica("show", "bo@example.com"))
    assert listed == (0, f"{client.id}\tSpam\\x1b[2J\n")
    assert unknown == (1, "relica: there is no account 'bo@example.com'\n")
    await relica("unban", client.id)
    await eventually(is_let_in)
