"""Read-only SQL over the store, with the views of schema/views.sql and functions that show how text is cut."""

import json
from collections.abc import Sequence

from msgspec import Struct

from memloft.api.engine import Engine
from memloft.errors import InputError
from memloft.search.plan import lookup_terms
from memloft.store.connection import Connection, driver, statement
from memloft.store.keyword_index import match_any
from memloft.text.fold import fold
from memloft.text.terms import terms

Value = str | int | float | bytes | None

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
    def embed(text: object) -> bytes | None:
        vector = engine.model.state(engine.settings, wait=None).embed(str(text))
        return vector.int8 if vector else None

    def cosine(first: bytes | None, second: bytes | None) -> float | None:
        query = "SELECT 1 - vec_distance_cosine(vec_int8(?), vec_int8(?))"
        return db.execute(query, (first, second)).fetchone()[0] if first and second else None

    db = engine.store.connect_read_only()
    db.row_factory = None
    db.executescript(statement("views"))
    db.create_function("fold", 1, lambda text: fold(str(text)), deterministic=True)
    db.create_function(
        "tokenize", 1, lambda text: json.dumps(terms(str(text)), ensure_ascii=False), deterministic=True
    )
    db.create_function("all_terms", 1, lambda text: match_any([lookup_terms(str(text))]), deterministic=True)
    db.create_function("embed", 1, embed, deterministic=True)
    db.create_function("cosine", 2, cosine, deterministic=True)
    db.execute("PRAGMA query_only = ON")
    db.set_authorizer(_authorise)
    db.set_progress_handler(lambda: 0, 100_000)  # returning to Python lets Ctrl-C through
    return db


def run_sql(engine: Engine, sql: str, parameters: Sequence[Value] = ()) -> Table:
    db = _connect(engine)
    try:
        cursor = db.execute(sql, parameters)
        return Table([column[0] for column in cursor.description or ()], cursor.fetchall())
    except (driver.Error, driver.Warning, ValueError) as error:
        if "interrupted" in str(error):
            raise KeyboardInterrupt from error
        refused = any(
            word in str(error)
            for word in ("readonly", "not authorized", "authorization denied", "cannot modify")
        )
        raise InputError(
            "This SQL is read-only: it takes SELECT statements." if refused else f"SQL: {error}"
        ) from error
    finally:
        db.close()
