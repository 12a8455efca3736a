"""A Colyseus-compatible game-room server whose rooms keep playing with the tab closed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from relica.durable.game import Game
    from relica.durable.payout import Payout
    from relica.durable.trade import Trade
    from relica.errors import SetupError
    from relica.rooms import (
        Client,
        Context,
        Crowd,
        LobbyRoom,
        MatchmakeError,
        Matchmaker,
        Presence,
        QueueRoom,
        ReconnectionExpired,
        RelayRoom,
        Reservation,
        Room,
        Step,
        Timer,
        message,
    )
    from relica.rooms.durable.room import DurableRoom
    from relica.rooms.hosted.room import HostedRoom
    from relica.rooms.lockstep.room import LockstepRoom
    from relica.server import Server, Settings
    from relica.sim import Refused
    from relica.store import StoreUnavailable
    from relica.store.players import Item, Player

__all__ = [
    "Client",
    "Context",
    "Crowd",
    "DurableRoom",
    "Game",
    "HostedRoom",
    "Item",
    "LobbyRoom",
    "LockstepRoom",
    "MatchmakeError",
    "Matchmaker",
    "Payout",
    "Player",
    "Presence",
    "QueueRoom",
    "ReconnectionExpired",
    "Refused",
    "RelayRoom",
    "Reservation",
    "Room",
    "Server",
    "Settings",
    "SetupError",
    "Step",
    "StoreUnavailable",
    "Timer",
    "Trade",
    "message",
]

# Loaded on first use, so that a browser can import a simulation without aiohttp or an extension.
# A name that is not here comes from `relica.rooms`.
_HOMES = {
    "DurableRoom": "rooms.durable.room",
    "Game": "durable.game",
    "HostedRoom": "rooms.hosted.room",
    "Item": "store.players",
    "LockstepRoom": "rooms.lockstep.room",
    "Payout": "durable.payout",
    "Player": "store.players",
    "Refused": "sim",
    "Server": "server",
    "Settings": "server",
    "SetupError": "errors",
    "StoreUnavailable": "store",
    "Trade": "durable.trade",
}


def __dir__() -> list[str]:
    return sorted({*__all__, *globals()})


if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'relica' has no attribute {name!r}")
        return getattr(import_module(f"relica.{_HOMES.get(name, 'rooms')}"), name)
