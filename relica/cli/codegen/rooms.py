"""Reads what each room type declares, without running any room."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from relica.cli.codegen.source import Names, pascal_case
from relica.durable.serving.room import DurableRoom
from relica.errors import SetupError
from relica.hosted.room import HostedRoom
from relica.matches.room import MatchRoom
from relica.matchmaking.definition import Definition
from relica.protocol.frames import MessageType
from relica.rooms.inputs.channel import Inputs
from relica.rooms.messages import WILDCARD, Handler
from relica.runtime.inspection.uses import uses
from relica.schema import Schema
from relica.sim import Simulation
from relica.sim.declaring import own_annotations, signature


class Message(NamedTuple):
    """What a client may send under one type, and what a request of that type resolves to."""

    payload: Any
    is_optional: bool = False
    reply: Any = Any


class Play(NamedTuple):
    """What a room with a simulation takes and shows. A payload of None means no payload."""

    commands: Mapping[str, Any]
    events: Mapping[str, type]
    views: list[Any]


class RoomType(NamedTuple):
    """One defined name. Its `title` is an identifier that no other room type has, in any case."""

    title: str
    state: type[Schema] | None
    input: type[Schema] | None
    messages: dict[MessageType, Message]
    play: Play | None


def room_types(definitions: Iterable[Definition]) -> list[RoomType]:
    files = Names()  # Some file systems ignore case.
    rooms = []
    for definition in definitions:
        room_class, title = definition.room_class, pascal_case(definition.name)
        title += files.take(title.lower())[len(title) :]
        messages = {
            route.type: _message(handler)
            for route, handler in definition.handlers.items()
            if not route.binary
        }
        play = None
        if issubclass(room_class, DurableRoom | MatchRoom):
            play = _play(room_class)
            del messages[WILDCARD]  # It takes the commands.
        if issubclass(room_class, HostedRoom):
            messages["ticket"] = Message(str)
        state, input_class = _state_class(room_class), _input_class(room_class)
        rooms.append(RoomType(title, state, input_class, messages, play))
    return rooms


def _message(handler: Handler) -> Message:
    function, payload, is_optional = handler.declaration()
    return Message(payload, is_optional, _returned_by(function))


def _play(room_class: type[DurableRoom] | type[MatchRoom]) -> Play:
    game: Any = room_class.simulation
    leave = {"leave": None} if issubclass(room_class, DurableRoom) else {}
    events = game.events if getattr(game, "is_typed", False) else {}
    views = [game.view] if game.view_for is Simulation.view_for else [game.view, game.view_for]
    return Play({**leave, **room_class.commands}, events, list(map(_returned_by, views)))


def _returned_by(function: Callable[..., object]) -> Any:
    annotation = signature(function).return_annotation
    if annotation is inspect.Signature.empty:
        return Any
    try:
        return _evaluate(annotation, getattr(inspect.unwrap(function), "__globals__", {}))
    except NameError:  # It is imported for type checkers alone.
        return Any


def _input_class(room_class: type) -> type[Schema] | None:
    hint = _attribute_type(room_class, "inputs")
    return get_args(hint)[0] if get_origin(hint) is Inputs else None


def _attribute_type(room_class: type, name: str) -> Any:
    """As the nearest class annotates it, less any `| None`."""
    owner = next((base for base in room_class.__mro__ if name in own_annotations(base)), None)
    if owner is None:
        return Any
    scope = {**vars(inspect.getmodule(owner) or owner), **vars(owner)}
    try:
        hint = _evaluate(own_annotations(owner)[name], scope)
    except NameError as error:
        raise SetupError(f"the type of {owner.__name__}.{name} cannot be found: {error}") from None
    if get_origin(hint) in (Union, UnionType) and len(kinds := {*get_args(hint)} - {NoneType}) == 1:
        return kinds.pop()
    return hint


def _state_class(room_class: type) -> type[Schema] | None:
    hint = _attribute_type(room_class, "state")
    if isinstance(hint, type) and issubclass(hint, Schema):
        return hint
    if _assigns_state(room_class):
        raise SetupError(
            f"{room_class.__name__} assigns self.state but does not name its class; "
            "add a line such as `state: MyState` to the body of the room's class"
        )
    return None


def _assigns_state(room_class: type) -> bool:
    return any(
        use.assigned and (use.root, use.steps) == ("self", ("state",))
        for _, method in inspect.getmembers_static(room_class, inspect.isfunction)
        if inspect.isfunction(function := inspect.unwrap(method))
        for use in uses(function.__code__)
    )


def _evaluate(annotation: Any, scope: dict[str, Any]) -> Any:
    holder = SimpleNamespace(__annotations__={"hint": annotation})
    return get_type_hints(holder, scope, include_extras=True)["hint"]
