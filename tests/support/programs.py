"""Finding the outside programs that some tests need."""

import os
import shutil

import pytest


def absent(reason):
    """Skip on a developer's machine; fail in CI, where everything should be installed."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require_program(name, path=None):
    return shutil.which(name, path=path) or absent(f"{name} is not installed")
