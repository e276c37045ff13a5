"""What a whole note gives to each of its chunks."""

from datetime import datetime
from pathlib import PurePath

from memloft.notes.named_level import level_of_name
from memloft.notes.note import Note
from memloft.settings.levels import Level
from memloft.text.dates import find_dates
from memloft.text.fold import fold_keeping_case

# Labels are indexed with every chunk, so a note with thousands of tags must not multiply them.
MAX_LABEL_CHARS = 400


def labels_of(note: Note, file_name: str) -> str:
    names = dict.fromkeys([PurePath(file_name).stem, note.title, *note.aliases])
    return "\n".join([*names, *(f"#{tag}" for tag in note.tags)])[:MAX_LABEL_CHARS]


def level_of(note: Note, real_path: str) -> Level:
    """A link is at least as strict as the file that it leads to."""
    target = level_of_name(PurePath(real_path).name)
    own = Level.PERSONAL if note.level is None else note.level
    return own if target is None else max(own, target)


def day_of(file_name: str) -> str | None:
    """The date that a daily note is named for."""
    dates = find_dates(fold_keeping_case(PurePath(file_name).stem), datetime.now())
    for mention in dates:
        written = file_name[mention.start : mention.end]
        if mention.first == mention.last and str(mention.first.year) in written:
            return mention.first.isoformat()
    return None
