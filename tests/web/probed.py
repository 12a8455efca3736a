"""The bundled games, and a `/probe` that posts back its result, for browsers with no driver."""

from aiohttp import web

from relica.games.bundled import bundled_server

REPORTER = """
const text = (id) => document.getElementById(id).textContent;
document.body.hidden = true;  // With no GPU, its progress bar would cost more than the probe.
const verdict = document.getElementById("verdict");
new MutationObserver(() => fetch("report", {
    method: "POST",
    body: JSON.stringify([verdict.dataset.verdict, text("browser-hash"), text("detail")]),
})).observe(verdict, { attributeFilter: ["data-verdict"] });
"""

server = bundled_server()


@server.routes.get("/reporting-probe")
async def reporting_probe(request):
    """The real page under the real policy, with one more script."""
    page = await next(route for route in server.routes if route.path == "/probe").handler(request)
    page.text += '<script src="reporter.js"></script>'
    return page


@server.routes.get("/reporter.js")
async def reporter(request):
    return web.Response(text=REPORTER, content_type="text/javascript")


@server.routes.post("/report")
async def report(request):
    print("report", await request.text(), flush=True)
    return web.Response()
