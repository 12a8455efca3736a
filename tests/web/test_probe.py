import json
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from glob import glob
from pathlib import Path
from urllib.request import urlretrieve

import pytest
from playwright.sync_api import expect

from relica.server.assets import STATIC
from tests.support.browser import require_page
from tests.support.programs import require_program
from tests.support.server import RELICA, ServerProcess, clean_environment

# Firefox calls home at start. A proxy that is the test's own server keeps that on this machine.
FIREFOX_PREFERENCES = """
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", {port});
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", {port});
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("browser.newtab.preload", false);
user_pref("layout.frame_rate", 2);
"""
# With no GPU, compositing the progress bar would cost more than the probe.
WEBKIT_VARIABLES = {"WEBKIT_DISABLE_COMPOSITING_MODE": "1", "WEBKIT_FORCE_VBLANK_TIMER": "1"}


@pytest.fixture
def server(tmp_path):
    require_page("probe")
    with ServerProcess(tmp_path, "tests.web.probed:server") as process:
        yield process


def last_line(*command):
    return subprocess.check_output(command, env=clean_environment(), text=True).splitlines()[-1]


def in_node(server):
    archive, _ = urlretrieve(f"{server.url}/engine.zip", server.directory / "engine.zip")
    script = Path(__file__).with_name("probe_in_node.mjs")
    library = next(STATIC.glob("assets/*/python_stdlib.zip"))
    # V8's optimising compiler has its turn in Chromium.
    return last_line(require_program("node"), "--liftoff-only", script, archive, library)


def in_chromium(server, browser):
    page = browser.open(f"{server.url}/probe")
    page.locator("[data-verdict]").wait_for()
    expect(page.get_by_role("status")).to_contain_text("The hashes match", timeout=1)
    return page.locator("#browser-hash").inner_text()


def in_firefox(server):
    profile = server.directory / "firefox"
    profile.mkdir()
    (profile / "user.js").write_text(FIREFOX_PREFERENCES.format(port=server.port))
    firefox = require_program("firefox-esr")
    return reported(server, firefox, "--headless", "--no-remote", "--profile", profile)


def in_webkit(server):
    folders = os.pathsep.join(glob("/usr/lib/*/webkit2gtk-*"))  # noqa: PTH207
    mini_browser = require_program("MiniBrowser", path=folders)
    return reported(server, require_program("xvfb-run"), "--auto-servernum", mini_browser)


def reported(server, *command):
    earlier, deadline = len(server.log), time.monotonic() + 240
    with (output := server.directory / "browser.log").open("w") as log:
        process = subprocess.Popen(
            [*command, f"{server.url}/reporting-probe"],
            env={"PATH": os.environ["PATH"], "HOME": server.directory, "TMPDIR": server.directory}
            | WEBKIT_VARIABLES,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        while not (report := re.search(r"^report (.*)\n", server.log[earlier:], re.MULTILINE)):
            assert process.poll() is None and time.monotonic() < deadline, output.read_text()
            time.sleep(0.1)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()
    verdict, digest, detail = json.loads(report[1])
    assert verdict == "same", detail
    return digest


def test_the_page_says_when_it_cannot_run_and_when_the_hashes_differ(server, browser):
    browser.allow("status of 503")
    page = browser.new_tab()
    page.route(
        "**/api/probe", lambda route: route.fulfill(json={"seed": 1, "ticks": 9, "hash": "0"})
    )
    page.context.route("**/engine.zip", lambda route: route.fulfill(status=503), times=1)

    page.goto(f"{server.url}/probe")
    expect(page.get_by_role("status")).to_contain_text(re.compile("could not run.*503", re.DOTALL))
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("The hashes differ")


# The hash must hold under the optimising compiler too, as players have it.
@pytest.mark.parametrize("chromium_flags", [[]], ids=["optimising"])
@pytest.mark.timeout(900)
def test_six_runtimes_give_one_hash(server, browser):
    hashes = {
        "compiled": last_line(*RELICA, "probe"),
        "reference": last_line(*RELICA, "probe", "--engine", "reference"),
        "node": in_node(server),
        "chromium": in_chromium(server, browser),
        "firefox": in_firefox(server),
        "webkit": in_webkit(server),
    }

    assert re.fullmatch("[0-9a-f]{64}", hashes["compiled"])
    assert hashes == dict.fromkeys(hashes, hashes["compiled"])
