import pytest

from tests.support.browser import Browser


@pytest.fixture
def browser(tmp_path):
    """One for each test, since Playwright holds the thread's event loop while it lives."""
    with Browser(tmp_path) as chromium:
        yield chromium
