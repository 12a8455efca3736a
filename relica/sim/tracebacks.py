"""Keeps an error from holding on to the state in which it was raised."""

from collections.abc import Iterator
from types import FrameType, FunctionType, TracebackType


def let_go_of_frames(error: BaseException) -> None:
    """Give `error` and its causes tracebacks that read the same, but hold no variables.

    Errors linger in futures, log records and cycles, and each frame of theirs may reach a whole
    state. `frame.clear()` is not enough, as it leaves what a comprehension or a lambda captured.
    """
    errors = [error]
    for each in errors:
        each.__traceback__ = _without_variables(each.__traceback__)
        if isinstance(each, AttributeError):
            each.obj = None
        for linked in (each.__cause__, each.__context__):
            if linked is not None and linked not in errors:
                errors.append(linked)


def _without_variables(entry: TracebackType | None) -> TracebackType | None:
    entries = []
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    for original in reversed(entries):
        entry = TracebackType(entry, _empty_like(original.tb_frame), -1, original.tb_lineno)
    return entry


def _empty_like(frame: FrameType) -> FrameType:
    """A generator that is never started is the one way to a frame that has no caller."""
    source = frame.f_code
    code = _nothing.__code__.replace(
        co_filename=source.co_filename,
        co_name=source.co_name,
        co_qualname=source.co_qualname,
        co_firstlineno=source.co_firstlineno,
    )
    empty: FrameType = FunctionType(code, frame.f_globals)().gi_frame
    return empty


def _nothing() -> Iterator[None]:
    yield
