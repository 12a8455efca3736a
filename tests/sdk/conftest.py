import pytest

from tests.support.server import ServerProcess


@pytest.fixture(scope="package")
def relica(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("relica"), "tests.sdk.game:server") as server:
        yield server
