"""Running scenarios with the official Colyseus SDKs. `tests/sdk/harness.js` is the other half."""

import json
import subprocess
import tempfile
from pathlib import Path

from tests.support.programs import absent, require_program

SDK_DIRECTORY = Path(__file__).parents[1] / "sdk"
GENERATIONS = ("0.16", "0.17", "0.18")


def require_sdks():
    """The path of Node, given that the SDKs are installed."""
    node = require_program("node")
    if not (SDK_DIRECTORY / "node_modules").is_dir():
        absent("the Colyseus SDKs are not installed; run `npm ci` in tests/sdk")
    return node


def run_scenarios(script, url, generation="0.18", names=(), *, data=None, actions=None):
    """Run the functions that the module `script` exports, or those in `names`, one by one.

    Returns `{name: {"result": ...} or {"error": text}}`. A scenario reads `data` as `t.data`, and
    `await t.ask("restart", ...)` returns what `actions["restart"](...)` does here.
    """
    job = {"script": str(script), "url": url, "generation": generation}
    job |= {"names": list(names), "data": data}
    command = [require_sdks(), SDK_DIRECTORY / "run.js", json.dumps(job)]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, encoding="utf-8") as node,
    ):
        try:
            for line in node.stdout:
                said = json.loads(line)
                if "outcomes" in said:
                    return said["outcomes"]
                answer = actions[said["action"]](*said["arguments"])
                print(json.dumps(answer, default=repr), file=node.stdin, flush=True)
        finally:
            node.kill()
        log.seek(0)
        raise AssertionError(f"Node ended early:\n{log.read()}")


def result_of(outcome):
    assert "error" not in outcome, outcome["error"]
    return outcome["result"]


def run_scenario(script, name, url, generation="0.18", **options):
    """What one scenario returns. If it throws, the test fails with its stack."""
    return result_of(run_scenarios(script, url, generation, [name], **options)[name])
