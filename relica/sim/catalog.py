"""A catalog is shared by many rooms, so its lists and dicts refuse to be edited."""

import dataclasses
from typing import Any, NoReturn


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError(
        "this is a part of the catalog, which all rooms share; edit a copy.deepcopy() of it"
    )


class CatalogDict(dict[Any, Any]):
    """A dict that cannot be edited. Its copies can."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())


class CatalogList(list[Any]):
    """A list that cannot be edited. Its copies can."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)


def read_only(catalog: Any, *, records: bool = False) -> Any:
    """Objects of a game's own classes are left alone, except dataclasses if `records` is set."""
    made: dict[int, Any] = {}

    def convert(value: Any) -> Any:
        kind = type(value)
        if kind is tuple:
            return tuple(map(convert, value))
        if kind is dict and id(value) not in made:
            table = made[id(value)] = CatalogDict()
            dict.update(table, {key: convert(item) for key, item in value.items()})
        elif kind is list and id(value) not in made:
            items = made[id(value)] = CatalogList()
            list.extend(items, map(convert, value))
        elif records and dataclasses.is_dataclass(kind) and id(value) not in made:
            made[id(value)] = value
            for name in _frozen_fields(kind):
                object.__setattr__(value, name, convert(getattr(value, name)))
        return made.get(id(value), value)

    return convert(catalog)


def _frozen_fields(kind: Any) -> list[str]:
    if not kind.__dataclass_params__.frozen:
        raise TypeError(
            f"{kind.__name__} is a part of the catalog, which all rooms share; "
            "declare it with @dataclass(frozen=True)"
        )
    return [field.name for field in dataclasses.fields(kind)]
