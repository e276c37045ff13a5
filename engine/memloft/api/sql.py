"""Read-only SQL over the store, with the views of schema/views.sql and functions that show how text is cut."""

import json
from collections.abc import Callable, Sequence

from msgspec import Struct

from memloft.errors import InputError
from memloft.messages import say
from memloft.notes.exclusions import exclusion_test
from memloft.runtime.engine import Engine
from memloft.store.connection import Connection, driver, statement
from memloft.store.keyword_index import match_any
from memloft.text.fold import fold
from memloft.text.terms import lookup_terms, terms

Value = str | int | float | bytes | None

MAX_ROWS = 1_000_000
_READING = {driver.SQLITE_SELECT, driver.SQLITE_READ, driver.SQLITE_FUNCTION, driver.SQLITE_RECURSIVE}
# These take an argument without changing anything, or are read by FTS5 itself.
_READING_PRAGMAS = {
    "table_info", "table_xinfo", "table_list", "index_list", "index_info", "integrity_check", "quick_check",
    "cipher_integrity_check", "function_list", "compile_options",
}  # fmt: skip
_READABLE_PRAGMAS = {
    "data_version", "user_version", "page_count", "page_size", "freelist_count", "journal_mode", "cipher_version",
}  # fmt: skip


class Table(Struct, frozen=True):
    columns: list[str]
    rows: list[tuple[Value, ...]]


def _authorise(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    if action == driver.SQLITE_PRAGMA:
        name = (first or "").lower()
        allowed = name in _READING_PRAGMAS or (name in _READABLE_PRAGMAS and second is None)
    else:
        # SQLite asks about writes that virtual tables prepare and never run. The connection refuses real ones.
        allowed = action in _READING or action in (
            driver.SQLITE_UPDATE,
            driver.SQLITE_INSERT,
            driver.SQLITE_DELETE,
        )
    return driver.SQLITE_OK if allowed else driver.SQLITE_DENY


def _connect(engine: Engine) -> Connection:
    def embed(text: str) -> bytes | None:
        vector = engine.model.state(engine.settings, wait=None).embed(text)
        return vector.int8 if vector else None

    def cosine(first: Value, second: Value) -> float | None:
        vectors = [embed(value) if isinstance(value, str) else value for value in (first, second)]
        query = "SELECT 1 - vec_distance_cosine(vec_int8(?), vec_int8(?))"
        return db.execute(query, vectors).fetchone()[0] if all(vectors) else None

    def add(name: str, function: Callable[..., Value], arguments: int = 1) -> None:
        def on_text(*values: Value) -> Value:
            return None if None in values else function(*map(str, values))

        db.create_function(name, arguments, on_text, deterministic=True)

    db = engine.store.connect_read_only()
    db.row_factory = None
    db.executescript(statement("views"))
    add("fold", fold)
    add("tokenize", lambda text: json.dumps(terms(text), ensure_ascii=False))
    add("all_terms", lambda text: match_any([lookup_terms(text)]))
    add("embed", embed)
    add("excluded", lambda folder, globs, path: exclusion_test(folder, json.loads(globs))(path), 3)
    db.create_function("cosine", 2, cosine, deterministic=True)
    db.execute("PRAGMA query_only = ON")
    db.set_authorizer(_authorise)
    db.set_progress_handler(lambda: 0, 100_000)  # returning to Python lets Ctrl-C through
    return db


def run_sql(engine: Engine, sql: str, parameters: Sequence[Value] = ()) -> Table:
    db = _connect(engine)
    try:
        cursor = db.execute(sql, parameters)
        rows = cursor.fetchmany(MAX_ROWS + 1)
        if len(rows) > MAX_ROWS:
            raise InputError(say("api.too_many_rows", limit=MAX_ROWS))
        return Table([column[0] for column in cursor.description or ()], rows)
    except (driver.Error, driver.Warning, ValueError, OverflowError, MemoryError) as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT":
            raise KeyboardInterrupt from error
        raise InputError(_explained(error)) from error
    finally:
        db.close()


def _explained(error: Exception) -> str:
    message = str(error).rstrip(".") or say("api.value_too_large")
    if message.startswith(("attempt to write", "not authorized", "authorization denied", "cannot modify")):
        return say("api.sql_read_only")
    is_unknown_name = message.startswith(("no such table", "no such column"))
    return say("api.sql_unknown_name" if is_unknown_name else "api.sql_failed", cause=message)
