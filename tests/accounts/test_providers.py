"""Signing in at a provider, and which account that reaches."""

import html
import json
import re

import aiohttp
import pytest
from yarl import URL

from relica import SetupError
from relica.accounts import OpenIDProvider, identities
from relica.testing import boot
from tests.accounts.game import (
    EMAIL,
    PASSWORD,
    SECRET,
    another_device,
    guest,
    make_server,
    member,
    next_link,
    reset_link,
    submit,
)
from tests.accounts.provider import Provider, add_providers
from tests.server.wire import refusal

ANN = {"sub": "ann", "name": "Ann", "email": "Ann@Example.com", "email_verified": True}
ANN_AT_DISCORD = {"id": "80351", "username": "ann_", "email": EMAIL, "verified": True}
SQUATTER = {"id": "666", "username": "squatter"}


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
async def booted(provider):
    async with boot(add_providers(make_server(), provider.url), secret=SECRET) as booted:
        booted.provider = provider
        yield booted


class Popup:
    """What a browser does in the pop-up, step by step."""

    def __init__(self, booted):
        self.booted, self.cookies = booted, aiohttp.CookieJar(unsafe=True)

    async def open(self, person, token=None, referrer=None):
        self.booted.provider.person = person
        url = URL(f"{self.booted.url}/auth/provider/{'oidc' if 'sub' in person else 'discord'}")
        headers = {"Referer": self.booted.url if referrer is None else referrer}
        await self.get(url.with_query({"token": token} if token else {}), headers)
        self.choices = [html.unescape(link) for link in re.findall(r'<a href="(.*?)"', self.text)]
        return self

    async def get(self, url, headers=None):
        """The message for the opener, if the page has one."""
        async with (
            aiohttp.ClientSession(cookie_jar=self.cookies) as session,
            session.get(url, headers=headers) as reply,
        ):
            self.status, self.text = reply.status, await reply.text()
        found = re.search(r'data-message="(.*?)"', self.text)
        return json.loads(html.unescape(found[1])) if found else None


async def sign_in(booted, person, token=None):
    popup = await Popup(booted).open(person, token)
    return await popup.get(popup.choices[0])


async def id_of(booted, person, token=None):
    return (await sign_in(booted, person, token))["user"]["id"]


async def confirmed_member(booted):
    client = await member(booted)
    assert await submit(await next_link(booted, "confirm-email"), PASSWORD) == 200
    return client


@pytest.mark.parametrize(("person", "name"), [(ANN, "Ann"), (ANN_AT_DISCORD, "ann_")])
async def test_a_guest_keeps_all_it_owns_and_finds_it_again(db_location, provider, person, name):
    async with boot(add_providers(make_server(), provider.url), db=db_location) as booted:
        booted.provider = provider
        client = await guest(booted)
        room = await client.create("mine")
        first = await sign_in(booted, person, client.token)
        again = await sign_in(booted, person)

        assert first["user"] == {"id": client.id, "email": EMAIL, "name": name, "anonymous": False}
        assert (await booted.client(again["token"]).get("/me"))["room"] == room.room_id
        assert await booted.client(first["token"]).get("/whoami") == client.id
        assert await refusal(client.get("/whoami")) == (401, "unauthorized")


async def test_an_email_that_both_sides_have_proved_joins_them(booted):
    client = await confirmed_member(booted)
    booted.provider.only_in_userinfo = True

    assert await id_of(booted, ANN) == await id_of(booted, ANN_AT_DISCORD) == client.id
    assert (await client.get("/auth/account"))["providers"] == ["discord", "oidc"]
    assert await id_of(booted, {**ANN, "sub": "the address's next owner"}) != client.id


@pytest.mark.parametrize(
    "person",
    [
        {**ANN, "email_verified": False},
        {**ANN, "email_verified": "false"},
        {"sub": "ann", "email": EMAIL},
        {**ANN, "email": "\uff41nn@example.com"},
        {**ANN_AT_DISCORD, "verified": False},
    ],
)
async def test_an_email_that_the_provider_has_not_proved_counts_for_nothing(booted, person):
    client = await confirmed_member(booted)
    user = (await sign_in(booted, person))["user"]

    assert user["id"] != client.id
    assert (user["email"], user["anonymous"]) == (None, False)


