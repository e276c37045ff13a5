"""The FTS5 tables, and the counts that must change with them."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from memloft.store.connection import Connection
from memloft.store.term_counts import IndexName, change_counts, clear_counts, is_counting_put_off
from memloft.text.terms import terms

# About a third of a second of writing.
MERGED_PAGES = 3000
_USUAL_MERGING = {"automerge": 4, "crisismerge": 16, "deletemerge": 10}
# A large change ends with one merge of the whole index, which would undo the work of any before it.
_LESS_MERGING = {"automerge": 48, "crisismerge": 200, "deletemerge": 0}


@lru_cache(maxsize=8)
def _context_of(text: str) -> str:
    """The chunks under one heading share it."""
    return " ".join(terms(text))


class Entry(NamedTuple):
    """One row's terms, cut before the transaction begins."""

    body: str
    context: str
    length: int

    @classmethod
    def of(cls, text: str, context: str) -> "Entry":
        body = terms(text)
        return cls(" ".join(body), _context_of(context), len(body))

    @property
    def distinct(self) -> set[str]:
        """Made when needed: a batch's terms would be half a million objects."""
        return {*self.body.split(), *self.context.split()}


@dataclass(frozen=True)
class KeywordIndex:
    table: str
    name: IndexName

    def add(self, db: Connection, rows: Sequence[tuple[int, Entry]]) -> None:
        with self._merging_less_in_a_large_change(db):
            db.executemany(
                f"INSERT INTO {self.table} (rowid, body, context) VALUES (?, ?, ?)",
                ((rowid, entry.body, entry.context) for rowid, entry in rows),
            )
        self._resize(db, len(rows), sum(entry.length for _, entry in rows))
        self._count(db, (entry for _, entry in rows), 1)

    def remove(self, db: Connection, rowids: Sequence[int], entries: Iterable[Entry]) -> None:
        """The entries are in the order of the ids. They are not looked at while the counting is put off."""
        self._resize(db, -len(rowids), -self._length_of(db, rowids))
        if self.name != "memories":
            with self._merging_less_in_a_large_change(db):
                db.executemany(f"DELETE FROM {self.table} WHERE rowid = ?", ((rowid,) for rowid in rowids))
        else:  # without contentless_delete, FTS5 must be told the terms that it is to erase
            entries = list(entries)
            db.executemany(
                f"INSERT INTO {self.table} ({self.table}, rowid, body, context) VALUES ('delete', ?, ?, ?)",
                ((rowid, entry.body, entry.context) for rowid, entry in zip(rowids, entries, strict=True)),
            )
        self._count(db, entries, -1)

    def clear(self, db: Connection) -> None:
        db.execute(f"INSERT INTO {self.table} ({self.table}) VALUES ('delete-all')")
        clear_counts(db, self.name)
        db.execute("INSERT OR REPLACE INTO index_sizes VALUES (?, 0, 0)", (self.name,))

    def merge_some(self, db: Connection) -> bool:
        """A step towards one segment, in which a query finds each term at once. False when it is there."""
        before = db.total_changes
        db.execute(f"INSERT INTO {self.table} ({self.table}, rank) VALUES ('merge', ?)", (-MERGED_PAGES,))
        return db.total_changes - before > 1

    def _is_in_a_large_change(self, db: Connection) -> bool:
        return self.name != "memories" and is_counting_put_off(db)

    @contextmanager
    def _merging_less_in_a_large_change(self, db: Connection) -> Iterator[None]:
        """Setting an option first writes out what FTS5 holds, so the usual ones can be put back at once."""
        is_large_change = self._is_in_a_large_change(db)
        statement = f"INSERT INTO {self.table} ({self.table}, rank) VALUES (?, ?)"
        if is_large_change:
            db.executemany(statement, _LESS_MERGING.items())
        yield
        if is_large_change:
            db.executemany(statement, _USUAL_MERGING.items())

    def _count(self, db: Connection, entries: Iterable[Entry], sign: int) -> None:
        if not self._is_in_a_large_change(db):
            change_counts(db, self.name, Counter(chain.from_iterable(e.distinct for e in entries)), sign)

    def _resize(self, db: Connection, items: int, length: int) -> None:
        query = "UPDATE index_sizes SET items = items + ?, terms = terms + ? WHERE name = ?"
        db.execute(query, (items, length, self.name))

    def _length_of(self, db: Connection, rowids: Sequence[int]) -> int:
        """FTS5 keeps the number of terms in each column of a row, and the body's comes first."""
        query = f"SELECT sz FROM json_each(?) CROSS JOIN {self.table}_docsize d ON d.id = value"
        return sum(_first_varint(sizes) for (sizes,) in db.execute(query, (json.dumps(rowids),)))


def _first_varint(data: bytes) -> int:
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            break
    return number


NOTE_INDEX = KeywordIndex("note_index", "notes")
# Public chunks are indexed twice, because bm25() takes its statistics from the whole of a table.
PUBLIC_INDEX = KeywordIndex("note_public_index", "public_notes")
MEMORY_INDEX = KeywordIndex("memory_index", "memories")


def match_any(groups: Iterable[Iterable[str]]) -> str:
    """FTS5 text for rows that hold every term of at least one group. Terms are quoted, never syntax.

    Several terms given as one, with spaces between them, must stand in that order.
    """
    clauses = [" ".join('"{}"'.format(term.replace('"', '""')) for term in group) for group in groups]
    return " OR ".join(clause for clause in clauses if clause) or '""'


def match_near(wanted: Iterable[str], between: int) -> str:
    """FTS5 text for rows that hold all these terms, with at most so many others among them."""
    return f"NEAR({match_any([wanted])}, {between:d})"
