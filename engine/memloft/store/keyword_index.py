"""The FTS5 tables, and the counts that must change with them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from memloft.store.connection import Connection
from memloft.text.terms import terms


class Entry(NamedTuple):
    """One row's terms, cut before the transaction begins."""

    body: str
    context: str
    distinct: frozenset[str]
    length: int

    @classmethod
    def of(cls, text: str, context: str) -> "Entry":
        body_terms, context_terms = terms(text), terms(context)
        distinct = frozenset(body_terms).union(context_terms)
        return cls(" ".join(body_terms), " ".join(context_terms), distinct, len(body_terms))


@dataclass(frozen=True)
class KeywordIndex:
    table: str
    name: Literal["notes", "memories"]

    def add(self, db: Connection, rows: Sequence[tuple[int, Entry]]) -> None:
        db.executemany(
            f"INSERT INTO {self.table} (rowid, body, context) VALUES (?, ?, ?)",
            ((rowid, entry.body, entry.context) for rowid, entry in rows),
        )
        self._count(db, [entry for _, entry in rows], 1)

    def remove(self, db: Connection, rows: Sequence[tuple[int, Entry]]) -> None:
        if self.name == "notes":
            db.executemany(f"DELETE FROM {self.table} WHERE rowid = ?", ((rowid,) for rowid, _ in rows))
        else:  # without contentless_delete, FTS5 must be told the terms that it is to erase
            db.executemany(
                f"INSERT INTO {self.table} ({self.table}, rowid, body, context) VALUES ('delete', ?, ?, ?)",
                ((rowid, entry.body, entry.context) for rowid, entry in rows),
            )
        changed = self._count(db, [entry for _, entry in rows], -1)
        db.executemany(
            "DELETE FROM term_counts WHERE term = ? AND notes <= 0 AND memories <= 0",
            ((term,) for term in changed),
        )

    def _count(self, db: Connection, entries: Sequence[Entry], sign: int) -> Iterable[str]:
        counts: Counter[str] = Counter()
        for entry in entries:
            counts.update(entry.distinct)
        db.executemany(
            f"INSERT INTO term_counts (term, {self.name}) VALUES (?, ?) "
            f"ON CONFLICT DO UPDATE SET {self.name} = {self.name} + excluded.{self.name}",
            ((term, sign * counts[term]) for term in sorted(counts)),
        )
        db.execute(
            "UPDATE index_sizes SET items = items + ?, terms = terms + ? WHERE name = ?",
            (sign * len(entries), sign * sum(entry.length for entry in entries), self.name),
        )
        return counts


NOTE_INDEX = KeywordIndex("note_index", "notes")
MEMORY_INDEX = KeywordIndex("memory_index", "memories")


def count_terms(db: Connection, wanted: Iterable[str]) -> dict[str, tuple[int, int]]:
    """How many chunks and how many memories hold each term. A term that none holds is left out."""
    rows = db.execute(
        "SELECT term, notes, memories FROM json_each(?) CROSS JOIN term_counts ON term = value",
        (json.dumps(list(wanted), ensure_ascii=False),),
    )
    return {term: (notes, memories) for term, notes, memories in rows}


def match_any(groups: Iterable[Iterable[str]]) -> str:
    """FTS5 text for rows that hold every term of at least one group. Terms are quoted, never syntax."""
    clauses = [" ".join('"{}"'.format(term.replace('"', '""')) for term in group) for group in groups]
    return " OR ".join(clause for clause in clauses if clause) or '""'
