"""An account that another service keeps has tokens and players here, but no row."""

import time

import jwt
import pytest

from relica import Refused, Trade
from tests.accounts.game import SECRET, member
from tests.server.wire import refusal


def visitor(booted, account_id):
    return booted.client(jwt.encode({"sub": account_id, "iat": time.time()}, SECRET))


async def test_it_can_be_banned_exported_and_deleted(on_each_store):
    booted, who = on_each_store, "site-7"
    accounts, game = booted.server.accounts, booted.server.game("mine")
    assert await accounts.find(who) is None
    room = await visitor(booted, who).create("mine")
    await game.trade(await game.player_id_of(who), lambda _: Trade(profile="Annabel"))

    await accounts.ban(who, "rude")
    assert await room.wait_closed() == 4002
    await accounts.sign_out(who)
    assert await refusal(visitor(booted, who).get("/whoami")) == (403, "banned")
    held = await accounts.export(who)
    assert (held["ban"], held["players"][0]["profile"]) == ("rude", "Annabel")

    await accounts.delete(who)
    assert await booted.server.db.fetch("SELECT profile FROM players") == [("null",)]
    assert await booted.server.db.fetch("SELECT * FROM relica_seats") == []
    assert await refusal(visitor(booted, who).get("/whoami")) == (401, "unauthorized")
    assert [await accounts.find(each) for each in (who, "")] == [None, None]


async def test_a_sign_out_in_progress_does_not_take_a_deleted_account_for_one(booted):
    client, accounts = await member(booted), booted.server.accounts
    service = accounts._running
    let_in = service.tokens.require(client.token)
    await accounts.delete(client.id)
    await service.credentials.sign_out(let_in, everywhere=True)

    with pytest.raises(Refused, match="has been deleted"):
        service.tokens.require(client.token)
