"""Reads a `DurableRoom` class, and refuses the mistakes that would silently pay nothing."""

import inspect
from collections.abc import Iterable, Iterator
from functools import partial
from math import inf

from relica.durable.boards import Leaderboard
from relica.durable.progress import JOIN
from relica.durable.rules import GameSpec
from relica.durable.serving.room import DurableRoom, overrides
from relica.errors import SetupError
from relica.matchmaking.definition import Definition
from relica.sim import TICKS_PER_SECOND
from relica.store.outbox import UNDELIVERED

_FINAL_HOOKS = ("on_create", "on_auth", "on_dispose")
_PLAIN_HOOKS = ("settle", "is_urgent")
_CLASS_HOOKS: tuple[str, ...] = (*_PLAIN_HOOKS, "choose_player", "room_options", "home_name")
_CLASS_HOOKS += ("wants_private", "plan_join", "plan_command")


def durable_classes(definitions: Iterable[Definition]) -> dict[str, type[DurableRoom]]:
    return {
        one.name: one.room_class for one in definitions if issubclass(one.room_class, DurableRoom)
    }


def game_specs(definitions: Iterable[Definition]) -> list[GameSpec]:
    classes, by_wallet = durable_classes(definitions), dict[str, dict[str, Leaderboard]]()
    for name, room in classes.items():
        for mistake in _mistakes(room):
            raise SetupError(f"{room.__name__} {mistake}")
        boards = by_wallet.setdefault(room.wallet or name, {})
        for title, board in room.leaderboards.items():
            if boards.setdefault(title, board) != board:
                raise SetupError(
                    f"{room.__name__} has a leaderboard {title!r}, and a room type that shares "
                    "its wallet has another of that name; declare it once"
                )
    return [_spec(name, room, by_wallet[room.wallet or name]) for name, room in classes.items()]


def _spec(name: str, room: type[DurableRoom], boards: dict[str, Leaderboard]) -> GameSpec:
    return GameSpec(
        name,
        room.simulation,
        room.settle,
        room.is_urgent if overrides(room, "is_urgent") else None,
        room.max_players,
        room.catalog,
        room.migrations,
        room.jobs,
        room.wallet,
        room.persistent,
        None if room.max_away_seconds is None else round(room.max_away_seconds * TICKS_PER_SECOND),
        boards,
    )


def _mistakes(room: type[DurableRoom]) -> Iterator[str]:
    overridden = partial(overrides, room)
    if not hasattr(room, "simulation"):
        yield "must name its game, as in `simulation = Mine`"
    if JOIN in room.commands:
        yield "cannot have `join` among its commands: plan_join sends it"
    if UNDELIVERED in room.commands:
        yield f"cannot have `{UNDELIVERED}` among its commands: a client could forge a refund"
    if overridden("home_name") and not room.persistent:
        yield "has a `home_name`, which is only asked with `persistent = True`"
    if overridden("wants_private") and room.persistent:
        yield "has a `wants_private`, but `home_name` says who enters a persistent room"
    if not (room.wallet is None or (isinstance(room.wallet, str) and room.wallet)):
        yield f"needs a name as its wallet, not {room.wallet!r}"
    if not (room.max_away_seconds is None or 0 <= room.max_away_seconds < inf):
        yield "needs a max_away_seconds of 0 or more, or None for no cap"
    for job, handler in room.jobs.items():
        if not inspect.iscoroutinefunction(handler):
            yield f"needs an `async def handler(game, job)` for the job {job!r}"
    for title, board in room.leaderboards.items():
        if not (isinstance(title, str) and title.isprintable() and isinstance(board, Leaderboard)):
            yield f"needs a Leaderboard for each name in its leaderboards, not {title!r}: {board!r}"
    if isinstance(room.migrations, str):
        yield "needs a list of steps as its migrations, not one string"
    for hook in filter(overridden, _FINAL_HOOKS):
        yield f"cannot override {hook}: use the simulation's on_create, or choose_player"
    for hook in _CLASS_HOOKS:
        if inspect.isfunction(inspect.getattr_static(room, hook)):
            yield f"needs @classmethod on {hook}, which runs when nobody is watching"
    for hook in _PLAIN_HOOKS:
        if inspect.iscoroutinefunction(getattr(room, hook)):
            yield f"cannot have an async {hook}, which runs inside a commit"
    name, version = room.simulation.__name__, room.simulation.version
    if version > 1 and max(room.simulation.migrators, default=0) != version - 1:
        yield f"could not load its saves: the last of {name}.migrators must be {version - 1}"
    effects = room.simulation.effects
    if overridden("settle") and not effects:
        yield f"would settle nothing: name the paying events in {name}.effects"
    if effects and not overridden("settle"):
        yield "has no `settle`, so its simulation's effects would pay nothing"
