"""The idle and lobby templates on one server, with routes that answer with no JSON."""

from aiohttp import web

from relica import Trade
from relica.cli.templates.idle.app import PICK_PRICE, server
from relica.cli.templates.lobby.app import TugRoom
from relica.server import account_id

PASSWORD = "a long enough phrase"

server.define("tug", TugRoom)


@server.routes.post("/api/gold")
async def gold(request):
    game = server.game("mine")
    player = await game.player_of(account_id(request))
    await game.trade(player.id, lambda _: Trade(balances={"gold": 2 * PICK_PRICE}))
    return web.Response(status=204)


@server.routes.get("/api/motto")
async def motto(request):
    return web.Response(text="<b>Dig</b>")
