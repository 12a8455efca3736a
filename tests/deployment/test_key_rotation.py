"""The steps of docs/guides/deployment.md, each of which is a restart with other keys."""

import asyncio
import re
import sqlite3
from contextlib import closing
from functools import partial

import jwt
import pytest

from relica.hosted.tickets import issue_ticket
from relica.testing import ServerError, boot
from tests.hosted.game import server as hosted_server
from tests.support.hosted import Visitor
from tests.support.mine import mine_server, miner
from tests.support.server import ROOT

OLD, NEW = "o" * 43, "n" * 43
BEFORE = {"secret": OLD}
ANNOUNCED = {"secret": OLD, "second_secret": NEW}
SWAPPED = {"secret": NEW, "second_secret": OLD}
AFTER = {"secret": NEW}

neighbouring_steps = pytest.mark.parametrize(
    ("issuer", "checker"),
    [(BEFORE, SWAPPED), (SWAPPED, ANNOUNCED), (SWAPPED, AFTER)],
    ids=["old tokens after the swap", "new tokens before the swap", "new tokens at the end"],
)


@pytest.fixture
def serving(tmp_path):
    db = str(tmp_path / "relica.db")
    return partial(boot, mine_server(), db=db, operator_password="open sesame")


async def credentials(booted):
    client, room = await miner(booted)
    operator = await booted.client().post("/operator/api/login", {"password": "open sesame"})
    return client.token, room.reconnection_token, operator["token"]


def uses(booted, account, reconnection, operator):
    yield booted.client(account).get("/me")
    yield booted.client().reconnect(reconnection)
    yield booted.client(operator).get("/operator/api/types")


@neighbouring_steps
async def test_no_step_signs_out_a_player_a_socket_or_the_operator(serving, issuer, checker):
    async with serving(**issuer) as booted:
        issued = await credentials(booted)
    async with serving(**checker) as booted:
        me, room, types = [await use for use in uses(booted, *issued)]

    assert me["room"] == room.room_id
    assert "mine" in str(types)


async def test_the_last_step_ends_all_that_the_old_key_signed(serving):
    async with serving(**BEFORE) as booted:
        issued = await credentials(booted)
    async with serving(**AFTER) as booted:
        errors = await asyncio.gather(*uses(booted, *issued), return_exceptions=True)

    assert [error.code for error in errors] == [401, 524, 401]


@pytest.mark.parametrize("key", [OLD, NEW])
async def test_a_ticket_under_either_key_opens_a_hosted_room(key):
    async with boot(hosted_server, frozen=True, **SWAPPED) as booted:
        room_id = (await (await Visitor.arrive(booted)).host("tally")).room.room_id
        room = await booted.client().join_by_id(room_id)
        await room.request("ticket", issue_ticket(key, room_id, "site-7", "Bo"))

        assert (await room.wait_for("welcome"))["you"]


async def test_a_guest_from_the_key_in_the_database_gets_a_token_that_outlasts_it(
    serving, tmp_path
):
    async with serving(second_secret=NEW) as booted:
        client = booted.client()
        guest = await client.sign_in_anonymously()
    query = re.search(r'"(SELECT value .*?)"', (ROOT / "docs/guides/deployment.md").read_text())[1]
    with closing(sqlite3.connect(tmp_path / "relica.db")) as database:
        ((made,),) = database.execute(query)
    async with serving(secret=NEW, second_secret=made) as booted:
        renewed = (await booted.client(client.token).get("/auth/userdata"))["token"]
    async with serving(**AFTER) as booted:
        assert await booted.client(renewed).get("/auth/userdata") == {"user": guest}
        with pytest.raises(ServerError):
            await booted.client(client.token).get("/auth/userdata")


async def test_a_renewed_token_lasts_no_longer_than_the_one_it_replaces(serving):
    async with serving(**BEFORE, token_days=1) as booted:
        client = booted.client()
        await client.register("ada@example.com", "a long password")
    async with serving(**SWAPPED) as booted:
        renewed = (await booted.client(client.token).get("/auth/userdata"))["token"]

    assert jwt.decode(renewed, NEW, ["HS256"]) == jwt.decode(client.token, OLD, ["HS256"])
