"""Tell a user of dsh-memory, once, that its memories can come along."""

import contextlib

from memloft.hosts.dsh.dsh_memory_store import holds_a_store, usual_folder
from memloft.notices import notice
from memloft.store.home import Home

_MARKER = "dsh-memory-mentioned"


def mention_dsh_memory(home: Home) -> None:
    folder = usual_folder()
    with contextlib.suppress(OSError):  # a hint must not stop the engine
        if holds_a_store(folder) and mark_as_mentioned(home):
            notice(
                f"dsh-memory has a store in {folder}. To bring its memories along and leave it as it is: "
                f'memloft import "{folder}" --home "{home.folder}"'
            )


def mark_as_mentioned(home: Home) -> bool:
    """True for only one process, ever."""
    try:
        (home.folder / _MARKER).touch(mode=0o600, exist_ok=False)
    except OSError:
        return False
    return True
