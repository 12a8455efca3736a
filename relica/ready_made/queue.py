"""A room in which clients wait to be grouped by rank and sent to a match."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from relica.protocol.codes import CloseCode
from relica.rooms.client import Client
from relica.rooms.hooks import DELIBERATE
from relica.rooms.messages import message, read_options
from relica.rooms.room import Room

_SERVER_ERROR = 1011
_SETTINGS = (
    "match_room_name",
    "max_players",
    "max_team_size",
    "allow_incomplete_groups",
    "max_waiting_cycles",
    "max_waiting_cycles_for_priority",
    "cycle_tick_interval",
)


class QueueOptions(msgspec.Struct, rename="camel"):
    """What a client says of itself when it joins the queue."""

    rank: float = 0
    team_id: str | int | None = None


@dataclass(eq=False, slots=True)
class Queued:
    """A client that is waiting."""

    client: Client
    rank: float
    team_id: str | int | None
    options: dict[str, Any]
    cycles: int = 0
    told_size: int = 1


@dataclass(eq=False, slots=True)
class Group:
    """Clients that would play together."""

    members: list[Queued] = field(default_factory=list)

    @property
    def average_rank(self) -> float:
        return sum(member.rank for member in self.members) / len(self.members)


class QueueRoom(Room):
    """Groups clients by their optional join options `rank` and `teamId`, once in each cycle.

    It sends `clients` when a group's size changes. A full group gets a new room, and each member a
    `seat` for `consumeSeatReservation`. The client's `confirm` then closes its socket with 1000.
    If the room cannot be made, the code is 1011.

    Its settings come from a subclass or from `define`'s options, never from a client.
    """

    match_room_name: str = ""
    """The room type to create for each group."""
    max_players: int = 4
    """A group's size."""
    max_team_size: int | None = None
    """If set, clients with the same `teamId` stay together, this many at a time."""
    allow_incomplete_groups: bool = False
    """Whether a smaller group starts after `max_waiting_cycles`."""
    max_waiting_cycles: int = 15
    """The cycles after which an incomplete group starts, if that is allowed."""
    max_waiting_cycles_for_priority: int | None = 10
    """The cycles after which a client's rank is ignored."""
    cycle_tick_interval: float = 1000
    """Milliseconds in a cycle."""

    def compare(self, queued: Queued, group: Group) -> bool:
        """Whether a client is near enough in rank to join a group.

        By default `queued.rank` may differ from `group.average_rank` by less than 10, or by up to
        twice that average.
        """
        average = group.average_rank
        difference = abs(queued.rank - average)
        return average <= 0 or difference < 10 or difference <= 2 * average

    async def on_group_ready(self, group: Group) -> Room:
        """The room in which the group will play."""
        return await self.matchmaker.create_room(self.match_room_name)

    def on_create(self, options: Any) -> Any:
        defined = self._live_room.core.blueprint.options
        for name in defined.keys() & _SETTINGS:
            setattr(self, name, defined[name])
        if not self.match_room_name and type(self).on_group_ready is QueueRoom.on_group_ready:
            raise ValueError("a QueueRoom needs match_room_name, in its class or define's options")
        self._waiting: dict[Client, Queued] = {}
        self._seated: set[Client] = set()
        self.clock.set_interval(self._cycle, self.cycle_tick_interval)

    def on_join(self, client: Client, options: Any) -> Any:
        chosen = read_options(options, QueueOptions)
        self._waiting[client] = Queued(client, chosen.rank, chosen.team_id, options)
        client.send("clients", 1)

    def on_leave(self, client: Client, code: int) -> Any:
        self._waiting.pop(client, None)
        self._seated.discard(client)

    def on_drain(self) -> Any:
        self.disconnect(CloseCode.SERVER_SHUTDOWN)  # No match can start here any more.

    @message("confirm")
    def _confirm(self, client: Client) -> None:
        if client in self._seated:
            client.leave(CloseCode.NORMAL)

    def _cycle(self) -> None:
        for group in self._form_groups():
            if self._is_ready(group):
                for member in group.members:
                    del self._waiting[member.client]
                self._live_room.core.hooks.fire("on_group_ready", self._start_match, group)
                continue
            for member in group.members:
                member.cycles += 1
                if member.told_size != len(group.members):
                    member.told_size = len(group.members)
                    member.client.send("clients", member.told_size)

    def _form_groups(self) -> list[Group]:
        groups: list[Group] = []
        # Only the nearest few in rank are tried, which keeps a cycle's cost near linear.
        unfilled: deque[Group] = deque(maxlen=self.max_players)
        for party in sorted(self._parties(), key=lambda party: party.average_rank):
            group = next((group for group in reversed(unfilled) if self._fits(party, group)), None)
            if group is None:
                group = Group()
                groups.append(group)
            else:
                unfilled.remove(group)
            group.members += party.members
            if len(group.members) < self.max_players:
                unfilled.append(group)
        return groups

    def _parties(self) -> Iterator[Group]:
        """The units that are never split: a client alone, or up to `max_team_size` of a team."""
        teams: dict[object, list[Queued]] = {}
        for client, queued in self._waiting.items():
            if client in self.clients:
                alone = queued.team_id is None or self.max_team_size is None
                teams.setdefault(client if alone else queued.team_id, []).append(queued)
        size = min(self.max_team_size or 1, self.max_players)
        for team in teams.values():
            yield from (Group(team[start : start + size]) for start in range(0, len(team), size))

    def _fits(self, party: Group, group: Group) -> bool:
        if len(party.members) + len(group.members) > self.max_players:
            return False
        patience = self.max_waiting_cycles_for_priority
        patience_cycles = math.inf if patience is None else patience
        return all(
            member.cycles > patience_cycles or self.compare(member, group)
            for member in party.members
        )

    def _is_ready(self, group: Group) -> bool:
        cycles = [member.cycles for member in group.members]
        # A newcomer gets one cycle in which to find a complete group.
        overdue = max(cycles) >= self.max_waiting_cycles and min(cycles) > 0
        return len(cycles) >= self.max_players or (overdue and self.allow_incomplete_groups)

    async def _start_match(self, group: Group) -> None:
        try:
            room = await self._live_room.core.hooks.ask("on_group_ready", group)
            seats = [self._reserve(room, member) for member in group.members]
        except Exception as error:
            if isinstance(error, DELIBERATE):  # Any other has been reported.
                self._live_room.core.hooks.report(error, "on_group_ready")
            for member in group.members:
                member.client.leave(_SERVER_ERROR)
            return
        for member, seat in zip(group.members, seats, strict=True):
            if member.client in self.clients:
                self._seated.add(member.client)
                member.client.send("seat", seat)

    def _reserve(self, room: Room, member: Queued) -> dict[str, Any]:
        client = member.client
        return self.matchmaker.reserve_seat_for(
            room, member.options, client.auth, context=client.context, session_id=client.session_id
        ).reply()
