"""How many rows of each keyword index hold each term. FTS5 can only tell by walking the term's whole list.

A small write changes the counts of its own terms. A large one would rewrite the whole table with every batch,
so it puts the counting off. The notes' terms are then counted once, from the index, which answers until then.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import msgspec

from memloft.store.connection import Connection

IndexName = Literal["notes", "public_notes", "memories"]

# About a tenth of a second of writing at 100,000 chunks.
RECOUNTED_TERMS = 30_000
_VOCABULARIES = {"notes": "note_vocabulary", "public_notes": "note_public_vocabulary"}
_AFTER_EVERY_TERM = "\U0010ffff"
_UNHELD = "notes <= 0 AND memories <= 0"


def change_counts(db: Connection, index: IndexName, counts: Counter[str], sign: int) -> None:
    # As JSON, SQLite goes through them without returning to Python.
    changes = msgspec.json.encode(counts, order="sorted").decode()
    db.execute(
        f"INSERT INTO term_counts (term, {index}) SELECT key, ? * value FROM json_each(?) WHERE true "
        f"ON CONFLICT DO UPDATE SET {index} = {index} + excluded.{index}",
        (sign, changes),
    )
    if sign < 0:
        db.execute(
            f"DELETE FROM term_counts WHERE term IN (SELECT key FROM json_each(?)) AND {_UNHELD}", (changes,)
        )


def clear_counts(db: Connection, index: IndexName) -> None:
    db.execute(f"UPDATE term_counts SET {index} = 0 WHERE {index} <> 0")
    db.execute(f"DELETE FROM term_counts WHERE {_UNHELD}")


def counted_through(db: Connection) -> str | None:
    """The last term that a recount has reached, which is empty before it begins. None if no recount is due."""
    row = db.execute("SELECT through_term FROM note_recount").fetchone()
    return row[0] if row else None


def is_counting_put_off(db: Connection) -> bool:
    return counted_through(db) == ""


def put_off_counting(db: Connection) -> None:
    """For the rest of this transaction, since another process may begin the recount as soon as it ends."""
    db.execute("INSERT OR REPLACE INTO note_recount VALUES (1, '')")


def recount_some(db: Connection) -> bool:
    """A step of the recount. False when no other is left."""
    if (first := counted_through(db)) is None:
        return False
    found, last, counts = _vocabulary(db, "notes", first, _AFTER_EVERY_TERM, RECOUNTED_TERMS)
    is_unfinished = found == RECOUNTED_TERMS
    span = first, last if is_unfinished else _AFTER_EVERY_TERM
    db.execute("UPDATE term_counts SET notes = 0, public_notes = 0 WHERE term > ? AND term <= ?", span)
    for index, own in (("notes", counts), ("public_notes", _vocabulary(db, "public_notes", *span)[2])):
        db.execute(
            f"INSERT INTO term_counts (term, {index}) SELECT key, value FROM json_each(?) WHERE true "
            f"ON CONFLICT DO UPDATE SET {index} = excluded.{index}",
            (own,),
        )
    db.execute(f"DELETE FROM term_counts WHERE term > ? AND term <= ? AND {_UNHELD}", span)
    if is_unfinished:
        db.execute("UPDATE note_recount SET through_term = ?", (last,))
    else:
        db.execute("DELETE FROM note_recount")
    return is_unfinished


def _vocabulary(
    db: Connection, index: IndexName, after: str, through: str, limit: int = -1
) -> tuple[int, str, str]:
    """How many terms it found, the last of them, and their counts as JSON."""
    found, last, counts = db.execute(
        f"""SELECT count(*), max(term), json_group_object(term, doc) FROM (
                SELECT term, doc FROM {_VOCABULARIES[index]} WHERE term > ? AND term <= ? ORDER BY term LIMIT ?)""",
        (after, through, limit),
    ).fetchone()
    return found, last, counts


@dataclass(frozen=True)
class Statistics:
    """What a query may learn of the indexes: everything, or only what public notes hold."""

    db: Connection
    public_only: bool = False

    def counts(self, wanted: Iterable[str]) -> dict[str, tuple[int, int]]:
        """How many chunks and how many memories hold each term. A term that none holds is left out."""
        listed = msgspec.json.encode(list(wanted)).decode()
        return self._where("term IN (SELECT value FROM json_each(?1))", listed)

    def terms_beginning(self, start: str, limit: int) -> dict[str, int]:
        found = self._where("term > ?1 AND term < ?1 || char(1114111)", start, limit)
        return {term: notes + memories for term, (notes, memories) in found.items()}

    def sizes(self) -> dict[str, tuple[int, int]]:
        """How many rows and terms the notes and the memories have."""
        rows = self.db.execute("SELECT name, items, terms FROM index_sizes")
        sizes = {name: (items, length) for name, items, length in rows}
        public = sizes.pop("public_notes")
        return {"memories": (0, 0), "notes": public} if self.public_only else sizes

    def _where(self, condition: str, value: str, limit: int = -1) -> dict[str, tuple[int, int]]:
        notes, memories = ("public_notes", "0") if self.public_only else ("notes", "memories")
        if counted_through(self.db) is None:
            rows = f"""SELECT term, {notes} AS notes, {memories} AS memories FROM term_counts
                       WHERE {condition} AND {notes} + {memories} > 0"""
        else:
            rows = f"""SELECT term, sum(notes) AS notes, sum(memories) AS memories FROM (
                           SELECT term, doc AS notes, 0 AS memories FROM {_VOCABULARIES[notes]} WHERE {condition}
                           UNION ALL SELECT term, 0, {memories} FROM term_counts WHERE {condition} AND {memories} > 0)
                       GROUP BY term"""
        found = self.db.execute(f"{rows} ORDER BY term LIMIT ?2", (value, limit))
        return {term: (in_notes, in_memories) for term, in_notes, in_memories in found}
