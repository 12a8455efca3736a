"""A game with secrets and big numbers, in a durable and in a hosted room."""

from typing import ClassVar

from relica import DurableRoom, HostedRoom, Server, Trade
from relica.sim import Command, Refused, Sample, Simulation, rng

DEAL_TICKS = 20


class Cards(Simulation):
    """A card's face names its owner, so a leak can be found in whatever a socket was sent."""

    effects = ("tip",)

    def on_create(self, options):
        self.state.update(hands={slot: {} for slot in options.get("slots", "")}, table={}, pot=0)
        for slot in self.state["hands"]:
            self.draw(slot)

    def on_command(self, command):
        player, state = command.player, self.state
        if command.name == "join":
            if state["hands"].setdefault(player, {}) == {}:
                self.draw(player)
        elif command.name == "leave":
            del state["hands"][player]
        elif command.name == "draw":
            self.draw(player)
        elif command.name == "play":
            card = next(iter(state["hands"][player]))
            state["table"][card] = state["hands"][player].pop(card).replace("secret", "open")
        elif command.name == "whisper":
            self.emit("whisper", [f"whisper of {player}"], to=command.payload)
        elif command.name == "bet":
            state["pot"] += command.payload
            self.emit("bet", command.payload)
        elif command.name == "jam":
            state["jammed"] = command.payload
        elif command.name == "sneak_out":
            self.emit("over", "secret ending", to=player)
        else:
            raise Refused("unknown_command")

    def draw(self, player):
        face = f"secret of {player}: {rng.next_int(self.state['rng'], 52)}"
        self.state["hands"][player][f"card {self.seq}"] = face
        self.emit("card", face, to=player)
        self.emit("drew", player)

    def on_tick(self):
        if self.tick % DEAL_TICKS == 0:
            for player in self.state["hands"]:
                self.emit("tip", player, f"secret of {player}", to=player)

    def quiet_ticks(self):
        return DEAL_TICKS - 1 - self.tick % DEAL_TICKS

    def view(self):
        rows = {player: (len(hand),) for player, hand in self.state["hands"].items()}
        table = {card: (face,) for card, face in self.state["table"].items()}
        return {**rows, **table, "pot": (self.state["pot"],)}

    def view_for(self, player):
        rows = {card: (face,) for card, face in self.state["hands"][player].items()}
        return {**rows, "pot": (0,)} if self.state.get("jammed") == player else rows

    @classmethod
    def sample(cls, seed):
        names = ["join", "draw", "play", "draw", "leave"]
        commands = [(9 * n, Command(name, who)) for n, name in enumerate(names) for who in "ab"]
        return Sample(commands=[*commands, (5, Command("bet", "a", 10**299))], ticks=50)


COMMANDS = {"draw": None, "play": None, "whisper": list[str], "bet": str, "jam": str}


class CardRoom(DurableRoom):
    simulation = Cards
    commands = COMMANDS
    max_players = 3
    spectators = True

    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], "tips", 1)

    @classmethod
    def plan_command(cls, game, player, command):
        is_bet = command.name == "bet"
        return Trade(command._replace(payload=int(command.payload)) if is_bet else command)


class CardTable(HostedRoom):
    simulation = Cards
    commands: ClassVar = {**COMMANDS, "bet": int, "sneak_out": None}

    @classmethod
    def slots(cls, setup):
        return dict.fromkeys(setup["slots"])


server = Server()
server.define("cards", CardRoom)
server.define("table", CardTable)


def secrets_told(room):
    """Whose secrets are anywhere in what a socket was sent."""
    return {
        each.split("'")[0].split(":")[0] for each in repr(room.messages).split("secret of ")[1:]
    }
