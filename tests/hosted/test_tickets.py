import base64
import json
import re
import time
from pathlib import Path

import jwt
import pytest

from relica.testing import ServerError
from tests.support.hosted import Visitor
from tests.support.sdk import GENERATIONS, run_scenario
from tests.support.server import ServerProcess

KEY = "k" * 64


def claims(room_id, **changes):
    usual = {"aud": "relica:ticket", "sub": "site-7", "room": room_id, "exp": time.time() + 60}
    return {name: value for name, value in (usual | changes).items() if value is not None}


def signed(room_id, key=KEY, algorithm="HS256", **changes):
    return jwt.encode(claims(room_id, **changes), key, algorithm)


def altered(room_id):
    head, _, signature = signed(room_id).split(".")
    body = base64.urlsafe_b64encode(json.dumps(claims(room_id, host=True)).encode())
    return f"{head}.{body.decode().rstrip('=')}.{signature}"


async def turned_away(room):
    """The reason, given that the socket closed and heard nothing else."""
    assert await room.wait_closed() == 4002
    assert room.messages == []
    (error,) = room.errors
    assert error.code == 525
    return str(error).partition(":")[0]


BAD_TICKETS = {
    "altered": (altered, "bad_ticket"),
    "unsigned": (lambda room: signed(room, None, "none"), "bad_ticket"),
    "another algorithm": (lambda room: signed(room, algorithm="HS512"), "bad_ticket"),
    "wrong key": (lambda room: signed(room, "x" * 64), "bad_ticket"),
    "expired": (lambda room: signed(room, exp=time.time() - 1), "expired_ticket"),
    "wrong room": (lambda room: signed("elsewhere"), "wrong_room"),
    "no expiry": (lambda room: signed(room, exp=None), "bad_ticket"),
    "expiry in milliseconds": (lambda room: signed(room, exp=time.time() * 1000), "bad_ticket"),
    "expiry not a number": (lambda room: signed(room, exp=float("nan")), "bad_ticket"),
    "expiry infinite": (lambda room: signed(room, exp=float("inf")), "bad_ticket"),
    "expiry a list": (lambda room: signed(room, exp=[]), "bad_ticket"),
    "no audience": (lambda room: signed(room, aud=None), "bad_ticket"),
    "no person": (lambda room: signed(room, sub=None), "bad_ticket"),
    "too long": (lambda room: signed(room, padding="x" * 3000), "bad_ticket"),
    "not text": (lambda room: {"ticket": signed(room)}, "bad_ticket"),
    "not a JWT": (lambda room: "é.é.é", "bad_ticket"),
}


@pytest.mark.parametrize(("make", "reason"), BAD_TICKETS.values(), ids=BAD_TICKETS)
async def test_a_bad_ticket_is_refused_and_learns_nothing(booted, host, make, reason):
    room = await booted.client().join_by_id(host.room.room_id)
    await room.send("ticket", make(room.room_id))
    assert await turned_away(room) == reason
    assert len((await host.lobby())["people"]) == 1


@pytest.mark.parametrize("respell", [str, " {}\n".format])
async def test_a_copy_of_a_used_ticket_cannot_take_its_owners_place(booted, host, respell):
    room_id = host.room.room_id
    ticket = await host.ticket(room_id)
    owner, copier = [await booted.client().join_by_id(room_id) for _ in range(2)]
    await owner.request("ticket", ticket)
    await copier.send("ticket", respell(ticket))
    assert await turned_away(copier) == "used_ticket"
    await owner.ping()
    await host.enter(room_id)  # With a new one, made in the same second.


async def test_a_ticket_and_an_account_token_never_pass_for_each_other(booted, host):
    room = await booted.client().join_by_id(host.room.room_id)
    await room.send("ticket", host.client.token)
    assert await turned_away(room) == "bad_ticket"

    with pytest.raises(ServerError) as caught:
        await booted.client(await host.ticket(room.room_id)).get("/auth/userdata")
    assert caught.value.code == 401


