"""What clients do, and what they are told."""

from contextlib import contextmanager

from relica import Trade
from relica.durable.loader import OwnedElsewhere
from relica.sim import Command, Refused
from relica.store import StoreUnavailable
from tests.support.mine import MineRoom

ACCOUNTS = [f"account-{n}" for n in range(6)]
NO_ANSWER = (StoreUnavailable, OwnedElsewhere)


class Eyes:
    def __init__(self, world, process, room_id):
        self._world, self._process, self._room_id = world, process, room_id

    def show(self, events):
        if self._process.alive:
            self._world.shown += [(self._room_id, *event) for event in events]
        return False

    def end(self, ending):
        pass


@contextmanager
def _tracked(world, name):
    """Gives a number for the command to carry, and files it under the answer that it gets."""
    number = next(world.numbers)
    try:
        yield number
    except Refused:
        world.refused.append(number)
    except NO_ANSWER:
        world.note("no answer")
    else:
        world.note(f"acknowledged {name}")


async def join(world, process, account):
    dice, game = world.dice, process.game
    with _tracked(world, "join"):
        player = await game.player_of(account)

        async def anywhere(_):
            return {"shift": dice.choice([0, 0, 6])}

        async def plan(player, _):
            return Trade(Command("join", player.id))

        by_id = world.room_ids and dice.random() < 0.3
        where = dice.choice(world.room_ids) if by_id else anywhere
        method = dice.choice(["joinOrCreate", "joinOrCreate", "create"])
        world.room_ids.append(await game._seat(account, player.id, method, where, plan))


async def command(world, process, account, name):
    ticks = world.dice.choice([None, 30, 900])
    with _tracked(world, name) as number:

        def plan(player):
            if not player.room_id:
                raise Refused("not_seated")
            order = Command(name, player.id, {"number": number, "ticks": ticks})
            return MineRoom.plan_command(process.game, player, order)

        await process.game.trade((await process.game.player_of(account)).id, plan)
        world.acknowledged.append(number)


async def sell(world, process, account):
    game = process.game
    with _tracked(world, "sale"):
        player = await game.player_of(account)
        for gem in await game.items(player.id, limit=1):
            sale = Trade(balances={"ore": 5}, spend_items=[gem.id])
            await game.trade(player.id, lambda _, sale=sale: sale)


async def watch(world, process, account):
    with _tracked(world, "watch"):
        if room_id := (await process.game.player_of(account)).room_id:
            run = await process.keeper.open(room_id)
            # A stall can outlast the lease, and then rooms rightly wait for the next heartbeat.
            thawing = world.thawed_at and world.loop.time() < world.thawed_at + 1
            readings = world.thawing_lateness_ms if thawing else world.lateness_ms
            readings.append(process.keeper.clock.wall_ms() - run.sim.now_ms)
            eyes = None if run.viewer else Eyes(world, process, room_id)
            process.keeper.scheduler.set_viewer(run, eyes)


def act(world, process):
    dice, account = world.dice, world.dice.choice(ACCOUNTS)
    deed = dice.choice(["join", "join", "pick", "nap", "nap", "leave", "sell", "watch", "watch"])
    if deed in ("pick", "nap", "leave"):
        return command(world, process, account, deed)
    return {"join": join, "sell": sell, "watch": watch}[deed](world, process, account)
