"""Who is in a room, and which slot each holds. It has no clock and no socket."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from relica.sim import Refused


@dataclass(eq=False, slots=True)
class Person:
    """Someone who has shown a ticket, whether or not they are connected just now."""

    subject: str
    """The account, or another site's id. It never leaves the server."""
    id: int
    name: str
    host: bool
    """Who starts the game: the room's own host, or someone standing in."""
    present: bool = True
    slot: str | None = None
    ready: bool = False
    wants: str | None = None
    """Someone else's slot, for which this person has offered their own."""
    out: bool = False
    may_rename: bool = False

    @property
    def playing(self) -> bool:
        return self.slot is not None and not self.out

    def describe(self) -> dict[str, Any]:
        shown = ("id", "name", "host", "present", "slot", "ready", "wants", "out")
        return {field: getattr(self, field) for field in shown}


class Lobby:
    """The rules by which people claim, swap and give up slots, and start the game."""

    def __init__(self, slots: Collection[str], max_watchers: int, has_stand_ins: bool) -> None:
        self.people: dict[str, Person] = {}
        self.started = False
        self._slots = slots
        self._max_watchers = max_watchers
        self._ids = itertools.count(1)
        self._has_stand_ins = has_stand_ins
        self.owner: Person | None = None
        """The room's own host, who is never forgotten."""
        self._owner_is_awaited = True

    def enter(self, subject: str, name: str, may_host: bool) -> Person:
        """Whoever is remembered comes back as they were. The host begins on the first free slot."""
        person = self.people.get(subject) or self._add(subject, name, may_host and not self.owner)
        person.present = True
        if person is self.owner and not self._owner_is_awaited:
            self._owner_is_awaited, person.ready = True, False
        self._choose_host()
        return person

    def _add(self, subject: str, name: str, is_owner: bool) -> Person:
        if not is_owner and self._is_full():
            raise Refused("room_full", "the room has no place for another person")
        person = Person(subject, next(self._ids), self._unique(name), is_owner)
        self.people[subject] = person
        if is_owner:
            self.owner = person
            person.slot = next((slot for slot in self._slots if not self.holder(slot)), None)
        return person

    def step_away(self, person: Person) -> None:
        person.present = person.ready = False
        if person.slot is None:
            self.give_up_on(person)

    def go_on_without(self, owner: Person) -> None:
        """Someone else may start. The owner's slot is still kept, and holds nobody up."""
        self._owner_is_awaited, owner.ready = False, self._has_stand_ins
        self._choose_host()

    def give_up_on(self, person: Person) -> None:
        """Before the start, someone who stays away loses their slot."""
        self._move(person, None)
        if person is self.owner:
            self._owner_is_awaited = False
        else:
            del self.people[person.subject]
        self._choose_host()

    def _choose_host(self) -> None:
        """A stand-in stays one until they are given up on, or the owner is back."""
        if self.started or not self._has_stand_ins:
            return
        others = [each for each in self.people.values() if each is not self.owner]
        able = [each for each in others if each.host or each.present]
        stand_in = min(able, key=lambda each: (not each.host, not each.playing), default=None)
        host = self.owner if self._owner_is_awaited else stand_in or self.owner
        for person in self.people.values():
            person.host = person is host

    def rename(self, person: Person, name: str) -> None:
        self._check_not_started()
        if not person.may_rename:
            raise Refused("named", "your name comes from your account")
        if name != person.name:
            person.name = self._unique(name)

    def holder(self, slot: str) -> Person | None:
        return next((person for person in self.people.values() if person.slot == slot), None)

    def claim(self, person: Person, slot: str) -> None:
        holder = self._holder_before_start(slot)
        if holder is None:
            self._move(person, slot)
        elif holder is not person:
            raise Refused("taken", f"{holder.name} has that slot; offer a swap")

    def release(self, person: Person) -> None:
        self._check_not_started()
        self._move(person, None)

    def swap(self, person: Person, slot: str) -> None:
        """An offer, until the holder offers the same back."""
        holder, own = self._holder_before_start(slot), self._slot_of(person)
        if holder is None or holder is person:
            raise Refused("no_one_to_swap_with", "nobody else has that slot")
        if holder.wants == own:
            self._move(holder, own)
            self._move(person, slot)
        else:
            person.wants = slot

    def set_ready(self, person: Person, ready: bool) -> None:
        self._check_not_started()
        self._slot_of(person)
        person.ready = ready

    def start(self, person: Person) -> None:
        """Starting is the host's own way of being ready."""
        self._check_not_started()
        if not person.host:
            raise Refused("not_host", "only the host starts")
        self._slot_of(person)
        others = (other for other in self.people.values() if other.playing and not other.host)
        if waiting := [other.name for other in others if not other.ready]:
            raise Refused("not_ready", f"waiting for {', '.join(waiting)}")
        self.started = True

    def _is_full(self) -> bool:
        if self.started:
            return sum(person.slot is None for person in self.people.values()) >= self._max_watchers
        guests = sum(person is not self.owner for person in self.people.values())
        return guests + 1 >= len(self._slots) + self._max_watchers

    def _unique(self, name: str) -> str:
        taken = {person.name for person in self.people.values()}
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        return next(each for each in itertools.chain([name], numbered) if each not in taken)

    def _move(self, person: Person, slot: str | None) -> None:
        for other in self.people.values():
            if other.wants == person.slot:
                other.wants = None
        person.slot, person.ready, person.wants = slot, False, None

    def _holder_before_start(self, slot: str) -> Person | None:
        self._check_not_started()
        if slot not in self._slots:
            raise Refused("no_such_slot", "the room has no such slot")
        return self.holder(slot)

    def _check_not_started(self) -> None:
        if self.started:
            raise Refused("started", "the game has started")

    @staticmethod
    def _slot_of(person: Person) -> str:
        if person.slot is None:
            raise Refused("no_slot", "claim a slot first")
        return person.slot
