"""The sockets of a room: those that owe a ticket, and the people that the others belong to."""

from typing import TYPE_CHECKING

from relica.protocol.codes import CloseCode, ErrorCode
from relica.rooms.client import Client, Clients
from relica.rooms.hosted.lobby import Person
from relica.rooms.messages import Handler
from relica.rooms.timers import Timer
from relica.sim import Refused

if TYPE_CHECKING:
    from relica.rooms.timers import RoomClock

TICKET_SECONDS = 5


class Door:
    def __init__(self, clock: "RoomClock", gate: Handler) -> None:
        self.admitted = Clients()
        self._clock = clock
        self._gate = gate
        self._waiting: dict[Client, Timer] = {}
        self._people: dict[Client, Person] = {}

    def await_ticket(self, client: Client) -> None:
        client._seat.gate = self._gate
        late = Refused("no_ticket", f"no ticket came within {TICKET_SECONDS} seconds")
        self._waiting[client] = self._clock.set_timeout(
            turn_away, TICKET_SECONDS * 1000, client, late
        )

    def admit(self, client: Client, person: Person) -> None:
        """A person has one socket, the newest."""
        for earlier in [each for each, owner in self._people.items() if owner is person]:
            self.forget(earlier)
            turn_away(earlier, Refused("replaced", "you have entered from somewhere else"))
        self._waiting.pop(client).clear()
        client._seat.gate = None
        self._people[client] = person
        self.admitted._by_id[client.session_id] = client

    def forget(self, client: Client) -> Person | None:
        if timer := self._waiting.pop(client, None):
            timer.clear()
        self.admitted._by_id.pop(client.session_id, None)
        return self._people.pop(client, None)

    def person(self, client: Client) -> Person:
        return self._people[client]


def turn_away(client: Client, refusal: Refused) -> None:
    client.error(ErrorCode.AUTH_FAILED, f"{refusal.reason}: {refusal}")
    client.leave(CloseCode.WITH_ERROR)
