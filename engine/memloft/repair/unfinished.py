"""Finish what a process that was killed had begun."""

from filelock import Timeout

from memloft.errors import StoreError
from memloft.notices import notice
from memloft.store.database import Store


def finish_interrupted_work(store: Store) -> None:
    home = store.home
    if not (home.next_key_file.exists() or home.unfinished_forgetting.exists()) or not home.is_writable:
        return
    from memloft.memories.traces import wipe_traces
    from memloft.repair.rotate import finish_rotation

    try:
        with home.lock("backups").acquire(timeout=0):
            if finish_rotation(store):
                notice("An interrupted key rotation is now finished. `memloft key export` shows the new key.")
            for copy in wipe_traces(store) if home.unfinished_forgetting.exists() else ():
                notice(copy.describe())
    except Timeout:  # whoever began it is still at work
        return
    except (StoreError, OSError) as error:  # the store works meanwhile
        notice(f"Interrupted work could not be finished. {error}")
