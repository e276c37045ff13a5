"""What a whole note gives to each of its chunks."""

import re
from contextlib import suppress
from datetime import date, datetime
from pathlib import PurePath

from memloft.notes.named_level import level_of_name
from memloft.notes.names import name_of, without_export_id
from memloft.notes.note import Note
from memloft.settings.levels import Level
from memloft.text.dates import find_dates
from memloft.text.fold import fold_keeping_case

# Labels are indexed with every chunk, so a note with thousands of tags must not multiply them.
MAX_LABEL_CHARS = 400
MAX_FOLDER_CHARS = 200

_DAY_KEYS = ("date", "day", "日期")
# Year first: 2025_03_17, a time stamp such as 202503201415, or folders such as 2025/03-March/17.
_YEAR_FIRST = re.compile(
    r"(?<![\dA-Za-z])((?:19|20)\d\d)(?:(\d\d)(\d\d)(?:\d{4}|\d{6})?(?![\da-f])"
    r"|[-_.](\d\d?)[-_.](\d\d?)(?!\d)|年?[-/](\d\d?)[^/\d]*/(?:\6-)?(\d\d)(?=[^/\d]*\Z))"
)


def labels_of(note: Note, path: str) -> str:
    """One a line: names, then tags after a #, then the folders after a /."""
    names = dict.fromkeys([name_of(path), note.title, *note.aliases])
    labels = "\n".join([*names, *(f"#{tag}" for tag in note.tags)])[:MAX_LABEL_CHARS]
    folders = without_export_id(path.rpartition("/")[0])[-MAX_FOLDER_CHARS:]
    return f"{labels}\n/{folders}" if folders else labels


def level_of(note: Note, real_path: str) -> Level:
    """A link is at least as strict as the file that it leads to."""
    target = level_of_name(PurePath(real_path).name)
    own = Level.PERSONAL if note.level is None else note.level
    return own if target is None else max(own, target)


def day_of(note: Note, path: str) -> str | None:
    """The day that a note is about: the one in its name, else in its `date` property, else in its folders."""
    stated = (row.value for row in note.structure.properties if row.key in _DAY_KEYS and not row.is_comment)
    name = name_of(path)
    days = (_year_first(text) or _spelt_out(text) for text in (name, next(stated, "")[:100]))
    return next(filter(None, days), None) or _year_first(f"{path.rpartition('/')[0]}/{name}")


def _year_first(text: str) -> str | None:
    for match in _YEAR_FIRST.finditer(text):
        with suppress(ValueError):
            return date(*map(int, filter(None, match.groups()))).isoformat()
    return None


def _spelt_out(text: str) -> str | None:
    if not any(map(str.isdigit, text)):
        return None
    text = fold_keeping_case(text)
    for mention in find_dates(text, datetime.now()):
        if mention.first == mention.last and str(mention.first.year) in text[mention.start : mention.end]:
            return mention.first.isoformat()
    return None
