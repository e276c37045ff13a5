"""A chunk's text for a model. The label that gives a secret away may stand in another chunk of its note."""

from functools import lru_cache

from memloft.search.candidates import Candidate
from memloft.settings.levels import Level
from memloft.store.connection import Connection
from memloft.text.secrets.listed import as_markdown
from memloft.text.secrets.masking import mask_values, secrets_in

_secrets_of = lru_cache(maxsize=64)(secrets_in)


def without_note_secrets(db: Connection, candidate: Candidate, clearance: Level) -> str:
    """A memory's text is given as it is, since it was masked before it was stored."""
    if candidate.note is None:
        return candidate.text
    # Nothing that a guest sees may depend on hidden text.
    level = clearance if clearance is Level.PUBLIC else max(Level)
    chunks = db.execute(
        "SELECT heading, text FROM note_chunks WHERE file_id = ? AND level <= ? ORDER BY line, id",
        (candidate.note["file_id"], level),
    )
    pieces, above = [], ""
    for heading, text in chunks:
        pieces.append(text if heading == above and "|" not in heading else as_markdown(heading) + text)
        above = heading
    return mask_values(candidate.text, _secrets_of("\n\n".join(pieces)))
