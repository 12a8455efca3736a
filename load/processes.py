"""Server processes: starting and stopping them, and what the kernel says they have used."""

import asyncio
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from load.plan import LoadFailed
from relica.settings import BULK

ROOT = Path(__file__).parents[1]

_PATIENCE_SECONDS = 300
_PARENT, _REAPED_USER, _REAPED_SYSTEM, _RESIDENT_PAGES = 1, 13, 14, 21


class Usage(NamedTuple):
    """CPU so far, and memory now."""

    cpu_seconds: float
    rss_bytes: float


def _stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat that follow the name."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def parent_of(pid: int) -> int:
    return int(_stat(pid)[_PARENT])


def usage_of(pid: int) -> Usage:
    """Of a process with all its threads and descendants, including the CPU of those now gone."""
    stats = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            stats[int(entry.name)] = _stat(int(entry.name))
    family, cpu_seconds, pages = [pid], 0.0, 0
    for member in family:
        family += [child for child, stat in stats.items() if int(stat[_PARENT]) == member]
        with suppress(OSError, KeyError):
            stat = stats[member]
            reaped_ticks = int(stat[_REAPED_USER]) + int(stat[_REAPED_SYSTEM])
            # The id that clock_getcpuclockid gives. It counts nanoseconds, and /proc only 10 ms.
            cpu_seconds += time.clock_gettime(~member << 3 | 2)
            cpu_seconds += reaped_ticks / os.sysconf("SC_CLK_TCK")
            pages += int(stat[_RESIDENT_PAGES])
    return Usage(cpu_seconds, pages * os.sysconf("SC_PAGE_SIZE"))


def relica_environment(settings: Mapping[str, object]) -> dict[str, str]:
    """The defaults, but for `settings` and the limits that would stop one address being a crowd."""
    variables = {name: text for name, text in os.environ.items() if not name.startswith("RELICA_")}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed server starts from bytecode.
    for name, value in {**BULK, **settings}.items():
        variables[f"RELICA_{name.upper()}"] = str(value)
    return variables


class ServerProcess:
    """A command that takes `--port` and prints `serving on URL`. It restarts on the same port."""

    _process: subprocess.Popen[bytes]

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
        self._command = command
        self._environment = environment
        self._log = log
        self._port = "0"

    async def __aenter__(self) -> Self:
        try:
            await self.start()
        except BaseException:
            self.kill()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.kill()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._port}"

    @property
    def pid(self) -> int:
        return self._process.pid

    def _spawn(self) -> int:
        with self._log.open("ab") as log:
            earlier = log.tell()
            self._process = subprocess.Popen(
                [*self._command, "--port", self._port],
                cwd=ROOT,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for us, and the group is ours to end.
            )
        return earlier

    async def start(self) -> None:
        earlier = self._spawn()
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while not (found := re.search(r"serving on \S+:(\d+)\s", self._printed(earlier))):
                self.require_alive()
                await asyncio.sleep(0.01)
        self._port = found[1]

    def _printed(self, since: int = 0) -> str:
        return self._log.read_bytes()[since:].decode(errors="replace")

    def require_alive(self) -> None:
        if (status := self._process.poll()) is not None:
            raise LoadFailed(f"the server ended with status {status}:\n{self._printed()[-2000:]}")

    async def stop(self) -> None:
        """As a deploy does: it saves every room first."""
        self._process.terminate()
        if await asyncio.to_thread(self._process.wait, _PATIENCE_SECONDS):
            self.require_alive()

    def kill(self) -> None:
        if self._process.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            self._process.wait()
