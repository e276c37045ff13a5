"""Turn a filter into the rows that it admits, which every arm then checks before its limit."""

import json
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from memloft.errors import InputError
from memloft.memories.projects import Project, project_named
from memloft.messages import say
from memloft.notes.names import key_of
from memloft.notes.rows import notes_stamp
from memloft.search.filter import EVERYTHING, Filter, seconds_at
from memloft.settings.levels import Level
from memloft.store.connection import Connection
from memloft.store.files import expanded
from memloft.store.keyword_index import MEMORY_INDEX, NOTE_INDEX, PUBLIC_INDEX, match_any
from memloft.text.fold import fold
from memloft.text.terms import lookup_terms

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

REMEMBERED_FILTERS = 16
SUGGESTIONS = 3


@dataclass(frozen=True)
class Scope:
    """What one search may see."""

    clearance: Level
    folder_ids: tuple[int, ...]
    is_every_folder: bool


@dataclass(frozen=True)
class Admitted:
    """A set of row ids as a byte for each id from `first` on, which SQL and numpy can both test at once."""

    first: int = 0
    mask: bytes = b""

    @classmethod
    def of(cls, ids: "NDArray[np.int64]") -> "Admitted":
        import numpy as np

        if not len(ids):
            return cls()
        first = int(ids.min())
        mask = np.zeros(int(ids.max()) - first + 1, np.uint8)
        mask[ids - first] = 1
        return cls(first, mask.tobytes())

    @cached_property
    def count(self) -> int:
        return self.mask.count(1)

    def __contains__(self, row_id: int) -> bool:
        return 0 <= row_id - self.first < len(self.mask) and bool(self.mask[row_id - self.first])

    def among(self, ids: "NDArray[np.int64]") -> "NDArray[np.bool_]":
        import numpy as np

        return np.frombuffer(b"\0" + self.mask + b"\0", np.bool_).take(ids - (self.first - 1), mode="clip")


class Narrowing(NamedTuple):
    """None admits every row."""

    notes: Admitted | None = None
    memories: Admitted | None = None

    @property
    def is_empty(self) -> bool:
        return all(admitted is not None and not admitted.mask for admitted in self)


class _Place(NamedTuple):
    folder_id: int
    below: str
    """A folder below the root, with its closing slash, or nothing for the root itself."""


# By the notes' stamp, which is random, and so tells one store from another as well.
_remembered: dict[object, Admitted] = {}


def narrow(db: Connection, scope: Scope, wanted: Filter, cwd: str | None) -> Narrowing:
    if wanted == EVERYTHING:
        return Narrowing()
    if wanted.project and not _project(db, scope, wanted.project):
        return Narrowing(Admitted(), Admitted())
    return Narrowing(_notes(db, scope, wanted, cwd), _memories(db, scope, wanted))


def _project(db: Connection, scope: Scope, name: str) -> Project | None:
    """Projects are known from memories, so a guest knows none."""
    try:
        return project_named(db, name) if scope.clearance > Level.PUBLIC else None
    except InputError as error:
        if error.code != "memories.no_such_project":
            raise
        return None


def _ids(db: Connection, query: str, values: Sequence[object]) -> "NDArray[np.int64]":
    """As one text, which is several times faster than a row for each."""
    import numpy as np

    (joined,) = db.execute(f"SELECT group_concat(id) FROM ({query})", values).fetchone()
    return np.fromstring(joined or "", np.int64, sep=",")


def _unwanted(wanted: Filter) -> str:
    return match_any(map(lookup_terms, wanted.without))


def _memories(db: Connection, scope: Scope, wanted: Filter) -> Admitted | None:
    if not wanted.admits_memories or scope.clearance is Level.PUBLIC:
        return Admitted()
    if wanted == Filter(kind="memory"):
        return None
    condition, values = memory_condition(db, wanted)
    return Admitted.of(_ids(db, f"SELECT id FROM memory_items WHERE {condition}", values))


