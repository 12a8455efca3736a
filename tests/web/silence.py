"""A connection that dies without closing, as when a phone changes networks."""

# An init script. It keeps the page's slow intervals, so that a test need not wait for them.
TRACK_SOCKETS = """{
    const [{ send }, every] = [WebSocket.prototype, setInterval];
    WebSocket.prototype.send = function (data) {
        window.lastSocket = this;
        send.call(this, data);
    };
    window.slowIntervals = [];
    window.setInterval = (action, ms) => {
        if (ms > 1000) slowIntervals.push(action);
        return every(action, ms);
    };
}"""
_GO_SILENT = """() => {
    window.deadSocket = lastSocket;
    deadSocket.onmessage = deadSocket.onclose = deadSocket.send = deadSocket.close = () => {};
    for (let n = 4; n--; ) slowIntervals.forEach((action) => action());
}"""


def outlive_a_silent_socket(page):
    page.evaluate(_GO_SILENT)
    page.wait_for_function("() => lastSocket !== deadSocket")
