"""libpq's parameters, against a real PostgreSQL with TLS and passwords."""

import asyncio
import os
import shutil
import socket
import sqlite3
import ssl
import subprocess

import pytest

from relica.errors import SetupError
from relica.store import inspect_database, open_database
from relica.store.migrations import migrate_game
from tests.support.postgres import Cluster, free_port, private_directory, unprivileged
from tests.support.programs import require_program

ACCESS = """
local all relica trust
host all relica 127.0.0.1/32 trust
host all all 127.0.0.1/32 scram-sha-256
"""


@pytest.fixture(scope="module")
def certificates():
    folder = private_directory()
    for name in ("server", "stranger"):
        command = (
            f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
            f" -addext subjectAltName=DNS:localhost -keyout {name}.key -out {name}.crt"
        )
        command = [require_program("openssl"), *command.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, **unprivileged())
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def secure(certificates):
    files = {
        "ssl_cert_file": certificates / "server.crt",
        "ssl_key_file": certificates / "server.key",
    }
    (certificates / "access").write_text(ACCESS)
    with Cluster(fsync="off", ssl="on", hba_file=certificates / "access", **files) as cluster:
        for sql in ("CREATE ROLE ann LOGIN PASSWORD 'hunter2@/'", "CREATE DATABASE game OWNER ann"):
            cluster.run("psql", cluster.url("postgres"), "-c", sql)
        yield cluster


def url_of(cluster, query, host="localhost"):
    return f"postgres://ann:hunter2%40%2F@{host}:{cluster.port}/game?{query}"


async def ask(url, sql="SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"):
    database = await open_database(url)
    try:
        return (await database.fetch(sql))[0][0]
    finally:
        await database.close()


async def refusal(url):
    with pytest.raises(SetupError) as refused:
        await open_database(url)
    message = str(refused.value)
    assert "hunter2" not in message and "\n" not in message
    return message


async def test_the_urls_that_providers_hand_out_connect_with_tls(secure, certificates):
    for query in (
        "sslmode=require&channel_binding=require",
        "connect_timeout=5&keepalives=1&keepalives_idle=30&tcp_user_timeout=9000",
        "require_auth=scram-sha-256&gssencmode=disable&target_session_attrs=read-write",
        f"sslmode=verify-full&sslrootcert={certificates}/server.crt",
    ):
        assert await ask(url_of(secure, query) + "\n") is True
    assert await ask(url_of(secure, "sslmode=disable")) is False
    assert await ask(url_of(secure, "options=-cwork_mem%3D7MB"), "SHOW work_mem") == "7MB"
    assert await ask(url_of(secure, "application_name=mine"), "SHOW application_name") == "mine"
    large = await ask(url_of(secure, "sslmode=require"), "SELECT repeat('x', 3000000)")
    assert len(large) == 3_000_000


async def test_the_systems_roots_are_the_ones_that_python_finds(secure, certificates, monkeypatch):
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(variable, "")  # So that it is put back.
        del os.environ[variable]
    assert "certificate verify failed" in await refusal(url_of(secure, "sslrootcert=system"))

    os.environ.pop("SSL_CERT_FILE", None)
    paths = ssl.get_default_verify_paths()._replace(cafile=f"{certificates}/server.crt")
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    assert await ask(url_of(secure, "sslrootcert=system")) is True
    assert "does not match" in await refusal(url_of(secure, "sslrootcert=system", "127.0.0.1"))


async def test_a_demand_that_cannot_be_met_is_refused(secure, postgres, certificates):
    plain = postgres.url("postgres")
    for url, complaint in [
        (f"{plain}?sslmode=require", "does not support SSL"),
        (f"{plain}?channel_binding=require", "channel binding"),
        (f"{secure.url('game')}?sslmode=require&channel_binding=require", "channel binding"),
        (url_of(secure, "sslmode=disable&channel_binding=require"), "channel binding"),
        (url_of(secure, "sslmode=require&sslrootcert=system"), "weak sslmode"),
        (url_of(secure, f"sslmode=require&sslrootcert={certificates}/stranger.crt"), "verify"),
        (url_of(secure, "require_auth=md5"), "md5"),
    ]:
        assert complaint in await refusal(url)


async def test_a_mistyped_url_is_explained_without_its_password(secure):
    place = f"127.0.0.1:{secure.port}/game"
    for url, complaint in [
        (url_of(secure, "sslmod=require"), "sslmod, which is not a parameter"),
        (url_of(secure, "sslmode=required"), "invalid sslmode"),
        (url_of(secure, "connect_timeout=soon"), "connect_timeout"),
        (f"postgresql://ann:hunter2@{place}", "password authentication failed"),
        (f"postgresql://ann:a@hunter2@{place}", "%40"),
        (f"postgresql://ann:a/hunter2@{place}", "%2F"),
        (f"postgresql://ann:a/b?hunter2@{place}", "cannot be read"),
        (f"postgresql://ann:%hunter2@{place}", "percent-encoded"),
        ("postgresql://ann:hunter2@[::1/game", "cannot be read"),
    ]:
        assert complaint in await refusal(url)


async def test_a_silent_host_is_given_up_on_for_the_next(secure):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = f"127.0.0.1:{silent.getsockname()[1]},127.0.0.1"
        async with asyncio.timeout(9):  # Less than the default.
            assert await ask(url_of(secure, "connect_timeout=2", hosts)) is True


async def test_a_url_with_no_primary_says_so(secure):
    read_only = "options=-cdefault_transaction_read_only%3Don"
    await ask(url_of(secure, ""))
    assert "is a standby or is read-only" in await refusal(url_of(secure, read_only))
    several = url_of(
        secure, f"{read_only}&target_session_attrs=read-write", f"127.0.0.1:{free_port()},127.0.0.1"
    )
    message = await refusal(several)
    assert "Connection refused" in message and "session is read-only" in message
    await (await inspect_database(url_of(secure, read_only))).close()


async def test_a_role_needs_to_own_the_tables_only_to_change_them(secure):
    owner = secure.new_database()
    ann = owner.replace("relica@", "ann:hunter2%40%2F@")
    assert "a role that owns" in await refusal(ann)
    await ask(owner)
    assert "a role that owns" in await refusal(ann)
    with pytest.raises(SetupError, match="a role that owns"):
        await inspect_database(ann)
    secure.run("psql", owner, "-c", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO ann")
    assert "a role that owns" in await refusal(ann)

    secure.run("psql", owner, "-c", "GRANT ALL ON ALL TABLES IN SCHEMA public TO ann")
    database = await open_database(ann)
    with pytest.raises(SetupError, match=r"migration 1 .* must be owner"):
        await migrate_game(database, "game", ["CREATE INDEX mine ON players (game)"])
    await database.close()


async def test_an_old_sqlite_is_named_before_any_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert "needs 3.35 or later" in await refusal(str(tmp_path / "relica.db"))
    assert not list(tmp_path.iterdir())


async def test_sqlite_flushes_the_disks_own_cache(tmp_path):
    assert await ask(str(tmp_path / "relica.db"), "PRAGMA fullfsync") == 1
