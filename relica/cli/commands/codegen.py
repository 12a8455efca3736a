import re
from pathlib import Path
from typing import Annotated

import typer

from relica.cli.codegen.source import MARK, Sdk, Target
from relica.cli.servers import ServerName, load_server
from relica.errors import SetupError


def codegen(
    server: ServerName = None,
    *,
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    ts: Annotated[bool, typer.Option("--ts", help="TypeScript.")] = False,
    csharp: Annotated[bool, typer.Option("--csharp", help="C#, for Unity.")] = False,
    lua: Annotated[bool, typer.Option("--lua", help="Lua, for Defold.")] = False,
    haxe: Annotated[bool, typer.Option("--haxe", help="Haxe.")] = False,
    sdk: Annotated[Sdk, typer.Option(help="The version of the client's SDK.")] = Sdk.v18,
    namespace: Annotated[
        str, typer.Option(help="The C# namespace or Haxe package above each room type's own.")
    ] = "Rooms",
    room: Annotated[list[str] | None, typer.Option(help="Only this room type.")] = None,
) -> None:
    """Write each room type's state classes for a client, and in TypeScript its other types."""
    from relica.cli.codegen.csharp import csharp_files
    from relica.cli.codegen.haxe import haxe_files
    from relica.cli.codegen.lua import lua_files
    from relica.cli.codegen.rooms import room_types
    from relica.cli.codegen.typescript import typescript_files

    asked = {typescript_files: ts, csharp_files: csharp, lua_files: lua, haxe_files: haxe}
    writers = [writer for writer, is_asked in asked.items() if is_asked]
    if not writers:
        raise SetupError("name a language: --ts, --csharp, --lua or --haxe")
    if not re.fullmatch(r"[A-Za-z]\w*(\.[A-Za-z]\w*)*", namespace, re.ASCII):
        raise SetupError(f"--namespace takes names joined by dots, not {namespace!r}")
    defined = load_server(server).definitions
    for name in {*(room or ())} - defined.keys():
        raise SetupError(f"there is no room type {name!r}; the server has {', '.join(defined)}")
    files = {
        out / path: "\n".join([*lines, ""])
        for room_type in room_types(
            each for name, each in defined.items() if name in (room or defined)
        )
        for writer in writers
        for path, lines in writer(room_type, Target(sdk, namespace)).items()
    }
    try:
        _write(files)
    except OSError as error:
        raise SetupError(f"cannot write to {out}: {error}") from error
    typer.echo("\n".join(map(str, files)) or "No room type has a state, so nothing was written.")


def _write(files: dict[Path, str]) -> None:
    for path in files:
        if path.exists() and MARK.encode() not in path.read_bytes().partition(b"\n")[0]:
            raise SetupError(f"{path} is not a generated file; move it, or choose another --out")
    for path, text in files.items():
        # Editors and bundlers rebuild when a file is touched.
        if not path.exists() or path.read_bytes() != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
