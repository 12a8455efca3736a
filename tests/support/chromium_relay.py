"""Runs Chromium for Playwright, passing on all its orders but one.

Playwright has every tab pretend to be focused and in view, with no option against it. A tab that
pretends cannot be hidden.

It also adds to the features that Playwright turns off, which a second flag would replace.
"""

import json
import os
import subprocess
import sys
import threading

ORDERS, REPLIES = 3, 4  # The descriptors of --remote-debugging-pipe.
# Pages that each new window loads in case they are wanted, for a second of CPU.
UNUSED_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"


def relay(source, sink):
    pending = b""
    while chunk := os.read(source, 1 << 20):
        *orders, pending = (pending + chunk).split(b"\0")
        for order in map(json.loads, orders):
            if order["method"] == "Emulation.setFocusEmulationEnabled":
                order["params"]["enabled"] = False
            sink.write(json.dumps(order).encode() + b"\0")
        sink.flush()
    sink.close()


if __name__ == "__main__":
    from_playwright = os.dup(ORDERS)
    for_chromium, to_chromium = os.pipe()
    os.dup2(for_chromium, ORDERS)
    ends = (from_playwright, os.fdopen(to_chromium, "wb"))
    threading.Thread(target=relay, args=ends, daemon=True).start()
    command = [
        f"{word},{UNUSED_FEATURES}" if word.startswith("--disable-features=") else word
        for word in sys.argv[1:]
    ]
    sys.exit(subprocess.call(command, pass_fds=(ORDERS, REPLIES)))
