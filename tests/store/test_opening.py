import asyncio
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from relica.errors import SetupError
from relica.store import inspect_database, open_database
from tests.support.postgres import free_port
from tests.support.server import RELICA, ServerProcess, clean_environment

MINE = "tests.support.mine:server"


def foreign_database(path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE recipes (name TEXT)")


@pytest.mark.parametrize("opener", [open_database, inspect_database])
@pytest.mark.parametrize("make", [foreign_database, lambda path: path.write_text("notes\n" * 99)])
async def test_a_file_that_is_not_ours_is_named_and_left_untouched(tmp_path, make, opener):
    make(path := tmp_path / "other.db")
    before = path.read_bytes()
    with pytest.raises(SetupError, match=r"other\.db is not a Relica database"):
        await opener(str(path))
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("location", "complaint"),
    [
        ("{tmp}/no/such/folder/relica.db", "cannot create .*No such file"),
        ("{tmp}", "is not a Relica database"),
        ("mysql://host/db", "mysql:// is not supported"),
        (" ", "is empty"),
        ("host=127.0.0.1 port={port} password=hunter2", "as postgresql://"),
        ("postgres:/ann:hunter2@127.0.0.1/db", "as postgresql://"),
        ("postgresql://ann:hunter2@127.0.0.1:{port}/db?password=hunter2", "cannot connect to"),
    ],
)
async def test_a_database_that_cannot_be_opened_gets_one_line(tmp_path, location, complaint):
    with pytest.raises(SetupError, match=complaint) as refusal:
        await open_database(location.format(tmp=tmp_path, port=free_port()))
    assert "hunter2" not in str(refusal.value) and "\n" not in str(refusal.value)


async def test_inspecting_creates_nothing(tmp_path):
    with pytest.raises(SetupError, match="there is no database"):
        await inspect_database(str(tmp_path / "typo.db"))
    assert not list(tmp_path.iterdir())


async def test_a_new_file_is_private_since_it_holds_the_signing_key(tmp_path):
    await (await open_database(str(tmp_path / "relica.db"))).close()
    assert stat.S_IMODE((tmp_path / "relica.db").stat().st_mode) == 0o600


def test_a_second_server_on_a_file_is_refused_under_any_name(tmp_path):
    with ServerProcess(tmp_path, MINE):
        (tmp_path / "alias.db").symlink_to(tmp_path / "relica.db")
        command = [*RELICA, "serve", MINE, "--port", "0", "--db", "alias.db"]
        second = subprocess.run(
            command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True
        )
    assert second.returncode == 1
    assert second.stderr == "relica: another Relica server is using alias.db\n"


async def test_tables_from_a_newer_release_are_refused(database, location):
    await database.execute("UPDATE relica_versions SET version = 99")
    await database.close()
    for opener in (open_database, inspect_database):
        with pytest.raises(SetupError, match=r"version 99 .* upgrade"):
            await opener(location)


async def test_many_starting_at_once_migrate_postgresql_once(postgres):
    url = postgres.new_database()
    databases = await asyncio.gather(*(open_database(url) for _ in range(6)))
    assert len(await databases[0].fetch("SELECT * FROM relica_versions")) == 1
    await asyncio.gather(*(database.close() for database in databases))


async def test_a_postgresql_database_whose_tables_clash_with_ours_is_left_alone(postgres):
    url = postgres.new_database()
    postgres.run("psql", url, "-c", "CREATE TABLE players (nickname TEXT)")
    with pytest.raises(SetupError, match='"players" already exists'):
        await open_database(url)
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    assert postgres.run("psql", url, "-Atc", tables) == "players\n"
