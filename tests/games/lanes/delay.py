"""A loopback proxy that holds bytes back, on a thread of its own so that sync tests can use it."""

import asyncio
import random
import threading
from concurrent.futures import Future
from contextlib import contextmanager, suppress


async def _pipe(reader, writer, seconds, dice):
    loop, held = asyncio.get_running_loop(), asyncio.Queue()

    async def release():
        while (chunk := await held.get())[1]:
            await asyncio.sleep(chunk[0] - loop.time())
            writer.write(chunk[1])

    releasing = asyncio.create_task(release())
    try:
        with suppress(ConnectionError):
            while data := await reader.read(1 << 20):
                held.put_nowait((loop.time() + seconds * dice.uniform(0.5, 1.5), data))
        held.put_nowait((0, b""))
        await releasing
    finally:
        writer.close()


@contextmanager
def delayed(port, seconds):
    """Yields a URL. Bytes take `seconds` each way, give or take half, and stay in order."""
    started, stop, dice = Future(), threading.Event(), random.Random(0)

    async def link(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(
                _pipe(reader, far_writer, seconds, dice), _pipe(far_reader, writer, seconds, dice)
            )

    async def serve():
        listener = await asyncio.start_server(link, "127.0.0.1", 0)
        started.set_result(listener.sockets[0].getsockname()[1])
        await asyncio.to_thread(stop.wait)
        listener.close()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        yield f"http://127.0.0.1:{started.result(30)}"
    finally:
        stop.set()
        thread.join()