def memory_condition(db: Connection, wanted: Filter) -> tuple[str, list[object]]:
    """For rows of memory_items, with the values of its parameters."""
    tests: dict[str, object] = {
        "kind = ?": wanted.kind if wanted.kind in ("saved", "captured") else None,
        "category = ?": wanted.category,
        "session = ?": wanted.session,
        "pinned = ?": wanted.pinned,
        "blocked = ?": wanted.blocked,
        "project_key = ?": wanted.project and project_named(db, wanted.project).key,
        "time >= ?": wanted.since and seconds_at(wanted.since),
        "time <= ?": wanted.until and seconds_at(wanted.until),
        "id IN (SELECT value FROM json_each(?))": _tagged_memories(db, wanted.tags) if wanted.tags else None,
        f"id NOT IN (SELECT rowid FROM {MEMORY_INDEX.table}(?))": _unwanted(wanted)
        if wanted.without
        else None,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join(["replaced_by IS NULL", *given]), list(given.values())


def _tagged_memories(db: Connection, tags: Sequence[str]) -> str:
    """A tag's words are in the index, which spares reading every memory."""
    words = match_any([[term for tag in tags for term in lookup_terms(tag)]])
    rows = (
        db.execute("SELECT id, tags FROM memory_items WHERE length(tags) > 2")
        if words == match_any([])
        else db.execute(
            f"SELECT m.id, m.tags FROM {MEMORY_INDEX.table}(?) i CROSS JOIN memory_items m ON m.id = i.rowid",
            (f"context : ({words})",),
        )
    )
    starts = [f"{fold(tag)}/" for tag in tags]

    def has_all(own: list[str]) -> bool:
        return all(any(f"{fold(name)}/".startswith(start) for name in own) for start in starts)

    return json.dumps([row_id for row_id, own in rows if has_all(json.loads(own or "[]"))])


def _notes(db: Connection, scope: Scope, wanted: Filter, cwd: str | None) -> Admitted | None:
    if not wanted.admits_notes:
        return Admitted()
    if wanted == Filter(kind="note"):
        return None
    project = _project(db, scope, wanted.project) if wanted.project else None
    checkouts = tuple(project.paths) if project else None
    stamp = notes_stamp(db)
    key = stamp, scope, wanted, cwd, checkouts
    if (admitted := _remembered.get(key)) is None:
        admitted = _chunks(db, scope, wanted, _files(db, scope, wanted, cwd, checkouts))
        if len(_remembered) >= REMEMBERED_FILTERS:
            _remembered.clear()
        if stamp:
            _remembered[key] = admitted
    return admitted


def _chunks(db: Connection, scope: Scope, wanted: Filter, files: Sequence[int]) -> Admitted:
    import numpy as np

    # The arms check levels themselves. But how many rows pass sets their budgets, which a guest could notice.
    is_guest = scope.clearance is Level.PUBLIC
    of_files = "SELECT c.id FROM json_each(?) CROSS JOIN note_chunks c ON c.file_id = value"
    ids = _ids(db, of_files + " AND c.level = 0" * is_guest, [json.dumps(files)])
    if wanted.without:
        table = (PUBLIC_INDEX if is_guest else NOTE_INDEX).table
        ids = ids[~np.isin(ids, _ids(db, f"SELECT rowid AS id FROM {table}(?)", [_unwanted(wanted)]))]
    return Admitted.of(ids)


def _files(
    db: Connection, scope: Scope, wanted: Filter, cwd: str | None, checkouts: Sequence[str] | None = None
) -> list[int]:
    sets = [_tagged_files(db, tag) for tag in wanted.tags]
    sets += [_with_in_path(db, scope, part) for part in wanted.paths]
    if wanted.folder:
        sets.append(_in_folder(db, scope, wanted.folder, cwd))
    if checkouts is not None:
        sets.append(_at(db, scope, [place for path in checkouts for place in _places(db, scope, path)]))
    tests: dict[str, list[object]] = {
        "level <= ?": [scope.clearance],
        "+folder_id IN (SELECT value FROM json_each(?))": [json.dumps(scope.folder_ids)],
    }
    if sets:
        tests["id IN (SELECT value FROM json_each(?))"] = [json.dumps(sorted(set.intersection(*sets)))]
    for moment, sign in ((wanted.since, ">="), (wanted.until, "<=")):
        if moment:
            test = f"coalesce(day {sign} ?, mtime_ns / 1e9 {sign} ?)"
            tests[test] = [moment.date().isoformat(), seconds_at(moment)]
    values = [value for own in tests.values() for value in own]
    ids: list[int] = _ids(db, f"SELECT id FROM note_files WHERE {' AND '.join(tests)}", values).tolist()
    return ids


def _tagged_files(db: Connection, tag: str) -> set[int]:
    """As in Obsidian, a tag includes those nested below it. The character after / is 0."""
    query = "SELECT file_id AS id FROM note_tags WHERE key = ?1 OR (key > ?1 || '/' AND key < ?1 || '0')"
    return set(_ids(db, query, [key_of(tag)]).tolist())


def _like(text: str) -> str:
    """SQLite ignores only the case of ASCII, so this finds a few paths too many, and `key_of` decides."""

    def has_one_spelling(char: str) -> bool:
        return char.isascii() or char.lower() == char.upper() == unicodedata.normalize("NFD", char)

    letters = unicodedata.normalize("NFC", text.strip()[:200])
    return "".join(char if has_one_spelling(char) else "%" for char in letters) + "%"


def _paths_like(db: Connection, folder_id: int, pattern: str) -> list[tuple[int, str]]:
    query = "SELECT id, path FROM note_files WHERE folder_id = ? AND path LIKE ?"
    return [(file_id, key_of(path)) for file_id, path in db.execute(query, (folder_id, pattern))]


def _with_in_path(db: Connection, scope: Scope, part: str) -> set[int]:
    part = part.replace("\\", "/")
    rows = (
        row for folder in scope.folder_ids for row in _paths_like(db, folder, f"%{_like(part.lstrip('/'))}")
    )
    key = key_of(part)
    return {file_id for file_id, path in rows if key in f"/{path}"}


def _at(db: Connection, scope: Scope, places: Sequence[_Place]) -> set[int]:
    found = [
        file_id
        for folder_id, below in places
        for start in [key_of(below)]
        for file_id, path in _paths_like(db, folder_id, _like(below))
        if path.startswith(start)
    ]
    if scope.clearance >= Level.SECRET:
        return set(found)
    visible = "SELECT f.id FROM json_each(?) CROSS JOIN note_files f ON f.id = value AND f.level <= ?"
    return set(_ids(db, visible, [json.dumps(found), scope.clearance]).tolist())


def _roots(db: Connection, scope: Scope) -> list[tuple[int, PurePath]]:
    rows = db.execute("SELECT id, path FROM note_folders")
    return [(folder_id, PurePath(root)) for folder_id, root in rows if folder_id in scope.folder_ids]


def _places(db: Connection, scope: Scope, whole_path: str) -> list[_Place]:
    """It may lie in a root, or hold several."""
    path = PurePath(whole_path if "\0" in whole_path else os.path.realpath(whole_path))
    places = []
    for folder_id, root in _roots(db, scope):
        if all(key_of(own) == key_of(given) for own, given in zip(root.parts, path.parts, strict=False)):
            places.append(_Place(folder_id, "".join(f"{part}/" for part in path.parts[len(root.parts) :])))
    return places


def _in_folder(db: Connection, scope: Scope, folder: str, cwd: str | None) -> set[int]:
    """The first reading that holds a note: below a root, from the working folder, or from a root's own name."""
    parts = [part for part in folder.replace("\\", "/").split("/") if part not in ("", ".")]
    below, roots = [f"{part}/" for part in parts], _roots(db, scope)
    from_roots = [_Place(folder_id, "".join(below)) for folder_id, _ in roots]
    by_name = [
        _Place(i, "".join(below[1:])) for i, root in roots if parts and key_of(root.name) == key_of(parts[0])
    ]
    path = PurePath(cwd or "", folder if "\0" in folder else expanded(folder))
    on_disk = _places(db, scope, str(path)) if path.is_absolute() else []
    is_path = folder.startswith((".", "~")) or PurePath(folder).is_absolute()
    readings = [on_disk, from_roots] if is_path else [from_roots, on_disk, by_name]
    return next(filter(None, (_at(db, scope, places) for places in readings)), set())


def why_nothing_passes(db: Connection, scope: Scope, wanted: Filter, cwd: str | None) -> list[str]:
    """Each part of the filter that names nothing which the caller may see, or else that they never meet."""

    def is_void(part: Filter) -> bool:
        return narrow(db, scope, part, cwd).is_empty

    causes = [say("filter.no_such_tag", tag=tag) for tag in wanted.tags if is_void(Filter(tags=(tag,)))]
    causes += [
        say("filter.no_such_path", path=part) for part in wanted.paths if is_void(Filter(paths=(part,)))
    ]
    if wanted.folder and is_void(Filter(folder=wanted.folder)):
        causes.append(say("filter.no_such_folder", folder=wanted.folder))
        if alike := _folders_like(db, scope, wanted.folder):
            causes.append(say("filter.perhaps", names=alike))
    if wanted.project and not _project(db, scope, wanted.project):
        causes.append(say("filter.no_such_project", name=wanted.project))
    return causes or [say("filter.nothing_passes")]


def _folders_like(db: Connection, scope: Scope, typed: str) -> list[str]:
    rows = db.execute(
        """SELECT DISTINCT rtrim(path, replace(path, '/', '')) FROM note_files
           WHERE folder_id IN (SELECT value FROM json_each(?)) AND level <= ? AND skipped IS NULL""",
        (json.dumps(scope.folder_ids), scope.clearance),
    )
    nested = (PurePath(folder) for (folder,) in rows)
    folders = sorted(
        {above.as_posix() for folder in nested for above in (folder, *folder.parents) if above.name}
    )
    names = {folder: key_of(PurePath(folder).name) for folder in folders}
    close = get_close_matches(key_of(PurePath(typed).name), set(names.values()), 1, 0.75)
    return [folder for folder, name in names.items() if name in close][:SUGGESTIONS]
