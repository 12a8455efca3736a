"""The mutations, as a Relica user would write them. `workloads.mjs` is the same for Colyseus.

A workload fills a world, and returns the views to serve and a function that plays one tick.
"""

from typing import Annotated

from relica.schema import Private, Schema, StateView, float32, uint16, varint


class Entity(Schema):
    """Something that all can see."""

    name: str
    x: float32
    y: float32
    hp: uint16


class Hero(Schema):
    """Its gold is for its own view alone."""

    x: float32
    gold: Annotated[varint, Private()]


class World(Schema):
    """The state of the workloads that have no views."""

    entities: dict[str, Entity]
    log: list[str]


class SecretWorld(Schema):
    """The state of the workload that has."""

    heroes: dict[str, Hero]


def populated(count):
    world = World()
    for number in range(count):
        world.entities[f"e{number}"] = Entity(name="orc", x=0, y=0, hp=100)
    return world


def move():
    """100 entities all move"""
    world = populated(100)

    def play(tick):
        for entity in world.entities.values():
            entity.x += 0.5
            entity.y -= 0.25

    return world, [None], play


def sparse():
    """10 of 10,000 entities are hit"""
    world = populated(10_000)
    entities = list(world.entities.values())

    def play(tick):
        for number in range(10):
            entities[(tick * 10 + number) * 7919 % 10_000].hp = tick % 1009

    return world, [None], play


def churn():
    """10 of 1,000 entities are replaced"""
    world = populated(1000)

    def play(tick):
        for number in range(tick * 10, tick * 10 + 10):
            del world.entities[f"e{number}"]
            world.entities[f"e{number + 1000}"] = Entity(name="orc", x=1, y=2, hp=100)

    return world, [None], play


def log():
    """a 100-line log scrolls by one"""
    world = World(log=[f"line {number}" for number in range(100)])

    def play(tick):
        world.log.append(f"said {tick}")
        world.log.pop(0)

    return world, [None], play


def views():
    """50 heroes move and earn private gold; 50 views"""
    world = SecretWorld()
    own_views = [StateView() for _ in range(50)]
    for number, view in enumerate(own_views):
        world.heroes[f"h{number}"] = hero = Hero(x=0, gold=0)
        view.add(hero)

    def play(tick):
        for hero in world.heroes.values():
            hero.x += 0.5
            hero.gold += 1

    return world, own_views, play


# The ticks in one round, which takes about 10 ms.
WORKLOADS = {move: 500, sparse: 3000, churn: 200, log: 3000, views: 100}
