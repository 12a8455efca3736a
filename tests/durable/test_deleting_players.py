"""Deleting one player, and what deleting an account leaves of its players in errors."""

from typing import ClassVar

import pytest

from relica import DurableRoom, Job, Server, Sql, Trade
from relica.durable import jobs
from relica.sim import Refused, Simulation
from relica.store.quotes import erase_quotes
from relica.testing import boot
from tests.operator.clumsy import signed_in
from tests.operator.game import PASSWORD
from tests.support.town import settler


async def test_a_deleted_player_leaves_every_room_and_its_account_starts_afresh(booted_town):
    game, raids = booted_town.server.game("base"), booted_town.server.game("raid")
    player_id, client, _ = await settler(booted_town, gold=50)
    friend_id, friend, _ = await settler(booted_town, gold=50)
    raid, _ = [await one.join_or_create("raid") for one in (client, friend)]
    await booted_town.advance(5)
    account = (await game.player(player_id)).account
    await game.sql("INSERT INTO offers VALUES (1, $1)", player_id)

    await game.delete_player(player_id, sql=[Sql("DELETE FROM offers WHERE note = $1", player_id)])

    assert list((await raids.simulation(raid.room_id)).snapshot()["raiders"]) == [friend_id]
    assert await game.find_home(player_id) is None
    assert await game.players_of(account) == await game.sql("SELECT 1 FROM offers") == []
    gift = game.trade(friend_id, lambda _: Trade(pay={player_id: {"gold": 1}}))
    for attempt in (gift, game.delete_player(player_id)):
        with pytest.raises(Refused, match="no such player"):
            await attempt

    lives = {player_id}
    for _ in range(2):
        await client.join_or_create("base")
        fresh = await game.player_of(account)
        assert fresh.room_id and not fresh.balances and fresh.id not in lives
        lives.add(fresh.id)
        await game.delete_player(fresh.id)


async def test_a_deletion_whose_sql_fails_deletes_nothing(booted_town):
    game = booted_town.server.game("base")
    player = await game.create_player("someone", balances={"gold": 5})
    with pytest.raises(Exception, match="no_such_table"):
        await game.delete_player(player.id, sql=[Sql("DELETE FROM no_such_table")])
    assert await game.player(player.id) == player


class Diary(Simulation):
    def on_command(self, command):
        self.state["entry"] = command.payload

    def on_tick(self):
        if self.state.get("entry"):
            raise ValueError(self.state["entry"])


async def write_home(game, job):
    raise (KeyError if job.name == "card" else OSError)(f"no mail for {job.payload['name']}")


class DiaryRoom(DurableRoom):
    simulation = Diary
    commands: ClassVar = {"write": str}
    jobs: ClassVar = {"letter": write_home, "card": write_home}


async def test_deleting_an_account_erases_the_faults_and_job_errors_that_may_quote_it(
    db_location, monkeypatch
):
    monkeypatch.setattr(jobs, "ATTEMPTS", 1)
    server = Server()
    server.define("diary", DiaryRoom)
    async with boot(server, frozen=True, db=db_location, operator_password=PASSWORD) as booted:
        game, accounts, operator = server.game("diary"), {}, await signed_in(booted.client())

        async def texts():
            faults = await game.sql("SELECT detail FROM relica_faults")
            errors = await game.sql("SELECT cause, error FROM relica_errors")
            return str(faults), str([job.error for job in await game.failed_jobs()]), str(errors)

        for name in ("Grace", "Byron"):
            client = booted.client()
            accounts[name] = (await client.register(f"{name}@example.com", "a long secret"))["id"]
            await (await client.join_or_create("diary")).request("write", name)
            player = await game.player_id_of(accounts[name])
            letter = Job("letter", {"name": name, "player": player})
            trade = Trade(send=[letter, Job("card", {"name": f"{name}@example.com"})])
            await game.trade(player, lambda _, trade=trade: trade)
            await booted.advance(1)
            await operator.get("/operator/api/faults")  # Which saves the errors first.
        before = await texts()
        assert all("Byron" in text for text in before)
        async with server.db.transaction() as transaction:
            await erase_quotes(transaction, "r")  # A short id, which every text happens to hold.
        assert await texts() == before

        await server.accounts.delete(accounts["Byron"])
        faults, job_errors, errors = await texts()
        assert "Byron" not in faults + job_errors + errors
        assert "Grace" in faults and job_errors.count("Grace") == 2
        assert faults.count("raise ValueError(") == 2
        assert "OSError: (erased with an account)" in job_errors
