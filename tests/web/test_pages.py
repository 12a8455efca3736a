import gzip
import io
import re
import shutil
import zipfile
from contextlib import asynccontextmanager
from urllib.parse import urljoin

import aiohttp
import pytest
from yarl import URL

from relica.errors import SetupError
from relica.games.bundled import bundled_server
from relica.games.hunt.content_files import BUNDLED_CONTENT
from relica.server import Server, assets, json_response
from relica.testing import boot
from tests.support.browser import require_page
from tests.support.server import ROOT

PAGES = ["index", *sorted(file.parent.name for file in ROOT.glob("web/*/index.html"))]


@asynccontextmanager
async def visiting(content=None):
    async with (
        boot(bundled_server(content), operator_password="password") as booted,
        aiohttp.ClientSession(booted.url, auto_decompress=False) as http,
    ):
        yield http


@pytest.mark.parametrize("name", PAGES)
async def test_each_page_is_served_and_its_files_stay_under_a_proxys_prefix(name):
    require_page(name)
    path = "" if name == "index" else name
    async with visiting() as http:
        page = await http.get(f"/{path}")
        links = re.findall(r'(?:src|href)="([^":]+\.(?:js|css))"', await page.text())

        assert page.headers["Cache-Control"] == "no-cache"
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert links
        for link in (urljoin(f"/prefix/{path}", link) for link in links):
            assert link.startswith("/prefix/")
            file = await http.head(link.removeprefix("/prefix"))
            assert file.content_type in ("text/javascript", "text/css")
            assert "immutable" in file.headers["Cache-Control"]


async def test_every_file_that_the_build_makes_is_served():
    require_page("index")
    files = [file for file in assets.STATIC.glob("assets/**/*") if file.is_file()]
    async with visiting() as http:
        replies = [await http.head(f"/{file.relative_to(assets.STATIC)}") for file in files]

    assert {reply.status for reply in replies} == {200}


async def test_a_trailing_slash_leads_to_the_page_and_keeps_prefix_and_query():
    async with visiting() as http:
        reply = await http.get("/probe/?a=b%26c", allow_redirects=False)

    assert urljoin("/prefix/probe/", reply.headers["Location"]) == "/prefix/probe?a=b%26c"


async def test_python_is_sent_compressed_only_to_those_who_accept_it():
    require_page("probe")
    wasm = next(assets.STATIC.glob("assets/*/*.wasm"))
    path = f"/{wasm.relative_to(assets.STATIC)}"
    async with visiting() as http:
        small = await http.get(path, headers={"Accept-Encoding": "gzip"})
        whole = await http.get(path, headers={"Accept-Encoding": "identity"})

        assert small.content_type == whole.content_type == "application/wasm"
        assert gzip.decompress(await small.read()) == await whole.read() == wasm.read_bytes()


async def test_only_assets_are_served_as_assets(tmp_path, monkeypatch):
    monkeypatch.setattr(assets, "STATIC", tmp_path)
    (tmp_path / "assets").mkdir()
    for name in ("assets/inside.js", "outside.js"):
        (tmp_path / name).touch()
    names = ["..%2Foutside.js", f"%2F{tmp_path}/outside.js", "gone.js", "%00.js", "x" * 300 + ".js"]
    async with visiting() as http:
        assert (await http.get("/assets/inside.js")).status == 200
        for name in names:
            reply = await http.get(URL(f"/assets/{name}", encoded=True))
            assert (reply.status, reply.headers.get("Cache-Control")) == (404, None)


async def test_without_a_bundle_the_server_works_and_the_page_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(assets, "STATIC", tmp_path / "never built")
    async with visiting() as http:
        assert (await http.get("/api/catalog")).status == 200
        for path in ("/", "/operator"):
            assert "built with npm" in await (await http.get(path)).text()


async def test_browsers_get_this_very_code_and_the_content_being_served(tmp_path):
    world = shutil.copytree(BUNDLED_CONTENT, tmp_path / "content") / "world.toml"
    world.write_text(f"# A designer's copy.\n{world.read_text()}")
    async with visiting(world.parent) as http:
        first = await http.get("/engine.zip")
        archive = zipfile.ZipFile(io.BytesIO(await first.read()))
    known = {"If-None-Match": first.headers["ETag"]}

    assert archive.read("relica/sim/rng.py") == (ROOT / "relica/sim/rng.py").read_bytes()
    assert archive.read("served-content/world.toml") == world.read_bytes()
    for content, status in ((world.parent, 304), (None, 200)):
        async with visiting(content) as http:
            assert (await http.get("/engine.zip", headers=known)).status == status


NEVER_SERVED = ("help/app.py", "help/app.cpython-311.pyc", "old.db", "old.db-wal", "OLD.SQLITE3")


@pytest.fixture
def public(tmp_path):
    inside = ("index.html", "help/index.html", ".env", *NEVER_SERVED)
    for name in ("relica.db", *(f"public/{name}" for name in inside)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f'{name} imports "./relica-client.js"')
    (tmp_path / "public/link.db").symlink_to(tmp_path / "relica.db")
    (tmp_path / "public/settings").symlink_to(".env")
    return tmp_path / "public"


@asynccontextmanager
async def visiting_a_game(folder):
    server = Server()
    server.serve_files(folder)

    @server.routes.get("/api/{name}")
    async def later_route(request):
        return json_response("a route")

    async with boot(server) as booted, aiohttp.ClientSession(booted.url) as http:
        yield http


async def test_a_games_own_files_are_served_and_nothing_hidden_or_outside(public):
    require_page("index")
    outside = [
        "..%2Frelica.db",
        f"%2F{public.parent}/relica.db",
        "link.db",
        ".env",
        "settings",
        *NEVER_SERVED,
        "%00",
        "x" * 300,
    ]
    async with visiting_a_game(public) as http:
        for path, start in (
            ("/", "public/index"),
            ("/help/", "public/help"),
            ("/api/x", '"a route'),
        ):
            assert (await (await http.get(path)).text()).startswith(start)
        client = await http.get("/relica-client.js")
        assert (client.content_type, client.headers["Cache-Control"]) == (
            "text/javascript",
            "no-cache",
        )
        for name in outside:
            assert (await http.get(URL(f"/{name}", encoded=True))).status == 404


async def test_a_games_page_says_so_if_the_client_was_never_built(public, monkeypatch):
    monkeypatch.setattr(assets, "STATIC", public / "never built")
    async with visiting_a_game(public) as http:
        assert "built with npm" in await (await http.get("/")).text()
        (public / "index.html").write_text("needs no client")
        assert await (await http.get("/")).text() == "needs no client"


def test_a_folder_that_would_give_away_code_or_data_is_refused(public, monkeypatch):
    monkeypatch.chdir(public.parent)
    (public / "app.py").touch()
    for folder, complaint in (
        ("public", "its own"),
        (".", "its own"),
        ("missing", "no such folder"),
    ):
        with pytest.raises(SetupError, match=complaint):
            Server().serve_files(folder)


async def test_a_server_does_not_start_with_its_database_among_its_files(public):
    server = Server()
    server.serve_files(public)

    with pytest.raises(SetupError, match="could then read the database"):
        async with boot(server, db=str(public / "help/saves")):
            pass
