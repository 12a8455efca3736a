import asyncio
from contextlib import asynccontextmanager, suppress
from itertools import count


@asynccontextmanager
async def balancing(ports):
    """Yields the URL of a round-robin proxy that skips a port which refuses. `ports` may change."""
    turns, links = count(), set()

    async def link(reader, writer):
        links.add(asyncio.current_task())
        turn = next(turns) % len(ports)
        with suppress(asyncio.CancelledError):
            for port in ports[turn:] + ports[:turn]:
                with suppress(ConnectionRefusedError):
                    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                    await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))
                    break
        writer.close()

    listener = await asyncio.start_server(link, "127.0.0.1", 0)
    try:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
    finally:
        listener.close()
        for task in links:
            task.cancel()


async def _pipe(reader, writer):
    try:
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(data)
    finally:
        writer.close()
