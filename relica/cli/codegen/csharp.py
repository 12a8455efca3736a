"""State classes for the Unity SDK."""

from relica.cli.codegen.rooms import RoomType
from relica.cli.codegen.source import MARK, Names, Sdk, Target, indented
from relica.cli.codegen.state import (
    ONLY_JAVASCRIPT,
    StateClass,
    StateField,
    refuse_unreadable,
    schema_classes,
    state_classes,
)

_SDK = "global::Colyseus.Schema"
_PRIMITIVES = {
    "string": "string",
    "boolean": "bool",
    "int8": "sbyte",
    "uint8": "byte",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "int64": "long",
    "uint64": "ulong",
}
_KEYWORDS = """
    abstract as base bool break byte case catch char checked class const continue decimal default
    delegate do double else enum event explicit extern false finally fixed float for foreach goto if
    implicit in int interface internal is lock long namespace new null object operator out override
    params private protected public readonly ref return sbyte sealed short sizeof stackalloc static
    string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using virtual
    void volatile while
"""


def csharp_files(room: RoomType, target: Target) -> dict[str, list[str]]:
    """The SDK matches the handshake against every class in the state's namespace, by fields alone.

    So each room type has a namespace of its own.
    """
    # Fields must keep their names, and no member may be named like its class.
    layouts = [cls.__lay_out__() for cls in schema_classes(room, target.sdk)]
    if not layouts:
        return {}
    names = Names(name for layout in layouts for name in layout.by_name)
    classes = state_classes(room, target.sdk, names).values()
    refuse_unreadable(classes, "Unity", target.sdk, ONLY_JAVASCRIPT)
    body = [line for cls in classes for line in ("", *_class(cls, target.sdk))]
    namespace = ".".join(map(_identifier, [*target.namespace.split("."), room.title]))
    lines = [f"// {MARK}", "", f"namespace {namespace}", "{", *indented(body[1:], "    "), "}"]
    return {f"{room.title}.cs": lines}


def _class(cls: StateClass, sdk: Sdk) -> list[str]:
    return [
        f"public partial class {cls.name} : {cls.parent.name if cls.parent else f'{_SDK}.Schema'}",
        "{",
        "#if UNITY_5_3_OR_NEWER",
        "    [global::UnityEngine.Scripting.Preserve] // Only reflection calls it.",
        "#endif",
        f"    public {cls.name}() {{ }}",
        *indented((line for field in cls.fields for line in ("", *_field(field, sdk))), "    "),
        "}",
    ]


def _field(field: StateField, sdk: Sdk) -> list[str]:
    """A collection starts as null: the SDK takes a ready-made one for reference 0, the root."""
    kind = _item_type(field, sdk)
    if field.container:
        kind = f"{_SDK}.{field.container.title()}Schema<{kind}>"
        arguments = f'"{field.container}", typeof({kind})'
        arguments += "" if field.holds_objects else f', "{field.item}"'
    elif field.holds_objects:
        arguments = f'"ref", typeof({kind})'
    elif steps := field.quantized:
        arguments = (
            f'"quantized", QuantizeMin = {steps.min!r}, QuantizeMax = {steps.max!r}, '
            f"QuantizeBits = {steps.bits}, QuantizeWrap = {str(steps.wrap).lower()}"
        )
    else:
        arguments = f'"{field.item}"'
    return [
        f"[{_SDK}.Type({field.position}, {arguments})]",
        f"public {kind} {_identifier(field.name)};",
    ]


def _item_type(field: StateField, sdk: Sdk) -> str:
    if field.holds_objects:
        return field.item
    is_single = field.item in ("number", "float32") and sdk < Sdk.v18
    return _PRIMITIVES.get(field.item, "float" if is_single else "double")


def _identifier(name: str) -> str:
    return f"@{name}" if name in _KEYWORDS.split() else name
