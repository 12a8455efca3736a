"""A real server process that starts quickly, by forking one that has imported the libraries."""

import multiprocessing
import os
import sys

from relica.cli import main
from tests.support.server import RELICA, ServerProcess

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "pydantic.types", "relica.games.bundled"])


def _run(arguments, directory, environment, log):
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as file:
        for output in (1, 2):
            os.dup2(file.fileno(), output)
    sys.argv = ["relica", *arguments]
    main()


class _Fork(_forks.Process):
    """With the methods of `Popen` that `ServerProcess` calls."""

    def poll(self):
        return self.exitcode

    def wait(self, seconds=None):
        self.join(seconds)
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)


class ForkedServer(ServerProcess):
    def _launch(self, command):
        arguments = command[len(RELICA) :]
        fork = _Fork(target=_run, args=(arguments, self.directory, self.env, self._log))
        fork.start()
        return fork
