"""A real Chromium on loopback. A console error, or a request that would leave, fails the test."""

import re
import shlex
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Error, expect, sync_playwright

from relica.server.assets import page_file
from tests.support.programs import absent, require_program

PATIENCE_SECONDS = 90

_FLAGS = (
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-quic",
    "--disable-gpu",
    "--in-process-gpu",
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
    # The same engine without the windows' own interface, which would take a quarter of the CPU.
    chromium = require_program("chromium-headless-shell")
    command = shlex.join([sys.executable, "-IS", str(relay), chromium])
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
        self._context = None
        self._tabs = []  # Of that context. The last is in front.
        self._windows = {}

    def __enter__(self):
        with ExitStack() as stack:
            self._chromium = stack.enter_context(sync_playwright()).chromium.launch(
                executable_path=self._launcher,
                args=self._flags,
                ignore_default_args=_UNWANTED_FLAGS,
            )
            stack.callback(self._chromium.close)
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

    def open(self, url, **options):
        page = self.new_tab(**options)
        page.goto(url)
        return page

    def new_tab(self, *, size=(1280, 800), stranger=False):
        """A blank Playwright page. It hides the last one, until `switch_to()` or its closing.

        A stranger has a window and storage of their own.
        """
        viewport = {"width": size[0], "height": size[1]}
        if stranger:
            page = self._new_context(viewport).new_page()
        else:
            self._context = self._context or self._new_context(viewport)
            page = self._context.new_page()
            if page.viewport_size != viewport:
                page.set_viewport_size(viewport)
            page.on("close", self._uncover)
            self._cover_with(page)
        page.on("console", self._hear_console)
        page.on("pageerror", lambda error: self._problems.append(f"uncaught: {error.stack}"))
        page.on("request", self._check_destination)
        page.on("websocket", self._check_destination)
        return page

    def switch_to(self, page):
        self._tabs.remove(page)
        self._cover_with(page)
        self._set_window(page, "normal")
        page.evaluate(_AWAIT_VISIBILITY, "visible")

    @contextmanager
    def hidden(self, page):
        """Minimise the page's window: no animation frames, and throttled timers."""
        self._set_window(page, "minimized")
        page.evaluate(_AWAIT_VISIBILITY, "hidden")
        yield
        self._set_window(page, "normal")
        page.evaluate(_AWAIT_VISIBILITY, "visible")

    def forget(self):
        """Close every window, and return the problems that they had."""
        problems = self.problems  # From here on, a page may miss a server that the test has ended.
        self._context, self._tabs, self._windows = None, [], {}
        for context in self._chromium.contexts:
            context.close()
        self._problems, self._allowed = [], []
        return problems

    def _new_context(self, viewport):
        context = self._chromium.new_context(viewport=viewport)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        return context

    def _cover_with(self, page):
        """Each page really has a window, so a tab goes behind by having that minimised."""
        if self._tabs:
            self._set_window(self._tabs[-1], "minimized")
        self._tabs.append(page)

    def _uncover(self, closed):
        was_in_front = self._tabs[-1:] == [closed]
        self._tabs = [tab for tab in self._tabs if tab != closed]
        if was_in_front and self._tabs:
            with suppress(Error):  # All may be closing.
                self._set_window(self._tabs[-1], "normal")

    def _set_window(self, page, state):
        if page not in self._windows:
            session = page.context.new_cdp_session(page)
            self._windows[page] = session, session.send("Browser.getWindowForTarget")["windowId"]
        session, window = self._windows[page]
        bounds = {"windowState": state}
        session.send("Browser.setWindowBounds", {"windowId": window, "bounds": bounds})

    def _hear_console(self, message):
        if message.type == "error":
            self._problems.append(f"console: {message.text} ({message.location['url']})")

    def _check_destination(self, request):
        url = urlsplit(request.url)
        if url.scheme not in ("data", "blob") and url.hostname != "127.0.0.1":
            self._problems.append(f"a request to leave loopback: {request.url}")
