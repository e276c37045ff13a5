"""What a file's path says: the note's name, and whether it is a copy that a tool made."""

import re
import unicodedata
from typing import Literal
from urllib.parse import unquote

NOTE_SUFFIXES = (".md", ".markdown", ".mdx")

Copy = Literal["backup", "conflict"]

_EXPORT_ID = re.compile(r" [0-9a-f]{32}(?=(?:_all)?(?:\.\w+)?(?:/|\Z))")
_BACKUP = re.compile(r"(?:\A|/)logseq/(?:bak|version-files)/", re.IGNORECASE)
# Syncthing's and ownCloud's, then Dropbox's, Nextcloud's and Obsidian Sync's. Each has the date of the conflict.
_CONFLICT = re.compile(
    r"(?:\.sync-|_)conflict-\d{8}-\d{6}"
    r"|[(（][^()/]*(?:conflicted copy|冲突副本|衝突的?複本)[^()/]*\d{4}-?\d\d-?\d\d",
    re.IGNORECASE,
)


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if path.lower().endswith(NOTE_SUFFIXES) else path


def without_export_id(path: str) -> str:
    """Notion ends each name with its page's id."""
    return _EXPORT_ID.sub("", path)


def name_of(path: str) -> str:
    """As its app shows it. Logseq spells the slashes and colons of a page's name in other ways."""
    return unquote(without_export_id(without_suffix(path.rpartition("/")[2]))).replace("___", "/")


def key_of(name: str) -> str:
    """What two spellings of a path, a name or a tag must share to be the same."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def last_part(path: str) -> str:
    """The key under which a link and what it may lead to meet."""
    return key_of(without_suffix(path.strip())).rpartition("/")[2]


def copy_kind(path: str) -> Copy | None:
    return "backup" if _BACKUP.search(path) else "conflict" if _CONFLICT.search(path) else None
