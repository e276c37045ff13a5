"""Whether a file's pages are as they were written, and hold together."""

from memloft.errors import StoreDamagedError
from memloft.messages import message_of, say
from memloft.store.connection import Connection, driver, failed_pages, is_damage
from memloft.store.database import Store
from memloft.store.files import companions

_MOST_NAMED = 3


def _in_brief(complaints: list[str]) -> str:
    more = len(complaints) - _MOST_NAMED
    rest = [say("repair.and_more", more=more)] if more > 0 else []
    return say("repair.complaints", complaints=complaints[:_MOST_NAMED] + rest)


def cipher_damage(db: Connection) -> str | None:
    failed = failed_pages(db)
    # The check takes no lock, so it may catch a page while a checkpoint is writing it.
    failed = failed and failed & failed_pages(db)
    return _in_brief(sorted(failed)) if failed else None


def structure_damage(db: Connection) -> str | None:
    try:
        complaints = [" ".join(line.split()) for (line,) in db.execute("PRAGMA integrity_check")]
        complaints += [
            say("repair.orphan_row", table=row[0]) for row in db.execute("PRAGMA foreign_key_check")
        ]
    except driver.Error as error:
        if not is_damage(error):
            raise
        return message_of(error)
    return None if complaints == ["ok"] else _in_brief([line for line in complaints if line != "ok"])


def store_damage(store: Store) -> str | None:
    """The caller holds the `backups` lock, if it can be had, so that the key does not change meanwhile."""
    home = store.home
    try:
        # Until the WAL has been played into it, the file may rightly hold blank or outdated pages.
        is_whole = store.empty_wal() if home.is_writable else not companions(home.database)[0].exists()
        store.reconnect()  # cached pages would hide what has happened to the file
        with store.read() as db:
            damage = (cipher_damage(db) if is_whole else None) or structure_damage(db)
    except StoreDamagedError as error:
        damage = str(error.__cause__ or error)
    store.reconnect()
    return damage
