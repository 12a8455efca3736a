"""Run by the build, inside Pyodide: its standard library, with what start-up imports as bytecode.

Compiling those modules is otherwise most of the wait for Python, on every visit.
"""

import io
import marshal
import sys
import zipfile
from importlib.util import MAGIC_NUMBER

UNCHECKED_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # PEP 552.


def precompiled_library() -> bytes:
    path = next(entry for entry in sys.path if entry.endswith(".zip"))
    imported = {getattr(module, "__file__", None) for module in sys.modules.values()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as library, zipfile.ZipFile(buffer, "w") as output:
        for entry in library.infolist():
            name, data = entry.filename, library.read(entry)
            if f"{path}/{name}" in imported:
                code = compile(data, f"{path}/{name}", "exec")
                name, data = f"{name}c", UNCHECKED_HEADER + marshal.dumps(code)
            output.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
