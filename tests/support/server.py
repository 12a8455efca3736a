"""A server as a real process, which a test can kill and start again on the same port."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from relica.settings import BULK
from tests.support.forked import Fork

ROOT = Path(__file__).parents[2]
RELICA = (sys.executable, "-m", "relica")
SERVE = (*RELICA, "serve")
NO_LIMITS = {f"RELICA_{name.upper()}": str(value) for name, value in BULK.items()}
# Importing aiohttp reads every root certificate, which is a tenth of a start.
_NO_CERTIFICATES = {"SSL_CERT_FILE": os.devnull}


def clean_environment(**variables):
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("RELICA_")}
    return {**inherited, "PYTHONPATH": str(ROOT), **variables}


class ServerProcess:
    """`with ServerProcess(tmp_path, "tests.x.app:server", "--speed", "20") as server: ...`

    It runs in `directory`, which then holds `relica.db` and `server.log`. Limits on crowds are
    off unless `env` or a flag sets them. It is a fork, which starts in a fraction of the time,
    unless given a `command`, which must take `--port` and print its URL.
    """

    def __init__(self, directory, *arguments, env=None, command=None):
        self.directory = Path(directory)
        self.command = [*(command or ["serve"]), *map(str, arguments)]
        self._is_forked = command is None
        self.env = clean_environment(**{**NO_LIMITS, **_NO_CERTIFICATES, **(env or {})})
        self.port = 0
        self.process = None
        self._log = self.directory / "server.log"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        """All that it has printed, over every start."""
        return self._log.read_text(errors="replace")

    def _launch(self, command):
        if self._is_forked:
            return Fork(command, self.directory, self.env, self._log, self._log)
        with self._log.open("ab") as log:
            return subprocess.Popen(
                command,
                cwd=self.directory,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self, seconds=60):
        self._log.touch()
        earlier = len(self.log)
        self.process = self._launch([*self.command, "--port", str(self.port)])
        deadline = time.monotonic() + seconds
        while not (found := re.search(r"serving on http://\S+:(\d+)\n", self.log[earlier:])):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"the server did not start:\n{self.log[earlier:]}")
            time.sleep(0.02)
        self.port = int(found[1])
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self, number=signal.SIGTERM, seconds=60):
        """Ask it to stop, and return its exit status."""
        self.process.send_signal(number)
        return self.process.wait(seconds)

    def restart(self):
        """`kill -9`, then start again."""
        self.kill()
        return self.start()
