import asyncio

from tests.support.hosted import Visitor


async def test_a_hosted_room_is_entered_through_any_process_and_gets_time_to_finish(machines):
    home = await machines.start(drain_seconds=60)
    host = await (await Visitor.arrive(home, "Ada")).host("hosted")
    away = await machines.start()
    guest = await (await Visitor.arrive(away, "Bo")).enter(host.room.room_id)
    await guest.ask("claim", "b")

    stopping = asyncio.create_task(machines.stop(home))
    await asyncio.wait([stopping], timeout=0.3)
    await guest.ask("ready")
    await host.ask("start")

    for visitor in (host, guest):
        await visitor.room.leave()
    await asyncio.wait_for(stopping, 20)
