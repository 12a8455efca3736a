"""Has a page notice at once that its socket is dead, which takes it four pings."""

# An init script. Playwright's own clock would take over the animation frames too.
TRACK_INTERVALS = """{
    const every = setInterval;
    window.slowIntervals = [];
    window.setInterval = (action, ms) => {
        if (ms > 1000) slowIntervals.push(action);
        return every(action, ms);
    };
}"""


def outlive_a_silent_socket(page, proxy):
    proxy.silence()
    with page.expect_websocket() as opened:
        page.evaluate("for (let n = 4; n--; ) slowIntervals.forEach((action) => action())")
    page.wait_for_function("() => !/Reconnecting/.test(document.body.innerText)")
    assert not opened.value.is_closed()
