"""One line on stderr that says how far a run is."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from rich.console import Console

from load.swarm import AT_ONCE, each

T = TypeVar("T")
R = TypeVar("R")


class Progress:
    """Redrawn on a terminal. A log gets a line for each step, and one every five seconds."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._started = self._shown = time.monotonic()
        self._step = ""
        self._done = self._total = 0

    def begin(self, step: str, total: int = 0) -> None:
        self.finish()
        self._step, self._done, self._total = step, 0, total
        self._show(step)

    def finish(self) -> None:
        if self._step and self._console.is_terminal:
            self._console.line()
        self._step = ""

    def advance(self, count: int = 1) -> None:
        self._done += count
        self.tell(f"{self._done:,} of {self._total:,}")

    def tell(self, detail: str) -> None:
        if time.monotonic() - self._shown >= (0.2 if self._console.is_terminal else 5):
            self._show(f"{self._step}: {detail}")

    def _show(self, text: str) -> None:
        self._shown = time.monotonic()
        line = f"{self._shown - self._started:6.1f} s  {text}"
        if self._console.is_terminal:
            width = self._console.width - 1
            self._console.out(line[:width].ljust(width), end="\r")
        else:
            self._console.out(line)

    async def each(
        self,
        step: str,
        items: Sequence[T],
        work: Callable[[T], Awaitable[R]],
        at_once: int = AT_ONCE,
    ) -> list[R]:
        async def counted(item: T) -> R:
            result = await work(item)
            self.advance()
            return result

        self.begin(step, len(items))
        return await each(items, counted, at_once)
