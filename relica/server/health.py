"""Whether a balancer should send this machine anything."""

from aiohttp import web

from relica.server.edge import EDGE
from relica.server.requests import json_response
from relica.sim import Refused

routes = web.RouteTableDef()


@routes.get("/healthz")
async def health(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    member = edge.cluster
    mine = member.mesh.status()
    workers = [mine, *(peer.status for peer in member.siblings() if peer.responsive)]
    serving = [status for status in workers if status.serving]
    has_database = any(status.has_database for status in serving)
    if not serving:
        raise Refused("unavailable", "the server is shutting down")
    # When no machine has the database, plain rooms should still be reached.
    if not has_database and any(peer.status.has_database for peer in member.other_machines()):
        raise Refused("unavailable", "this machine is cut off from the database")
    wanted = edge.settings.workers
    return json_response({"workers": wanted, "serving": len(serving), "database": has_database})


@routes.get("/__healthcheck")
async def colyseus_health(request: web.Request) -> web.Response:
    await health(request)
    return web.Response(text="OK")
