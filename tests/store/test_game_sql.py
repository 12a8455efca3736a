"""A game's SQL reaches its database as written."""

import asyncio
import datetime
import decimal
import uuid

import pytest

from relica.store import StoreUnavailable, open_database
from relica.store.database import Batch, StatementTooSlow
from relica.store.migrations import migrate_game

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")

NOTES = "CREATE TABLE notes (a TEXT PRIMARY KEY, b TEXT, n BIGINT)"


@pytest.fixture
async def on_postgres(postgres):
    database = await open_database(postgres.new_database())
    yield database
    await database.close()


async def test_parameters_go_by_number_whatever_the_text_around_them(database):
    for sql, expected in [
        ("SELECT $2, $1", ("two", "one")),
        ("SELECT $1, $2, $1", ("one", "two", "one")),
        ("SELECT -- the player's pair\n $2, $1, 'x'", ("two", "one", "x")),
        ("SELECT /* it's $3 */ $2, '$1 100% FOR UPDATE', $1", ("two", "$1 100% FOR UPDATE", "one")),
        ("SELECT $2 AS \"it's\", $1, '?';", ("two", "one", "?")),
    ]:
        assert await database.fetch(sql, "one", "two") == [expected]
    await database.execute(NOTES)
    async with database.transaction() as transaction:
        sql = "INSERT INTO notes (b, a) -- a player's\n VALUES ($2, $1) RETURNING a"
        await transaction.execute_many(sql, [("a", "b"), ["c", "d"]])
    assert await database.fetch("SELECT a, b FROM notes ORDER BY a") == [("a", "b"), ("c", "d")]


async def test_a_mistake_is_the_statements_own_and_never_an_outage(database):
    await database.execute(NOTES)
    await database.execute("INSERT INTO notes (a) VALUES ('taken')")
    for sql, params in [
        ("SELECT a FROM notes WHERE a = $1", ("one", "too many")),
        ("SELECT a FROM notes WHERE a = $1 AND b = $2", ("too few",)),
        ("SELECT a FROM notes WHERE a = $1", (object(),)),
        ("SELEKT 1", ()),
        ("SELECT 1\0; DROP TABLE notes", ()),
        ("COPY notes TO STDOUT", ()),
        ("INSERT INTO notes (a) VALUES ($1)", ("taken",)),
    ]:
        with pytest.raises(Exception) as alone:
            await database.fetch(sql, *params)
        with pytest.raises(type(alone.value)):
            async with database.transaction() as transaction:
                await transaction.execute("DELETE FROM notes WHERE a = 'none'")
                await transaction.execute_many(sql, [params])
        assert not isinstance(alone.value, StoreUnavailable), sql
    assert await database.fetch("SELECT a FROM notes") == [("taken",)]


async def test_any_read_goes_beside_a_commit_and_any_write_lasts(database):
    await database.execute(NOTES)
    for _ in range(2):
        async with asyncio.timeout(20), database.transaction() as transaction:
            await transaction.execute("INSERT INTO notes (a) VALUES ('unseen')")
            for read in ("select a from notes", "-- x\nWITH n AS (SELECT a FROM notes) TABLE"):
                assert await database.fetch(read.replace("TABLE", "SELECT * FROM n")) == []
            await transaction.execute("DELETE FROM notes")
    await database.execute("BEGIN")
    write = "WITH new (a) AS (VALUES ($1)) INSERT INTO notes (a) SELECT a FROM new RETURNING a"
    assert [await database.fetch(write, key) for key in "ab"] == [[("a",)], [("b",)]]
    async with database.snapshot() as reads:
        assert await reads.fetch("SELECT count(*) FROM notes") == [(2,)]


async def test_a_statement_outlives_a_change_to_its_table(database):
    await database.execute(NOTES)
    await database.execute("INSERT INTO notes VALUES ('a', 'b', 1)")
    assert await database.fetch("SELECT * FROM notes") == [("a", "b", 1)]
    await database.execute("ALTER TABLE notes ADD COLUMN c TEXT")
    assert await database.fetch("SELECT * FROM notes") == [("a", "b", 1, None)]


@pytest.mark.parametrize("count", [1, 3, 150])
async def test_a_batch_carries_any_value_unchanged(database, count):
    plain = ["", "NULL", "null", None, " {a,b} ", "it's", "é😀\u2028"]
    echo = Batch("n bigint, plain text, odd text, data bytea", "SELECT * FROM {batch}")
    odd = ['"', "\\", "\n\t\x01", None, '{"a":"\\u0000"}']
    rows = [
        (2**62 - n, plain[n % 7], odd[n % 5], [b"", b"\0\xff", None][n % 3]) for n in range(count)
    ]
    async with database.snapshot() as reads:
        assert await reads.fetch_batch(echo, rows) == rows


async def test_a_batch_that_fails_undoes_the_transaction_that_it_waited_in(database):
    await database.execute(NOTES)
    insert = Batch("a text", "INSERT INTO notes (a) SELECT * FROM {batch}")
    with pytest.raises(Exception, match=r"(?i)unique"):
        async with database.transaction() as transaction:
            await transaction.execute_batch(insert, [("a",), ("b",)])
            assert await transaction.fetch("SELECT count(*) FROM notes") == [(2,)]
            await transaction.execute_batch(insert, [("c",)])
            await transaction.execute_batch(insert, [("a",)])
    assert await database.fetch("SELECT * FROM notes") == []


