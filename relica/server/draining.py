"""What a process does between being told to stop and stopping."""

import asyncio
import logging
from contextlib import suppress

from aiohttp import web

from relica.server.wiring import Parts
from relica.settings import Settings

log = logging.getLogger("relica.server")

ROLLING_DRAIN_SECONDS = 30
"""The default while another machine serves. For a lone server, waiting only adds to the gap."""

_POLL_SECONDS = 0.1


async def drain(settings: Settings, parts: Parts, site: web.BaseSite, patient: bool) -> None:
    directory, member, durable = parts.directory, parts.cluster, parts.durable_rooms
    relay = member.sockets.relay
    directory.draining = True
    member.mesh.announce()
    await member.mesh.catch_up()
    relieved = any(peer.status.has_database for peer in member.other_machines())
    stops_listening = relieved and durable and not settings.public_address
    if relieved and durable:
        if stops_listening:
            await site.stop()  # The balancer tries the next machine, which can reach our rooms.
        relay.send_away(only_durable=True)
        await durable.drain()
    seconds = settings.drain_seconds
    if seconds is None:
        seconds = ROLLING_DRAIN_SECONDS if relieved else 0
    if not (patient and seconds):
        return

    def in_use() -> bool:
        return bool(relay.count) or any(live.seats for live in directory.unstored_rooms())

    if in_use():
        log.info("giving plain rooms up to %g s to finish", seconds)
    directory.tell_of_drain()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while in_use():
                await asyncio.sleep(_POLL_SECONDS)
                if stops_listening:  # A connection that was open can still bring a fight.
                    relay.send_away(only_durable=True)
