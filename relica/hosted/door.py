"""The sockets of a room: those that owe a ticket, and the people that the others belong to."""

from relica.hosted.lobby import Person
from relica.protocol.codes import CloseCode, ErrorCode
from relica.rooms.client import Client, Clients
from relica.rooms.messages import Handler
from relica.rooms.seats import Seats
from relica.rooms.timers import RoomClock, Timer
from relica.sim import Refused

TICKET_SECONDS = 5


class Door:
    """Keeps a client from the room's handlers and broadcasts until it has shown a ticket."""

    def __init__(self, seats: Seats, clock: RoomClock, gate: Handler) -> None:
        self._admitted: dict[str, Client] = {}
        self.admitted = Clients(self._admitted)
        self._seats = seats
        self._clock = clock
        self._gate = gate
        self._waiting: dict[Client, Timer] = {}
        self._people: dict[Client, Person] = {}

    def await_ticket(self, client: Client) -> None:
        self._set_gate(client, self._gate)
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
        self._set_gate(client, None)
        self._people[client] = person
        self._admitted[client.session_id] = client

    def forget(self, client: Client) -> Person | None:
        if timer := self._waiting.pop(client, None):
            timer.clear()
        self._admitted.pop(client.session_id, None)
        return self._people.pop(client, None)

    def person(self, client: Client) -> Person:
        return self._people[client]

    def _set_gate(self, client: Client, gate: Handler | None) -> None:
        if seat := self._seats.of(client):
            seat.gate = gate


def turn_away(client: Client, refusal: Refused) -> None:
    client.error(ErrorCode.AUTH_FAILED, f"{refusal.reason}: {refusal}")
    client.leave(CloseCode.WITH_ERROR)
