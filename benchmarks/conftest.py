import pytest

FIGURES = pytest.StashKey[list[str]]()


@pytest.fixture
def report(request):
    """Call it with a line to print under the timings."""
    return request.config.stash.setdefault(FIGURES, []).append


def pytest_terminal_summary(terminalreporter, config):
    for line in config.stash.get(FIGURES, []):
        terminalreporter.write_line(line)