async def test_registering_someone_elses_email_gains_nothing(booted):
    squatter = await member(booted)
    assert await id_of(booted, SQUATTER, squatter.token) == squatter.id

    assert await id_of(booted, ANN) != squatter.id
    assert await submit(await reset_link(booted), "the owner's password") == 200
    assert await id_of(booted, SQUATTER) != squatter.id
    assert await refusal(squatter.get("/whoami")) == (401, "unauthorized")
    assert await refusal(another_device(booted)) == (401, "wrong_password")


async def test_a_guest_is_not_parted_from_its_things_by_an_email(booted):
    await confirmed_member(booted)
    client = await guest(booted)

    assert (await sign_in(booted, ANN, client.token))["error"] == "email_taken"
    assert await client.get("/whoami") == client.id


async def test_linking_and_unlinking_take_a_recent_sign_in(booted, monkeypatch):
    client = await member(booted)
    assert await id_of(booted, ANN, client.token) == client.id
    assert (await client.get("/auth/account"))["emailConfirmed"]
    with monkeypatch.context() as later:
        later.setattr(identities, "RECENT_SECONDS", -1)
        assert (await sign_in(booted, SQUATTER, client.token))["error"] == "sign_in_again"
        assert await refusal(client.http("DELETE", "/auth/provider/oidc")) == (409, "sign_in_again")

    renewed = booted.client((await client.http("DELETE", "/auth/provider/oidc"))["token"])
    assert (await renewed.get("/auth/account"))["providers"] == []
    assert await refusal(client.get("/whoami")) == (401, "unauthorized")


async def test_an_account_from_a_provider_keeps_a_way_in_and_can_gain_a_password(booted):
    client = booted.client((await sign_in(booted, ANN))["token"])
    assert await refusal(client.http("DELETE", "/auth/provider/oidc")) == (409, "last_sign_in")
    assert await refusal(another_device(booted, "")) == (401, "wrong_password")

    assert await submit(await reset_link(booted), PASSWORD) == 200
    assert await (await another_device(booted)).get("/whoami") == await id_of(booted, ANN)


async def test_a_banned_account_is_told_why(booted):
    await booted.server.accounts.ban(await id_of(booted, ANN), "</p><script>Spam")

    for person in (ANN, ANN_AT_DISCORD):
        assert await sign_in(booted, person) == {
            "user": None,
            "token": None,
            "error": "banned",
            "reason": "this account is banned: </p><script>Spam",
        }


@pytest.mark.parametrize(
    "fault", [{"nonce": "other"}, {"aud": "other"}, {"iss": "https://other.test"}, {"exp": 1}, {}]
)
async def test_an_id_token_with_a_fault_signs_nobody_in(booted, fault):
    booted.provider.faults = fault
    booted.provider.key = "published" if fault else "unpublished"

    assert (await sign_in(booted, ANN))["error"] == "provider_failed"
    assert await booted.server.db.fetch("SELECT id FROM accounts") == []


async def test_an_answer_counts_only_in_the_browser_and_the_sign_in_that_asked(booted):
    theirs = await Popup(booted).open(SQUATTER)
    answer = URL(theirs.choices[0])
    assert await Popup(booted).get(answer) is None
    assert (await (await Popup(booted).open(SQUATTER)).get(answer))["error"] == "invalid"

    mine = await Popup(booted).open(SQUATTER)
    swapped = URL(mine.choices[0]).update_query(code=answer.query["code"])
    assert (await mine.get(swapped))["error"] == "provider_failed"
    assert await booted.server.db.fetch("SELECT id FROM accounts") == []


@pytest.mark.parametrize("referrer", ["https://elsewhere.test/", "", "nonsense"])
async def test_only_a_known_page_may_open_the_popup(booted, referrer):
    popup = await Popup(booted).open(ANN, (await member(booted)).token, referrer)

    assert (popup.status, popup.choices) == (403, [])
    assert "data-message" not in popup.text


def test_a_provider_must_be_reached_over_tls():
    with pytest.raises(SetupError, match="https://"):
        OpenIDProvider(issuer="http://id.example.com", client_id="the-game")
