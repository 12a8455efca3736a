"""Runs inside Pyodide: one call from the page, as JSON text in and out."""

import json
import traceback
from pkgutil import resolve_name


def dispatch(target: str, arguments_json: str) -> str:
    try:
        value = resolve_name(target)(*json.loads(arguments_json))
        return json.dumps({"value": value}, allow_nan=False)
    except Exception as error:
        failure = {
            "name": type(error).__name__,
            "message": str(error),
            "reason": getattr(error, "reason", None),
            "traceback": traceback.format_exc(),
        }
        return json.dumps({"failure": failure}, default=str)
