"""The mine, changed to log each payment and to break when told to."""

from relica.durable.rules import GameSpec
from tests.support.mine import Mine, MineRoom

ORE_LOG = "CREATE TABLE ore_log (room TEXT, tick BIGINT, seq BIGINT, player TEXT, ore BIGINT)"


class Broken(Exception):
    pass


def settle(effect, payout):
    MineRoom.settle(effect, payout)
    if effect[0] == "ore":
        # No constraint guards this table, so a double payment shows as two rows.
        payout.execute(
            "INSERT INTO ore_log VALUES ($1, $2, $3, $4, $5)", payout.room_id, *effect[1:]
        )


def release(engine, richness, breaks):
    """What one deploy runs. `breaks(room_id, tick)` says whether a dig raises."""

    class Deployed(Mine):
        engine_version = engine

        def dig(self, miner):
            if breaks(self.state["room_id"], self.tick):
                raise Broken
            for _ in range(engine - 1):
                self.emit("rumble")
            super().dig(miner)

    migrations = (*MineRoom.migrations, ORE_LOG)
    return GameSpec(
        "mine", Deployed, settle, MineRoom.is_urgent, 3, {"richness": richness}, migrations
    )
