"""List a folder's notes without opening them."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memloft.messages import say
from memloft.notes.exclusions import composed, exclusion_test
from memloft.notes.names import NOTE_SUFFIXES
from memloft.notes.obsidian import SETTINGS, excluded_files

_BAD_NAME = (
    say("notes.name_not_utf8")
    if sys.getfilesystemencoding() == "utf-8"
    else say("notes.name_not_in_locale", encoding=sys.getfilesystemencoding())
)

# Before macOS 14, iCloud Drive puts .NAME.icloud in the place of a file that it has not downloaded.
_ICLOUD_STUB = re.compile(r"\.([^.].*)\.icloud")
_SF_DATALESS = 0x4000_0000
_FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS = 0x40_0000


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
    attachments: set[str] = field(default_factory=set)
    """The files that are not read: those that are no notes, and those that Obsidian excludes."""
    online_only: set[str] = field(default_factory=set)
    """The notes whose text a cloud drive has not downloaded. Opening one would download it."""


class _Vault(NamedTuple):
    below: str
    filters: list[re.Pattern[str]]

    def excludes(self, path: str) -> bool:
        return any(pattern.search(composed(path.removeprefix(self.below))) for pattern in self.filters)


def note_test(root: str, include: Sequence[str]) -> Callable[[str], bool]:
    is_included = exclusion_test(root, include)
    return lambda path: path.lower().endswith(NOTE_SUFFIXES) or (bool(include) and is_included(path))


def scan_folder(root: str, exclude: Iterable[str], include: Sequence[str] = ()) -> Scan | None:
    """None when the folder itself is missing or unreadable."""
    is_excluded, is_note = exclusion_test(root, exclude), note_test(root, include)
    scan = Scan()
    pending: list[tuple[str, str, _Vault | None]] = [("", root, None)]
    while pending:
        below, folder, vault = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            if not below:
                return None
            if not isinstance(error, FileNotFoundError):
                scan.unreadable_folders.append(below)
                scan.skipped[below] = say("notes.unreadable_folder", cause=error.strerror)
            continue
        if any(entry.name == ".obsidian" for entry in entries):
            vault = _vault_at(scan, below, folder)
        for entry in entries:
            stub = _ICLOUD_STUB.fullmatch(entry.name)
            if entry.name.startswith(".") and not stub:
                continue
            path = below + (stub[1] if stub else entry.name)
            is_folder = _is_folder(entry)
            if is_excluded(path + "/" * is_folder):
                continue
            printable = path.encode("utf-8", "backslashreplace").decode()
            if not is_folder and (not is_note(path) or (vault and vault.excludes(path))):
                scan.attachments.add(printable)
            elif printable != path:
                scan.skipped[printable] = _BAD_NAME
            elif stub:
                if not is_folder and not os.path.lexists(Path(root, path)):
                    scan.online_only.add(path)
            elif not is_folder:
                _add_file(scan, path, entry)
            elif not _is_link(entry):
                pending.append((f"{path}/", entry.path, vault))
            elif not Path(os.path.realpath(entry)).is_relative_to(root):
                scan.skipped[f"{path}/"] = say("notes.linked_folder")
    # A drive that went away during the walk must not look like a folder that was emptied.
    return scan if Path(root).is_dir() else None


def _vault_at(scan: Scan, below: str, folder: str) -> _Vault | None:
    try:
        return _Vault(below, excluded_files(Path(folder)))
    except ValueError as error:
        scan.skipped[below + SETTINGS] = str(error)
        return None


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
    if _is_online_only(status):
        scan.online_only.add(path)


def _is_online_only(status: os.stat_result) -> bool:
    on_windows = getattr(status, "st_file_attributes", 0) & _FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS
    return bool(on_windows or getattr(status, "st_flags", 0) & _SF_DATALESS)
