"""Find what else in the store says what a memory said."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct, structs

from memloft.memories import rows, turns
from memloft.memories.draft import is_about_the_user
from memloft.memories.memory import StoredMemory
from memloft.memories.remainders import leave_only
from memloft.memories.revision.admission import similar_memories
from memloft.memories.revision.compare import Relation, relate
from memloft.memories.revision.statement import read_statement
from memloft.settings.levels import Level
from memloft.store.connection import Connection
from memloft.store.keyword_index import match_any
from memloft.store.marks import wording
from memloft.store.term_counts import Statistics
from memloft.text.excision import bare, clauses_of, without
from memloft.text.sentences import sentences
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
_MOST_SENTENCES = 12


class Echo(Struct, frozen=True):
    """Another memory, or a passage of a note, that says the same."""

    id: str
    kind: Literal["memory", "note"]
    text: str
    path: str | None = None
    line: int | None = None


def _telling_terms(text: str) -> list[str]:
    return [term for term in dict.fromkeys(terms(text)) if not is_stop_term(term)]


def _is_quotable(said: str) -> bool:
    # A word of an unspaced script is about three terms: two characters and their pair.
    return sum(1 / 3 if is_unspaced(term) else 1 for term in _telling_terms(said)) >= WORDS_OF_A_QUOTATION


def _talk_that_may_say(db: Connection, said: str) -> list[StoredMemory]:
    found = similar_memories(db, said)
    found += rows.matching(db, match_any([_telling_terms(said)[:_MOST_QUOTED_TERMS]]))
    return found + rows.history_with(db, said)


def statements_of(memory: StoredMemory) -> list[str]:
    """All that it says, and then each sentence of that which is telling by itself."""
    whole = memory.statement or memory.reply or memory.text
    parts = [sentence for sentence in sentences(whole) if sentence != whole and _is_quotable(sentence)]
    return [whole, *parts[:_MOST_SENTENCES]]


def holds_everywhere(memory: StoredMemory) -> bool:
    return memory.project_key is None or is_about_the_user(memory)


def talk_without(
    db: Connection, memory: StoredMemory, trimmed: Mapping[str, StoredMemory]
) -> Iterator[tuple[StoredMemory, list[str]]]:
    """Each captured turn that says what the memory says, as it would be without that, and the words taken out.

    `trimmed` has the turns that have lost something already. What the user pinned is theirs to remove, and
    another project's talk is its own.
    """
    statements = statements_of(memory)
    around_the_save = {talk.uid: talk for talk in turns.talk_around_the_save(db, memory.uid)}
    found = {talk.uid: talk for said in statements for talk in _talk_that_may_say(db, said)} | around_the_save
    is_for_all = holds_everywhere(memory)
    for uid, stored in found.items():
        is_in_reach = is_for_all or stored.project_key in (None, memory.project_key)
        if stored.kind != "captured" or stored.pinned or stored.speaker != memory.speaker or not is_in_reach:
            continue
        talk = structs.replace(trimmed.get(uid, stored))
        prompt, from_prompt = _without(talk.prompt or "", statements, uid in around_the_save)
        reply, from_reply = _without(talk.reply or "", statements, uid in around_the_save)
        if from_prompt or from_reply:
            leave_only(talk, prompt, reply)
            yield talk, from_prompt + from_reply


def _without(text: str, statements: list[str], was_saved_from: bool) -> tuple[str, list[str]]:
    """The text less the sentences and clauses that say one of the statements, and what was taken out."""

    def says(words: str, said: str) -> bool:
        if wording(bare(words)) == wording(bare(said)) != "":
            return True
        if was_saved_from and _is_its_source(words, said):
            return True
        # Near-duplicates may differ by a few common words, and those could be a clause of their own.
        is_no_longer = len(clauses_of(bare(words))) <= len(clauses_of(said))
        return is_no_longer and relate(bare(words), said) is Relation.DUPLICATE

    if len(sentences(text)) == len(sentences(statements[0])) > 1 and says(text, statements[0]):
        return "", [text]
    return without(text, lambda words: any(says(words, said) for said in statements))


def _is_its_source(words: str, saved: str) -> bool:
    """A model saves in words of its own, so in the turn of the save a looser likeness is enough."""
    kept = read_statement(saved)
    clauses = [read_statement(clause) for clause in clauses_of(bare(words))]
    is_all_about_it = len(clauses) == 1 or all(clause.keys & kept.keys for clause in clauses)
    is_denied = any(clause.negated for clause in clauses)
    return is_all_about_it and is_denied == bool(kept.negated) and turns.is_about(words, saved)


def echoes_of(db: Connection, said: str, left: Mapping[str, str], clearance: Level) -> list[Echo]:
    """`left` gives what will be left of the memories that are being forgotten or trimmed."""
    telling = _telling_terms(said) or terms(said)
    counts = {term: sum(count) for term, count in Statistics(db).counts(telling).items()}
    items = sum(size for size, _ in Statistics(db).sizes().values())
    weights = {term: math.log(2 + items / max(counts.get(term, 0), 1)) for term in telling}
    query = match_any([term] for term in sorted(counts, key=counts.__getitem__)[:RAREST_TERMS])
    found = [
        Echo(memory.uid, "memory", left.get(memory.uid, memory.text))
        for memory in rows.matching(db, query, CANDIDATES)
    ]
    chunks = db.execute(
        """SELECT min(c.id), c.text, f.real_path, c.line FROM note_chunks c JOIN note_files f ON f.id = c.file_id
            WHERE c.id IN (SELECT rowid FROM note_index WHERE note_index MATCH ? ORDER BY rank LIMIT ?)
              AND c.level <= ?
            GROUP BY f.real_path, c.line""",
        (query, CANDIDATES, clearance),
    )
    found += [Echo(f"note:{chunk}", "note", text, path, line) for chunk, text, path, line in chunks]
    shared = {echo: sum(weights.get(term, 0) for term in set(terms(echo.text))) for echo in found}
    enough = SHARED_BY_AN_ECHO * sum(weights.values())
    return sorted((e for e in found if e.text and shared[e] >= enough), key=lambda echo: -shared[echo])[
        :MOST_ECHOES
    ]
