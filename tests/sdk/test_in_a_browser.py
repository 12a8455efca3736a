"""What Node cannot show: CORS, and a browser's own deflate and closing handshake."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.browser import Browser
from tests.support.sdk import GENERATIONS, SDK_DIRECTORY, require_sdks

SCENARIO = """async (url) => {
  const client = new Colyseus.Client(url);
  const next = (room, type) => new Promise((resolve) => room.onMessage(type, resolve));
  const closed = (room) => new Promise((resolve) => room.onLeave((code) => resolve(code)));
  const { user } = await client.auth.signInAnonymously();
  const account = await next(await client.create("whoami"), "account");

  const room = await client.create("arena", { name: "ann" });
  const echoes = [];
  for (const text of ["é".repeat(3000), "short", "é".repeat(3000)]) {
    room.send("echo", { text });
    echoes.push((await next(room, "echo")).text === text);
  }
  const state = room.state.toJSON();
  const { extensions } = room.connection.transport.ws;
  room.send("kick", 4123);
  const kicked = await closed(room);

  const greedy = await client.create("anything");
  greedy.send("echo", "x".repeat(70000));
  const closes = [kicked, await closed(greedy)];
  return { signedIn: account === user.id, echoes, state, extensions, closes };
}"""


@pytest.fixture
def another_origin():
    require_sdks()
    handler = partial(SimpleHTTPRequestHandler, directory=SDK_DIRECTORY / "node_modules")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()


def test_each_sdk_plays_in_chromium_from_another_origin(relica, another_origin, tmp_path):
    with Browser(tmp_path) as browser:
        browser.allow("favicon.ico")
        for generation in GENERATIONS:
            page = browser.open(another_origin)
            page.add_script_tag(url=f"/sdk-{generation}/dist/colyseus.js")
            seen = page.evaluate(SCENARIO, relica.url)

            assert seen.pop("extensions").startswith("permessage-deflate")
            assert seen == {
                "signedIn": True,
                "echoes": [True, True, True],
                "state": {"round": 1, "players": {"ann": {"name": "ann", "x": 0}}, "log": []},
                "closes": [4123, 1009],
            }
