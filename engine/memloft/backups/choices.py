"""What the user has chosen, as against what is remembered. A restore takes none of it back.

Settings, folders and conversations' switches are left whole, so a setting that is added later is safe too.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from memloft.backups.files import Backup
from memloft.backups.snapshot import insert_rows, opened_snapshot
from memloft.errors import StoreError
from memloft.settings.settings import Settings
from memloft.store.connection import Connection, Row

CHOICE_TABLES = ("settings", "added_folders", "conversations")
Choices = dict[str, list[Row]]

_EXCLUSIONS = {"exclude": Settings().exclude, "memory.excludeProjects": Settings().memory.exclude_projects}
_VERSIONS = "SELECT uid, replaced_by, blocked FROM memory_items"


def choices_in(db: Connection) -> Choices:
    return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in CHOICE_TABLES}


def adopt(db: Connection, theirs: Choices) -> None:
    """Take from another store what this one lacks. Exclusions add up, and no switch is turned on."""
    own = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM settings")}
    # Backups stay on this machine, and another map's owners may be guests in this one.
    left = {"backup.folder", *own, *(["ownerIds"] if own.get("sessionMap") else [])}
    for key, encoded in theirs["settings"]:
        value = json.loads(encoded)
        if key in _EXCLUSIONS:
            insert_rows(db, "settings", [(key, _joined(own.get(key, _EXCLUSIONS[key]), value))])
        elif key not in left and value is not True:
            insert_rows(db, "settings", [(key, encoded)])
    folders = {path: globs for path, *globs in db.execute("SELECT path, exclude, include FROM added_folders")}
    for path, exclude, include in theirs["added_folders"]:
        own_exclude, include = folders.get(path, ("[]", include))
        excluded = _joined(json.loads(own_exclude), json.loads(exclude))
        insert_rows(db, "added_folders", [(path, excluded, include)])
    switches = db.execute("SELECT * FROM conversations").fetchall()
    insert_rows(db, "conversations", [*theirs["conversations"], *switches])


def _joined(own: Iterable[str], theirs: Iterable[str]) -> str:
    return json.dumps(list(dict.fromkeys([*own, *theirs])))


def versions_in(db: Connection) -> list[Row]:
    return db.execute(_VERSIONS).fetchall()


def _current_versions(versions: Iterable[Row]) -> dict[str, Row]:
    by_uid = {row["uid"]: row for row in versions}
    current: dict[str, Row] = {}
    for uid, row in by_uid.items():
        passed = {uid}
        while row["replaced_by"] in by_uid and row["replaced_by"] not in passed:
            row = by_uid[row["replaced_by"]]
            passed.add(row["uid"])
        current[uid] = row
    return current


def blocks_among(versions: Iterable[Row]) -> dict[str, bool]:
    """A block on a memory stands for its earlier versions too."""
    return {uid: bool(row["blocked"]) for uid, row in _current_versions(versions).items()}


def latest_blocks(
    held: Iterable[Row], returning: Connection, newest_first: Iterable[Backup], keys: Sequence[bytes]
) -> dict[str, bool]:
    """Of a memory that the store no longer holds, the newest backup that has it knows best."""
    blocks, wanted = blocks_among(held), {row["uid"] for row in versions_in(returning)}
    for backup in newest_first:
        if wanted <= blocks.keys():
            break
        with suppress(StoreError), opened_snapshot(Path(backup.path), keys) as copy:
            blocks = blocks_among(versions_in(copy)) | blocks
    return blocks


def block_again(db: Connection, blocks: dict[str, bool]) -> None:
    blocked = {row["uid"] for uid, row in _current_versions(versions_in(db)).items() if blocks.get(uid)}
    db.executemany("UPDATE memory_items SET blocked = 1 WHERE uid = ?", ((uid,) for uid in blocked))
