"""List a folder's notes without opening them."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memloft.messages import say
from memloft.notes.exclusions import exclusion_test

NOTE_SUFFIXES = (".md", ".markdown")
_BAD_NAME = (
    say("notes.name_not_utf8")
    if sys.getfilesystemencoding() == "utf-8"
    else say("notes.name_not_in_locale", encoding=sys.getfilesystemencoding())
)


class FileState(NamedTuple):
    real_path: str
    mtime_ns: int
    size: int


@dataclass
class Scan:
    """Paths are below the folder, with forward slashes."""

    files: dict[str, FileState] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    unreadable_folders: list[str] = field(default_factory=list)


def scan_folder(root: str, exclude: Iterable[str]) -> Scan | None:
    """None when the folder itself is missing or unreadable."""
    is_excluded = exclusion_test(root, exclude)
    scan = Scan()
    pending = [("", root)]
    while pending:
        below, folder = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not entry.name.startswith(".")]
        except OSError as error:
            if not below:
                return None
            if not isinstance(error, FileNotFoundError):
                scan.unreadable_folders.append(below)
                scan.skipped[below] = say("notes.unreadable_folder", cause=error.strerror)
            continue
        for entry in entries:
            path = below + entry.name
            is_folder = _is_folder(entry)
            if not (is_folder or path.lower().endswith(NOTE_SUFFIXES)) or is_excluded(path + "/" * is_folder):
                continue
            if (printable := path.encode("utf-8", "backslashreplace").decode()) != path:
                scan.skipped[printable] = _BAD_NAME
            elif not is_folder:
                _add_file(scan, path, entry)
            elif not _is_link(entry):
                pending.append((f"{path}/", entry.path))
            elif not Path(os.path.realpath(entry)).is_relative_to(root):
                scan.skipped[f"{path}/"] = say("notes.linked_folder")
    # A drive that went away during the walk must not look like a folder that was emptied.
    return scan if Path(root).is_dir() else None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def _is_link(entry: os.DirEntry[str]) -> bool:
    # Windows junctions loop as links do, but are not reported as links.
    return entry.is_symlink() or (os.name == "nt" and os.path.realpath(entry) != entry.path)


def _add_file(scan: Scan, path: str, entry: os.DirEntry[str]) -> None:
    try:
        status = entry.stat()
    except OSError as error:
        if entry.is_symlink():
            scan.skipped[path] = say("notes.broken_link")
        elif not isinstance(error, FileNotFoundError):
            scan.skipped[path] = say("notes.unreadable", cause=error.strerror)
        return
    real_path = (
        os.path.realpath(entry).encode("utf-8", "replace").decode() if entry.is_symlink() else entry.path
    )
    scan.files[path] = FileState(real_path, status.st_mtime_ns, status.st_size)
