"""Set SCHEMA_SEEDS to run more histories than the quick set."""

import json
import os
import re
from random import Random

import pytest

from relica.schema.encoder import ELSEWHERE
from tests.schema.mutations import Mutator, Player, RecentWorld, World
from tests.schema.stage import Stage, View

SEEDS = int(os.environ.get("SCHEMA_SEEDS", "60"))
ROUNDS = 25


def come_and_go(random, stage, views):
    roll, client = random.random(), random.choice(stage.clients)
    if roll < 0.1 and len(stage.clients) < 5:
        stage.join(random.choice(views), flush=random.random() < 0.5)
    elif roll < 0.25:
        client.connected = False
    elif roll < 0.3:
        stage.resync(client, random.choice(views))
    elif roll < 0.7 and not client.connected:
        stage.resync(client, client.view)
    elif roll < 0.74:
        client.since = ELSEWHERE
    elif client.connected:
        stage.confirm(client)


def change_only_primitives(random, mutator):
    """Most ticks of a game are like this, and their patches take a shorter way."""
    for item in random.sample(mutator.objects, min(len(mutator.objects), 12)):
        name = random.choice([name for name in ("name", "note", "x") if hasattr(item, name)])
        setattr(item, name, mutator.makers[name]())


def play(seed, root=World):
    random = Random(seed)
    mutator, views = Mutator(random), [None, View(), View()]
    stage = Stage(root())
    stage.join(random.choice(views))
    for _ in range(ROUNDS):
        for _ in range(random.choice([1, 3, 8, 20])):
            mutator.change(stage.encoder.root)
            if random.random() < 0.5:
                mutator.change_view(stage.encoder.root, random.choice(views[1:]))
            if random.random() < 0.004:
                stage.encoder.replace(root(floor=stage.encoder.root.deck))
        come_and_go(random, stage, views)
        stage.patch()
        if random.random() < 0.3:
            change_only_primitives(random, mutator)
            stage.patch()
    return stage


def texts_in(data):
    return set(re.findall(rb"<\d+>", data))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_client_holds_what_it_may_see_and_is_sent_nothing_else(decoders, seed):
    stage = play(seed, RecentWorld if seed % 3 == 2 else World)

    stage.verify(decoders)
    for frame, expected in zip(stage.frames, stage.expected, strict=True):
        if expected is not None:
            sent = texts_in(bytes.fromhex(frame["body"]))
            assert sent <= texts_in(json.dumps(expected).encode())


@pytest.mark.parametrize("count", [2, 16, 17, 40])
def test_no_change_is_lost_when_another_room_takes_up_an_object_between_patches(decoders, count):
    players = {str(number): Player() for number in range(count)}
    first, second = Stage(World(players=players)), Stage(World())
    first.join(), second.join()
    for turn, step in enumerate([second.patch, second.patch, second.encoder.close], 1):
        for player in players.values():
            player.x = turn
        second.encoder.root.players = players
        step()
        for player in players.values():
            player.name = f"<{turn}>"
        first.patch()

    first.verify(decoders)
    second.verify(decoders)
