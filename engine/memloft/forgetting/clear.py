"""Remove every memory at once."""

import math
import shutil
from pathlib import Path

from memloft.backups.files import damaged_stores, unreachable_folders
from memloft.backups.scrub import Unreached, backups_of
from memloft.backups.take import take_backup
from memloft.forgetting.forget import Removed, leaving_no_trace
from memloft.memories import conversations, rows, turns
from memloft.memories.projects import drop_unused_projects
from memloft.messages import say
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.files import remove_database


def _empty_the_pool(store: Store, db: Connection) -> int:
    store.home.unfinished_forgetting.touch()
    count = rows.delete_all(db)
    conversations.drop_recalls(db, math.inf)
    turns.drop_old(db, math.inf, math.inf)
    drop_unused_projects(db)
    return count


def clear(store: Store, backup_folder: Path) -> Removed:
    """Nothing is marked as forgotten, so the backup that is taken first can bring it all back.

    The receipts of captured turns stay, or a back-fill would bring the talk back unasked.
    """
    with leaving_no_trace(store), store.write() as db:
        if rows.is_empty(db):
            return Removed(0, [])  # a backup of nothing would become the latest one
        backup = take_backup(store.home, db, store.key, backup_folder, "clear")
        count = _empty_the_pool(store, db)
    return Removed(count, [], backup)


def clear_everywhere(store: Store) -> Removed:
    home, left = store.home, []
    with leaving_no_trace(store) as unreached:
        with store.write() as db:
            count = _empty_the_pool(store, db)
            turns.drop_receipts(db)  # their plain hashes could confirm a guess
            conversations.keep_only_switches(db)
        for path in [*(Path(backup.path) for backup in backups_of(store)), *damaged_stores(home)]:
            try:
                shutil.rmtree(path) if path.is_dir() else remove_database(path)
            except OSError as error:
                left.append(Unreached(str(path), say("memories.undeletable", cause=error.strerror)))
    reason = say("memories.delete_backups_later")
    left += [Unreached(str(folder), reason) for folder in unreachable_folders(home)]
    return Removed(count, list({copy.path: copy for copy in unreached + left}.values()))
