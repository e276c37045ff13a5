"""Remove every memory at once."""

import shutil
from pathlib import Path

from memloft.backups.files import damaged_stores, unreachable_folders
from memloft.backups.scrub import Unreached, backups_of
from memloft.backups.take import take_backup
from memloft.forgetting.forget import Removed, leaving_no_trace
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.files import remove_database
from memloft.store.vector_index import MEMORY_FOLDER, drop_unused_embeddings, remove_vectors


def _empty_the_pool(store: Store, db: Connection) -> int:
    """Table by table, which is far quicker than row by row."""
    store.home.unfinished_forgetting.touch()
    current = db.execute("SELECT id, text_hash FROM memory_items WHERE replaced_by IS NULL").fetchall()
    for statement in (
        "DELETE FROM memory_items",
        "INSERT INTO memory_index (memory_index) VALUES ('delete-all')",
        "DELETE FROM term_counts WHERE notes <= 0",
        "UPDATE term_counts SET memories = 0 WHERE memories <> 0",
        "UPDATE index_sizes SET items = 0, terms = 0 WHERE name = 'memories'",
        "DELETE FROM recall_events",
        "DELETE FROM turns",
        "DELETE FROM amendments",
        "DELETE FROM projects",
    ):
        db.execute(statement)
    remove_vectors(db, MEMORY_FOLDER, [row["id"] for row in current])
    drop_unused_embeddings(db, {row["text_hash"] for row in current})
    return len(current)


def clear(store: Store, backup_folder: Path) -> Removed:
    """Nothing is marked as forgotten, so the backup that is taken first can bring it all back.

    The receipts of captured turns stay, or a back-fill would bring the talk back unasked.
    """
    with leaving_no_trace(store), store.write() as db:
        if not db.execute("SELECT 1 FROM memory_items").fetchone():
            return Removed(0, [])  # a backup of nothing would become the latest one
        backup = take_backup(store.home, db, store.key, backup_folder, "clear")
        count = _empty_the_pool(store, db)
    return Removed(count, [], backup)


def clear_everywhere(store: Store) -> Removed:
    home, left = store.home, []
    with leaving_no_trace(store) as unreached:
        with store.write() as db:
            count = _empty_the_pool(store, db)
            db.execute("DELETE FROM capture_receipts")  # their plain hashes could confirm a guess
            db.execute("DELETE FROM conversations WHERE NOT capture_off")
        for path in [*(Path(backup.path) for backup in backups_of(store)), *damaged_stores(home)]:
            try:
                shutil.rmtree(path) if path.is_dir() else remove_database(path)
            except OSError as error:
                left.append(Unreached(str(path), f"It could not be deleted: {error.strerror}."))
    reason = "This backup folder is offline. When it is back, delete the backups in it."
    left += [Unreached(str(folder), reason) for folder in unreachable_folders(home)]
    return Removed(count, list({copy.path: copy for copy in unreached + left}.values()))
