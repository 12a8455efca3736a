"""The base class of state."""

import sys
from typing import Any, ClassVar

from relica._core.schema.heaps import watch_heapq
from relica._core.schema.nodes import Layout, Node
from relica.schema.concealable import concealable
from relica.schema.layout import Body, Declaration, field_annotations, mark_loops
from relica.schema.mistakes import mistakes_in_body

watch_heapq()


class SchemaType(type):
    """Makes each field a slot. With no `__dict__`, a misspelt name is an error."""

    classes_defined: ClassVar[int] = 0

    __body__: Body
    __field_names__: frozenset[str]
    __layout__: Layout | None
    __declaration__: Declaration

    def __new__(
        mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any
    ) -> "SchemaType":
        parents = [base for base in bases if isinstance(base, SchemaType)]
        if len(parents) > 1:
            raise TypeError(f"{name} can extend only one Schema class: clients know only one")
        inherited = parents[0].__field_names__ if parents else frozenset()
        annotations, namespace = field_annotations(namespace), dict(namespace)
        names = inherited.union(annotations)
        for mistake in mistakes_in_body(bases, namespace, names):
            raise TypeError(f"{name}.{mistake}")
        defaults = {field: namespace.pop(field) for field in names.intersection(namespace)}
        namespace["__slots__"] = [field for field in annotations if field not in inherited]
        namespace["__body__"] = Body(annotations, defaults, sys._getframe(1))
        namespace |= {"__field_names__": names, "__layout__": None}
        SchemaType.classes_defined += 1
        return super().__new__(mcs, name, bases, namespace, **options)

    def __lay_out__(cls) -> Layout:
        if cls.__layout__ is not None:
            return cls.__layout__
        parent = parent_of(cls)
        if parent is not None:
            parent.__lay_out__()
        declaration = Declaration(parent.__declaration__ if parent else None)
        declaration.read(cls, cls.__body__)
        layout = declaration.layout()
        cls.__layout__, cls.__declaration__ = layout, declaration
        del cls.__body__
        mark_loops(cls)
        concealable.cache_clear()
        return layout


# Not a `dataclass_transform`: type checkers would then require each field that has no default.
class Schema(Node, metaclass=SchemaType):
    """Subclass this and annotate the fields. Clients hear of every change made to them.

    - The constructor takes fields by keyword. Objects are equal only if they are the same.
    - Defaults are copied, so `= []` is safe, and `dataclasses.field(default_factory=...)` works.
      With none, a field starts as zero, `""`, `None`, an empty collection or a new child.
    - An annotated name that starts with `_` stays on the server, and may hold anything. It starts
      empty if it is a number, string, bytes, list, dict, set or `deque`, and otherwise as `None`.
    - A constant is a `ClassVar`, or named in capitals. Assigning to an undeclared name raises.
    - A class has at most 63 fields, and extends one other. Annotations may name later classes.
      Import every subclass before the first room starts, or clients see it as its parent.
    """

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in _sent_values(self).items())
        return f"{type(self).__name__}({fields})"

    def __reduce__(self) -> tuple[Any, ...]:
        names = type(self).__lay_out__().by_name
        values = {name: getattr(self, name) for name in names}
        # Server-only values are restored afterwards, as they may lead back to this object.
        local = {name: values.pop(name) for name, field in names.items() if field.index < 0}
        return _rebuild, (type(self), values), (None, local)


def _rebuild(cls: type[Schema], values: dict[str, object]) -> Schema:
    state = cls.__new__(cls, **values)
    Node.__init__(state, **values)
    return state


def parent_of(cls: SchemaType) -> SchemaType | None:
    """The state class that `cls` extends, unless that is Schema itself."""
    parents = (base for base in cls.__bases__ if isinstance(base, SchemaType))
    return next((parent for parent in parents if parent is not Schema), None)


def as_dict(state: Schema, *, private: bool | None = None) -> dict[str, Any]:
    """A copy of the state as plain dicts and lists, as for a message. A set becomes a list.

    `private` says whether it has the Private and Filtered fields. A guess would leak them in a
    message or lose them in a save, so it is required where there are any.
    """
    copy = {}
    for field in type(state).__lay_out__().fields:
        is_marked = field.shown_by or field.filtered
        if is_marked and private is None:
            raise TypeError(
                f"{type(state).__name__}.{field.name} is not for every client; give as_dict "
                "private=False to leave out such fields, or private=True to include them"
            )
        if private or not is_marked:
            copy[field.name] = _plain(getattr(state, field.name), private)
    return copy


def _sent_values(state: Schema) -> dict[str, object]:
    return {field.name: getattr(state, field.name) for field in type(state).__lay_out__().fields}


def _plain(value: object, private: bool | None) -> object:
    if isinstance(value, Schema):
        return as_dict(value, private=private)
    if isinstance(value, list | set):
        return [_plain(item, private) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item, private) for key, item in value.items()}
    return value
