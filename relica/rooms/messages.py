"""Declaring message handlers, and reading from their signatures what they accept."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar, get_type_hints

import msgspec

from relica.errors import SetupError
from relica.protocol.frames import MessageType
from relica.protocol.shapes import convert_sent
from relica.rooms.errors import MatchmakeError
from relica.rooms.payloads import require_finite, takes_floats
from relica.sim.declaring import signature

WILDCARD = "*"

Shape = TypeVar("Shape")
Function = TypeVar("Function", bound=Callable[..., object])


class Route(NamedTuple):
    """What a handler is registered for."""

    type: MessageType
    binary: bool


def message(message_type: MessageType, *, binary: bool = False) -> Callable[[Function], Function]:
    """Make a room's method the handler of a message type: `handler(self, client, payload)`.

    Annotate the payload with any msgspec type, such as `list[int]` or a `Struct`. A `float` refuses
    NaN and infinity. Leave the parameter out to ignore it. A default makes it optional.

    The type is a string or an integer. `"*"` takes every message with no handler of its own, as
    `handler(self, client, type, payload)`. With `binary`, it takes what `sendBytes` sends.
    """
    if not isinstance(message_type, str | int):
        raise SetupError('@message needs the message\'s type, as in @message("move")')

    def declare(function: Function) -> Function:
        vars(function).setdefault("_routes", []).append(Route(message_type, binary))
        return function

    return declare


def read_options(options: Any, shape: type[Shape]) -> Shape:
    try:
        return convert_sent(options, shape)
    except msgspec.ValidationError as error:
        raise MatchmakeError(400, f"bad join options: {error}") from None


class Handler:
    """A function of the game's that takes messages, and the payload that it accepts."""

    __slots__ = (
        "_default",
        "_function",
        "_is_method",
        "_payload_type",
        "_takes_floats",
        "_takes_payload",
        "_wildcard",
    )

    def __init__(self, function: Callable[..., object], route: Route, is_method: bool) -> None:
        self._function = function
        self._is_method = is_method
        self._wildcard = route.type == WILDCARD
        payload = _payload_parameter(function, is_method + 1 + self._wildcard)
        self._takes_payload = payload is not None
        self._default = inspect.Parameter.empty if payload is None else payload.default
        self._payload_type = Any if payload is None else _resolve_annotation(function, payload)
        self._takes_floats = self._payload_type is not Any and takes_floats(self._payload_type)

    def validate(self, payload: Any) -> Any:
        """The payload as the handler wants it, or `msgspec.ValidationError`."""
        if payload is None and self._default is not inspect.Parameter.empty:
            return self._default
        if self._payload_type is Any:
            return payload
        if self._takes_floats:
            require_finite(payload)
        return convert_sent(payload, self._payload_type, builtin_types=(bytes, bytearray))

    def declaration(self) -> tuple[Callable[..., object], Any, bool]:
        """The function, its payload's type (None if it takes none), and whether it is optional."""
        payload = self._payload_type if self._takes_payload else None
        return self._function, payload, self._default is not inspect.Parameter.empty

    def call(self, room: object, client: object, message_type: MessageType, payload: Any) -> Any:
        args = [room, client] if self._is_method else [client]
        if self._wildcard:
            args.append(message_type)
        if self._takes_payload:
            args.append(payload)
        return self._function(*args)


def declared_handlers(room_class: type) -> dict[Route, Handler]:
    """A method that overrides a handler handles the same types, decorated or not."""
    names = {
        route: name
        for base in reversed(room_class.__mro__)
        for name, member in vars(base).items()
        if inspect.isfunction(member)
        for route in getattr(member, "_routes", ())
    }
    return {
        route: Handler(getattr(room_class, name), route, is_method=True)
        for route, name in names.items()
    }


def _payload_parameter(function: Callable[..., object], position: int) -> inspect.Parameter | None:
    declared = signature(function)
    for count in (position + 1, position):
        try:
            declared.bind(*range(count))
        except TypeError:
            continue
        parameters = list(declared.parameters.values())
        return parameters[min(position, len(parameters) - 1)] if count > position else None
    raise SetupError(
        f"{_name(function)}{declared} cannot handle messages: a handler takes (client, payload), "
        f'or (client, type, payload) for "*"'
    )


def _resolve_annotation(function: Callable[..., object], payload: inspect.Parameter) -> Any:
    if payload.annotation is payload.empty:
        return Any
    # Only this annotation is evaluated: the others may name imports made for type checkers alone.
    holder = SimpleNamespace(__annotations__={"payload": payload.annotation})
    scope = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        annotation = get_type_hints(holder, scope, include_extras=True)["payload"]
        msgspec.inspect.type_info(annotation)
    except (NameError, TypeError) as error:
        raise SetupError(f"cannot validate the payload of {_name(function)}: {error}") from error
    return annotation


def _name(function: Callable[..., object]) -> str:
    return getattr(function, "__qualname__", repr(function))
