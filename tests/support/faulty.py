"""A bad network between a client and a real server, on a thread of its own for sync tests."""

import asyncio
import random
import re
import ssl
import threading
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass

# What Chromium's console says of these faults.
NETWORK_ERRORS = (
    r"ERR_(INVALID_HTTP_RESPONSE|CONNECTION_|EMPTY_RESPONSE|SOCKET_NOT_CONNECTED"
    r"|CONTENT_LENGTH_MISMATCH|INCOMPLETE_CHUNKED)|WebSocket connection to .* failed"
)
# Chromium sends a request again, unseen by the page, if the connection closes with no bytes.
_NO_REPLY = b"the reply was lost\r\n\r\n"


@dataclass
class Request:
    """`line` is like "POST /api/heroes?x=1". The headers' names are in lower case."""

    line: str
    headers: dict
    body: bytes


class Fault:
    """What befalls the next `times` requests that match, or all of them for None."""

    def __init__(self, pattern, times, *, holds=None, loses_reply=False):
        self.holds, self.loses_reply = holds, loses_reply
        self.released = Future()
        self._pattern, self._left = re.compile(pattern), times
        self._struck = threading.Semaphore(0)

    def wait(self, seconds=60):
        """Until it has struck once more. A reply is struck after the server has sent it."""
        assert self._struck.acquire(timeout=seconds), f"nothing matched {self._pattern.pattern!r}"

    def release(self):
        """Let through what is held, and strike no more."""
        self._left = 0
        if not self.released.done():
            self.released.set_result(None)

    def claims(self, request):
        if self._left == 0 or not self._pattern.search(request.line):
            return False
        self._left = self._left and self._left - 1
        return True

    async def strike(self):
        self._struck.release()
        if self.holds:
            await asyncio.shield(asyncio.wrap_future(self.released))


class FaultyProxy:
    """`with FaultyProxy(server.port) as proxy: browser.open(proxy.url)`. It outlives a restart.

    A pattern is a regular expression, searched for in a request's line. Bytes take `latency`
    seconds each way, give or take half, and stay in order. `tls` is the files of the
    server's certificate and key, with which the proxy speaks HTTPS on both sides.
    """

    def __init__(self, port, *, latency=0, tls=None):
        self._port, self._latency = port, latency
        self._as_client = self._as_server = None
        if tls:
            self._as_client = ssl.create_default_context(cafile=tls[0])
            self._as_server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            self._as_server.load_cert_chain(*tls)
        self._dice = random.Random(0)
        self._faults, self._requests = [], []
        self._links, self._sockets, self._silenced = set(), set(), set()
        self._is_offline = False

    def __enter__(self):
        started = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(started)))
        self._thread.start()
        self.port = started.result(60)
        self.url = f"{'https' if self._as_server else 'http'}://127.0.0.1:{self.port}"
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopped.set)
        self._thread.join()

    def lose_reply(self, pattern, times=1):
        """The server handles the request, and the client gets a network error."""
        return self._add(Fault(pattern, times, loses_reply=True))

    def hang(self, pattern, times=1):
        """The server does not get the request until `release()`, even if the client has gone."""
        return self._add(Fault(pattern, times, holds="request"))

    def hang_reply(self, pattern, times=1):
        """The server handles the request, and the client hears nothing until `release()`."""
        return self._add(Fault(pattern, times, holds="reply"))

    def cut(self):
        """Break every open connection. New ones work."""
        self._run(lambda: [link.cancel() for link in self._links])

    def silence(self):
        """Open WebSockets carry nothing more and never close, as when a phone changes networks."""
        self._run(lambda: self._silenced.update(self._sockets))

    @contextmanager
    def offline(self):
        """Break every connection, open or new."""
        self._is_offline = True
        self.cut()
        try:
            yield
        finally:
            self._is_offline = False

    def requests(self, pattern=""):
        """Those that the client has sent while online, oldest first."""
        return [request for request in self._requests if re.search(pattern, request.line)]

    def _add(self, fault):
        self._faults.append(fault)
        return fault

    def _run(self, action):
        async def run():
            action()

        asyncio.run_coroutine_threadsafe(run(), self._loop).result(60)

    async def _serve(self, started):
        self._loop, self._stopped = asyncio.get_running_loop(), asyncio.Event()
        listener = await asyncio.start_server(self._link, "127.0.0.1", 0, ssl=self._as_server)
        started.set_result(listener.sockets[0].getsockname()[1])
        await self._stopped.wait()
        listener.close()

    async def _link(self, reader, writer):
        link = asyncio.current_task()
        self._links.add(link)
        try:
            if not self._is_offline:
                await self._carry(reader, writer)
            writer.close()
        except (OSError, EOFError, asyncio.CancelledError):
            writer.transport.abort()
        finally:
            self._links.discard(link)

    async def _carry(self, reader, writer):
        """One request to a connection, so that no reply need be parsed."""
        request, sent = await _read_request(reader)
        self._requests.append(request)
        if "upgrade" in request.headers:
            self._sockets.add(asyncio.current_task())
        fault = next((fault for fault in self._faults if fault.claims(request)), None)
        if fault and fault.holds == "request":
            await fault.strike()
        await asyncio.sleep(self._delay())
        far_reader, far_writer = await asyncio.open_connection(
            "127.0.0.1", self._port, ssl=self._as_client
        )
        try:
            far_writer.write(sent)
            if fault:
                head = await far_reader.readuntil(b"\r\n\r\n")
                if fault.holds != "request":
                    await fault.strike()
                writer.write(_NO_REPLY if fault.loses_reply else head)
                if fault.loses_reply:
                    return
            link = asyncio.current_task()
            await asyncio.gather(
                self._pipe(link, reader, far_writer), self._pipe(link, far_reader, writer)
            )
        finally:
            far_writer.close()

    def _delay(self):
        return self._latency * self._dice.uniform(0.5, 1.5)

    async def _pipe(self, link, reader, writer):
        held = asyncio.Queue()

        async def take():
            with suppress(OSError):
                while data := await reader.read(1 << 20):
                    held.put_nowait((self._loop.time() + self._delay(), data))
            held.put_nowait((0, b""))

        async def give():
            while True:
                due, data = await held.get()
                await asyncio.sleep(due - self._loop.time())
                if link in self._silenced:
                    continue
                if not data or writer.is_closing():
                    return writer.close()
                writer.write(data)

        await asyncio.gather(take(), give())


async def _read_request(reader):
    """The request, and its bytes with a header that has the server hang up after its reply."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
    fields = (line.partition(":") for line in lines)
    headers = {name.lower(): value.strip() for name, _, value in fields}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    if "upgrade" not in headers:
        lines = [line for line in lines if not line.lower().startswith("connection:")]
        lines.append("Connection: close")
    head = "\r\n".join([first, *lines, "", ""]).encode("latin-1")
    return Request(first.rpartition(" ")[0], headers, body), head + body
