"""Store a note's names, links, tags, properties and tasks, and keep every link's target right."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from memloft.notes.names import key_of, last_part, without_suffix
from memloft.notes.resolving import TARGET_COLUMNS, Resolver
from memloft.notes.structure import Structure
from memloft.settings.levels import Level
from memloft.store.connection import Connection

_TARGETS = ", ".join(TARGET_COLUMNS.values())


@dataclass
class Relinking:
    """The changes of one transaction to one folder. `finish` must end it."""

    db: Connection
    folder_id: int
    _names: set[str] = field(default_factory=set)
    _files: set[int] = field(default_factory=set)
    _targets: set[int | None] = field(default_factory=set)

    def clear(self, file_id: int) -> None:
        db = self.db
        names = db.execute("DELETE FROM note_names WHERE file_id = ? RETURNING name", (file_id,)).fetchall()
        if not names:  # it has never had a structure
            return
        self._names.update(name for (name,) in names)
        for targets in db.execute(
            f"DELETE FROM note_links WHERE file_id = ? RETURNING {_TARGETS}", (file_id,)
        ):
            self._targets.update(targets)
        for table in ("note_tags", "note_properties", "note_tasks"):
            db.execute(f"DELETE FROM {table} WHERE file_id = ?", (file_id,))

    def write(self, file_id: int, path: str, level: Level, structure: Structure) -> None:
        def insert(table: str, rows: list[tuple[object, ...]]) -> None:
            if rows:
                self.db.executemany(
                    f"INSERT OR IGNORE INTO {table} VALUES (?{', ?' * (len(rows[0]) - 1)})", rows
                )

        def placed(is_comment: bool) -> tuple[int, int]:
            return file_id, int(Level.COMMENT if is_comment else level)

        aliases = {key_of(without_suffix(name)) for name in structure.names} - {last_part(path), ""}
        names = [(last_part(path), ""), *((last_part(alias), alias) for alias in aliases)]
        insert("note_names", [(file_id, *name) for name in names])
        insert("note_tags", [(file_id, key_of(tag), tag) for tag in structure.tags])
        insert("note_properties", [(*placed(row.is_comment), *row[:-1]) for row in structure.properties])
        insert("note_tasks", [(*placed(row.is_comment), *row[:-1]) for row in structure.tasks])
        insert(
            "note_links (file_id, level, line, kind, target, anchor, words, name)",
            [(*placed(link.is_comment), *link[:-1], last_part(link.target)) for link in structure.links],
        )
        self._names.update(name for name, _ in names)
        self._files.add(file_id)

    def finish(self) -> set[int]:
        """Resolve the links that the changes can bear on. Returns the notes whose backlinks may differ."""
        links = self.db.execute(
            f"""SELECT l.id, l.name, l.kind, l.target, f.path, {_TARGETS}
                FROM note_links l CROSS JOIN note_files f ON f.id = l.file_id AND f.folder_id = ?
                WHERE l.id IN (
                    SELECT n.id FROM json_each(?) CROSS JOIN note_links n ON n.name = value
                    UNION SELECT n.id FROM json_each(?) CROSS JOIN note_links n ON n.file_id = value)""",
            (self.folder_id, json.dumps(list(self._names)), json.dumps(list(self._files))),
        ).fetchall()
        resolver = Resolver(self.db, self.folder_id, (link["name"] for link in links))
        changed = []
        for link_id, _, kind, target, source, *before in links:
            now: list[int | None] = []
            for level in reversed(TARGET_COLUMNS):
                is_hopeless = now and now[0] is None  # fewer notes cannot hold what more did not
                is_relative = kind == "markdown"
                now.insert(
                    0,
                    None if is_hopeless else resolver.resolve(target, source, level, is_relative=is_relative),
                )
            if now != before:
                changed.append((*now, link_id))
                self._targets.update(now, before)
        self.db.executemany(f"UPDATE note_links SET ({_TARGETS}) = (?, ?, ?) WHERE id = ?", changed)
        return {file_id for file_id in self._targets | self._files if file_id is not None}


def stored_attachments(db: Connection, folder_id: int) -> set[str]:
    return {
        path for (path,) in db.execute("SELECT path FROM note_attachments WHERE folder_id = ?", (folder_id,))
    }


def change_attachments(db: Connection, folder_id: int, new: Iterable[str], gone: Iterable[str]) -> None:
    db.executemany(
        "DELETE FROM note_attachments WHERE folder_id = ? AND path = ?", ((folder_id, p) for p in gone)
    )
    db.executemany(
        "INSERT OR IGNORE INTO note_attachments SELECT id, ?, ? FROM note_folders WHERE id = ?",
        ((path, last_part(path), folder_id) for path in new),
    )
