"""The tests that feed the compiled core crafted input, again under ASan and UBSan."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import absent, require_program
from tests.support.sdk import SDK_DIRECTORY
from tests.support.server import ROOT

FLAGS = "-O0 -fno-wrapv -fsanitize=address,undefined -fno-sanitize-recover=all"
SUITES = (
    "tests/games/hunt/test_saves.py",
    "tests/games/hunt/test_content.py",
    "tests/games/hunt/test_commands.py",
    "tests/sim/test_delta.py",
    "tests/sim/test_exact.py",
    "tests/sim/test_rng.py",
    "tests/sim/test_typed.py",
    "tests/runtime/test_saving.py",
    "tests/schema/test_declaring.py",
    "tests/schema/test_encoder.py",
)


def asan_runtime():
    command = [require_program("gcc"), "-print-file-name=libasan.so"]
    path = subprocess.check_output(command, text=True).strip()
    return path if os.sep in path else absent("gcc has no AddressSanitizer")


@pytest.fixture
def sanitized(tmp_path):
    """A copy of the checkout whose extensions are instrumented."""
    skipped = shutil.ignore_patterns("*.so", "static", "node_modules", "__pycache__")
    # With build/relica, Cython finds its C up to date.
    for folder in ("relica", "tests", "build/relica"):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, tmp_path / folder, ignore=skipped)
    for file in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy2(ROOT / file, tmp_path)
    (tmp_path / "tests/sdk/node_modules").symlink_to(SDK_DIRECTORY / "node_modules")
    subprocess.run(
        [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"],
        cwd=tmp_path,
        env={**os.environ, "CC": "gcc", "CFLAGS": FLAGS},
        check=True,
    )
    return tmp_path


@pytest.mark.timeout(600)
def test_no_snapshot_catalog_view_or_state_makes_the_core_misbehave(request):
    environment = {
        **os.environ,
        "LD_PRELOAD": asan_runtime(),
        "ASAN_OPTIONS": "detect_leaks=0",
        "PYTHONMALLOC": "malloc",
    }
    copy = request.getfixturevalue("sanitized")

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)

    loaded = python("-c", "import relica._core.hunt as core; print(core.__file__, end='')").stdout
    binary = Path(loaded).read_bytes()
    assert b"__asan_report_load8" in binary and b"__ubsan_handle_mul_overflow" in binary

    options = ("-q", "--capture=sys", "-p", "no:cacheprovider")
    options += ("-k", "not mypy and not every_check")
    run = python("-m", "pytest", *options, *SUITES)
    assert run.returncode == 0, run.stdout[-3000:] + run.stderr[-5000:]
