"""What the twin of a class is made of."""

import ast
import dataclasses
import inspect
import sys
from collections.abc import Iterator
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

from relica.runtime.built.translation.annotations import ANY, is_scalar
from relica.runtime.built.translation.functions import Module, mangled
from relica.runtime.built.translation.sources import CannotBuild
from relica.sim.declaring import own_annotations

_OF_THE_CLASS_ITSELF = frozenset(
    (
        *("__module__", "__doc__", "__slots__", "__annotations__", "__abstractmethods__"),
        *("__init_subclass__", "__class_getitem__", "__orig_bases__", "__parameters__"),
        *("__firstlineno__", "__static_attributes__", "__annotate_func__", "__annotations_cache__"),
        *("__type_params__", "_abc_impl"),
    )
)


class Twin:
    """A class as it is compiled. A game's bases are merged into it; others keep their base."""

    def __init__(self, source: type, name: str, layers: list[type], base: "Twin | None") -> None:
        self.source = source
        self.name = name
        self.layers = layers
        self.base = base
        self.is_made = False
        """Whether compiled code may call the class, and so needs its `__init__`."""
        self.attributes: dict[str, str] = {}
        self.members: dict[str, tuple[type, Any]] = {}
        """By name: the class whose body has it, and its value."""
        self.wanted: set[str] = set()
        self.compiled: set[str] = set()
        self.class_variables: dict[str, str] = {}
        self.body: list[tuple[FunctionType | None, ast.stmt]] = []

    def lineage(self) -> list["Twin"]:
        return [self, *(self.base.lineage() if self.base else ())]

    @property
    def is_frozen(self) -> bool:
        return any("__setattr__" in vars(each) for each in self.source.__mro__[:-1])

    def all_attributes(self) -> tuple[str, ...]:
        return tuple(name for each in reversed(self.lineage()) for name in each.attributes)

    def read(self, module: Module) -> None:
        """Sorts what its layers have into the attributes of its objects, and members."""
        for layer in reversed(self.layers):
            for name, value in vars(layer).items():
                if isinstance(value, MemberDescriptorType):
                    self.members.pop(name, None)
                elif name not in _OF_THE_CLASS_ITSELF and type(value) is not GetSetDescriptorType:
                    self.members[name] = layer, value
        inherited = self.base.all_attributes() if self.base else ()
        # The last word on a type wins, and an annotation of the class over a guess from a method.
        found = [
            *(each for layer in reversed(self.layers) for each in _stored_by(layer, module)),
            *(each for layer in reversed(self.layers) for each in _declared_by(layer, module)),
        ]
        for name, annotation, namespace in found:
            if not hasattr(self.members.get(name, (None, None))[1], "__get__"):
                known = annotation is not None or name not in self.attributes
                if known and name not in inherited:
                    self.attributes[name] = module.annotations.spell(annotation or ANY, namespace)
        for loss in self._losses():
            place = module.sources.place_of_class(self.source)
            raise CannotBuild(f"{place}: {self.source.__name__}.{loss}")

    def _losses(self) -> Iterator[str]:
        """What its body says of an attribute, that a compiled class cannot."""
        inits = (vars(each).get("__init__") for each in self.source.__mro__)
        codes = [each.__code__ for each in inits if type(each) is FunctionType]
        for name in self.all_attributes():
            value = self.members.get(name, (None, None))[1]
            is_set = self._is_field(name) or any(name in code.co_names for code in codes)
            if hasattr(value, "__get__"):
                yield f"{name} hides an attribute of its base; use a property in both"
            elif not (is_scalar(value) or is_set):
                yield f"{name} has a default that cannot be compiled; set it in __init__"

    def _over_inherited(self) -> dict[str, Any]:
        """What its own body gives to the attributes of its bases."""
        inherited = self.base.all_attributes() if self.base else ()
        return {name: value for name, (_, value) in self.members.items() if name in inherited}

    def add(self, method: str) -> None:
        self.body.append((None, ast.parse(method).body[0]))

    def heading(self, has_subclasses: bool) -> str:
        """The class without its methods."""
        lines = [] if has_subclasses else ["@final"]
        lines += [
            "@mypyc_attr(serializable=True)",  # It may then be made without `__init__`.
            f"class {self.name}({self.base.name if self.base else ''}):",
            "    pass",
        ]
        for name, kind in self.attributes.items():
            member = self.members.get(name)
            has_default = member and is_scalar(member[1]) and not self._is_field(name)
            lines.append(f"    {name}: {kind}{f' = {member[1]!r}' if has_default else ''}")  # type: ignore[index]
        lines += [
            f"    {name}: {self._types()[name]} = {value!r}"
            for name, value in self._over_inherited().items()
            if is_scalar(value) and not self._is_field(name)
        ]
        lines += [f"    {name}: ClassVar[{kind}]" for name, kind in self.class_variables.items()]
        return "\n".join(lines)

    def left_to_python(self) -> Iterator[tuple[str, Any]]:
        """The members that are set on it once it is loaded."""
        attributes = self.all_attributes()
        for name, (_, value) in self.members.items():
            if name not in self.compiled and name not in attributes:
                yield name, value

    def generated_init(self, module: Module) -> str | None:
        """What a dataclass's `__init__` does. None for any other."""
        source: Any = self.source
        if "__dataclass_fields__" not in vars(source) or not source.__dataclass_params__.init:
            return None
        fields = {each.name: each for each in dataclasses.fields(source)}
        parameters = list(inspect.signature(source.__init__).parameters.values())[1:]
        if any(each.name not in fields for each in parameters):  # One is an `InitVar`.
            return None
        types, heads, values = self._types(), ["self"], {}
        for parameter in parameters:
            name, field = parameter.name, fields[parameter.name]
            if parameter.kind is parameter.KEYWORD_ONLY and "*" not in heads:
                heads.append("*")
            values[name] = name
            if field.default_factory is not dataclasses.MISSING:
                heads.append(f"{name}: Any = _ABSENT")
                values[name] = f"{_made(field, module)} if {name} is _ABSENT else {name}"
            elif field.default is not dataclasses.MISSING:
                heads.append(f"{name}: {types[name]} = {module.refer(field.default)}")
            else:
                heads.append(f"{name}: {types[name]}")
        body = [
            f"self.{name} = {value}"
            for name, field in fields.items()
            if (value := values.get(name) or _made(field, module))
        ]
        if hasattr(source, "__post_init__"):
            body.append("self.__post_init__()")
        return f"def __init__({', '.join(heads)}) -> None:\n    " + "; ".join(["_pulse()", *body])

    def _types(self) -> dict[str, str]:
        return {name: kind for each in self.lineage() for name, kind in each.attributes.items()}

    def _is_field(self, name: str) -> bool:
        return name in getattr(self.source, "__dataclass_fields__", ())


