"""A Colyseus-compatible game-room server whose rooms keep playing with the tab closed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from relica.durable.game import Game, Trade
    from relica.durable.payout import Payout
    from relica.rooms import Client, MatchmakeError, Room, message
    from relica.rooms.durable.room import DurableRoom
    from relica.rooms.hosted.room import HostedRoom
    from relica.rooms.lockstep.room import LockstepRoom
    from relica.server import Server, Settings
    from relica.store import StoreUnavailable
    from relica.store.players import Item, Player

__all__ = [
    "Client",
    "DurableRoom",
    "Game",
    "HostedRoom",
    "Item",
    "LockstepRoom",
    "MatchmakeError",
    "Payout",
    "Player",
    "Room",
    "Server",
    "Settings",
    "StoreUnavailable",
    "Trade",
    "message",
]

# Loaded on first use, so that a browser can import a simulation without aiohttp or an extension.
_HOMES = {
    "relica.durable.game": ("Game", "Trade"),
    "relica.durable.payout": ("Payout",),
    "relica.rooms": ("Client", "MatchmakeError", "Room", "message"),
    "relica.rooms.durable.room": ("DurableRoom",),
    "relica.rooms.hosted.room": ("HostedRoom",),
    "relica.rooms.lockstep.room": ("LockstepRoom",),
    "relica.server": ("Server", "Settings"),
    "relica.store": ("StoreUnavailable",),
    "relica.store.players": ("Item", "Player"),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home), name)
        raise AttributeError(f"module 'relica' has no attribute {name!r}")
