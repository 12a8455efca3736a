import asyncio

import pytest

from benchmarks.unwatched import SLEEPING, cost_of_unwatched
from tests.support.postgres import Cluster

FIGURES = pytest.StashKey[list[str]]()


@pytest.fixture
def report(request):
    """Call it with a line to print under the timings."""
    return request.config.stash.setdefault(FIGURES, []).append


@pytest.fixture(scope="session")
def new_database():
    with Cluster() as cluster:
        yield cluster.new_database


@pytest.fixture(scope="session")
def sleeping_hunt(new_database):
    """Sleep is credited only with what it has paid, so falling behind gains it nothing."""
    return asyncio.run(cost_of_unwatched(new_database(), 300, SLEEPING, 0, "ticks_paid"))


def pytest_terminal_summary(terminalreporter, config):
    for line in config.stash.get(FIGURES, []):
        terminalreporter.write_line(line)
