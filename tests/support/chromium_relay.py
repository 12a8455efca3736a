"""Runs Chromium for Playwright, passing on all its orders but one.

Playwright has every tab pretend to be focused and in view, with no option against it. A tab that
pretends cannot be hidden.

It also adds to the features that Playwright turns on, which a second flag would replace.
"""

import os
import subprocess
import sys
import threading

ORDERS, REPLIES = 3, 4  # The descriptors of --remote-debugging-pipe.
FEATURES = "NetworkServiceInProcess2"  # One process fewer for each request to cross.


def relay(source, sink):
    pending = b""
    while chunk := os.read(source, 1 << 20):
        *orders, pending = (pending + chunk).split(b"\0")
        for order in orders:
            if b'"Emulation.setFocusEmulationEnabled"' in order:
                order = order.replace(b'"enabled":true', b'"enabled":false')
            sink.write(order + b"\0")
        sink.flush()
    sink.close()


if __name__ == "__main__":
    from_playwright = os.dup(ORDERS)
    for_chromium, to_chromium = os.pipe()
    os.dup2(for_chromium, ORDERS)
    ends = (from_playwright, os.fdopen(to_chromium, "wb"))
    threading.Thread(target=relay, args=ends, daemon=True).start()
    command = [
        f"{word},{FEATURES}" if word.startswith("--enable-features=") else word
        for word in sys.argv[1:]
    ]
    sys.exit(subprocess.call(command, pass_fds=(ORDERS, REPLIES)))
