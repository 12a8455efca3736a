"""The `relica` command in a real process that starts quickly, as a fork of one that is warm."""

import multiprocessing
import os
import pty
import sys
from importlib import import_module

_WARM = "tests.support.warm"
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([_WARM, __name__])


class Fork(_FORKS.Process):
    """With the methods of `Popen`. With `typed`, its input is a terminal at which that is typed."""

    def __init__(self, arguments, directory, environment, stdout, stderr, typed=None):
        super().__init__(
            target=_run, args=(arguments, directory, environment, stdout, stderr, typed)
        )
        self.start()

    def poll(self):
        return self.exitcode

    def wait(self, seconds=None):
        self.join(seconds)
        if self.exitcode is None:
            raise TimeoutError(f"process {self.pid} is still running")
        return self.exitcode

    def send_signal(self, number):
        if self.exitcode is None:
            os.kill(self.pid, number)


def _run(arguments, directory, environment, stdout, stderr, typed):
    from relica.cli import main

    import_module(_WARM)  # The fork server hides an ImportError, and every start would be slow.
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    if typed is not None:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed.encode())
        sys.stdin = os.fdopen(terminal)
    sys.argv = ["relica", *map(str, arguments)]
    try:
        main()
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)
