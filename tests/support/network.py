"""What can stand between a server and PostgreSQL."""

import asyncio
import os
import shutil
import socket
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager, suppress

from tests.support.postgres import free_port, private_directory, unprivileged
from tests.support.programs import require_program


class Proxy:
    """While `flowing` is clear, bytes and hang-ups go nowhere, and neither end is told."""

    def __init__(self, port):
        self._port = port
        self._links = []
        self._refusing = False
        self.flowing = asyncio.Event()
        self.flowing.set()

    def refuse(self):
        """Until `flowing` is set again, hang up on everyone instead of going silent."""
        self.flowing.clear()
        self._refusing = True
        self.hang_up()

    def hang_up(self):
        for link in self._links:
            link.cancel()

    async def _link(self, reader, writer):
        if self._refusing and not self.flowing.is_set():
            writer.close()
            return
        self._links.append(asyncio.current_task())
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(self._pipe(reader, far_writer), self._pipe(far_reader, writer))

    async def _pipe(self, reader, writer):
        try:
            with suppress(ConnectionError):
                while data := await reader.read(65536):
                    await self.flowing.wait()
                    writer.write(data)
            await self.flowing.wait()
        finally:
            writer.close()


@asynccontextmanager
async def proxy_to(port):
    proxy = Proxy(port)
    listener = await asyncio.start_server(proxy._link, "127.0.0.1", 0)
    proxy.port = listener.sockets[0].getsockname()[1]
    try:
        yield proxy
    finally:
        listener.close()
        proxy.hang_up()


@contextmanager
def pgbouncer_to(port):
    """In transaction mode, with fewer server connections than Relica's pool. Yields its port."""
    program = require_program("pgbouncer", os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    directory, own_port = private_directory(), free_port()
    (directory / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={port} user=relica\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {own_port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    command = [program, "--quiet", directory / "pgbouncer.ini"]
    with subprocess.Popen(command, **unprivileged()) as process:
        try:
            while not _accepts(own_port):
                assert process.poll() is None, "PgBouncer did not start"
                time.sleep(0.02)
            yield own_port
        finally:
            process.kill()
            shutil.rmtree(directory)


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
