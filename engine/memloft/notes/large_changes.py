"""When many notes change, the keyword indexes are merged and their terms counted once, at the end."""

from collections.abc import Sequence

from memloft.notes.rows import notes_stamp
from memloft.progress import Progress, unreported
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.keyword_index import NOTE_INDEX, PUBLIC_INDEX
from memloft.store.term_counts import counted_through, is_counting_put_off, recount_some

# Going through the whole index costs less than keeping it in order, from this much text and this share of it all.
LARGE_BYTES, LARGE_SHARE = 500_000, 1 / 8


def is_large_change(store: Store, file_sizes: Sequence[int]) -> bool:
    if sum(file_sizes) < LARGE_BYTES:
        return False
    with store.read() as db:
        (stored,) = db.execute("SELECT total(size) FROM note_files WHERE skipped IS NULL").fetchone()
    return bool(sum(file_sizes) >= LARGE_SHARE * stored)


def settle_some(db: Connection) -> bool:
    """A step of the merge, or after that of the recount. False when no other is left."""
    is_merging = is_counting_put_off(db) and (NOTE_INDEX.merge_some(db) or PUBLIC_INDEX.merge_some(db))
    return is_merging or recount_some(db)


def settle_index(store: Store, progress: Progress = unreported) -> None:
    """Do what a large change has put off, also if its process was killed."""
    with store.read() as db:
        is_unfinished, stamp = counted_through(db) is not None, notes_stamp(db)
    while is_unfinished:
        store.let_others_write()
        with store.write(durable=False) as db:
            if notes_stamp(db) != stamp:  # another process is writing notes, and will settle the index itself
                return
            is_unfinished = settle_some(db)
        progress("Merging the index", int(not is_unfinished), 1)
