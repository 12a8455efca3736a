"""Rooms, their clients, and matchmaking. Sockets and HTTP belong to the caller."""

from relica.rooms.client import Client
from relica.rooms.crowd import Crowd
from relica.rooms.errors import MatchmakeError, ReconnectionExpired
from relica.rooms.limits import RoomLimits
from relica.rooms.lobby import LobbyRoom
from relica.rooms.matchmaker import Matchmaker
from relica.rooms.messages import message
from relica.rooms.presence import Presence
from relica.rooms.queue import QueueRoom
from relica.rooms.relay import RelayRoom
from relica.rooms.reservation import Reservation
from relica.rooms.room import Room
from relica.rooms.timers import Step, Timer
from relica.rooms.transport import Context

__all__ = [
    "Client",
    "Context",
    "Crowd",
    "LobbyRoom",
    "MatchmakeError",
    "Matchmaker",
    "Presence",
    "QueueRoom",
    "ReconnectionExpired",
    "RelayRoom",
    "Reservation",
    "Room",
    "RoomLimits",
    "Step",
    "Timer",
    "message",
]
