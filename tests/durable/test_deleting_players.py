"""Deleting one player, and not its account."""

import pytest

from relica import Sql, Trade
from relica.sim import Refused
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
