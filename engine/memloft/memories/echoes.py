"""Find what else in the store says what a memory said."""

import math
import re
from typing import Literal

from msgspec import Struct

from memloft.memories import rows
from memloft.memories.memory import StoredMemory
from memloft.store.connection import Connection
from memloft.store.keyword_index import count_terms, match_any
from memloft.store.marks import wording
from memloft.text.fold import fold
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import is_unspaced, terms

MOST_ECHOES = 10
CANDIDATES = 200
RAREST_TERMS = 8
# Of the memory's terms, weighed by their rarity.
SHARED_BY_AN_ECHO = 0.6
# Fewer words than this also turn up in talk about other things.
WORDS_OF_A_QUOTATION = 3
_MOST_QUOTED_TERMS = 24


class Echo(Struct, frozen=True):
    """Another memory, or a passage of a note, that says the same."""

    id: str
    kind: Literal["memory", "note"]
    text: str
    path: str | None = None
    line: int | None = None


def _telling_terms(text: str) -> list[str]:
    return [term for term in dict.fromkeys(terms(text)) if not is_stop_term(term)]


def _quotes(text: str, said: str) -> bool:
    """Word for word, so that "port 5432" is not found in "port 54321"."""
    words = wording(said)
    if words not in wording(text):
        return False
    spaced = r"\s*".join(map(re.escape, words))
    return re.search(rf"(?<![a-z0-9]){spaced}(?![a-z0-9]|\.\d)", fold(text)) is not None


def quotations_of(db: Connection, memory: StoredMemory) -> list[StoredMemory]:
    """Captured talk that holds the whole statement. What the user pinned is theirs to remove."""
    said = memory.statement or memory.text
    telling = _telling_terms(said)
    # A word of an unspaced script is about three terms: two characters and their pair.
    if sum(1 / 3 if is_unspaced(term) else 1 for term in telling) < WORDS_OF_A_QUOTATION:
        return []
    holding = rows.select(
        db,
        "kind = 'captured' AND NOT pinned AND id IN (SELECT rowid FROM memory_index WHERE memory_index MATCH ?)",
        match_any([telling[:_MOST_QUOTED_TERMS]]),
    )
    # History is in no index, so it is sought as it was written.
    holding += rows.select(db, "replaced_by IS NOT NULL AND kind = 'captured' AND instr(text, ?)", said)
    return [other for other in holding if other.uid != memory.uid and _quotes(other.text, said)]


def echoes_of(db: Connection, said: str) -> list[Echo]:
    telling = _telling_terms(said) or terms(said)
    counts = {term: sum(count) for term, count in count_terms(db, telling).items()}
    items = db.execute("SELECT total(items) FROM index_sizes").fetchone()[0]
    weights = {term: math.log(2 + items / max(counts.get(term, 0), 1)) for term in telling}
    query = match_any([term] for term in sorted(counts, key=counts.__getitem__)[:RAREST_TERMS])
    best = "SELECT rowid FROM {0} WHERE {0} MATCH ? ORDER BY rank LIMIT ?"
    found = [
        Echo(memory.uid, "memory", memory.text)
        for memory in rows.select(db, f"id IN ({best.format('memory_index')})", query, CANDIDATES)
    ]
    chunks = db.execute(
        f"""SELECT min(c.id), c.text, f.real_path, c.line FROM note_chunks c JOIN note_files f ON f.id = c.file_id
            WHERE c.id IN ({best.format("note_index")}) GROUP BY f.real_path, c.line""",
        (query, CANDIDATES),
    )
    found += [Echo(f"note:{chunk}", "note", text, path, line) for chunk, text, path, line in chunks]
    shared = {echo: sum(weights.get(term, 0) for term in set(terms(echo.text))) for echo in found}
    enough = SHARED_BY_AN_ECHO * sum(weights.values())
    return sorted((e for e in found if shared[e] >= enough), key=lambda echo: -shared[echo])[:MOST_ECHOES]
