"""Deleting and exporting an account."""

import asyncio
import json
import sqlite3
import time
from contextlib import closing

import pytest

from relica import Refused, Trade
from relica.accounts import deletion, service
from relica.durable.admin.audit import Audit
from relica.sim import Command
from relica.store import exports
from relica.testing import boot
from tests.accounts.game import (
    EMAIL,
    PASSWORD,
    another_device,
    guest,
    make_server,
    reset_link,
    submit,
)
from tests.server.wire import refusal
from tests.support.command import relica
from tests.support.hunting import serving
from tests.support.inside import specs_of
from tests.support.mine import Mine, MineRoom, mine_server
from tests.support.waiting import eventually

PERSONAL = (EMAIL, "Annabel", "argon2", "subject-7", "key-of-anns")


def with_gem_hooks(server):
    @server.accounts.on_delete
    async def forget_gems(account_id):
        for player in await server.game("mine").players_of(account_id):
            await server.db.execute("DELETE FROM gem_log WHERE player = $1", player.id)

    server.accounts.on_export(lambda account_id: {"motto": f"Dig, {account_id}"})
    return server


async def seasoned_member(booted):
    client, game = booted.client(), booted.server.game("mine")
    client.id = (await client.register(EMAIL, PASSWORD, {"name": "Annabel"}))["id"]
    sql = "INSERT INTO relica_account_providers VALUES ('oidc', 'subject-7', $1, 5)"
    await booted.server.db.execute(sql, client.id)
    client.room = await client.join_or_create("mine")
    await booted.advance(60)
    client.player = (await game.player_of(client.id)).id
    trade = Trade(balances={"ore": -3}, profile={"name": "Annabel"})
    await game.trade(client.player, lambda _: trade, key="key-of-anns")
    return client


async def personal_data_in(db):
    async with db.snapshot() as reads:
        tables = await reads.table_names()
    text = repr([[tuple(row) for row in await db.fetch(f"SELECT * FROM {t}")] for t in tables])
    return [each for each in PERSONAL if each in text]


async def assert_audit_is_clean(server):
    audit = Audit(server.db, specs_of(server))
    assert [finding.text async for finding in audit.findings() if finding.is_difference] == []
    assert audit.rooms_replayed


def delete(client, password=PASSWORD):
    return client.http("DELETE", "/auth/account", {"password": password})


def a_minute_passes(monkeypatch):
    monkeypatch.setattr(deletion, "now_ms", lambda: int(time.time() + 61) * 1000)


async def test_deleting_frees_the_seat_and_leaves_nothing_personal(db_location):
    server = with_gem_hooks(make_server())
    async with boot(server, db=db_location) as booted:
        friend = await guest(booted)
        shared = await friend.join_or_create("mine")
        client = await seasoned_member(booted)
        link = await reset_link(booted)
        for wrong in (None, "a guess"):
            assert await refusal(delete(client, wrong)) == (401, "wrong_password")
        assert await personal_data_in(server.db) == list(PERSONAL)

        assert await delete(client) is True

        assert await personal_data_in(server.db) == []
        assert await client.room.wait_closed()
        assert await refusal(client.get("/me")) == (401, "unauthorized")
        assert await refusal(another_device(booted)) == (401, "wrong_password")
        assert await submit(link, PASSWORD) == 410
        left = [(await friend.get("/me"))["id"]]
        assert list((await server.game("mine").simulation(shared.room_id)).view()) == left
        assert [
            row[0] for row in await server.db.fetch("SELECT DISTINCT player FROM gem_log")
        ] == left
        with pytest.raises(Refused):
            await server.game("mine").player(client.player)
        assert (await booted.client().register(EMAIL, PASSWORD))["id"] != client.id
        await booted.advance(60)
        await assert_audit_is_clean(server)


class Clinging(Mine):
    def on_command(self, command: Command):
        if command.name == "leave":
            raise Refused("no_way_out")
        super().on_command(command)


class ClingingRoom(MineRoom):
    simulation = Clinging


async def test_a_guest_is_deleted_even_from_a_room_that_will_not_let_go():
    server = mine_server(ClingingRoom)
    async with boot(server) as booted:
        friend, client = await guest(booted), await guest(booted)
        for each in (friend, client):
            await each.join_or_create("mine")
        await booted.advance(10)
        await client.http("DELETE", "/auth/account")
        before = (await friend.get("/me"))["ore"]
        await booted.advance(60)

        assert (await friend.get("/me"))["ore"] > before
        seated = await server.db.fetch(
            "SELECT account_id FROM relica_seats JOIN players ON id = player_id"
        )
        assert [row[0] for row in seated] == [friend.id]
        await assert_audit_is_clean(server)


