"""A throwaway PostgreSQL cluster, from the machine's own binaries."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import require_program


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unprivileged():
    """PostgreSQL and PgBouncer refuse to run as root."""
    return {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}


def private_directory():
    """Not under pytest's own folder, which another user may not enter."""
    directory = Path(tempfile.mkdtemp(prefix="relica-"))
    if user := unprivileged().get("user"):
        shutil.chown(directory, user)
    return directory


class Cluster:
    """`with Cluster() as cluster: url = cluster.new_database()`"""

    def __init__(self, **settings):
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        search = os.pathsep.join([*map(str, versions), os.environ["PATH"]])
        self._bin = Path(require_program("initdb", search)).resolve().parent
        self._settings = {"listen_addresses": "127.0.0.1", **settings}
        self._names = itertools.count()
        self.databases = []
        self.port = free_port()
        self.directory = private_directory()
        self.data = self.directory / "data"

    def __enter__(self):
        self.run("initdb", "-D", self.data, "-U", "relica", "-A", "trust", "-E", "UTF8", "-N")
        settings = {**self._settings, "port": self.port, "unix_socket_directories": self.directory}
        with (self.data / "postgresql.conf").open("a") as conf:
            conf.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        self.start()
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.directory, ignore_errors=True)  # It may be a mount point.

    def run(self, program, *arguments):
        done = subprocess.run(
            [self._bin / program, *map(str, arguments)],
            cwd=self.directory,
            env={"LC_ALL": "C", "PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
            **unprivileged(),
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self):
        self.run("pg_ctl", "start", "-w", "-D", self.data, "-l", self.directory / "log")

    def stop(self, mode="fast"):
        self.run("pg_ctl", "stop", "-w", "-m", mode, "-D", self.data)

    def url(self, database):
        return f"postgresql://relica@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{next(self._names)}"
        self._execute(f"CREATE DATABASE {name}")
        self.databases.append(name)
        return self.url(name)

    def drop_newest(self):
        self._execute(f"DROP DATABASE {self.databases.pop()} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)
