"""Private rows and events, and integers past 2^53, in a durable room."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from relica import Trade
from relica.durable.phases import Phase
from relica.sim import Command
from relica.testing import ServerError, boot
from tests.support.auditing import assert_clean_audit
from tests.support.cards import secrets_told, server
from tests.support.inside import durable_rooms
from tests.support.waiting import eventually

LARGEST = 10**300 - 1


@pytest.fixture
async def booted():
    async with boot(server, frozen=True) as running:
        yield running


async def sit(booted, token=None):
    """A joined room that also knows its client and its player."""
    client = booted.client(token)
    account = (await client.get("/auth/userdata"))["user"] if token else None
    account = account or await client.sign_in_anonymously()
    room = await client.join_or_create("cards")
    room.client, room.player = client, await server.game("cards").player_id_of(account["id"])
    await room.wait_for_view(bool)
    return room


async def comes_to_see(room, player=None):
    """Fails unless its view becomes the public one, and that of `player`."""
    cards = await server.game("cards").simulation(room.room_id)
    expected = cards.view() | (cards.view_for(player) if player else {})
    await room.wait_for_view(lambda view: view == expected)


def kinds(room):
    return [event[0] for event in room.events]


async def test_a_hand_reaches_its_player_and_no_other_socket(booted):
    ada, bo = await sit(booted), await sit(booted)
    stranger = await booted.client().join_by_id(ada.room_id)
    owner = await ada.client.join_by_id(ada.room_id, {"watch": True})
    # Long enough for a periodic keyframe.
    for room, name in [(ada, "draw"), (bo, "draw"), (ada, "play"), (bo, "draw")]:
        await room.request(name)
        await booted.advance(3)
        for each, player in [(ada, ada.player), (bo, bo.player), (stranger, None), (owner, None)]:
            await comes_to_see(each, player)

    assert sum(frame[1] for name, frame in ada.messages if name == "frame") > 1
    assert [secrets_told(room) for room in (ada, bo)] == [{ada.player}, {bo.player}]
    assert secrets_told(stranger) == secrets_told(owner) == set()
    assert kinds(stranger) == ["drew"] * 3
    assert [kind for kind in kinds(bo) if kind != "tip"] == ["drew", *["card", "drew"] * 2]


async def test_an_event_goes_to_some_players_or_to_nobody(booted):
    ada, bo, cy = [await sit(booted) for _ in range(3)]
    stranger = await booted.client().join_by_id(ada.room_id)
    for to in [bo.player, ada.player, bo.player], [], ["", "nobody"]:
        await ada.request("whisper", to)
    await booted.advance(0.1)
    assert [kinds(room).count("whisper") for room in (ada, bo, cy, stranger)] == [1, 1, 0, 0]


async def test_each_socket_of_a_player_starts_with_the_hand_in_its_first_keyframe(booted):
    ada, _ = await sit(booted), await sit(booted)
    await ada.drop()
    await booted.advance(1)
    sockets = [await ada.client.reconnect(ada.reconnection_token)]
    sockets.append(await ada.client.join_or_create("cards"))
    for room in sockets:
        _, is_keyframe, rows, _ = await room.wait_for("frame")
        assert is_keyframe and f"secret of {ada.player}" in repr(rows)
    await sockets[1].request("draw")
    for room in sockets:
        await comes_to_see(room, ada.player)


async def test_those_who_wait_for_a_room_to_catch_up_get_their_own_keyframes(tmp_path):
    async with boot(server, frozen=True, db=tmp_path / "relica.db") as booted:
        ada = await sit(booted)
        await ada.drop()
        await booted.advance(600)
        durable_rooms(server).clock.skip(100_000)
        stranger, back = await asyncio.gather(
            booted.client().join_by_id(ada.room_id), ada.client.reconnect(ada.reconnection_token)
        )
        assert (await back.wait_for("status"))["state"] == "catching_up"
        await comes_to_see(back, ada.player)
        await comes_to_see(stranger)
        assert secrets_told(stranger) == set() and back.events == []


async def test_one_who_leaves_and_watches_on_loses_their_rows(booted):
    ada, _ = await sit(booted), await sit(booted)
    await ada.request("leave")
    await comes_to_see(ada)
    assert not ada.errors


async def test_a_newcomer_is_not_shown_a_card_that_is_still_being_committed(booted, monkeypatch):
    ada, bo = await sit(booted), await sit(booted)
    state = await durable_rooms(server).access.find(ada.room_id)
    await ada.drop()
    await booted.advance(11)
    await bo.request("draw")
    await comes_to_see(bo, bo.player)  # By now the room has forgotten what it showed her.
    transaction, go_on = server.db.transaction, asyncio.Event()

    @asynccontextmanager
    async def slowly():
        await go_on.wait()
        async with transaction() as begun:
            yield begun

    monkeypatch.setattr(server.db, "transaction", slowly)
    game = server.game("cards")
    drawing = asyncio.create_task(game.trade(ada.player, lambda p: Trade(Command("draw", p.id))))
    try:
        await eventually(lambda: state.phase is Phase.CONFIRMING)
        back = await ada.client.reconnect(ada.reconnection_token)
        await back.wait_for_view(bool)
        assert secrets_told(back) == set()
    finally:
        go_on.set()
    await drawing
    await comes_to_see(back, ada.player)


async def test_a_bad_private_view_is_reported_and_then_made_good(booted, caplog):
    ada, bo = await sit(booted), await sit(booted)
    await ada.request("jam", bo.player)
    await ada.request("draw")
    await eventually(lambda: ada.errors)
    assert "view_failed" in str(ada.errors[0])
    assert f"view_for({bo.player!r}) and view() both have the row 'pot'" in caplog.text
    await ada.request("jam", "")
    for room in ada, bo:
        await comes_to_see(room, room.player)


async def test_secrets_and_big_numbers_are_paid_restored_and_replayed(db_location):
    async with boot(server, frozen=True, db=db_location) as booted:
        ada = await sit(booted)
        await ada.request("bet", str(LARGEST - 1))
        await ada.request("bet", "1")
        with pytest.raises(ServerError):
            await ada.request("bet", "1")
        await booted.advance(2)
        assert [event[3] for event in ada.events if event[0] == "bet"] == [LARGEST - 1, 1]
        before = await ada.wait_for_view(lambda view: view["pot"] == (LARGEST,))
        await ada.drop()
        await booted.advance(3600)
    async with boot(server, frozen=True, db=db_location) as booted:
        again = await sit(booted, ada.client.token)
        assert again.view == before
        assert secrets_told(again) == {ada.player}
        assert (await server.game("cards").player(ada.player)).balances == {"tips": 3602}
        await assert_clean_audit(server, db_location)


async def test_a_command_past_300_digits_is_refused(booted):
    ada = await sit(booted)
    with pytest.raises(ServerError, match="invalid"):
        await ada.request("bet", str(LARGEST + 1))
