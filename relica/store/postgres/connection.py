"""One connection in libpq's pipeline mode: any number of statements for one round trip."""

import asyncio
import os
import socket
from collections.abc import Callable, Sequence
from typing import NamedTuple

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import DiagnosticField, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult
from psycopg.types.string import TextLoader

from relica.store.database import RolledBack, Row, StoreUnavailable
from relica.store.postgres.values import NO_PARAMETERS, TEXT, Parameters, encode_text

# SQLSTATE prefixes that blame the connection or the server, not the statement.
_OUTAGES = ("08", "25006", "25P03", "28", "3D", "40", "53", "55P03", "57", "58", "XX")
# Of those, what a statement can bring on itself every time: too much memory or temporary space,
# too long a run, an extension's missing file, and an extension's error with no code of its own.
_SELF_INFLICTED = ("53200", "53400", "57014", "58P01", "XX000")
# What a kept statement can fail with only because a migration has changed its tables since.
_OUTDATED = ("0A", "22", "26", "42")
_DEADLOCK = "40P01"
_COPYING = (ExecStatus.COPY_IN, ExecStatus.COPY_OUT, ExecStatus.COPY_BOTH)
_MOST_KEPT = 256
# A plan made for a small table can be slow on a large one. Plans are made anew after this much
# waiting for answers, so the worse a plan is the sooner it goes.
_REPLAN_AFTER_SECONDS = 0.25
_TLS_POLL_SECONDS = 0.01


class Statement(NamedTuple):
    """SQL, with the parameters of each time that it is to run."""

    sql: str
    runs: Sequence[Parameters] = (NO_PARAMETERS,)
    result_format: int = TEXT
    keep: bool = True
    """Whether it is worth keeping prepared."""
    is_payout: bool = False
    """Each run then has the whole timeout, and answers for what the server chokes on."""


