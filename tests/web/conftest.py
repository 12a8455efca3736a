from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.browser import Browser
from tests.support.faulty import NETWORK_ERRORS, FaultyProxy

# With no GPU, painting is a large part of what a page costs. This leaves about 8 small pictures a
# second, and paints nothing. What is clear is still laid out, and can be found and clicked.
LITTLE_DRAWING = """{
    const soon = requestAnimationFrame;
    window.requestAnimationFrame = (draw) => setTimeout(() => soon(draw), 120);
    window.cancelAnimationFrame = clearTimeout;
    window.devicePixelRatio = 0.25;
    const clear = new CSSStyleSheet();
    clear.replaceSync(`html:not(.painted), html:not(.painted) dialog { opacity: 0 !important }
        html:not(.painted), ::backdrop { background: none !important }
        * { caret-animation: manual }`);
    document.adoptedStyleSheets.push(clear);
}"""


class ThriftyBrowser(Browser):
    """For a screenshot, give the page's root the class `painted`."""

    def new_tab(self, **options):
        page = super().new_tab(**options)
        page.add_init_script(LITTLE_DRAWING)
        return page


class Launcher:
    """Keeps one Chromium from test to test, and from file to file while its flags are the same."""

    def __init__(self):
        self._stack, self._flags = ExitStack(), None

    def running(self, flags, folders):
        if flags != self._flags:
            self.stop()
            browser = ThriftyBrowser(folders.mktemp("chromium"), flags)
            self._browser, self._flags = self._stack.enter_context(browser), flags
        return self._browser

    def stop(self):
        self._flags = None
        self._stack.close()


_launcher = Launcher()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Playwright holds the thread's event loop, so it must end before any async test."""
    try:
        return (yield)
    finally:
        is_near = nextitem and nextitem.path.parent == Path(__file__).parent
        if not is_near or nextitem.get_closest_marker("asyncio"):
            _launcher.stop()


@pytest.fixture
def chromium_flags():
    """Optimising scripts, and Pyodide's WebAssembly, takes longer than a test runs them for."""
    return [
        "--js-flags=--liftoff-only --max-opt=1 --single-threaded --no-memory-reducer",
        "--ignore-certificate-errors",  # nginx's is made for the run.
    ]


@pytest.fixture
def browser(chromium_flags, tmp_path_factory):
    """Windows with empty storage and an empty cache."""
    chromium = _launcher.running(chromium_flags, tmp_path_factory)
    yield chromium
    problems = chromium.forget()
    assert not problems, "\n".join(problems)


@pytest.fixture
def faulty(browser):
    """`proxy = faulty(server.port)`, whose faults the browser's console may report."""
    browser.allow(NETWORK_ERRORS)
    with ExitStack() as stack:
        yield lambda port, **options: stack.enter_context(FaultyProxy(port, **options))
