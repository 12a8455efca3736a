"""A Colyseus-compatible game-room server whose rooms keep playing with the tab closed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from relica.durable.boards import Leaderboard, Seasons
    from relica.durable.errands import Job, Message
    from relica.durable.game import Game
    from relica.durable.leaderboards import LeaderboardPage
    from relica.durable.payout import Payout
    from relica.durable.serving.room import DurableRoom
    from relica.durable.trade import Key, Receipt, Sql, Trade
    from relica.errors import SetupError
    from relica.hosted.room import HostedRoom
    from relica.lockstep.room import LockstepRoom
    from relica.matchmaking.filters import Between
    from relica.ready_made.lobby import LobbyRoom
    from relica.ready_made.queue import QueueRoom
    from relica.ready_made.relay import RelayRoom
    from relica.rooms.client import Client
    from relica.rooms.crowd import Crowd
    from relica.rooms.errors import MatchmakeError, ReconnectionExpired
    from relica.rooms.inputs.channel import Inputs
    from relica.rooms.inputs.queue import ClientInputs
    from relica.rooms.inputs.rewind import Rewind, RewindView
    from relica.rooms.messages import message
    from relica.rooms.presence import Presence
    from relica.rooms.reservation import Reservation
    from relica.rooms.room import Matchmaker, Room
    from relica.rooms.timers import Step, Timer
    from relica.rooms.transport import Context
    from relica.server import Server, Settings
    from relica.sim import Refused
    from relica.store import StoreUnavailable
    from relica.store.history import HistoryEntry
    from relica.store.jobs import JobRun
    from relica.store.players import Item, Player
    from relica.store.rankings import Standing

__all__ = [
    "Between",
    "Client",
    "ClientInputs",
    "Context",
    "Crowd",
    "DurableRoom",
    "Game",
    "HistoryEntry",
    "HostedRoom",
    "Inputs",
    "Item",
    "Job",
    "JobRun",
    "Key",
    "Leaderboard",
    "LeaderboardPage",
    "LobbyRoom",
    "LockstepRoom",
    "MatchmakeError",
    "Matchmaker",
    "Message",
    "Payout",
    "Player",
    "Presence",
    "QueueRoom",
    "Receipt",
    "ReconnectionExpired",
    "Refused",
    "RelayRoom",
    "Reservation",
    "Rewind",
    "RewindView",
    "Room",
    "Seasons",
    "Server",
    "Settings",
    "SetupError",
    "Sql",
    "Standing",
    "Step",
    "StoreUnavailable",
    "Timer",
    "Trade",
    "message",
]

# Loaded on first use, so that a browser can import a simulation without aiohttp or an extension.
_HOMES = {
    "Between": "matchmaking.filters",
    "Client": "rooms.client",
    "ClientInputs": "rooms.inputs.queue",
    "Context": "rooms.transport",
    "Crowd": "rooms.crowd",
    "DurableRoom": "durable.serving.room",
    "Game": "durable.game",
    "HistoryEntry": "store.history",
    "HostedRoom": "hosted.room",
    "Inputs": "rooms.inputs.channel",
    "Item": "store.players",
    "Job": "durable.errands",
    "JobRun": "store.jobs",
    "Key": "durable.trade",
    "Leaderboard": "durable.boards",
    "LeaderboardPage": "durable.leaderboards",
    "LobbyRoom": "ready_made.lobby",
    "LockstepRoom": "lockstep.room",
    "MatchmakeError": "rooms.errors",
    "Matchmaker": "rooms.room",
    "Message": "durable.errands",
    "Payout": "durable.payout",
    "Player": "store.players",
    "Presence": "rooms.presence",
    "QueueRoom": "ready_made.queue",
    "Receipt": "durable.trade",
    "ReconnectionExpired": "rooms.errors",
    "Refused": "sim",
    "RelayRoom": "ready_made.relay",
    "Reservation": "rooms.reservation",
    "Rewind": "rooms.inputs.rewind",
    "RewindView": "rooms.inputs.rewind",
    "Room": "rooms.room",
    "Seasons": "durable.boards",
    "Server": "server",
    "Settings": "server",
    "SetupError": "errors",
    "Sql": "durable.trade",
    "Standing": "store.rankings",
    "Step": "rooms.timers",
    "StoreUnavailable": "store",
    "Timer": "rooms.timers",
    "Trade": "durable.trade",
    "message": "rooms.messages",
}


def __dir__() -> list[str]:
    return sorted({*__all__, *globals()})


if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'relica' has no attribute {name!r}")
        return getattr(import_module(f"relica.{_HOMES[name]}"), name)
