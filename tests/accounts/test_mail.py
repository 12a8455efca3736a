"""Resetting a password and confirming an email."""

import asyncio
import email
import email.policy
import re
import time
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from relica import SetupError
from relica.accounts import mail, mailed_links
from relica.testing import boot
from tests.accounts.game import (
    EMAIL,
    PASSWORD,
    another_device,
    make_server,
    member,
    next_link,
    reset_link,
    submit,
)
from tests.server.wire import refusal
from tests.support.waiting import eventually

NEW = "a new pässword & more"


@asynccontextmanager
async def smtp_server():
    """Its port, and a queue of what it is sent by someone who has logged in."""
    inbox = asyncio.Queue()

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            inbox.put_nowait(envelope)
            return "250 OK"

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (b"game@example.com", b"p/ss"), handled=False)

    def connection():
        options = {"auth_required": True, "auth_require_tls": False, "hostname": "localhost"}
        return SMTP(Handler(), authenticator=check, **options)

    async with await asyncio.get_running_loop().create_server(connection, "127.0.0.1") as server:
        yield (
            f"smtp://game%40example.com:p%2Fss@127.0.0.1:{server.sockets[0].getsockname()[1]}",
            inbox,
        )


def forgot(client, address=EMAIL):
    return client.post("/auth/forgot-password", {"email": address})


async def opened(link):
    async with aiohttp.request("GET", link) as reply:
        return reply.status, await reply.text()


def left_in(outbox):
    return [outbox.get_nowait() for _ in range(outbox.qsize())]


@pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")
async def test_a_link_sent_by_smtp_resets_the_password():
    async with (
        smtp_server() as (url, inbox),
        boot(make_server(mail=False), smtp_url=url, mail_from="Mïne <mine@example.com>") as booted,
    ):
        await member(booted)
        await asyncio.wait_for(inbox.get(), 30)
        assert await forgot(booted.client(), " ANN@example.com") is True
        envelope = await asyncio.wait_for(inbox.get(), 30)
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        link = re.search(r"http\S+", message.get_body(["plain"]).get_content())[0]

        assert (envelope.mail_from, envelope.rcpt_tos) == ("mine@example.com", [EMAIL])
        assert message["From"] == "Mïne <mine@example.com>"
        assert f'href="{link}"' in message.get_body(["html"]).get_content()
        assert await submit(link, NEW) == 200
        await another_device(booted, NEW)


@pytest.mark.filterwarnings("ignore:Requiring AUTH")
async def test_mail_to_another_machine_is_never_sent_unencrypted(monkeypatch, caplog):
    monkeypatch.setattr(mail, "is_loopback", lambda host: False)
    async with smtp_server() as (url, inbox), boot(make_server(mail=False), smtp_url=url) as booted:
        await member(booted)
        await eventually(lambda: "STARTTLS" in caplog.text)

    assert inbox.empty()
    assert "token=" not in caplog.text


async def test_without_a_way_to_send_the_route_says_so_and_registering_works():
    async with boot(make_server(mail=False)) as booted:
        client = await member(booted)
        for call in (forgot(client), client.post("/auth/send-confirmation")):
            assert await refusal(call) == (501, "not_configured")
        assert await client.get("/auth/methods") == {"mail": False, "providers": []}


@pytest.mark.parametrize(
    "settings",
    [
        {"smtp_url": "mail.example.com"},
        {"smtp_url": "smtp://me:SEC/RET@mail.example.com"},
        {"smtp_url": "smtp://mail.example.com", "mail_from": "a@example.com\nBcc: b@example.com"},
        {"public_url": "example.com"},
    ],
)
async def test_a_bad_setting_is_named_at_the_start_without_its_secret(settings):
    with pytest.raises(SetupError, match=list(settings)[-1]) as caught:
        async with boot(make_server(mail=False), **settings):
            pass
    assert "SEC" not in str(caught.value)


async def test_a_reset_link_survives_looking_and_mistakes_but_works_once(on_each_store):
    booted = on_each_store
    await member(booted)
    link, sibling = await reset_link(booted), await reset_link(booted)

    assert (await opened(link))[0] == 200
    assert await submit(link, "short") == 400
    assert sorted(await asyncio.gather(submit(link, NEW), submit(link, NEW))) == [200, 410]
    assert await submit(sibling, "yet another") == (await opened(link))[0] == 410
    assert await refusal(another_device(booted)) == (401, "wrong_password")
    assert (await (await another_device(booted, NEW)).get("/auth/account"))["emailConfirmed"]


