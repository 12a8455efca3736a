from app import WINNING_LEAD, Tug, server

from relica.testing import assert_deterministic, boot


async def show_ticket(player, room):
    reply = await player.post("/auth/ticket", {"roomId": room.room_id})
    await room.request("ticket", reply["ticket"])


def test_the_tug_is_deterministic():
    assert_deterministic(Tug)


async def test_a_friend_joins_by_the_link_and_wins_by_pulling():
    async with boot(server, frozen=True) as booted:
        host, friend = booted.client(), booted.client()
        await host.sign_in_anonymously()
        await friend.sign_in_anonymously()
        hosting = await host.create("tug", {"team_size": 1})
        await show_ticket(host, hosting)
        visiting = await friend.join_by_id(hosting.room_id)
        await show_ticket(friend, visiting)

        await visiting.request("claim", "right-0")
        await visiting.request("ready")
        await hosting.request("start")
        for _ in range(WINNING_LEAD):
            await visiting.request("pull")
            await booted.advance(0.5)

        lobbies = [payload for name, payload in hosting.messages if name == "lobby"]
        assert lobbies[-1]["outcome"] == {"winner": "right"}
