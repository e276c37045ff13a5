"""The FTS5 tables, and the counts that must change with them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple

import msgspec

from memloft.store.connection import Connection
from memloft.text.terms import terms

# About a third of a second of writing.
MERGED_PAGES = 3000

# The chunks under one heading share it.
_context_terms = lru_cache(maxsize=8)(terms)


class Entry(NamedTuple):
    """One row's terms, cut before the transaction begins."""

    body: str
    context: str
    length: int

    @classmethod
    def of(cls, text: str, context: str, tally: "Tally | None" = None) -> "Entry":
        body_terms, context_terms = terms(text), _context_terms(context)
        entry = cls(" ".join(body_terms), " ".join(context_terms), len(body_terms))
        if tally:
            tally.entries.append(entry)
            tally.counts.update({*body_terms, *context_terms})
        return entry

    @property
    def distinct(self) -> set[str]:
        """Made when needed: a batch's terms would be half a million objects."""
        return {*self.body.split(), *self.context.split()}


@dataclass(frozen=True)
class Tally:
    """How many of these entries hold each term. Counting costs least while an entry is being cut."""

    entries: list[Entry] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, entries: list[Entry]) -> "Tally":
        return cls(entries, Counter(chain.from_iterable(entry.distinct for entry in entries)))


@dataclass(frozen=True)
class KeywordIndex:
    table: str
    name: Literal["notes", "public_notes", "memories"]

    def add(self, db: Connection, rows: Sequence[tuple[int, Entry]], expected: Tally | None = None) -> None:
        # One statement, during which other threads have the interpreter.
        db.execute(
            f"INSERT INTO {self.table} (rowid, body, context) "
            "SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?)",
            (msgspec.json.encode([(rowid, entry.body, entry.context) for rowid, entry in rows]).decode(),),
        )
        entries = [entry for _, entry in rows]
        self._count(db, expected if expected and expected.entries == entries else Tally.of(entries), 1)

    def remove(self, db: Connection, rows: Sequence[tuple[int, Entry]]) -> None:
        if self.name != "memories":
            db.executemany(f"DELETE FROM {self.table} WHERE rowid = ?", ((rowid,) for rowid, _ in rows))
        else:  # without contentless_delete, FTS5 must be told the terms that it is to erase
            db.executemany(
                f"INSERT INTO {self.table} ({self.table}, rowid, body, context) VALUES ('delete', ?, ?, ?)",
                ((rowid, entry.body, entry.context) for rowid, entry in rows),
            )
        changes = self._count(db, Tally.of([entry for _, entry in rows]), -1)
        db.execute(
            "DELETE FROM term_counts WHERE term IN (SELECT key FROM json_each(?)) AND notes <= 0 AND memories <= 0",
            (changes,),
        )

    def clear(self, db: Connection) -> None:
        db.execute(f"INSERT INTO {self.table} ({self.table}) VALUES ('delete-all')")
        db.execute(f"UPDATE term_counts SET {self.name} = 0 WHERE {self.name} <> 0")
        db.execute("DELETE FROM term_counts WHERE notes <= 0 AND memories <= 0")
        db.execute("INSERT OR REPLACE INTO index_sizes VALUES (?, 0, 0)", (self.name,))

    def merge_some(self, db: Connection) -> bool:
        """A step towards one segment, in which a query finds each term at once. False when it is there."""
        before = db.total_changes
        db.execute(f"INSERT INTO {self.table} ({self.table}, rank) VALUES ('merge', ?)", (-MERGED_PAGES,))
        return db.total_changes - before > 1

    def _count(self, db: Connection, tally: Tally, sign: int) -> str:
        """Returns the counts as JSON, in which form SQLite goes through them without returning to Python."""
        entries = tally.entries
        changes = msgspec.json.encode(tally.counts, order="sorted").decode()
        db.execute(
            f"INSERT INTO term_counts (term, {self.name}) SELECT key, ? * value FROM json_each(?) WHERE true "
            f"ON CONFLICT DO UPDATE SET {self.name} = {self.name} + excluded.{self.name}",
            (sign, changes),
        )
        db.execute(
            "UPDATE index_sizes SET items = items + ?, terms = terms + ? WHERE name = ?",
            (sign * len(entries), sign * sum(entry.length for entry in entries), self.name),
        )
        return changes


NOTE_INDEX = KeywordIndex("note_index", "notes")
# Public chunks are indexed twice, because bm25() takes its statistics from the whole of a table.
PUBLIC_INDEX = KeywordIndex("note_public_index", "public_notes")
MEMORY_INDEX = KeywordIndex("memory_index", "memories")


@dataclass(frozen=True)
class Statistics:
    """What a query may learn of the indexes: everything, or only what public notes hold."""

    db: Connection
    public_only: bool = False

    @property
    def _counts(self) -> str:
        public = "(SELECT term, public_notes AS notes, 0 AS memories FROM term_counts WHERE public_notes > 0)"
        return public if self.public_only else "term_counts"

    def counts(self, wanted: Iterable[str]) -> dict[str, tuple[int, int]]:
        """How many chunks and how many memories hold each term. A term that none holds is left out."""
        rows = self.db.execute(
            f"SELECT term, notes, memories FROM json_each(?) CROSS JOIN {self._counts} ON term = value",
            (json.dumps(list(wanted), ensure_ascii=False),),
        )
        return {term: (notes, memories) for term, notes, memories in rows}

    def terms_beginning(self, start: str, limit: int) -> dict[str, int]:
        query = f"""SELECT term, notes + memories FROM {self._counts}
                    WHERE term > ?1 AND term < ?1 || char(1114111) LIMIT ?2"""
        return dict(self.db.execute(query, (start, limit)).fetchall())

    def sizes(self) -> dict[str, tuple[int, int]]:
        """How many rows and terms the notes and the memories have."""
        rows = self.db.execute("SELECT name, items, terms FROM index_sizes")
        sizes = {name: (items, length) for name, items, length in rows}
        public = sizes.pop(PUBLIC_INDEX.name)
        return {"memories": (0, 0), "notes": public} if self.public_only else sizes


def count_terms(db: Connection, wanted: Iterable[str]) -> dict[str, tuple[int, int]]:
    return Statistics(db).counts(wanted)


def match_any(groups: Iterable[Iterable[str]]) -> str:
    """FTS5 text for rows that hold every term of at least one group. Terms are quoted, never syntax.

    Several terms given as one, with spaces between them, must stand in that order.
    """
    clauses = [" ".join('"{}"'.format(term.replace('"', '""')) for term in group) for group in groups]
    return " OR ".join(clause for clause in clauses if clause) or '""'


def match_near(wanted: Iterable[str], between: int) -> str:
    """FTS5 text for rows that hold all these terms, with at most so many others among them."""
    return f"NEAR({match_any([wanted])}, {between:d})"
