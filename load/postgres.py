"""A PostgreSQL of our own, from the machine's binaries, with durable writes left on."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from load.plan import LoadFailed

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "''",
    "shared_buffers": "2GB",
    "max_wal_size": "8GB",
}


def _binaries() -> Path:
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([*debian, *os.get_exec_path()]))
    if initdb is None:
        raise LoadFailed("PostgreSQL's initdb is not installed; install it, or give --db a URL")
    return Path(initdb).resolve().parent


def _run(user: str | None, program: Path, *arguments: str | Path) -> None:
    done = subprocess.run(
        [program, *arguments],
        cwd="/",
        env={"LC_ALL": "C", "PATH": os.defpath},
        user=user,
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    if done.returncode:
        raise LoadFailed(f"{program.name} failed: {done.stderr.strip()}")


@contextmanager
def own_cluster(folder: Path) -> Iterator[str]:
    """Yields its URL. A cluster that an earlier run left in `folder` is started again."""
    binaries, data = _binaries(), folder / "postgresql"
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    if not data.exists():
        data.mkdir()
        if user:
            folder.chmod(folder.stat().st_mode | 0o011)
            shutil.chown(data, user)
        _run(user, binaries / "initdb", data, "-U", "load", "-A", "trust", "-E", "UTF8", "-N")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = " ".join(f"-c {name}={value}" for name, value in {**SETTINGS, "port": port}.items())
    control = (binaries / "pg_ctl", "-D", data, "-w", "-t", "600")
    _run(user, *control, "start", "-l", data / "log", "-o", options)
    try:
        yield f"postgresql://load@127.0.0.1:{port}/postgres"
    finally:
        _run(user, *control, "stop")
