"""The console's actions on two processes, with the database and without it."""

import asyncio
from contextlib import suppress

from relica.testing import ServerError
from tests.cluster.machines import mesh_of
from tests.operator.acting import Desk, acted_on, new_key
from tests.operator.game import PASSWORD
from tests.support.network import proxy_to
from tests.support.town import settler
from tests.support.waiting import eventually


async def test_any_process_acts_once_and_kicks_and_closes_through_an_outage(machines, postgres):
    async with proxy_to(postgres.port) as proxy:
        db = machines.url.replace(f":{postgres.port}/", f":{proxy.port}/")
        settings = {"db": db, "operator_password": PASSWORD, "lease_seconds": 30}
        home, away = [await machines.start(acted_on(), **settings) for _ in range(2)]
        await eventually(lambda: mesh_of(home).serving() and mesh_of(away).serving())
        near, far = await Desk.open(home), await Desk.open(away)

        (ada, _, base), key = await settler(home), new_key()
        grant = {"player": ada, "balances": {"gems": "7"}}
        replies = await asyncio.gather(
            *(one.send("grant", key, **grant) for one in [near, far] * 3)
        )
        assert [reply["isRepeat"] for reply in replies].count(False) == 1
        await asyncio.gather(*(one.act("grant", reason="Tabs", **grant) for one in (near, far)))
        assert (await far.read("player", id=ada))["player"]["balances"][0] == ["gems", "14"]

        async def close(room_id, key=None, sooner=0):
            shown = await far.client.get(f"/operator/api/live/rooms?id={room_id}")
            created_ms = shown["rooms"][0]["createdMs"] - sooner
            return await far.act("close", key, room=room_id, createdMs=created_ms)

        chat = (await home.server.matchmaker.create_room("chat", {})).room_id
        first, second, third = [await home.client().join_by_id(chat) for _ in range(3)]
        assert "No such" in await close(base.room_id)
        assert "No such" in await close(chat, sooner=1)
        await far.act("kick", room=chat, session=first.session_id)
        assert await first.wait_closed() == 4000
        before = len(await near.record())

        proxy.refuse()
        kick = {"key": new_key(), "room": chat, "session": second.session_id}
        assert await far.act("kick", **kick) == await far.act("kick", **kick)
        assert await second.wait_closed() == 4000
        assert await third.request("say", "still here") == 1
        assert await close(chat) == "The room was closed, with 1 client."
        assert await third.wait_closed() == 4000
        proxy.flowing.set()

        async def caught_up():
            with suppress(ServerError):
                return (await near.record())[before + 1 :]

        await eventually(caught_up)
        late = [(one["kind"], one["status"]) for one in (await near.record())[before:]]
        assert late == [("kick", "done"), ("close", "done")]

        async def is_signed_out():
            try:
                await near.record()
            except ServerError as error:
                return error.reason == "unauthorized"

        near.client.token = far.client.token
        assert not await is_signed_out()
        await far.read("logout")
        await eventually(is_signed_out)
        await machines.stop_all()