@pytest.mark.parametrize("step", ["read_seats", "erase_account"])
async def test_the_next_server_finishes_a_deletion_cut_short(db_location, monkeypatch, step):
    async def never(*_):
        reached.set()
        await asyncio.Future()

    reached, server = asyncio.Event(), with_gem_hooks(make_server())
    with monkeypatch.context() as dying:
        dying.setattr(deletion, step, never)
        async with boot(server, db=db_location) as booted:
            client = await seasoned_member(booted)
            deleting = asyncio.create_task(server.accounts.delete(EMAIL))
            await reached.wait()
            deleting.cancel()
            assert await personal_data_in(server.db) == ["Annabel", "key-of-anns"]

    monkeypatch.setattr(service, "RESUME_SECONDS", 0.02)
    a_minute_passes(monkeypatch)
    async with boot(server, db=db_location) as booted:

        async def finished():
            return not await server.db.fetch("SELECT 1 FROM relica_deletions")

        assert await refusal(booted.client(client.token).get("/me")) == (401, "unauthorized")
        await eventually(finished)
        assert await personal_data_in(server.db) == []
        for table in ("accounts", "gem_log", "relica_seats"):
            assert await server.db.fetch(f"SELECT 1 FROM {table}") == []
        await assert_audit_is_clean(server)


async def test_a_failed_hook_and_a_late_write_are_both_made_good(booted, monkeypatch, caplog):
    server, calls = booted.server, []

    @server.accounts.on_delete
    def flaky(account_id):
        calls.append(account_id)
        assert len(calls) > 1, "the game's own fault"

    client = await seasoned_member(booted)
    assert await delete(client) is True
    assert "the game's own fault" in caplog.text
    await server.game("mine").create_player(client.id, {"name": "Annabel"})
    a_minute_passes(monkeypatch)
    await server.accounts._running.deletions.resume()

    assert calls == [client.id] * 2
    assert await personal_data_in(server.db) == []


async def test_an_export_has_all_of_ones_own_and_no_secret(db_location, monkeypatch):
    monkeypatch.setattr(exports, "_PAGE", 2)
    async with boot(with_gem_hooks(make_server()), db=db_location, frozen=True) as booted:
        other = await guest(booted)
        await other.join_or_create("mine")
        client = await seasoned_member(booted)
        await booted.advance(120)
        held, me = await client.get("/auth/account/export"), await client.get("/me")

    (player,) = held["players"]
    assert (held["email"], held["name"]) == (EMAIL, "Annabel")
    assert held["providers"] == [{"provider": "oidc", "id": "subject-7", "linkedMs": 5}]
    assert held["game"] == {"motto": f"Dig, {client.id}"}
    assert (player["profile"], player["balances"]) == ({"name": "Annabel"}, {"ore": me["ore"]})
    assert [item["id"] for item in player["items"]] == [gem["id"] for gem in me["gems"]][::-1]
    assert len(player["items"]) > 2
    assert [trade["balances"] for trade in player["trades"]] == [{"ore": -3}]
    assert "argon2" not in repr(held) and other.id not in repr(held)


async def test_the_hunt_exports_and_forgets_its_own_table(tmp_path):
    async with serving(str(tmp_path / "relica.db")) as booted:
        client, db = await guest(booted), booted.server.db
        hero_class = (await client.get("/api/catalog"))["classes"][0]["id"]
        hero = await client.post("/api/heroes", {"name": "Annabel", "class": hero_class})
        options = {"heroId": hero["id"], "zone": hero["zones"][0]}
        await (await client.join_or_create("hunt", options)).request("leave")
        assert list((await client.get("/auth/account/export"))["game"]["carries"]) == [hero["id"]]
        await client.join_or_create("hunt", options)
        await booted.advance(60)
        await client.http("DELETE", "/auth/account")

        assert await db.fetch("SELECT 1 FROM hunt_carries") == []
        await assert_audit_is_clean(booted.server)


async def test_a_live_server_finishes_what_the_command_begins(tmp_path, monkeypatch):
    async def run(verb, typed=None):
        done = await relica(
            "accounts", verb, EMAIL, "tests.support.mine:server", "--db", db, typed=typed
        )
        done.check_returncode()
        return done.stdout

    async def erased():
        return not await personal_data_in(booted.server.db)

    monkeypatch.setattr(service, "RESUME_SECONDS", 0.02)
    async with boot(make_server(), db=(db := tmp_path / "relica.db")) as booted:
        client = await seasoned_member(booted)
        assert json.loads(await run("export"))["players"][0]["id"] == client.player
        assert (await run("delete", "y\n")).endswith(f"Deleted {client.id}\n")

        await eventually(erased)
        await assert_audit_is_clean(booted.server)


async def test_the_commands_export_has_what_a_sleeping_room_has_earned(tmp_path):
    async def export(server):
        done = await relica("accounts", "export", EMAIL, server, "--db", db)
        done.check_returncode()
        return json.loads(done.stdout)["players"][0], done.stderr

    async with boot(make_server(), db=(db := tmp_path / "relica.db")) as booted:
        client = booted.client()
        await client.register(EMAIL, PASSWORD)
        await client.join_or_create("mine", {"shift": 100})  # It ends, so what it pays is fixed.
        await booted.advance(10)
    with closing(sqlite3.connect(db)) as file, file:
        file.execute("UPDATE rooms SET tick_time_ms = ?", [int(time.time() - 600) * 1000])

    committed, warning = await export("tests.server.game:server")
    assert "lacks what room" in warning
    current, warning = await export("tests.support.mine:server")
    assert not warning
    async with boot(make_server(), db=db) as booted:
        await booted.advance(600)
        [paid] = (await booted.server.accounts.export(EMAIL))["players"]
    for player in (current, paid):
        player["items"] = [(item["id"], item["data"]) for item in player["items"]]
    assert current == paid
    assert len(current["items"]) > len(committed["items"])