async def test_a_link_expires_and_serves_one_purpose(booted, monkeypatch):
    await member(booted)
    confirm, reset = await next_link(booted, "confirm-email"), await reset_link(booted)
    assert await submit(confirm.replace("confirm-email", "reset-password"), NEW) == 410

    statuses = []
    for minutes in (29, 31, 61):
        monkeypatch.setattr(
            mailed_links, "now_ms", lambda m=minutes: int(time.time() + m * 60) * 1000
        )
        statuses.append([(await opened(link))[0] for link in (reset, confirm)])
    assert statuses == [[200, 200], [410, 200], [410, 410]]


async def test_confirming_takes_both_the_link_and_the_password(on_each_store):
    client = await member(on_each_store)
    link = await next_link(on_each_store, "confirm-email")
    await opened(link)
    assert await submit(link, "a guess") == 401
    assert not (await client.get("/auth/account"))["emailConfirmed"]

    assert [await submit(link, PASSWORD) for _ in range(2)] == [200, 410]
    assert (await client.get("/auth/account"))["emailConfirmed"]
    assert await refusal(client.post("/auth/send-confirmation")) == (409, "nothing_to_confirm")


async def test_changing_a_password_takes_the_old_one_and_voids_reset_links(booted):
    client = await member(booted)
    link = await reset_link(booted)

    def change(password):
        return client.post("/auth/change-password", {"password": password, "newPassword": NEW})

    assert await refusal(change("a guess")) == (401, "wrong_password")
    assert await booted.client((await change(PASSWORD))["token"]).get("/whoami") == client.id
    assert await submit(link, "yet another") == 410
    await another_device(booted, NEW)


async def test_replies_are_alike_for_everyone_and_wait_for_no_mail():
    server, release, sent = make_server(mail=False), asyncio.Event(), []

    @server.accounts.on_mail
    async def slowly(mail):
        await release.wait()
        sent.append((mail.kind, mail.to))

    async with boot(server) as booted:
        client = await member(booted)
        replies = [await forgot(client, to) for to in (EMAIL, "nobody@example.com") * 5]
        release.set()

    assert replies == [True] * 10
    assert sorted(sent) == [("confirm-email", EMAIL)] + [("reset-password", EMAIL)] * 3


async def test_one_address_may_ask_for_only_so_much_mail():
    async with boot(make_server(), max_mails_per_minute=2) as booted:
        client = booted.client()
        for number in range(2):
            await forgot(client, f"{number}@example.com")

        assert await refusal(forgot(client)) == (429, "rate_limited")
        await member(booted)
    assert left_in(booted.server.outbox) == []


async def test_asking_again_for_a_confirmation_is_limited(booted):
    client = await member(booted)
    for _ in range(2):
        await next_link(booted, "confirm-email")
        await client.post("/auth/send-confirmation")
    await next_link(booted, "confirm-email")

    assert await refusal(client.post("/auth/send-confirmation")) == (429, "rate_limited")


@pytest.mark.parametrize("public_url", ["", "https://example.com/game/"])
async def test_no_header_decides_where_a_link_leads(public_url):
    async with boot(make_server(), public_url=public_url) as booted:
        await member(booted)
        client = booted.client()
        client.headers = dict.fromkeys(("Host", "X-Forwarded-Host", "Origin"), "elsewhere.test")
        await forgot(client)

        site = public_url.rstrip("/") or booted.url
        link = await next_link(booted, "reset-password")
        assert link.startswith(f"{site}/auth/reset-password?token=")


async def test_a_player_elsewhere_is_never_sent_a_link_to_loopback(booted):
    client = booted.client()
    assert (await client.get("/auth/methods"))["mail"]
    client.headers = {"X-Forwarded-For": "203.0.113.7"}
    assert await refusal(forgot(client)) == (501, "not_configured")
    assert not (await client.get("/auth/methods"))["mail"]


async def test_an_email_is_only_text_on_a_page(booted):
    await member(booted, "o'n&x=@example.com")
    _, text = await opened(await next_link(booted, "confirm-email"))

    assert 'value="o&#x27;n&amp;x=@example.com"' in text


async def test_an_email_that_would_reach_another_mailbox_gets_no_mail():
    """The first would confirm an address at example.com with mail to another domain."""
    odd = ("bo@other.test;.example.com", "=?utf-8?q?bo?=@example.com", "bo@example.com(2)")
    async with boot(server := make_server()) as booted:
        for address in odd:
            assert await refusal(booted.client().register(address, PASSWORD)) == (400, "invalid")

        await member(booted)
        await server.db.execute("UPDATE accounts SET email = $1", odd[0])  # As a release allowed.
        client = booted.client()
        await client.sign_in(odd[0], PASSWORD)
        await forgot(client, odd[0])
        await client.post("/auth/send-confirmation")

    assert odd[0] not in [each.to for each in left_in(server.outbox)]