@pytest.mark.parametrize("message", [("claim", "b"), ("say", "hello"), ("add", 1), (7,)])
async def test_any_other_first_message_closes_the_socket(booted, host, message):
    room = await booted.client().join_by_id(host.room.room_id)
    await room.send(*message)
    assert await turned_away(room) == "no_ticket"
    await host.room.ping()
    assert not host.heard("said")


async def test_a_ticket_in_the_join_options_counts_for_nothing(booted, host, player):
    room_id = host.room.room_id
    room = await booted.client().join_by_id(room_id, {"ticket": signed(room_id)})
    await host.ask("say", "a secret")
    await booted.advance(4.9)
    assert room.close_code is None
    await booted.advance(0.2)
    assert await turned_away(room) == "no_ticket"
    assert player.heard("said") == ["a secret"]


async def test_the_matchmaking_reply_is_the_same_for_an_empty_room_and_a_busy_one(booted, player):
    empty = await (await Visitor.arrive(booted)).client.post("/matchmake/create/tally", {})
    busy = await booted.client().post(f"/matchmake/joinById/{player.room.room_id}", {})
    assert busy["room"] | {"roomId": ""} == empty["room"] | {"roomId": ""}
    assert busy["room"]["private"] and busy["room"]["unlisted"]


async def test_sockets_without_tickets_take_nobodys_place(booted, host, visit):
    for _ in range(20):
        await booted.client().join_by_id(host.room.room_id)
    for _ in range(4):
        await visit()
    assert len((await host.lobby())["people"]) == 5
    with pytest.raises(ServerError, match="room_full"):
        await visit()


async def test_only_the_signed_in_host_or_get_tickets(booted, host):
    stranger = booted.client()
    with pytest.raises(ServerError, match="sign in to host"):
        await stranger.create("tally")
    with pytest.raises(ServerError) as caught:
        await stranger.post("/auth/ticket", {"roomId": host.room.room_id})
    assert caught.value.code == 401
    with pytest.raises(ServerError, match="no_open_room"):
        await host.client.join_or_create("tally")


async def test_a_guest_has_one_numbered_name_and_nobody_sees_an_account(booted, host, visit):
    guest = await visit()
    name = (await guest.me())["name"]
    assert re.fullmatch(r"Guest \d{4}", name)
    await host.room.ping()
    for account in (guest.account, host.account):
        assert account not in repr([host.room.messages, guest.room.messages])

    await guest.host("tally")
    assert (await guest.me())["name"] == name


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (" Zoë \n Li ", "Zoë Li"),
        ("\u202eBo", "Bo"),
        ("Ada", r"Ada \(2\)"),
        ("\u200d", r"Guest \d+"),
    ],
)
async def test_a_name_from_another_site_is_tidied_and_unique(booted, host, given, shown):
    room = await booted.client().join_by_id(host.room.room_id)
    await room.request("ticket", signed(room.room_id, name=given, sub="cut short \ud83d"))
    assert re.fullmatch(shown, (await host.lobby())["people"][1]["name"])


async def test_a_site_can_be_the_only_issuer_and_name_the_host(booted):
    creator = await Visitor.arrive(booted)
    with pytest.raises(ServerError, match="only from its own site"):
        await creator.host("members")

    for subject in ("first", "second"):
        room = await booted.client().join_by_id(creator.room.room_id)
        await room.request("ticket", signed(room.room_id, sub=subject, host=True))
    assert [person["host"] for person in (await room.wait_for("lobby"))["people"]] == [True, False]


def test_every_sdk_enters_with_a_ticket_made_as_the_docs_say(tmp_path):
    page = (Path(__file__).parents[2] / "docs/guides/tickets.md").read_text()
    data = {"key": KEY, "source": re.search(r"```js\n(.*?)```", page, re.DOTALL)[1]}
    script = Path(__file__).with_name("outside.js")
    with ServerProcess(tmp_path, "tests.hosted.game:server", env={"RELICA_SECRET": KEY}) as server:
        for generation in GENERATIONS:
            seen = run_scenario(script, "entering", server.url, generation, data=data)
            assert seen == {"name": "Zoë", "host": True, "row": ["a", 2, "host"]}