def functions_of(member: Any) -> list[tuple[Any, str]]:
    """Each function that a method or a property is made of, with its decorator."""
    if type(member) in (staticmethod, classmethod):
        return [(member.__func__, type(member).__name__)]
    if type(member) is property and member.fdel is None:
        setter = [(member.fset, "{name}.setter")] if member.fset else []
        return [(member.fget, "property"), *setter]
    return [(member, "")]


def _made(field: "dataclasses.Field[Any]", module: Module) -> str | None:
    if field.default_factory is not dataclasses.MISSING:
        return f"{module.refer(field.default_factory)}()"
    return None if field.default is dataclasses.MISSING else module.refer(field.default)


def _namespace(layer: type, module: Module) -> dict[str, Any]:
    home = sys.modules.get(layer.__module__)
    return module.sources.for_annotations(vars(home)) if home else {}


def _declared_by(layer: type, module: Module) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    namespace = _namespace(layer, module)
    for name, value in vars(layer).items():
        if isinstance(value, MemberDescriptorType):
            yield name, None, namespace
    for name, annotation in own_annotations(layer).items():
        outermost = str(annotation).partition("[")[0].rpartition(".")[2]
        is_shared = outermost in ("ClassVar", "InitVar") or "KW_ONLY" in str(annotation)
        value = vars(layer).get(name)
        if name in vars(layer) and not dataclasses.is_dataclass(layer):
            is_slot = isinstance(value, MemberDescriptorType)
            is_shared |= outermost == "Final" or not (is_slot or is_scalar(value))
        if not is_shared:
            yield name, annotation, namespace


def _stored_by(layer: type, module: Module) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each `self.name = ...`, with its type if the statement tells it."""
    namespace = _namespace(layer, module)
    functions = (each for member in vars(layer).values() for each, _ in functions_of(member))
    for function in filter(module.sources.has_tree, functions):
        tree = module.sources.tree(function)
        parameters = {each.arg: each.annotation for each in tree.args.args}
        told: dict[ast.AST, Any] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.AnnAssign):
                told[node.target] = node.annotation
            elif isinstance(node, ast.Assign) and tree.name == "__init__":
                value = node.value
                if isinstance(value, ast.Name):
                    told |= dict.fromkeys(node.targets, parameters.get(value.id))
                elif isinstance(value, ast.Constant) and value.value is not None and tree.returns:
                    told |= dict.fromkeys(node.targets, type(value.value))
            match node:
                case ast.Attribute(ast.Name("self"), name, ast.Store()):
                    yield mangled(layer, name), told.get(node), namespace
