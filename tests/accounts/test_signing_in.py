import asyncio
import threading
import time

import jwt
import pytest

from relica.accounts import passwords
from relica.testing import boot
from tests.accounts.game import EMAIL, PASSWORD, SECRET
from tests.server.game import make_server
from tests.server.wire import refusal
from tests.support.postgres import Cluster


async def whose(booted, token):
    return (await booted.client(token).get("/auth/userdata"))["user"]


async def test_a_guest_who_registers_keeps_the_account(on_each_store):
    booted = on_each_store
    client = booted.client()
    guest = await client.sign_in_anonymously({"name": " Ann 👩‍🚀 "})
    member = await client.register(EMAIL, PASSWORD)

    assert member == {"id": guest["id"], "email": EMAIL, "name": "Ann 👩‍🚀", "anonymous": False}
    assert await booted.client().sign_in(EMAIL, PASSWORD) == member


async def test_registering_again_while_signed_in_never_overwrites_an_account(booted):
    client = booted.client()
    first = await client.register(EMAIL, PASSWORD)
    second = await client.register("bob@example.com", "another")

    assert first["id"] != second["id"]
    assert await client.sign_in(EMAIL, PASSWORD) == first


async def test_a_guest_who_asks_for_a_taken_email_stays_a_guest(on_each_store):
    booted = on_each_store
    await booted.client().register(EMAIL, PASSWORD)
    client = booted.client()
    guest = await client.sign_in_anonymously()

    assert await refusal(client.register(EMAIL.upper(), "another")) == (409, "email_taken")
    assert await whose(booted, client.token) == guest


async def test_of_simultaneous_sign_ups_for_one_email_one_wins(on_each_store):
    attempts = [on_each_store.client().register(EMAIL, PASSWORD) for _ in range(3)]
    outcomes = await asyncio.gather(*attempts, return_exceptions=True)

    assert sorted(getattr(outcome, "code", 200) for outcome in outcomes) == [200, 409, 409]


async def test_an_email_and_a_password_work_however_a_device_types_them(booted):
    member = await booted.client().register(" Ann@Example.COM\n", "caf\u00e9 au lait")

    assert member["email"] == EMAIL
    for typed in ("\u200eANN@example.com\u00a0", "\uff41nn\uff20example.com"):
        assert await booted.client().sign_in(typed, "cafe\u0301 au lait") == member


async def test_a_bad_form_is_refused_and_stores_nothing(booted):
    client = booted.client()
    for email in ("ann", "ann@example", "a n@example.com", "a@b@c.d", "a\0@example.com", 7):
        assert await refusal(client.register(email, PASSWORD)) == (400, "invalid")
    for password in ("short", "x" * 1025, None):
        assert await refusal(client.register(EMAIL, password)) == (400, "invalid")
    for name in ("a\0b", "x" * 65, ["Ann"]):
        assert await refusal(client.sign_in_anonymously({"name": name})) == (400, "invalid")
    assert await booted.server.db.fetch("SELECT id FROM accounts") == []


async def test_an_unknown_email_and_a_wrong_password_look_alike(booted):
    client = booted.client()
    await client.register(EMAIL, PASSWORD)

    assert await refusal(client.sign_in(EMAIL, "wrong")) == (401, "wrong_password")
    assert await refusal(client.sign_in("bob@example.com", PASSWORD)) == (401, "wrong_password")
    [(stored,)] = await booted.server.db.fetch("SELECT password_hash FROM accounts")
    assert stored.startswith("$argon2id$")


async def test_a_token_outlives_a_restart_but_is_no_good_on_another_database(db_location):
    server, db = make_server(), db_location
    async with boot(server, db=db) as booted:
        client = booted.client()
        guest = await client.sign_in_anonymously()
    async with boot(server, db=db) as booted:
        assert await whose(booted, client.token) == guest
    async with boot(server) as booted:
        assert await refusal(booted.client(client.token).post("/api/orders")) == (
            401,
            "unauthorized",
        )


async def test_only_a_fresh_token_signed_with_the_secret_names_an_account():
    async with boot(make_server(), secret=SECRET, token_days=2) as booted:
        client = booted.client()
        account = (await client.sign_in_anonymously())["id"]
        assert jwt.decode(client.token, SECRET, ["HS256"]) == {"sub": account}
        await client.register(EMAIL, PASSWORD)
        claims = jwt.decode(client.token, SECRET, ["HS256"])
        assert claims["exp"] == pytest.approx(time.time() + 2 * 86400, abs=600)

        for token in (
            "nonsense",
            jwt.encode(claims, SECRET[::-1]),
            jwt.encode(claims, None, "none"),
            jwt.encode({**claims, "exp": 1}, SECRET),
            jwt.encode({"sub": 7}, SECRET),
        ):
            assert await refusal(whose(booted, token)) == (401, "unauthorized")
            room = await booted.client(token).create("echo")
            assert (await room.wait_for("context"))["account"] is None
        unknown = jwt.encode({"sub": "nobody"}, SECRET)
        assert await refusal(whose(booted, unknown)) == (401, "unauthorized")


async def test_without_the_database_signing_in_is_503_and_tokens_still_open_rooms():
    with Cluster(fsync="off") as cluster:
        async with boot(make_server(), db=cluster.new_database()) as booted:
            client = booted.client()
            account = (await client.sign_in_anonymously())["id"]
            cluster.stop("immediate")

            assert await refusal(booted.client().sign_in_anonymously()) == (503, "unavailable")
            assert (await (await client.create("echo")).wait_for("context"))["account"] == account


async def test_hashing_leaves_the_loop_free_and_its_queue_is_bounded(booted, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(passwords, "MAX_WAITING", 2)
    monkeypatch.setattr(passwords, "_matches", lambda *_: not release.wait(30))
    attempts = [refusal(booted.client().sign_in(EMAIL, PASSWORD)) for _ in range(3)]
    first, *rest = asyncio.as_completed(attempts)

    assert await first == (503, "busy")
    assert await booted.client().get("/__healthcheck") == "OK"
    release.set()
    assert [await attempt for attempt in rest] == [(401, "wrong_password")] * 2