class Connection:
    """Raises StoreUnavailable only once closed. A statement's own error leaves it usable."""

    def __init__(self, opened: psycopg.AsyncConnection, timeout_seconds: float) -> None:
        self._opened = opened
        self._pg = opened.pgconn
        self._pg.enter_pipeline_mode()
        for kind in ("json", "jsonb"):  # As text, which is what SQLite gives.
            opened.adapters.register_loader(kind, TextLoader)
        self._loaders = Transformer(opened)
        self._loop = asyncio.get_running_loop()
        # A copy, because libpq closes its own on an error, while the loop still watches it.
        self._socket = socket.socket(fileno=os.dup(self._pg.socket))
        self._loop.add_reader(self._socket.fileno(), self._read)
        self._poll: asyncio.TimerHandle | None = None
        self._timer: asyncio.TimerHandle
        self._heard_at = 0.0
        self._answer: asyncio.Future[None] | None = None
        self._results: list[PGresult] = []
        self._direct = False
        self._kept: dict[str, bytes] = {}
        self._names_used = 0
        self._waited_seconds = 0.0
        self.timeout_seconds = timeout_seconds
        self.closed = False
        self.rows_touched = 0
        """By the last statement that ran."""
        self.last_used = self._loop.time()

    async def detect_pooler(self) -> None:
        """A pooler makes up the process id that it greets with, and may run each transaction on
        another connection, where a kept statement would be missing."""
        ((pid,),) = await self.run([Statement("SELECT pg_backend_pid()")])
        self._direct = pid == self._pg.backend_pid

    @property
    def local_address(self) -> str | None:
        near_end = self._socket.getsockname()
        return near_end[0] if isinstance(near_end, tuple) else None

    @property
    def in_transaction(self) -> bool:
        return not self.closed and self._pg.transaction_status != TransactionStatus.IDLE

    @property
    def transaction_failed(self) -> bool:
        return not self.closed and self._pg.transaction_status == TransactionStatus.INERROR

    async def tidy(self) -> None:
        """Between transactions: bounds the number of kept statements, and the age of plans."""
        if self._names_used >= _MOST_KEPT:
            await self.run_script("DEALLOCATE ALL")
            self._kept.clear()
            self._names_used = 0
        elif self._direct and self._waited_seconds > _REPLAN_AFTER_SECONDS:
            await self.run_script("DISCARD PLANS")
            self._waited_seconds = 0

    async def run(self, statements: Sequence[Statement]) -> list[Row]:
        """The rows of the last statement. Nothing runs after a statement that fails."""
        try:
            pays = any(statement.is_payout for statement in statements)
            results = await self._exchange(lambda: self._send(statements), pays=pays)
        except psycopg.Error:
            for statement in statements:  # Its preparing may be what failed, or was passed over.
                self._kept.pop(statement.sql, None)
            raise
        self.rows_touched = results[-1].command_tuples or 0
        if not (count := results[-1].ntuples):
            return []
        self._loaders.set_pgresult(results[-1])
        rows: list[Row] = self._loaders.load_rows(0, count, tuple)
        self._loaders.set_pgresult(None)
        return rows

    async def run_alone(self, statement: Statement) -> list[Row]:
        """Outside a transaction, where a statement that failed can safely run again."""
        was_kept = statement.sql in self._kept
        try:
            return await self.run((statement,))
        except psycopg.Error as error:
            if not (was_kept and (error.sqlstate or "").startswith(_OUTDATED)):
                raise
        return await self.run((statement,))

    async def run_script(self, sql: str) -> None:
        """Any number of statements, which the server tells apart."""
        text = encode_text(sql)

        def send() -> None:
            self._pg.exit_pipeline_mode()
            self._pg.send_query(text)

        try:
            await self._exchange(send)
        finally:
            if not self.closed:
                self._pg.enter_pipeline_mode()

    def close(self, reason: Exception | None = None) -> None:
        """Hanging up rolls back without waiting on a server that may have gone silent."""
        if self.closed:
            return
        self.closed = True
        self._loop.remove_reader(self._socket.fileno())
        self._loop.remove_writer(self._socket.fileno())
        self._socket.close()
        self._pg.finish()
        if self._answer and not self._answer.done():
            self._answer.set_exception(reason or StoreUnavailable("the connection was closed"))

    def _send(self, statements: Sequence[Statement]) -> None:
        pg = self._pg
        for sql, runs, result_format, keep, is_payout in statements:
            name = self._kept.get(sql)
            if name is None:
                name = b""
                if keep and self._direct:
                    self._names_used += 1
                    name = self._kept[sql] = b"relica_%d" % self._names_used
                pg.send_prepare(name, encode_text(sql))
            for values, formats in runs:
                pg.send_query_prepared(name, values, formats, result_format)
                if is_payout:
                    pg.send_flush_request()
        pg.pipeline_sync()

    async def _exchange(self, send: Callable[[], None], *, pays: bool = False) -> list[PGresult]:
        if self.closed:
            raise StoreUnavailable("the server ended the connection")
        results = self._results = []
        started = self._loop.time()
        self._heard_at = started
        self._timer = self._loop.call_later(self.timeout_seconds, self._give_up, pays)
        try:
            send()
            if self._pg.flush():
                self._loop.add_writer(self._socket.fileno(), self._write)
            self._answer = self._loop.create_future()
            await self._answer
        except BaseException as error:
            self.close()
            if isinstance(error, psycopg.OperationalError):
                raise _lost(error) from error
            raise
        finally:
            self._timer.cancel()
            self._answer, self._results = None, []
        self.last_used = self._loop.time()
        self._waited_seconds += self.last_used - started
        if failure := _first_failure(results, _SELF_INFLICTED if pays else ()):
            if isinstance(failure, StoreUnavailable):
                self.close()
            raise failure
        return results

    def _give_up(self, pays: bool) -> None:
        self._read()  # The event loop may be what was held up.
        if not self._answer or self._answer.done():
            return
        if pays and (left := self._heard_at + self.timeout_seconds - self._loop.time()) > 0:
            self._timer = self._loop.call_later(left, self._give_up, pays)
        else:
            self.close(StoreUnavailable(f"no answer in {self.timeout_seconds:g} s"))

    def _write(self) -> None:
        try:
            if not self._pg.flush():
                self._loop.remove_writer(self._socket.fileno())
        except psycopg.OperationalError as error:
            self.close(_lost(error))

    def _read(self) -> None:
        if self.closed:
            return
        try:
            self._pg.consume_input()
            if self._answer and not self._answer.done():
                self._collect(self._answer)
        except psycopg.OperationalError as error:
            said = _first_failure(self._results)
            self.close(StoreUnavailable(str(said)) if said else _lost(error))

    def _collect(self, answer: asyncio.Future[None]) -> None:
        pg = self._pg
        while not pg.is_busy():
            result = pg.get_result()
            if result is None:
                if not pg.pipeline_status:
                    return answer.set_result(None)
                if pg.status == psycopg.pq.ConnStatus.BAD:
                    raise psycopg.OperationalError(pg.get_error_message())
            elif (status := result.status) == ExecStatus.PIPELINE_SYNC:
                return answer.set_result(None)
            elif status in _COPYING:
                return self.close(psycopg.NotSupportedError("COPY cannot use STDIN or STDOUT here"))
            else:
                self._results.append(result)
                self._heard_at = self._loop.time()
        if pg.ssl_in_use:
            # The end of a proxy's large TLS record can wait in OpenSSL, with the socket empty.
            if self._poll:
                self._poll.cancel()
            self._poll = self._loop.call_later(_TLS_POLL_SECONDS, self._read)
        return None


def _lost(error: psycopg.OperationalError) -> StoreUnavailable:
    return StoreUnavailable(str(error).partition("\n")[0])


def _first_failure(results: Sequence[PGresult], own: Sequence[str] = ()) -> Exception | None:
    for result in results:
        if result.status == ExecStatus.FATAL_ERROR:
            said = psycopg.errors.Diagnostic(result)
            state = (result.error_field(DiagnosticField.SQLSTATE) or b"08006").decode()
            message = said.message_primary or result.get_error_message()
            # The wrong number of parameters has the code of a broken connection.
            miscounted = (state, said.source_function) == ("08P01", "exec_bind_message")
            if state.startswith(_OUTAGES) and not miscounted and state not in own:
                return (RolledBack if state == _DEADLOCK else StoreUnavailable)(message)
            if said.message_detail:
                message += f": {said.message_detail}"
            try:
                return psycopg.errors.lookup(state)(message, info=result)
            except KeyError:
                return psycopg.DatabaseError(message, info=result)
    return None
