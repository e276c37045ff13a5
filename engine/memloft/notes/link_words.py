"""The words under which other notes link to a note.

They are as private as the note that wrote them, so they cannot join the labels of the note that they lead to.
Each level that adds words gets a twin of that note's opening chunk instead. A search shows the better twin.
"""

import json
from collections import defaultdict
from collections.abc import Collection

from memloft.notes.resolving import TARGET_COLUMNS
from memloft.settings.levels import Level
from memloft.store.connection import Connection
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import terms

MAX_PHRASE_CHARS = 80
MAX_WORDS_CHARS = 400


def wanted_twins(db: Connection, file_ids: Collection[int]) -> set[tuple[int, Level, str]]:
    """Each is a file, a level and its words, one phrase a line. Words in comments and copies do not count."""
    wanted: set[tuple[int, Level, str]] = set()
    below: dict[int, str] = {}
    for level, column in TARGET_COLUMNS.items():
        phrases: dict[tuple[int, str], list[str]] = defaultdict(list)
        for file_id, labels, words in db.execute(
            f"""SELECT t.id, t.labels, l.words
                FROM json_each(?) CROSS JOIN note_files t ON t.id = value
                CROSS JOIN note_names n ON n.file_id = t.id
                CROSS JOIN note_links l ON l.name = n.name AND l.{column} = t.id
                CROSS JOIN note_files source ON source.id = l.file_id
                WHERE l.level <= ? AND l.file_id <> t.id AND source.copy IS NULL AND length(l.words) BETWEEN 1 AND ?
                GROUP BY t.id, l.words ORDER BY t.id, count(DISTINCT l.file_id) DESC, l.words""",
            (json.dumps(list(file_ids)), int(level), MAX_PHRASE_CHARS),
        ):
            phrases[file_id, labels].append(words)
        for (file_id, labels), found in phrases.items():
            if (words := _adding_something(found, labels)) and words != below.get(file_id):
                wanted.add((file_id, level, words))
                below[file_id] = words
    return wanted


def _adding_something(phrases: list[str], labels: str) -> str:
    known, kept = set(terms(labels)), []
    for phrase in phrases:
        if new := {term for term in terms(phrase) if not is_stop_term(term)} - known:
            known |= new
            kept.append(" ".join(phrase.split()))
    return "\n".join(kept)[:MAX_WORDS_CHARS]
