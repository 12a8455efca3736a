import importlib
import sys
import textwrap

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes `{"game.py": text}` into an empty current directory, and later forgets its modules."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = set(sys.modules)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            data = text if isinstance(text, bytes) else textwrap.dedent(text).lstrip().encode()
            (tmp_path / name).write_bytes(data)
        importlib.invalidate_caches()

    yield write
    own = {path.stem for path in tmp_path.iterdir()}
    for name in set(sys.modules) - before:
        if name.partition(".")[0] in own:
            del sys.modules[name]
