"""Refuses the slips in a room class that would otherwise pass in silence."""

import inspect
import re
from collections.abc import Iterator

from relica.rooms.room import Room
from relica.sim.declaring import signature

_RENAMED = {"on_before_shutdown": "on_shutdown", "on_uncaught_exception": "on_exception"}
_HOOKS = [name for name in vars(Room) if name.startswith("on_") and name != "on_message"]


def mistakes_in(room_class: type[Room]) -> Iterator[str]:
    title = room_class.__name__
    if room_class.state is not None:
        yield f"every {title} would share its class's state; assign self.state in on_create"
    if isinstance(room_class.metadata, property):
        yield f"{title}.metadata cannot be a property; assign self.metadata, or edit it"
    for name in dir(room_class):
        meant = re.sub(r"(?<=[a-z])[A-Z]", lambda found: f"_{found[0].lower()}", name)
        meant = _RENAMED.get(meant, meant)
        if meant != name and hasattr(room_class, meant):
            yield f"{title}.{name} is spelt {meant} in Relica"
    if room_class.on_message is not Room.on_message:
        yield f'{title}.on_message would never be called; mark a method with @message("*")'
    for name in _HOOKS:
        hook = inspect.getattr_static(room_class, name)
        wanted = list(signature(vars(Room)[name]).parameters)
        if inspect.isfunction(hook):
            try:
                signature(hook).bind(*wanted)
            except TypeError:
                yield f"{title}.{name} must take ({', '.join(wanted)})"
