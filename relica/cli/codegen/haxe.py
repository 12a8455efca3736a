"""State classes for the Haxe SDK."""

from relica.cli.codegen.rooms import RoomType
from relica.cli.codegen.source import MARK, Names, Target, indented, to_ascii
from relica.cli.codegen.state import (
    ONLY_JAVASCRIPT,
    StateClass,
    StateField,
    refuse_unreadable,
    state_classes,
)

_PRIMITIVES = {
    "string": "String",
    "boolean": "Bool",
    **dict.fromkeys(["int8", "uint8", "int16", "uint16", "int32"], "Int"),
    "uint32": "UInt",
    "int64": "haxe.Int64",
}
_TYPES_IN_USE = """
    Types Schema ArraySchema MapSchema Serializer TypeContext String Bool Int UInt Float Null
    Dynamic Void
"""
_KEYWORDS = """
    abstract break case cast catch class continue default do dynamic else enum extends extern false
    final for function if implements import in inline interface macro new null operator overload
    override package private public return static switch this throw true try typedef untyped using
    var while
"""
_INHERITED = ("toString", "getByIndex", "setByIndex", "deleteByIndex")


def haxe_files(room: RoomType, target: Target) -> dict[str, list[str]]:
    classes = state_classes(room, target.sdk, Names(_TYPES_IN_USE.split())).values()
    if not classes:
        return {}
    refuse_unreadable(classes, "Haxe", target.sdk, ONLY_JAVASCRIPT)
    parts = f"{target.namespace}.{room.title}".lower().split(".")
    package = [Names(_KEYWORDS.split()).take(part) for part in parts]
    lines = [
        f"// {MARK}",
        f"package {'.'.join(package)};",
        "",
        "import io.colyseus.serializer.Serializer;",
        "import io.colyseus.serializer.schema.Schema;",
        "import io.colyseus.serializer.schema.TypeContext;",
        "import io.colyseus.serializer.schema.types.ArraySchema;",
        "import io.colyseus.serializer.schema.types.MapSchema;",
        *(line for cls in classes for line in ("", *_class(cls))),
        "",
        "class Types {",
        "\t/** Call this on joining. The SDK does not learn of subclasses from the server. */",
        "\tpublic static function register(serializer:Serializer):Void {",
        "\t\tvar context:TypeContext = (serializer : Dynamic).decoder.context;",
        *(f"\t\tcontext.add({cls.name}, {cls.id});" for cls in classes if cls.id is not None),
        "\t}",
        "}",
    ]
    return {"/".join([*package, "Types.hx"]): lines}


def _class(cls: StateClass) -> list[str]:
    # The SDK goes by a field's position, so a name that Haxe cannot have may change.
    names = Names([*_KEYWORDS.split(), *_INHERITED])
    named = {field.name: names.take(to_ascii(field.name)) for field in cls.all_fields()}
    fields = [_field(field, named[field.name]) for field in cls.fields]
    hidden = [field for field in cls.fields if field.container and field.may_be_absent]
    parent = cls.parent.name if cls.parent else "Schema"
    body = [*fields, *_emptying(hidden, named)]
    return [f"class {cls.name} extends {parent} {{", *indented(body, "\t"), "}"]


def _emptying(hidden: list[StateField], named: dict[str, str]) -> list[str]:
    """Outside JavaScript, the SDK makes a collection from the class of the one that it replaces."""
    if not hidden:
        return []
    return [
        "",
        "override public function deleteByIndex(index:Int) {",
        "\tsuper.deleteByIndex(index);",
        *(
            f"\tif (index == {field.position}) this.{named[field.name]} = new {_type(field)}();"
            for field in hidden
        ),
        "}",
    ]


def _wire(field: StateField) -> str:
    """The SDK loses the upper half of a uint64. Ours are below 2^53, and so the same as int64."""
    return "int64" if field.item == "uint64" else field.item


def _type(field: StateField) -> str:
    item = field.item if field.holds_objects else _PRIMITIVES.get(_wire(field), "Float")
    return f"{field.container.title()}Schema<{item}>" if field.container else item


def _field(field: StateField, name: str) -> str:
    kind = _type(field)
    item = field.item if field.holds_objects else f'"{_wire(field)}"'
    if field.container:
        return f'@:type("{field.container}", {item}) public var {name}:{kind} = new {kind}();'
    if field.holds_objects:
        item = f'"ref", {item}'
    elif steps := field.quantized:
        item += (
            f", {{min: {steps.min!r}, max: {steps.max!r}, bits: {steps.bits}, "
            f"mode: {int(steps.wrap)}}}"
        )
    if field.may_be_absent or field.holds_objects:
        return f"@:type({item}) public var {name}:Null<{kind}> = null;"
    empty = {"String": '""', "Bool": "false"}.get(kind, "0")
    return f"@:type({item}) public var {name}:{kind} = {empty};"
