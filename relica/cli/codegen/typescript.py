"""State classes for the JavaScript SDKs, and the types of all else that a room takes and shows."""

from typing import Any

from relica.cli.codegen.rooms import Message, Play, RoomType
from relica.cli.codegen.source import MARK, Names, Target, indented
from relica.cli.codegen.state import (
    StateClass,
    StateField,
    refuse_unreadable,
    state_classes,
)
from relica.cli.codegen.typescript_events import event_types
from relica.cli.codegen.typescript_shapes import Shapes, Way, key, literal, union
from relica.protocol.frames import MessageType
from relica.rooms.messages import WILDCARD

_GLOBALS_IN_USE = ("Array", "Date", "Map", "Object", "Partial", "Record", "Symbol", "Uint8Array")
_PRIMITIVES = {
    "string": "string",
    "boolean": "boolean",
    "bigint64": "bigint",
    "biguint64": "bigint",
}
_METHODS = ("assign", "clone", "restore", "setDirty", "toJSON", "untracked")


def typescript_files(room: RoomType, target: Target) -> dict[str, list[str]]:
    names = Names([*_GLOBALS_IN_USE, f"{room.title}Types", f"{room.title}Room"])
    classes = state_classes(room, target.sdk, names)
    refuse_unreadable(classes.values(), "JavaScript", target.sdk)
    state = classes[room.state].name if room.state else "undefined"
    shapes = Shapes(names)
    members = [f"state: {state};", *_messages(room.messages, shapes)]
    if room.play:
        members += _play(room.play, shapes)
    blocks = [
        [f"// {MARK}"],
        *_state(list(classes.values())),
        *shapes.declarations(),
        [f"export interface {room.title}Types {{", *indented(members, "  "), "}"],
        _for_the_sdk(room, state, classes.get(room.input)),
    ]
    lines = [line for block in blocks for line in ("", *block)]
    return {f"{room.title.lower()}.ts": lines[1:]}


# State.


def _state(classes: list[StateClass]) -> list[list[str]]:
    if not classes:
        return []
    # Classes may hold each other, so all of them exist before any has fields.
    return [
        ['import * as schema from "@colyseus/schema";'],
        *map(_class, classes),
        [line for cls in classes for line in _fields(cls)],
    ]


def _class(cls: StateClass) -> list[str]:
    fields = []
    for field in cls.fields:
        if field.name in _METHODS:
            fields.append("// @ts-ignore: this hides a method of Schema.")
        fields.append(f"declare {key(field.name)}{'?' * field.may_be_absent}: {_type(field)};")
    parent = cls.parent.name if cls.parent else "schema.Schema"
    return [f"export class {cls.name} extends {parent} {{", *indented(fields, "  "), "}"]


def _type(field: StateField) -> str:
    item = field.item if field.holds_objects else _PRIMITIVES.get(field.item, "number")
    if field.choices:
        item = union(map(literal, field.choices))
    return f"schema.{field.container.title()}Schema<{item}>" if field.container else item


def _fields(cls: StateClass) -> list[str]:
    fields = [f"  {key(field.name)}: {_definition(field)}," for field in cls.fields]
    return [f"schema.Metadata.setFields({cls.name}, {{", *fields, "});"]


def _definition(field: StateField) -> str:
    if steps := field.quantized:
        mode = "wrap" if steps.wrap else "clamp"
        options = f'min: {steps.min!r}, max: {steps.max!r}, bits: {steps.bits}, mode: "{mode}"'
        return f"{{ quantized: {{ {options} }} }} as never"  # The SDK's own type omits this form.
    item = field.item if field.holds_objects else literal(field.item)
    return f"{{ {field.container}: {item} }}" if field.container else item


# Everything else.


def _messages(messages: dict[MessageType, Message], shapes: Shapes) -> list[str]:
    payloads, replies = [], []
    for name, message in messages.items():
        if name == WILDCARD:
            payloads.append("[type: string | number]: unknown;")
            replies.append("[type: string | number]: unknown;")
            continue
        payload = _payload(message.payload, shapes)
        payloads.append(f"{key(name)}: {union([payload, *['undefined'] * message.is_optional])};")
        replies.append(f"{key(name)}: {shapes.reply(message.reply)};")
    return [*_member("messages", payloads), *_member("replies", replies)]


def _play(play: Play, shapes: Shapes) -> list[str]:
    commands = [f"{key(name)}: {_payload(shape, shapes)};" for name, shape in play.commands.items()]
    return [
        *_member("commands", commands),
        "events:",
        *(f"  | {event}" for event in event_types(play.events, shapes)),
        f"rows: {shapes.rows(play.views)};",
    ]


def _payload(shape: Any, shapes: Shapes) -> str:
    return "undefined" if shape is None else shapes.type_of(shape, Way.TO_SERVER)


def _member(name: str, lines: list[str]) -> list[str]:
    return [f"{name}: {{", *indented(lines, "  "), "};"] if lines else [f"{name}: {{}};"]


def _for_the_sdk(room: RoomType, state: str, input_class: StateClass | None) -> list[str]:
    """The official SDK reads its types off a Colyseus room class, so this has the form of one."""
    types = f"{room.title}Types"
    sent = [("messages", f'{types}["replies"][Type]'), *[("commands", "unknown")] * bool(room.play)]
    handlers = [
        f'{{ [Type in keyof {types}["{part}"]]: '
        f'(client: unknown, payload: {types}["{part}"][Type]) => {reply} }}'
        for part, reply in sent
    ]
    return [
        f"/** For the Colyseus SDK: `client.joinOrCreate<{room.title}Room>(...)`. */",
        f"export interface {room.title}Room {{",
        f"  state: {state};",
        f'  "~state": {state};',
        *([f"  input?: typeof {input_class.name};"] if input_class else []),
        "  onJoin(client: unknown, options?: object): void;",
        "  messages:",
        *(f"    & {handler}" for handler in handlers),
        "}",
    ]
