from pathlib import Path
from typing import Annotated

import typer

from relica.errors import SetupError

TEMPLATES = Path(__file__).parents[1] / "templates"

_SHARED_FILES = {
    "pytest.ini": "[pytest]\nasyncio_mode = auto\nasyncio_default_fixture_loop_scope = function\n",
    ".gitignore": "__pycache__/\nrelica.db*\n",
}


def new(
    directory: Path,
    template: Annotated[
        str, typer.Option(envvar="RELICA_TEMPLATE", help="chat, idle, lobby or market.")
    ] = "chat",
) -> None:
    """Write a working project, with a test, into a new or empty folder."""
    known = sorted(path.parent.name for path in TEMPLATES.glob("*/app.py"))
    if template not in known:
        raise SetupError(f"there is no template {template!r}; choose from {', '.join(known)}")
    root = TEMPLATES / template
    sources = (p for p in root.rglob("*") if p.is_file() and p.parent.name != "__pycache__")
    files = _SHARED_FILES | {str(p.relative_to(root)): p.read_text("utf-8") for p in sources}
    if taken := [name for name in files if (directory / name).exists()]:
        raise SetupError(f"{directory / taken[0]} exists already; choose another folder")
    try:
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text, "utf-8")
    except OSError as error:
        raise SetupError(f"cannot write to {directory}: {error.strerror}") from error
    print(f"Wrote {', '.join(sorted(files))} to {directory}. In it, run:")
    print("  relica serve app:server --reload")
    print("  pip install pytest pytest-asyncio && pytest")
