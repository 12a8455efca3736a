import json
import subprocess
from pathlib import Path

import pytest

from tests.support.sdk import require_sdks


@pytest.fixture(scope="session")
def decoders():
    """Sends a request to the three official decoders, which share one Node process."""
    command = [require_sdks(), Path(__file__).with_name("decoders.mjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(request):
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield ask
