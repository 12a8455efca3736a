"""`serve --reload`: one process that watches a game's files, and forks a server for each save.

It never imports the game itself. A save is loaded beside the running server, which is stopped only
once that has worked, so a mistake costs the players nothing.
"""

import importlib.util
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from relica.errors import SetupError
from relica.server import Server, Settings
from relica.server.listening import listen
from relica.server.process import STOP_SIGNALS
from relica.server.simulations import require_pure_games

Load = Callable[[], tuple[Server, Settings]]
Run = Callable[[Server, Settings], None]
Stamp = tuple[int, int, int] | None
"""What tells one version of a file from the next. None while there is no such file."""

_TICK_SECONDS = 0.1
_STOP_SECONDS = 15
_FORK = multiprocessing.get_context("fork")
_LIBRARIES = (str(Path(os.__file__).parent), "/proc", "/sys", "/dev")


def serve_reloading(load: Load, run: Run) -> None:
    _Reloader(load, run).watch()


class _Reloader:
    """Has up to two versions of the game: one that serves, and a newer one that is loading."""

    def __init__(self, load: Load, run: Run) -> None:
        self._load, self._run = load, run
        self._serving: _Version | None = None
        self._loading: _Version | None = None
        self._files: dict[str, Stamp] = {}
        self._spare_port = 0
        self._signal = 0

    def watch(self) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, self._note_signal)
        self._loading = _Version(self._load, self._run)
        while not self._signal:
            time.sleep(_TICK_SECONDS)
            self._follow_versions()
            if changed := self._take_changes():
                _say(f"{os.path.relpath(changed[0])} has changed; reloading")
                if self._loading:
                    self._loading.stop(signal.SIGKILL)
                self._loading = _Version(self._load, self._run)
        if self._loading:
            self._loading.stop(signal.SIGKILL)
        if self._serving:
            self._serving.stop(self._signal)

    def _note_signal(self, number: int, frame: object) -> None:
        self._signal = number
        for each in STOP_SIGNALS:  # A second signal ends this process, and so its servers.
            signal.signal(each, signal.SIG_DFL)

    def _follow_versions(self) -> None:
        if self._serving and not self._serving.follow(self._files):
            self._serving = None
            _say("the server has stopped; waiting for the next save")
        if not self._loading:
            return
        if not self._loading.follow(self._files):
            # The mistake may be a file that is not there yet.
            folders = {str(Path.cwd()), *(str(Path(file).parent) for file in self._files)}
            self._files |= {folder: _stamp(folder) for folder in folders | self._loading.searched}
            self._loading = None
            still = ", and serving the last version that loaded" if self._serving else ""
            _say(f"waiting for the next save{still}")
        elif self._loading.free_port is not None:
            if self._serving:
                self._serving.stop(signal.SIGINT)
            self._serving, self._loading = self._loading, None
            self._spare_port = self._spare_port or self._serving.free_port or 0
            self._serving.begin(self._spare_port)

    def _take_changes(self) -> list[str]:
        changed = [file for file, stamp in self._files.items() if _stamp(file) != stamp]
        if changed:
            time.sleep(_TICK_SECONDS)  # An editor may save in several steps, or several files.
            now = {file: _stamp(file) for file in self._files if not Path(file).is_dir()}
            for file in now:
                if file.endswith(".py") and now[file] != self._files[file]:
                    # Python would take two saves of one length in one second for the same.
                    with suppress(OSError):
                        Path(importlib.util.cache_from_source(file)).unlink()
            self._files = now
        return changed


class _Version:
    """A process that loads the game, names the files that it reads, and serves once told to."""

    def __init__(self, load: Load, run: Run) -> None:
        self.free_port: int | None = None
        """None until it has loaded. Then a port, if its settings leave the choice open, or 0."""
        self.searched: set[str] = set()
        """The folders that it listed while loading, as an import does."""
        self._pipe, theirs = _FORK.Pipe()
        self._process = _FORK.Process(target=_work, args=(load, run, theirs), name="server")
        self._process.start()
        theirs.close()

    def follow(self, files: dict[str, Stamp]) -> bool:
        """Add to `files` what it has read. False once it has ended."""
        is_alive = self._process.is_alive()
        with suppress(EOFError, ConnectionError):
            while self._pipe.poll():
                match self._pipe.recv():
                    case (file, stamp):
                        files.setdefault(file, stamp)
                    case (folder,):
                        self.searched.add(folder)
                    case str(written):  # Or a game that keeps scores in a file would never rest.
                        files.pop(written, None)
                    case port:
                        self.free_port = port
        return is_alive

    def begin(self, spare_port: int) -> None:
        with suppress(ConnectionError):
            self._pipe.send(spare_port)

    def stop(self, number: int) -> None:
        if self._process.pid and self._process.is_alive():
            os.kill(self._process.pid, number)
        self._process.join(None if number == signal.SIGTERM else _STOP_SECONDS)
        self._process.kill()
        self._process.join()


def _work(load: Load, run: Run, pipe: Connection) -> None:
    os.setsid()  # Or Ctrl-C would reach it twice, and the second time means "at once".
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    files = _Files(pipe)
    sys.addaudithook(files.hear)
    try:
        server, settings = load()
        require_pure_games(server)
        files.is_loading = False
        pipe.send(0 if settings.port else _free_port(settings.host))
        spare_port = pipe.recv()
        run(server, replace(settings, port=settings.port or spare_port))
    except SetupError as error:
        sys.exit(f"relica: {error}")


class _Files:
    """Reports the game's modules, the data that it reads while loading, and what it writes."""

    def __init__(self, pipe: Connection) -> None:
        self.is_loading = True
        self._pipe = pipe

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Python's audit hook, which is called just before the deed."""
        if event == "os.rename":
            self._report(arguments[1], is_read=False)
        elif event == "os.listdir" and self.is_loading and isinstance(arguments[0], str):
            if not _is_a_librarys(folder := Path(arguments[0]).absolute()):
                self._pipe.send((str(folder),))
        elif event == "open" and not isinstance(arguments[0], int):
            self._report(arguments[0], is_read=arguments[2] & os.O_ACCMODE == os.O_RDONLY)

    def _report(self, name: str | bytes, is_read: bool) -> None:
        file = Path(os.fsdecode(name)).absolute()
        if is_read and file.suffix == ".pyc":  # An import may read nothing else.
            with suppress(ValueError):
                file = Path(importlib.util.source_from_cache(file))
        is_wanted = self.is_loading or file.suffix == ".py" or not is_read
        with suppress(OSError):
            if is_wanted and not (_is_a_librarys(file) or file.is_dir()):
                self._pipe.send((str(file), _stamp(str(file))) if is_read else str(file))


def _is_a_librarys(file: Path) -> bool:
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return is_installed or any(map(file.is_relative_to, _LIBRARIES))


def _stamp(file: str) -> Stamp:
    try:
        found = Path(file).stat()
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size


def _free_port(host: str) -> int:
    with listen(host, 0) as probe:
        return int(probe.getsockname()[1])


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _say(text: str) -> None:
    print(f"relica: {text}", file=sys.stderr, flush=True)
