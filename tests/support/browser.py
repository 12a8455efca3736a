"""A real Chromium on loopback. A console error, or a request that would leave, fails the test."""

import re
import shlex
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from relica.server.assets import page_file
from tests.support.programs import absent, require_program

PATIENCE_SECONDS = 90

_FLAGS = (
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--enable-unsafe-swiftshader",  # WebGL with no GPU.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
# Without these defaults of Playwright's, a hidden tab is slowed down as a player's is.
_UNWANTED_FLAGS = (
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
)
_AWAIT_VISIBILITY = """
wanted => document.visibilityState === wanted || new Promise((done, fail) => {
    document.addEventListener("visibilitychange", () => done());
    setTimeout(() => fail(new Error(`the tab never became ${wanted}`)), 30_000);
})"""

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def require_page(name):
    if not page_file(name).exists():
        absent(f"the page {name!r} is not built; run `make build` with npm installed")


def _write_launcher(directory):
    relay = Path(__file__).with_name("chromium_relay.py")
    command = shlex.join([sys.executable, "-I", str(relay), require_program("chromium")])
    launcher = directory / "launch-chromium"
    launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    launcher.chmod(0o700)
    return launcher


class Browser:
    """`with Browser(tmp_path) as browser: page = browser.open(url)`. Not for async tests."""

    def __init__(self, directory, flags=()):
        self._launcher = _write_launcher(directory)
        self._flags = (*_FLAGS, *flags)
        self._problems = []
        self._allowed = []

    def __enter__(self):
        with ExitStack() as stack:
            self._chromium = stack.enter_context(sync_playwright()).chromium.launch(
                executable_path=self._launcher,
                args=self._flags,
                ignore_default_args=_UNWANTED_FLAGS,
            )
            stack.callback(self._chromium.close)
            self._context = self._chromium.new_context()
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
        """A new tab, as a Playwright page. It hides the last one, until `bring_to_front()`.

        A stranger has a window and storage of their own.
        """
        context = self._chromium.new_context() if stranger else self._context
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
        """Minimise the page's window: no animation frames, and throttled timers."""
        self._set_window(page, "minimized", "hidden")
        yield
        self._set_window(page, "normal", "visible")

    def _set_window(self, page, state, visibility):
        session = page.context.new_cdp_session(page)
        window = session.send("Browser.getWindowForTarget")["windowId"]
        bounds = {"windowState": state}
        session.send("Browser.setWindowBounds", {"windowId": window, "bounds": bounds})
        if state == "normal":
            page.bring_to_front()
        page.evaluate(_AWAIT_VISIBILITY, visibility)
        session.detach()

    def _hear_console(self, message):
        if message.type == "error":
            self._problems.append(f"console: {message.text} ({message.location['url']})")

    def _check_destination(self, request):
        url = urlsplit(request.url)
        if url.scheme not in ("data", "blob") and url.hostname != "127.0.0.1":
            self._problems.append(f"a request to leave loopback: {request.url}")
