"""The smallest hosted game: each slot has a score, and says who is playing it."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from relica import HostedRoom, MatchmakeError, Room, Server, message
from relica.sim import Sample, Simulation


class Tally(Simulation):
    def on_create(self, options):
        self.state["slots"] = {slot: [0, "npc"] for slot in "abcd"[: options["size"]]}

    def on_command(self, command):
        row = self.state["slots"][command.player]
        if command.name == "join":
            row[1] = "host" if command.payload["host"] else "person"
        elif command.name == "leave":
            row[1] = "npc"
        elif command.name == "add":
            row[0] += command.payload
        elif command.name == "resign":
            self.emit("out", command.player)
        elif command.name == "win":
            self.emit("over", {"winner": command.player})
        else:
            self.state["broken"] = True

    def on_tick(self):
        assert "broken" not in self.state

    def view(self):
        return {slot: tuple(row) for slot, row in self.state["slots"].items()}

    @classmethod
    def sample(cls, seed):
        return Sample(options={"size": 4})


class Setup(Struct, forbid_unknown_fields=True):
    size: Annotated[int, Meta(ge=1, le=4)] = 3


class TallyRoom(HostedRoom):
    simulation = Tally
    setup = Setup
    commands: ClassVar = {"add": int, "resign": None, "win": None, "break": None}
    max_watchers = 2

    @classmethod
    def slots(cls, setup):
        return {slot: slot.upper() for slot in "abcd"[: setup["size"]]}

    @message("say")
    def say(self, client, text: str):
        self.broadcast("said", text)


class MembersRoom(TallyRoom):
    outside_tickets_only = True


class Metronome(Room):
    """A plain room whose traffic is known: 100 bytes to each client, 20 times a second."""

    def on_create(self, options):
        self.max_clients = 3
        self.clock.set_interval(self.broadcast_bytes, 50, 1, bytes(96))


class Bouncer(Room):
    max_clients = 1

    def on_join(self, client, options):
        self.clock.set_timeout(client.leave, 500)


class Shut(Room):
    def on_auth(self, client, options):
        raise MatchmakeError(403, "members only")


server = Server()
server.define("tally", TallyRoom)
server.define("members", MembersRoom)
server.define("metronome", Metronome)
server.define("bouncer", Bouncer)
server.define("shut", Shut)
