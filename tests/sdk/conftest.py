import pytest

from tests.support.sdk import SDK_DIRECTORY, require_sdks
from tests.support.server import ServerProcess


@pytest.fixture(scope="package")
def relica(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("relica"), "tests.sdk.game:server") as server:
        yield server


@pytest.fixture(scope="package")
def colyseus(tmp_path_factory):
    command = (require_sdks(), SDK_DIRECTORY / "peer.js")
    with ServerProcess(tmp_path_factory.mktemp("colyseus"), command=command) as server:
        yield server
