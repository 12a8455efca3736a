"""Real browsers on loopback. A console error, or a request that would leave, fails the test."""

import os
import re
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from relica.server.assets import page_file
from tests.support.programs import absent, require_program

PATIENCE_SECONDS = 90

_CHROMIUM_FLAGS = (
    "--headless",
    "--remote-debugging-port=0",
    "--no-first-run",
    "--no-proxy-server",
    "--hide-scrollbars",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-quic",
    "--disable-sync",
    "--enable-unsafe-swiftshader",  # WebGL with no GPU.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def require_page(name):
    if not page_file(name).exists():
        absent(f"the page {name!r} is not built; run `make build` with npm installed")


@contextmanager
def running(command, **options):
    """A browser forks freely, so it gets a process group, which ends with the block."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(command, start_new_session=True, **{**quiet, **options})
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Browser:
    """`with Browser(tmp_path) as browser: page = browser.open(url)`, for tests that are not async."""

    def __init__(self, directory):
        self._profile = directory / "chromium"
        self._problems = []
        self._allowed = []

    def __enter__(self):
        command = [require_program("chromium"), *_CHROMIUM_FLAGS, f"--user-data-dir={self._profile}"]
        with ExitStack() as stack:
            process = stack.enter_context(running([*command, "about:blank"]))
            chromium = stack.enter_context(sync_playwright()).chromium
            # A Chromium that Playwright launches, or sets up, pretends that every tab is in view.
            self._chromium = chromium.connect_over_cdp(self._address(process), no_defaults=True)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind, *_):
        self._stack.close()
        assert kind or not self.problems, "\n".join(self.problems)

    @property
    def problems(self):
        return [text for text in self._problems if not any(a.search(text) for a in self._allowed)]

    def allow(self, pattern):
        """Expect console errors that match, such as "ERR_CONNECTION_REFUSED" or "status of 401"."""
        self._allowed.append(re.compile(pattern))

    def open(self, url, *, size=(1280, 800), stranger=False):
        """A new tab, as a Playwright page. Tabs share their storage, but for a stranger's."""
        context = self._chromium.new_context() if stranger else self._chromium.contexts[0]
        page = context.new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("console", self._hear_console)
        page.on("pageerror", lambda error: self._problems.append(f"uncaught: {error.stack}"))
        page.on("request", self._check_destination)
        page.on("websocket", self._check_destination)
        page.goto(url)
        return page

    @contextmanager
    def hidden(self, page):
        """Minimise the page's window: no animation frames, and throttled timers.

        Inside the block, give `wait_for_function` a `polling` interval.
        """
        self._set_window(page, "minimized", "hidden")
        yield
        self._set_window(page, "normal", "visible")

    def _set_window(self, page, state, visibility):
        session = page.context.new_cdp_session(page)
        window = session.send("Browser.getWindowForTarget")["windowId"]
        bounds = {"windowState": state}
        session.send("Browser.setWindowBounds", {"windowId": window, "bounds": bounds})
        page.wait_for_function("v => document.visibilityState === v", arg=visibility, polling=50)
        session.detach()

    def _address(self, process):
        announcement = self._profile / "DevToolsActivePort"
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (announcement.exists() and "\n" in announcement.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, "Chromium did not start"
            time.sleep(0.02)
        return f"http://127.0.0.1:{announcement.read_text().split()[0]}"

    def _hear_console(self, message):
        if message.type == "error":
            self._problems.append(f"console: {message.text} ({message.location['url']})")

    def _check_destination(self, request):
        url = urlsplit(request.url)
        if url.scheme not in ("data", "blob") and url.hostname != "127.0.0.1":
            self._problems.append(f"a request to leave loopback: {request.url}")
