from contextlib import ExitStack

import pytest

from tests.support.browser import Browser
from tests.support.faulty import NETWORK_ERRORS, FaultyProxy

# With no GPU, 60 pictures a second take a third of a core for each page. This leaves about 8.
SLOW_DRAWING = """{
    const soon = requestAnimationFrame;
    window.requestAnimationFrame = (draw) => setTimeout(() => soon(draw), 120);
    window.cancelAnimationFrame = clearTimeout;
}"""


class SharedBrowser(Browser):
    def open(self, url, **options):
        page = super().open("about:blank", **options)
        page.add_init_script(SLOW_DRAWING)
        page.goto(url)
        return page

    def forget(self):
        """Close every window, and return the problems that they had."""
        problems = self.problems  # From here on, a page may miss a server that the test has ended.
        for context in self._chromium.contexts:
            context.close()
        self._context, self._problems, self._allowed = self._chromium.new_context(), [], []
        return problems


@pytest.fixture(scope="module")
def chromium_flags():
    """Optimising Pyodide's WebAssembly takes longer than a test runs it for."""
    return ["--js-flags=--liftoff-only"]


@pytest.fixture(scope="module")
def chromium(tmp_path_factory, chromium_flags):
    """Playwright holds the thread's event loop, so a module that uses this has no async test."""
    with SharedBrowser(tmp_path_factory.mktemp("chromium"), chromium_flags) as shared:
        yield shared


@pytest.fixture
def browser(chromium):
    """Windows with empty storage and an empty cache."""
    yield chromium
    problems = chromium.forget()
    assert not problems, "\n".join(problems)


@pytest.fixture
def faulty(browser):
    """`proxy = faulty(server.port)`, whose faults the browser's console may report."""
    browser.allow(NETWORK_ERRORS)
    with ExitStack() as stack:
        yield lambda port, **options: stack.enter_context(FaultyProxy(port, **options))
