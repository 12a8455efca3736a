"""The class that a hosted game subclasses."""

import secrets
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, final

from msgspec import Meta

from relica.hosted.door import Door, turn_away
from relica.hosted.lobby import Lobby, Person
from relica.hosted.match import Match
from relica.hosted.tickets import ISSUER, SpentTickets, display_name, read_ticket, readable_name
from relica.matches.room import MatchRoom
from relica.protocol.codes import CloseCode, ErrorCode
from relica.rooms.client import Client, Clients
from relica.rooms.crowd import Crowd
from relica.rooms.errors import MatchmakeError
from relica.rooms.messages import WILDCARD, Handler, Route, message
from relica.rooms.payloads import checked, checked_payload
from relica.rooms.showing import events_post, send
from relica.rooms.timers import Timer
from relica.runtime.watchdog import watched_call
from relica.sim import Command, Event, Refused, Simulation
from relica.sim.privacy import PrivateEvent

TAKEOVER_SECONDS = 10
EMPTY_SECONDS = 60
INVITATION_SECONDS = 600
"""A phone drops its socket while its owner sends the link, so a lobby waits long for its host."""

_VIEW_FAILED = "view_failed: the game goes on, but cannot be shown for now"


class HostedRoom(MatchRoom):
    """Names a `Simulation`, the setup that a host builds, its slots, and players' commands.

    The simulation's `join` carries `{"host": bool}`. It emits `("out", slot)` to make that person a
    watcher, and `("over", outcome)` to end the game. There is no schema state, and you cannot
    override `on_create`, `on_join` or `on_leave`. Your handlers hear only people with a ticket.
    """

    setup: ClassVar[Any] = dict[str, Any]
    """The type of `create`'s options. `slots` and the simulation get them, and may refuse them."""

    max_watchers: ClassVar[int] = 32
    """How many people may be present without a slot."""

    outside_tickets_only: ClassVar[bool] = False
    """Refuse tickets from `/auth/ticket`, so that another site decides who enters."""

    stand_in_hosts: ClassVar[bool] = True
    """While the host has left the lobby, or been gone for 10 s, someone else is the `host`.

    That is the first to have come, holders of slots before watchers.
    """

    @classmethod
    def slots(cls, setup: Any) -> Mapping[str, Any]:
        """What people can claim, by id, with what the lobby shows of each. May raise `Refused`."""
        raise NotImplementedError(f"{cls.__name__} needs a slots class method")

    @classmethod
    async def rehearse(cls, crowd: Crowd) -> None:
        """Fill one room for `relica cost`. By default it hosts the simulation's `sample`."""
        await cls.gather(crowd, cls.simulation.sample(1).options)

    @classmethod
    async def gather(cls, crowd: Crowd, setup: Any) -> list[Any]:
        """For `rehearse`: host `setup`, fill its slots and start. Returns each person's room."""
        rooms: list[Any] = []
        for slot in list(cls.slots(checked(setup, cls.setup, "setup")))[: crowd.size]:
            person = await crowd.person()
            if rooms:
                room = await person.join_by_id(rooms[0].room_id)
            else:
                room = await person.create(crowd.room_type, setup)
            await room.request("ticket", await crowd.ticket(person, room.room_id))
            await room.request("claim", slot)
            await room.request("ready", True)
            rooms.append(room)
        await rooms[0].request("start")
        return rooms

    @property
    def clients(self) -> Clients:
        """Only those who have shown a ticket, so `broadcast` reaches no one else."""
        return self._door.admitted

    private = True
    unlisted = True
    auto_dispose = False
    max_messages_per_second = 60

    # Hosting.

    @final
    def on_create(self, options: Any) -> None:
        gate = Handler(HostedRoom._take_ticket, Route(WILDCARD, False), is_method=True)
        self._door = Door(self._live_room.seats, self.clock, gate)
        self._spent_tickets = SpentTickets()
        try:
            self._setup = checked(options, self.setup, "setup")
            self._slots = self.slots(self._setup)
            self._match = Match(self._new_simulation(), self._on_view_fault)
        except Refused as refusal:
            raise MatchmakeError(400, f"{refusal.reason}: {refusal}") from refusal
        self._live_room.snapshot = lambda: self._match.simulation.snapshot_json()
        self._lobby = Lobby(self._slots, self.max_watchers, self.stand_in_hosts)
        self._ending: dict[str, Any] = {}
        self._absences: dict[Person, Timer] = {}
        self._closing = self.clock.set_timeout(self.disconnect, EMPTY_SECONDS * 1000)

    def _new_simulation(self) -> Simulation:
        words = [secrets.randbits(32) for _ in range(4)]
        catalog = self._equipment.catalog()
        now_ms = int(self.clock.current_time)
        return watched_call(
            self.simulation.create, self.room_id, words, self._setup, catalog, now_ms
        )

    # Coming and going.

    @final
    def on_join(self, client: Client, options: Any) -> None:
        self._door.await_ticket(client)

    def _take_ticket(self, client: Client, name: str | int, ticket: Any) -> None:
        try:
            if name != "ticket":
                raise Refused("no_ticket", 'the first message must be "ticket"')
            person = self._identify(client, ticket)
        except Refused as refusal:
            turn_away(client, refusal)
            return
        self._door.admit(client, person)
        self._closing.clear()
        if absence := self._absences.pop(person, None):
            absence.clear()
        self._hand_over("join", person)
        welcome = {"you": person.id, "setup": self._setup, "slots": self._slots}
        client.send("welcome", {**welcome, "speed": self._equipment.speed})
        client.deliver(self._match.keyframe(self._player_of(client)))
        if self._match.view_is_failing:
            client.error(ErrorCode.APPLICATION_ERROR, _VIEW_FAILED)
        self._show_lobby()

    def _identify(self, client: Client, ticket: Any) -> Person:
        keys, sign_ins = self._equipment.extra, self._live_room.core.services.sign_ins
        claims = read_ticket(keys, self.room_id, ticket)
        if self.outside_tickets_only and claims.iss == ISSUER:
            raise Refused("bad_ticket", "this room takes tickets only from its own site")
        sign_in = claims.sign_in or sign_ins.vouch(claims.sub)
        if refusal := sign_ins.refusal(sign_in):
            raise refusal
        self._spent_tickets.spend(ticket, claims)
        client.sign_ins += (sign_in,)
        may_host = claims.host or claims.sub == self._live_room.creator
        person = self._lobby.enter(claims.sub, display_name(keys[0], claims), may_host)
        person.may_rename = claims.iss == ISSUER and not claims.name
        return person

    @final
    def on_leave(self, client: Client, code: int) -> None:
        person = self._door.forget(client)
        if person is None:
            return
        self._lobby.step_away(person)
        in_lobby, has_left = not self._lobby.started, code == CloseCode.CONSENTED
        if person.playing and in_lobby and has_left:
            self._lobby.give_up_on(person)
        elif person.playing:
            self._wait_for(person, TAKEOVER_SECONDS, self._stop_waiting)
        if not self.clients:
            owner = self._lobby.owner
            is_invited = in_lobby and owner and (owner.playing or not has_left)
            wait_ms = (INVITATION_SECONDS if is_invited else EMPTY_SECONDS) * 1000
            self._closing = self.clock.set_timeout(self.disconnect, wait_ms)
        self._show_lobby()

    def _wait_for(self, person: Person, seconds: float, then: Callable[[Person], None]) -> None:
        self._absences[person] = self.clock.set_timeout(then, seconds * 1000, person)

    def _stop_waiting(self, person: Person) -> None:
        if self._lobby.started:
            del self._absences[person]
            self._hand_over("leave", person)
        elif person is self._lobby.owner:
            self._lobby.go_on_without(person)
            self._wait_for(person, INVITATION_SECONDS - TAKEOVER_SECONDS, self._free_slot)
            self._show_lobby()
        else:
            self._free_slot(person)

    def _free_slot(self, person: Person) -> None:
        del self._absences[person]
        self._lobby.give_up_on(person)
        self._show_lobby()

    def _hand_over(self, name: str, person: Person) -> None:
        if self._phase == "playing" and person.slot is not None and not person.out:
            payload = {"host": person.host} if name == "join" else None
            self._tell_game(Command(name, person.slot, payload))

    # The lobby.

    @message("claim")
    def _claim(self, client: Client, slot: str) -> None:
        self._lobby.claim(self._door.person(client), slot)
        self._show_lobby()

    @message("release")
    def _release(self, client: Client) -> None:
        self._lobby.release(self._door.person(client))
        self._show_lobby()

    @message("swap")
    def _swap(self, client: Client, slot: str) -> None:
        self._lobby.swap(self._door.person(client), slot)
        self._show_lobby()

    @message("ready")
    def _ready(self, client: Client, ready: bool = True) -> None:
        self._lobby.set_ready(self._door.person(client), ready)
        self._show_lobby()

    @message("rename")
    def _rename(self, client: Client, name: Annotated[str, Meta(max_length=32)]) -> None:
        if not (readable := readable_name(name)):
            raise Refused("invalid", "a name needs a letter that can be seen")
        self._lobby.rename(self._door.person(client), readable)
        self._show_lobby()

    @message("start")
    def _start(self, client: Client) -> None:
        self._lobby.start(self._door.person(client))
        while self._absences:  # An absent host's slot is kept for the rest of the game.
            self._absences.popitem()[1].clear()
        for person in self._lobby.people.values():
            if person.present:
                self._hand_over("join", person)
        self._start_ticking(self._match.play, self._show_frame)
        self._show_lobby()

    @property
    def _phase(self) -> str:
        return "over" if self._ending else "playing" if self._lobby.started else "lobby"

    def _show_lobby(self) -> None:
        people = [person.describe() for person in self._lobby.people.values()]
        self.broadcast("lobby", {"phase": self._phase, "people": people, **self._ending})

    # The game.

    @message(WILDCARD)
    def _command(self, client: Client, name: str | int, payload: Any) -> None:
        person = self._door.person(client)
        payload = checked_payload(self.commands, name, payload)
        if self._phase != "playing":
            raise Refused("not_playing", "the game has not started, or is over")
        if person.slot is None or person.out:
            raise Refused("watching", "a watcher has nothing to command")
        self._apply_command(Command(str(name), person.slot, payload))

    def _apply_to_match(self, command: Command) -> None:
        self._match.apply(command)

    def _on_view_fault(self, error: Exception) -> None:
        self._report_fault(error, "view")
        for client in self.clients:
            client.error(ErrorCode.APPLICATION_ERROR, _VIEW_FAILED)

    def _player_of(self, client: Client) -> str | None:
        """Until the start, anyone could claim each slot in turn to look at its secrets."""
        return self._door.person(client).slot if self._lobby.started else None

    def _show_frame(self) -> None:
        audience = {client: self._player_of(client) for client in self.clients}
        if events := self._match.take_events():
            send(events_post(events, audience), audience)
        send(self._match.next_frame({*audience.values()}), audience)
        if verdicts := [event for event in events if event[0] in ("out", "over")]:
            self._heed(verdicts)

    def _heed(self, verdicts: list[Event]) -> None:
        for verdict in verdicts:
            kind, _, _, value = verdict
            if isinstance(verdict, PrivateEvent):
                raise TypeError(f"emit({kind!r}) cannot take to=, as the lobby tells everyone")
            if kind == "over":
                self._ending = {"outcome": value}
                self._stop_ticking()
                break
            if person := self._lobby.holder(value):
                person.out = True
        self._show_lobby()
