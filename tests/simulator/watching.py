"""A watcher with no socket, behind the feed that real ones have."""

from types import SimpleNamespace

from relica.durable.serving.feed import Feed


class _Client:
    auth = ""

    def __init__(self, errors):
        self.deliver, self.error = lambda _: None, lambda *error: errors.append(error)


class Watcher(Feed):
    """`events` are those that the feed has passed on."""

    def __init__(self, process, room):
        self.events, self.errors = [], []
        self._process = process
        client = _Client(self.errors)
        clock = SimpleNamespace(set_interval=lambda *_: None)
        hall = SimpleNamespace(clock=clock, clients=[client])
        rooms = process.rooms
        super().__init__(hall, rooms.scheduler, rooms.surroundings, room, lambda: None)
        self.add(client)

    def show(self, events, now):
        was_live, shown_seq = self.is_live, self._shown_seq
        ticks = super().show(events, now)
        if was_live and self._process.alive:
            self.events += [event for event in events if shown_seq < event[2] <= self._shown_seq]
        return ticks

    def end(self, ending):
        pass
