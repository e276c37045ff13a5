"""Keep a repository excluded after it has left the folder that `memory.excludeProjects` names."""

from collections.abc import Sequence
from pathlib import Path

from memloft.memories.projects import folders_of
from memloft.memories.repository import is_excluded, repository_around
from memloft.store.connection import Connection
from memloft.store.files import expanded

# An excluded repository has no memories and so no project, which is why its place is noted apart.
_FACT = "excluded repository {}"


def is_or_was_excluded(db: Connection, cwd: str, patterns: Sequence[str]) -> bool:
    if is_excluded(cwd, patterns):
        return True
    if not patterns or not (repository := repository_around(cwd)):
        return False
    name = _FACT.format(repository.remote or repository.first_commit)
    noted = [folder for (folder,) in db.execute("SELECT value FROM store_facts WHERE name = ?", (name,))]
    here = Path(cwd).resolve()
    below = here.relative_to(repository.folder) if here.is_relative_to(repository.folder) else ""
    others = {*noted, *folders_of(db, repository)} - {repository.folder}
    return any(is_excluded(str(Path(folder, below)), patterns) for folder in others)


def note_excluded(db: Connection, patterns: Sequence[str], cwd: str | None = None) -> None:
    """The repositories that the patterns name, and the one at `cwd` if they cover it. The caller is in a write."""
    named = [str(path) for path in map(expanded, patterns) if path.is_absolute()]
    for folder in [*named, *([cwd] if cwd else [])]:
        if is_excluded(folder, patterns) and (repository := repository_around(folder)):
            db.executemany(
                "INSERT OR REPLACE INTO store_facts VALUES (?, ?)",
                [
                    (_FACT.format(name), repository.folder)
                    for name in filter(None, (repository.remote, repository.first_commit))
                ],
            )
