"""Writing for an operator. What a player or a game wrote reaches the terminal only as text."""

import sys
import time
from typing import TextIO

from relica.durable.faults import printable


def say(*lines: str, file: TextIO | None = None) -> None:
    """Each argument is one line, whatever is in it."""
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=file)
    file.flush()


def indented(text: str, columns: int) -> list[str]:
    return [" " * columns + line for line in text.rstrip().split("\n")]


def moment(wall_ms: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(wall_ms / 1000))


def agrees(question: str) -> bool:
    """With nobody at a terminal, the answer is no."""
    if not (sys.stdin and sys.stdin.isatty()):
        say(f"{question} There is no terminal to ask at, so no; --yes says yes.")
        return False
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


class Counting:
    """Shows how far some work is: on one line of a terminal, or now and then in a log."""

    def __init__(self, what: str, total: int) -> None:
        self._what, self._total = what, total
        self._done = 0
        self._in_place = sys.stderr.isatty()
        self._shown_at = time.monotonic()
        self._show("")

    def step(self, remark: str = "") -> None:
        self._done += 1
        if time.monotonic() - self._shown_at >= (0.1 if self._in_place else 5):
            self._shown_at = time.monotonic()
            self._show(remark)

    def end(self) -> None:
        if self._in_place:
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def _show(self, remark: str) -> None:
        line = f"{self._what}: {self._done} of {self._total}{remark}"
        print(
            f"\r\033[K{line}" if self._in_place else f"{line}\n",
            end="",
            file=sys.stderr,
            flush=True,
        )
