"""State classes for the Defold SDK, with annotations for the Lua language server."""

from relica.cli.codegen.rooms import RoomType
from relica.cli.codegen.source import MARK, Names, Target
from relica.cli.codegen.state import (
    ONLY_JAVASCRIPT,
    StateClass,
    StateField,
    refuse_unreadable,
    state_classes,
)

_PACKAGE = "colyseus.serializer.schema"


def lua_files(room: RoomType, target: Target) -> dict[str, list[str]]:
    classes = state_classes(room, target.sdk, Names()).values()
    if not classes:
        return {}
    refuse_unreadable(classes, "Defold", target.sdk, ONLY_JAVASCRIPT)
    module = room.title.lower()
    lines = [f"-- {MARK}", "", f'local schema = require("{_PACKAGE}.schema")']
    if any(field.quantized for cls in classes for field in cls.fields):
        lines.append(f'local quantize = require("{_PACKAGE}.quantize")')
    lines += ["", "local M = {}"]
    # Classes may hold each other, so all of them exist before any has fields.
    lines += [line for cls in classes for line in ("", *_class(cls, module))]
    lines += [line for cls in classes for line in ("", *_fields(cls))]
    return {f"{module}.lua": [*lines, "", "return M"]}


def _class(cls: StateClass, module: str) -> list[str]:
    parent = cls.parent
    return [
        f"---@class {module}.{cls.name}: {f'{module}.{parent.name}' if parent else 'Schema'}",
        *(f"---@field {field.name} {_annotation(field, module)}" for field in cls.fields),
        f"M.{cls.name} = schema.define({{}}{f', M.{parent.name}' if parent else ''})",
    ]


def _annotation(field: StateField, module: str) -> str:
    kind = f"{module}.{field.item}"
    if not field.holds_objects:
        kind = field.item if field.item in ("string", "boolean") else "number"
    if field.container:
        key = "string" if field.container == "map" else "integer"
        kind = f"{field.container.title()}Schema|table<{key}, {kind}>"
    return f"{kind}|nil" if field.may_be_absent else kind


def _fields(cls: StateClass) -> list[str]:
    fields = cls.all_fields()
    names = ", ".join(f'"{field.name}"' for field in fields)
    return [
        f"M.{cls.name}._fields_by_index = {{ {names} }}",
        f"M.{cls.name}._schema = {{",
        *(f'    ["{field.name}"] = {_definition(field)},' for field in fields),
        "}",
    ]


def _definition(field: StateField) -> str:
    if steps := field.quantized:
        limits = f"min = {steps.min!r}, max = {steps.max!r}"
        options = f"{limits}, bits = {steps.bits}, mode = {int(steps.wrap)}"
        return f"{{ quantized = quantize.resolve({{ {options} }}) }}"
    item = f"M.{field.item}" if field.holds_objects else f'"{field.item}"'
    return f"{{ {field.container} = {item} }}" if field.container else item
