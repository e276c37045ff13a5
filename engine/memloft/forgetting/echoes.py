"""Find what else in the store says what a memory said."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct, structs

from memloft.memories import rows, turns
from memloft.memories.draft import is_about_the_user
from memloft.memories.memory import StoredMemory
from memloft.memories.revision.admission import similar_memories
from memloft.memories.revision.compare import Relation, relate
from memloft.settings.levels import Level
from memloft.store.connection import Connection
from memloft.store.keyword_index import Statistics, count_terms, match_any
from memloft.store.marks import wording
from memloft.text.chatter import is_chatter
from memloft.text.fold import lasting_fold
from memloft.text.sentences import sentence_spans, sentences
from memloft.text.stop_words import is_stop_term
from memloft.text.talk import is_only_question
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
_CLAUSE = re.compile(r".+?(?:[，；]|[,;] |$)")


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
    return re.search(rf"(?<![a-z0-9]){spaced}(?![a-z0-9]|\.\d)", lasting_fold(text)) is not None


def _is_quotable(said: str) -> bool:
    # A word of an unspaced script is about three terms: two characters and their pair.
    return sum(1 / 3 if is_unspaced(term) else 1 for term in _telling_terms(said)) >= WORDS_OF_A_QUOTATION


def _talk_that_may_say(db: Connection, said: str) -> list[StoredMemory]:
    found = similar_memories(db, said)
    found += rows.matching(db, match_any([_telling_terms(said)[:_MOST_QUOTED_TERMS]]))
    return found + rows.history_with(db, said)


def talk_without(
    db: Connection, memory: StoredMemory, trimmed: Mapping[str, StoredMemory]
) -> Iterator[tuple[StoredMemory, list[str]]]:
    """Each captured turn that says what the memory says, as it would be without that, and the words taken out.

    `trimmed` has the turns that have lost something already. What the user pinned is theirs to remove, and
    another project's talk is its own.
    """
    whole = memory.statement or memory.reply or memory.text
    parts = [sentence for sentence in sentences(whole) if sentence != whole and _is_quotable(sentence)]
    statements = [whole, *parts[:_MOST_SENTENCES]]
    around_the_save = {talk.uid: talk for talk in turns.talk_around_the_save(db, memory.uid)}
    found = {talk.uid: talk for said in statements for talk in _talk_that_may_say(db, said)} | around_the_save
    holds_everywhere = memory.project_key is None or is_about_the_user(memory)
    for uid, stored in found.items():
        is_in_reach = holds_everywhere or stored.project_key in (None, memory.project_key)
        if stored.kind != "captured" or stored.pinned or stored.speaker != memory.speaker or not is_in_reach:
            continue
        talk = structs.replace(trimmed.get(uid, stored))
        prompt, from_prompt = _without(talk.prompt or "", statements, uid in around_the_save)
        reply, from_reply = _without(talk.reply or "", statements, uid in around_the_save)
        if from_prompt or from_reply:
            talk.prompt_states = talk.prompt_states and not is_only_question(prompt)
            talk.set_halves(prompt, reply)
            talk.text = "" if talk.only_asks else talk.text  # a question is worth nothing without its answer
            yield talk, from_prompt + from_reply


def _without(text: str, statements: list[str], was_saved_from: bool) -> tuple[str, list[str]]:
    """The text less the sentences that say one of the statements, and what was taken out."""

    def says(words: str, said: str) -> bool:
        is_quoted = _is_quotable(said) and _quotes(words, said)
        is_its_source = was_saved_from and turns.is_about(words, said)
        return is_quoted or is_its_source or relate(words, said) is Relation.DUPLICATE

    if text and relate(text, statements[0]) is Relation.DUPLICATE:
        return "", [text]
    kept, taken, done = [], [], 0
    for start, end in sentence_spans(text):
        space, sentence, done = text[done:start], text[start:end], end
        clauses = _CLAUSE.findall(sentence)
        if said := [said for said in statements if any(says(words, said) for words in {sentence, *clauses})]:
            # Chinese strings separate matters into one sentence, so a clause about something else stays.
            told = {term for term in _telling_terms(" ".join(said)) if len(term) > 1 or not is_unspaced(term)}
            apart = [c for c in clauses if told and told.isdisjoint(terms(c)) and _is_quotable(c)]
            taken.append("".join(clause for clause in clauses if clause not in apart).strip())
            sentence = "".join(apart).strip(" ,;，；")
        if sentence:
            kept += [space, sentence]
    left = "".join(kept).strip()
    return "" if taken and is_chatter(left) else left, taken


def echoes_of(db: Connection, said: str, left: Mapping[str, str], clearance: Level) -> list[Echo]:
    """`left` gives what will be left of the memories that are being forgotten or trimmed."""
    telling = _telling_terms(said) or terms(said)
    counts = {term: sum(count) for term, count in count_terms(db, telling).items()}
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
