"""A small, sound game, for tests to play and to break."""

from relica.sim import FOREVER, Command, Refused, Sample, Simulation, rng

DIG_TICKS = 10


class Mine(Simulation):
    """Miners join at ticks 3 and 25, so ore comes at ticks 13, 23, 33 and so on."""

    effects = ("ore",)

    @classmethod
    def sample(cls, seed):
        joins = [(3, "ada"), (25, "bo"), (26, "bo")]
        return Sample(commands=[(tick, Command("join", name)) for tick, name in joins], ticks=120)

    def on_create(self, options):
        self.state.update(miners={}, dig_tick=None)

    def on_command(self, command):
        if command.player in self.state["miners"]:
            raise Refused("already_here")
        self.state["miners"][command.player] = {"ore": 0}
        self.state["dig_tick"] = self.state["dig_tick"] or self.tick + DIG_TICKS
        self.emit("joined", command.player)

    def on_tick(self):
        if self.tick == self.state["dig_tick"]:
            self.dig()

    def dig(self):
        self.state["dig_tick"] += DIG_TICKS
        self.emit("swing")
        for name, miner in self.state["miners"].items():
            ore = 1 + rng.next_int(self.state["rng"], 6)
            miner["ore"] += ore
            self.emit("ore", name, ore)

    def quiet_ticks(self):
        dig_tick = self.state["dig_tick"]
        return FOREVER if dig_tick is None else dig_tick - self.tick - 1

    def view(self):
        return {name: (miner["ore"],) for name, miner in self.state["miners"].items()}