async def test_more_than_a_sockets_worth_goes_both_ways_at_once(database):
    echo = Batch("data bytea", "SELECT * FROM {batch}")
    rows = [(bytes([n]) * 1_000_000,) for n in range(8)]
    async with database.snapshot() as reads:
        await reads.execute_batch(echo, rows)
        assert await reads.fetch_batch(echo, rows) == rows


async def test_relicas_planner_settings_stay_off_a_games_sql(on_postgres):
    note = """INSERT INTO seen SELECT current_setting('enable_seqscan')
        || current_setting('enable_hashjoin') || current_setting('plan_cache_mode')"""
    await migrate_game(on_postgres, "game", [f"CREATE TABLE seen (settings TEXT); {note}"])
    async with on_postgres.transaction() as transaction:
        await transaction.execute_many(note, [()])
        assert await transaction.fetch("SHOW enable_seqscan") == [("off",)]
    await on_postgres.execute(note)
    assert await on_postgres.fetch("SELECT * FROM seen") == [("ononauto",)] * 3


async def test_postgresqls_own_types_go_in_and_come_out(on_postgres):
    values = {
        "bool": True,
        "float8": 0.1,
        "numeric": decimal.Decimal("1.50"),
        "uuid": uuid.uuid4(),
        "timestamptz": datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC),
        "text[]": ["a", 'b"'],
        "bytea": b"\0\xff",
        "jsonb": '{"a": 1}',
    }
    sql = "SELECT " + ", ".join(f"${n}::{kind}" for n, kind in enumerate(values, 1))
    assert await on_postgres.fetch(sql, *values.values()) == [tuple(values.values())]
    assert await on_postgres.fetch("SELECT $1::bigint, $2::bigint", True, 3.0) == [(1, 3)]
    with pytest.raises(Exception, match="NUL"):
        await on_postgres.fetch("SELECT $1", "cut\0short")


async def test_a_failed_statement_keeps_the_connection_and_is_never_committed(on_postgres):
    before = await on_postgres.fetch("SELECT pg_backend_pid()")
    with pytest.raises(Exception, match="a statement of this transaction failed"):
        async with on_postgres.transaction() as transaction:
            with pytest.raises(Exception, match="missing"):
                await transaction.execute_many("DELETE FROM missing", [()])
    assert await on_postgres.fetch("SELECT pg_backend_pid()") == before


async def test_a_direct_connection_keeps_its_statements_up_to_a_bound(on_postgres):
    counts = []
    for n in range(600):
        counts += await on_postgres.fetch(f"SELECT count(*) FROM pg_prepared_statements -- {n}")
    assert 200 < max(counts)[0] <= 256


async def test_a_plan_made_for_an_empty_table_does_not_outlast_its_growth(on_postgres):
    await on_postgres.execute(NOTES)
    await on_postgres.execute("VACUUM ANALYZE notes")
    update = Batch("key text", "UPDATE notes SET n = 1 FROM {batch} WHERE a = batch.key")
    read = """SELECT pg_stat_get_xact_tuples_returned('notes'::regclass)
        + pg_stat_get_xact_tuples_returned('notes_pkey'::regclass)"""

    async def rows_read():
        async with on_postgres.transaction() as transaction:
            ((before,),) = await transaction.fetch(read)
            await transaction.execute_batch(update, [(str(n),) for n in range(1, 21)])
            return (await transaction.fetch(read))[0][0] - before

    await rows_read()
    await on_postgres.execute("INSERT INTO notes (a) SELECT generate_series(1, 20000)")
    await on_postgres.execute("SELECT pg_sleep(0.25)")  # As long as a bad plan may take, in all.
    assert await rows_read() == 20


async def test_a_payout_that_never_ends_is_stopped_as_its_own_fault(location):
    endless = """WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n FROM up)
        INSERT INTO notes (a) SELECT 'never' FROM up WHERE n = 0"""
    database = await open_database(location, 2)
    await database.execute(NOTES)
    with pytest.raises(StatementTooSlow, match=r"after 1 s.*WITH RECURSIVE"):
        async with database.transaction() as transaction:
            await transaction.execute_payouts("INSERT INTO notes (a) VALUES ($1)", [("undone",)])
            await transaction.execute_payouts(endless, [()])
    async with database.transaction() as transaction:
        await transaction.execute_payouts("INSERT INTO notes (a) VALUES ($1)", [("next",)])
    assert await database.fetch("SELECT a FROM notes") == [("next",)]
    await database.close()


async def test_payouts_may_together_outlast_the_timeout_but_not_wait_on_a_lock(postgres):
    database = await open_database(postgres.new_database(), 2)
    await database.execute(NOTES)
    async with database.transaction() as transaction:
        await transaction.execute_payouts("SELECT pg_sleep(0.1)", [()] * 21)
        assert await transaction.fetch("SHOW statement_timeout") == [("0",)]
    async with database.transaction() as other:
        await other.execute("LOCK TABLE notes")
        with pytest.raises(StoreUnavailable, match="lock timeout"):
            async with database.transaction() as transaction:
                await transaction.execute_payouts("DELETE FROM notes", [()])
    await database.close()


@pytest.mark.parametrize(("code", "is_outage"), [("XX000", False), ("53100", True)])
async def test_a_payout_answers_for_an_extensions_error_but_not_for_a_full_disk(
    on_postgres, code, is_outage
):
    with pytest.raises(Exception, match="no good") as caught:
        async with on_postgres.transaction() as transaction:
            sql = f"DO $$ BEGIN RAISE 'no good' USING ERRCODE = '{code}'; END $$"
            await transaction.execute_payouts(sql, [()])
    assert isinstance(caught.value, StoreUnavailable) == is_outage
