"""Builds the rooms of one process, and hands each part what it needs."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from relica.cluster.member import ClusterMember
from relica.durable.game import Game
from relica.durable.rooms import DurableRooms
from relica.durable.serving.kind import DurableKind
from relica.durable.serving.specs import game_specs
from relica.durable.serving.tokens import ReconnectionTokens
from relica.durable.surroundings import Surroundings
from relica.hosted.kind import HostedKind
from relica.lockstep.kind import LockstepKind
from relica.matches.ticking import TurnQueue
from relica.matchmaking.definition import Definition
from relica.matchmaking.directory import Directory
from relica.matchmaking.kind import RoomKind
from relica.matchmaking.matchmaker import ProcessMatchmaker
from relica.ready_made.lobby import LobbyKind
from relica.rooms.presence_queue import KeyQueue
from relica.rooms.services import RoomServices
from relica.server.handoff import Worker
from relica.settings import Settings
from relica.store import Database
from relica.store.recordings import Recordings


@dataclass(frozen=True)
class Parts:
    """The rooms of a running server. Only the `server` package, and `boot`, look in here."""

    directory: Directory
    matchmaker: ProcessMatchmaker
    cluster: ClusterMember
    durable: DurableKind | None
    """On PostgreSQL it is there even with no durable game, since it keeps the heartbeat."""

    @property
    def durable_rooms(self) -> DurableRooms | None:
        return self.durable.rooms if self.durable else None

    @property
    def games(self) -> dict[str, Game]:
        return {name: it.game for name, it in self.durable.served.items()} if self.durable else {}


@asynccontextmanager
async def wired_rooms(
    definitions: Collection[Definition],
    settings: Settings,
    db: Database,
    keys: Sequence[str],
    services: RoomServices,
    surroundings: Surroundings,
    worker: Worker | None,
) -> AsyncIterator[Parts]:
    async with AsyncExitStack() as stop:
        directory, turns = Directory(services), TurnQueue(services.clock)
        services.topics.keys = KeyQueue(db, services.clock)
        stop.push_async_callback(services.topics.keys.finish)
        recordings = Recordings(db, settings.retention_days)
        stop.push_async_callback(recordings.close)
        kinds: list[RoomKind] = [
            HostedKind(directory, settings.speed, turns, keys),
            LockstepKind(settings.speed, turns, recordings),
            LobbyKind(directory),
        ]
        durable = None
        if (games := game_specs(definitions)) or not db.exclusive:
            rooms = DurableRooms(db, games, settings, surroundings)
            tokens = ReconnectionTokens(keys, services.sign_ins)
            kinds.append(durable := DurableKind(directory, rooms, definitions, tokens))
            await rooms.start()
            stop.push_async_callback(rooms.stop)
        group, number = (worker.group, worker.number) if worker else ("", 0)
        cluster = ClusterMember(directory, durable, keys, group, number)
        matchmaker = ProcessMatchmaker(
            directory, kinds, cluster.joins.matchmake, cluster.room_calls.call
        )
        for definition in definitions:
            matchmaker.add_type(definition)
        yield Parts(directory, matchmaker, cluster, durable)
