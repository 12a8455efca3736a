"""The classes whose objects may lie behind a mark, and the collections that they bring along."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from relica._core.schema.concealing import stand_in
from relica._core.schema.nodes import Field
from relica.schema.annotations import TAKEN_OUT
from relica.schema.fields import picked_classes
from relica.schema.layout import reachable


class Concealable:
    """What the classes laid out so far allow.

    `stand_ins` lets views filter the unmarked collections of `classes`. `removable` are the
    classes of the objects that a view is shown until it removes them.
    """

    def __init__(self) -> None:
        self.classes = reachable(*picked_classes)
        self.stand_ins = {
            field: stand_in(field, TAKEN_OUT)
            for field in _object_fields(self.classes)
            if field.container and not (field.shown_by or field.filtered)
        }
        self.removable = {field.kind.cls for field in self.stand_ins}
        self.removable |= {cls for cls, until_removed in picked_classes.items() if until_removed}


concealable = cache(Concealable)


def _object_fields(classes: set[Any]) -> Iterator[Field]:
    for cls in classes:
        if cls.__layout__:
            yield from (field for field in cls.__layout__.fields if field.kind.cls)
