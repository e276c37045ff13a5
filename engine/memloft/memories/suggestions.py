"""What might be a rule. It is listed for the user, and briefed only once they accept it."""

from memloft.memories import rows
from memloft.memories.categories import Category, classify
from memloft.memories.memory import StoredMemory
from memloft.store.connection import Connection
from memloft.store.marks import wording
from memloft.text.prompts import own_words
from memloft.text.sentences import sentences
from memloft.text.talk import is_only_question

MOST_CONSIDERED = 500


def suggested_words(memory: StoredMemory) -> str:
    """Of a turn, only the user's own sentence that most sounds like a preference."""
    if memory.position is None:
        return memory.text
    stated = [said for said in sentences(own_words(memory.statement or "")) if not is_only_question(said)]
    return max(stated, key=_sounds_like_a_preference, default="").strip()


def _sounds_like_a_preference(sentence: str) -> float:
    found = classify(sentence)
    return dict([*found.runners_up, (found.category, found.confidence)]).get(Category.PREFERENCE, 0.0)


def suggestions(db: Connection, *project_keys: str | None) -> list[tuple[StoredMemory, str]]:
    """Each with its words: the agent's, then saved preferences, then talk. Without keys, of every project."""
    in_scope = f"coalesce(project_key, '') IN ({', '.join('?' * len(project_keys))})" if project_keys else "1"
    candidates = rows.select(
        db,
        f"""replaced_by IS NULL AND NOT blocked AND speaker IS NULL AND {in_scope}
            AND (rule = 'suggested' OR (rule IS NULL AND category = 'preference' AND (kind = 'saved' OR prompt_states)))
            ORDER BY rule IS NULL, kind = 'captured', time DESC LIMIT {MOST_CONSIDERED}""",
        *(key or "" for key in project_keys),
    )
    settled = rows.select(db, "rule IN ('standing', 'dismissed') AND replaced_by IS NULL")
    known = [(memory.project_key, said) for memory in settled if (said := wording(suggested_words(memory)))]
    found = []
    for memory in candidates:
        said = wording(words := suggested_words(memory))
        # The turn in which a rule was given holds its words, and needs no second decision.
        is_known = any(
            key in (None, memory.project_key) and (other in said if memory.position else other == said)
            for key, other in known
        )
        if words and not is_known:
            found.append((memory, words))
            known.append((memory.project_key, said))
    return found
