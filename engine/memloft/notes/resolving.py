"""Which note a link leads to, by Obsidian's rules."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from memloft.notes.names import key_of, last_part, without_suffix
from memloft.settings.levels import Level
from memloft.store.connection import Connection

# A link is resolved among the notes of each clearance, so that a hidden note cannot take it from a visible one.
TARGET_COLUMNS = {
    Level.PUBLIC: "public_target_id",
    Level.PERSONAL: "personal_target_id",
    Level.SECRET: "target_id",
}


def target_column(clearance: Level) -> str:
    return TARGET_COLUMNS[min(clearance, Level.SECRET)]


class _Named(NamedTuple):
    file_id: int
    path: str
    key: str
    level: int
    alias: str
    is_copy: bool


class Resolver:
    """For links whose `last_part` is one of `names`."""

    def __init__(self, db: Connection, folder_id: int, names: Iterable[str]) -> None:
        self._named: dict[str, list[_Named]] = defaultdict(list)
        self._at: dict[str, list[_Named]] = defaultdict(list)
        for name, file_id, path, level, alias, copy in db.execute(
            """SELECT n.name, f.id, f.path, f.level, n.alias, f.copy
               FROM json_each(?) CROSS JOIN note_names n ON n.name = value
               CROSS JOIN note_files f ON f.id = n.file_id AND f.folder_id = ? ORDER BY length(f.path), f.path""",
            (json.dumps(sorted(set(names))), folder_id),
        ):
            named = _Named(file_id, path, key_of(without_suffix(path)), level, alias, bool(copy))
            self._named[name].append(named)
            if not alias:
                self._at[named.key].append(named)

    def resolve(self, target: str, source: str, clearance: Level, *, is_relative: bool = False) -> int | None:
        """`source` is the linking note's path. A Markdown link is relative to it before anything else."""
        wanted, folder = key_of(without_suffix(target.strip())), key_of(posixpath.dirname(source))
        beside = posixpath.normpath(posixpath.join(folder, wanted))
        is_explicit = wanted.startswith(("./", "../", "/"))
        places = (
            [beside.lstrip("/")] if is_explicit else [beside, wanted] if is_relative else [wanted, beside]
        )
        for place in places:
            if there := [named for named in self._at.get(place, ()) if named.level <= clearance]:
                return min(there, key=lambda named: not named.path.endswith(target)).file_id
        if is_explicit:
            return None
        fitting = (
            named
            for named in self._named.get(last_part(target), ())
            if named.level <= clearance
            and not named.is_copy
            and (named.alias == wanted if named.alias else named.key.endswith(f"/{wanted}"))
        )
        best = min(fitting, key=lambda n: (bool(n.alias), not n.key.startswith(f"{folder}/")), default=None)
        return best.file_id if best else None
