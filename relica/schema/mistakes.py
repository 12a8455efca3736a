"""Class bodies that would otherwise lose a field, or a default, in silence."""

from collections.abc import Collection, Iterator
from typing import Any

from relica.schema.layout import all_annotations, field_annotations

_DATA = (bool, int, float, str, list, dict, set, type(None))


def mistakes_in_body(
    bases: tuple[type, ...], namespace: dict[str, Any], fields: Collection[str]
) -> Iterator[str]:
    """Each finishes a sentence that begins with the class's name and a dot."""
    declared = {*all_annotations(namespace), *fields}
    for name, value in namespace.items():
        if name in declared or name.startswith("__") or any(hasattr(base, name) for base in bases):
            continue
        if not name.isupper() and (isinstance(value, _DATA) or hasattr(type(value), "__layout__")):
            yield (
                f"{name} needs an annotation to be a field, as in `{name}: int = 0`; "
                "mark a constant as a ClassVar, or write its name in capitals"
            )
    if "constructor" in fields:
        yield "constructor cannot be a field: JavaScript clients need that name"
    if "__post_init__" in namespace:
        yield "__post_init__ would never be called; override __init__, and call super's"
    mixins = (mixin for base in bases if not hasattr(base, "__layout__") for mixin in base.__mro__)
    for mixin in mixins:
        for name in field_annotations(dict(vars(mixin))):
            if name not in fields and not name.startswith("_"):
                yield f"{name} would never be sent, because {mixin.__name__} is not a Schema class"
