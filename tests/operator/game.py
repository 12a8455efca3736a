"""A server with something for each of the operator's views to show."""

from relica import Room, message
from relica.schema import Schema
from tests.hosted.game import TallyRoom
from tests.support.mine import Mine, MineRoom, mine_server

PASSWORD = "open sésame, please"
MARKUP = '<img src="/nowhere" onerror="alert(1)">'


class Board(Schema):
    lines: list[str]


class Chat(Room):
    max_clients = 8

    def on_create(self, options):
        if "id" in options:
            self.room_id = options["id"]
        self.state = Board()
        self.metadata = {"topic": options.get("topic")}

    @message("say")
    def say(self, client, text: str):
        self.state.lines.append(text)
        self.broadcast("said", text)
        return len(self.state.lines)


class Shaky(Mine):
    def dig(self, miner):
        raise RuntimeError(f"the roof fell in {MARKUP}")


class ShakyRoom(MineRoom):
    simulation = Shaky
    migrations = ()


server = mine_server()
server.define("chat", Chat)
server.define("tally", TallyRoom)
server.define("shaky", ShakyRoom)
