"""Mistakes in a game's class that would otherwise pass in silence."""

import inspect

_HOOKS = ("load_catalog", "on_create", "on_command", "on_tick", "quiet_ticks", "view", "sample")
_BY_BARE_LETTERS = {name.replace("_", ""): name for name in (*_HOOKS, "engine_version")}


def check_declaration(game: type) -> None:
    for name, value in vars(game).items():
        where = f"{game.__name__}.{name}"
        meant = _BY_BARE_LETTERS.get(name.lower(), name)
        if meant != name and name[0].islower():
            raise TypeError(f"{where} would never be used; name it {meant}")
        if name in _HOOKS and inspect.iscoroutinefunction(getattr(game, name)):
            raise TypeError(f"{where} cannot be async: a simulation waits for nothing")
        if name == "effects" and isinstance(value, str):
            raise TypeError(f"{where} must be a tuple of kinds, as in ({value!r},)")
