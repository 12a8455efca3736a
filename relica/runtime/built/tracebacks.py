"""Turns the frames of a twin module into the lines of the game that they were compiled from."""

import traceback
from collections.abc import Iterator
from types import FrameType, FunctionType, TracebackType

MODULE = "relica_twin"


def in_the_source(entry: TracebackType | None) -> TracebackType | None:
    """None if the traceback has no compiled line of a game."""
    found = None
    for frame, line in reversed(list(traceback.walk_tb(entry))):
        is_twins = frame.f_code.co_filename == f"{MODULE}.py"
        origin = frame.f_globals["_host"].origin(line) if is_twins else None
        if origin and origin.function and not origin.is_relicas:
            place = origin.place
            found = TracebackType(found, _frame(place.file, origin.function), -1, place.line)
    return found


def _frame(file: str, function: str) -> FrameType:
    """A generator that is never started is the one way to a frame that has no caller."""
    name = function.rpartition(".")[2]
    code = _nothing.__code__.replace(co_filename=file, co_name=name, co_qualname=function)
    frame: FrameType = FunctionType(code, {})().gi_frame
    return frame


def _nothing() -> Iterator[None]:
    yield
