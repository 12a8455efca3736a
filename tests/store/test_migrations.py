"""A game's migrations: edited, rolled back, and from before checksums."""

import pytest

from relica.errors import SetupError
from relica.store import open_database
from relica.store.copying import copy_database
from relica.store.migrations import check_game_migrations, checksum, migrate_game

ONE = "CREATE TABLE one (a TEXT DEFAULT 'two  words\nand a line')"
TWO = "CREATE TABLE two (a TEXT)"
OTHER = "CREATE TABLE other (a TEXT)"


def test_only_what_a_step_does_counts_towards_its_checksum():
    for same in (
        "\ufeff" + ONE.replace("\n", "\r\n") + ";\r\n",
        "-- The player's.\nCREATE TABLE one(\n\ta TEXT /* ; */ DEFAULT 'two  words\nand a line'\n)",
    ):
        assert checksum(same) == checksum(ONE)
    for before, after in [
        (ONE, ONE.replace("two  words", "two words")),
        ("SELECT '--', 1", "SELECT '--', 2"),
        ("SELECT $$--$$, 1", "SELECT $$--$$, 2"),
        ("SELECT E'\\'--', 1", "SELECT E'\\'--', 2"),
        ("SELECT 1 -- a\n+ 1", "SELECT 1 -- a + 1"),
    ]:
        assert checksum(before) != checksum(after)
    assert checksum(ONE).startswith("c9b68dc8773053ae"), "databases hold these"


async def test_an_edited_step_is_named_and_nothing_after_it_runs(database):
    await migrate_game(database, "game", [ONE, TWO])
    for act in (migrate_game, check_game_migrations):
        with pytest.raises(SetupError, match=r"migration 2 of game game has changed .*TABLE two"):
            await act(database, "game", [ONE, TWO.replace("a TEXT", "b TEXT"), OTHER])
        with pytest.raises(SetupError, match="migration 1 "):
            await act(database, "game", [TWO])
    assert await check_game_migrations(database, "game", [ONE, TWO, OTHER]) == [OTHER]
    assert await check_game_migrations(database, "another", [OTHER]) == [OTHER]


async def test_a_rolled_back_step_stays_run_and_cannot_be_replaced(database):
    for steps in ([ONE, TWO], [ONE], [], [ONE, TWO], [ONE]):
        await migrate_game(database, "game", steps)
    with pytest.raises(SetupError, match="migration 2 "):
        await migrate_game(database, "game", [ONE, OTHER])
    await migrate_game(database, "game", [ONE, TWO, OTHER])
    assert await database.fetch("SELECT * FROM other") == []


async def test_steps_from_before_checksums_get_theirs_at_the_first_start(database):
    await migrate_game(database, "game", [ONE, TWO])
    await database.execute("DROP TABLE relica_migrations")
    assert await check_game_migrations(database, "game", [ONE, TWO, OTHER]) == [OTHER]
    async with database.snapshot() as reads:
        assert "relica_migrations" not in await reads.table_names()
    await migrate_game(database, "game", [ONE])
    await migrate_game(database, "game", [ONE, TWO])
    with pytest.raises(SetupError, match="migration 2 "):
        await migrate_game(database, "game", [ONE, OTHER])


async def test_each_database_tells_a_steps_statements_apart_by_its_own_rules(database):
    trigger = {
        "sqlite": """CREATE TRIGGER copy AFTER INSERT ON one BEGIN
            INSERT INTO two VALUES ('it''s; $1'); END""",
        "postgresql": """CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN INSERT INTO two VALUES ($q$it's; $1$q$); RETURN NEW; END; $$;
            CREATE TRIGGER copy AFTER INSERT ON one FOR EACH ROW EXECUTE FUNCTION copy()""",
    }[database.dialect]
    step = f"\ufeff{ONE}; -- it's; here\n{TWO};; {trigger}; INSERT INTO one VALUES ('a') -- end;"
    await migrate_game(database, "game", [step, "-- nothing", ""])
    assert await database.fetch("SELECT * FROM two") == [("it's; $1",)]


async def test_a_copy_takes_its_checksums_along_and_refuses_a_rolled_back_file(tmp_path, postgres):
    file, url = str(tmp_path / "relica.db"), postgres.new_database()
    source = await open_database(file)
    await migrate_game(source, "game", [ONE, "INSERT INTO one VALUES ('a')"])
    await source.close()

    async def copy(steps):
        return await copy_database(file, url, {"game": steps})

    with pytest.raises(SetupError, match=r"version 2 .* only up to 1"):
        await copy([ONE])
    assert (await copy([ONE, "INSERT INTO one VALUES ('a')"]))["one"] == 1
    target = await open_database(url)
    with pytest.raises(SetupError, match="migration 2 "):
        await migrate_game(target, "game", [ONE, TWO])
    await target.close()
