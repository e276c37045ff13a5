"""The `projects` table: which known project a repository is, however it was moved or cloned."""

import json
import secrets
from pathlib import Path

from msgspec import Struct

from memloft.errors import InputError
from memloft.memories.repository import Repository, repository_around
from memloft.memories.rows import move_to_project
from memloft.messages import say
from memloft.store.connection import Connection
from memloft.store.files import expanded
from memloft.text.fold import fold

ALL_PROJECTS = "*"


class Project(Struct):
    key: str
    name: str
    remote: str | None
    first_commit: str | None
    paths: list[str]

    @property
    def identities(self) -> list[str]:
        return [name for name in (self.key, self.remote, self.first_commit, *self.paths) if name]

    @property
    def own_identities(self) -> list[str]:
        """Those that no fork has: a fork shares the first commit, and its folder may once have been a clone."""
        return [name for name in (self.key, self.remote or self.first_commit, *self.paths[:1]) if name]


def every_project(db: Connection) -> list[Project]:
    rows = db.execute("SELECT key, name, remote, first_commit, paths FROM projects ORDER BY name, key")
    return [
        Project(key, name, remote, commit, json.loads(paths)) for key, name, remote, commit, paths in rows
    ]


def project_names(db: Connection) -> dict[str | None, str]:
    return dict(db.execute("SELECT key, name FROM projects"))


def _matches(known: list[Project], repository: Repository) -> list[Project]:
    """More than one only if two projects have turned out to be the same."""
    here = [
        p
        for p in known
        if repository.folder in p.paths and _is_still(p, repository) and not _is_fork(p, repository)
    ]
    clones = [p for p in known if p.remote and p.remote == repository.remote and p not in here]
    if here or clones:
        return here + clones
    related = [
        p
        for p in known
        if p.first_commit and p.first_commit == repository.first_commit and not _is_fork(p, repository)
    ]
    return sorted(related, key=lambda project: project.remote is not None)[:1]


def _is_fork(project: Project, repository: Repository) -> bool:
    """A fork has a remote of its own, while the original still exists with another or with none."""
    if not repository.remote or repository.remote == project.remote:
        return False
    original = next(filter(_exists, project.paths), repository.folder)
    if original == repository.folder:
        return False
    checkout = repository_around(original)
    return checkout is None or checkout.remote != repository.remote


def _is_still(project: Project, repository: Repository) -> bool:
    """Its folder may hold another repository by now."""
    if not project.first_commit or (project.remote and project.remote == repository.remote):
        return True
    return project.first_commit == repository.first_commit or repository.may_hold(project.first_commit)


def _exists(path: str) -> bool:
    return Path(path).is_dir()


def key_of(db: Connection, repository: Repository) -> str | None:
    return next((project.key for project in _matches(every_project(db), repository)), None)


def folders_of(db: Connection, repository: Repository) -> list[str]:
    """Everywhere that its project is or has been."""
    return [folder for project in _matches(every_project(db), repository) for folder in project.paths]


def project_key_at(db: Connection, cwd: str | None) -> str | None:
    """None outside a repository, and in one that has no memories yet."""
    if not cwd:
        return None
    if repository := repository_around(cwd):
        return key_of(db, repository)
    # An imported or upgraded store may have projects that are plain folders.
    return next((project.key for project in every_project(db) if cwd in project.paths), None)


def enter(db: Connection, repository: Repository) -> str:
    """The key of its project, which is added or brought up to date. The caller is inside a write."""
    known = every_project(db)
    project, *twins = _matches(known, repository) or [
        Project(secrets.token_hex(6), repository.name, None, None, [])
    ]
    for twin in twins:
        project.paths += twin.paths
        _absorb(db, project.key, twin.key)
    for other in known:
        if other is not project and other not in twins and repository.folder in other.paths:
            other.paths.remove(repository.folder)
            _put(db, other)
    if repository.folder not in project.paths:
        if _exists(repository.folder) and not any(map(_exists, project.paths)):  # it has moved
            project.name = repository.name
        project.paths.append(repository.folder)
    if not (project.first_commit and project.remote and project.remote == repository.remote):
        project.first_commit = repository.first_commit or project.first_commit
    project.remote = repository.remote or project.remote
    _put(db, project)
    return project.key


def _put(db: Connection, project: Project) -> None:
    db.execute(
        "INSERT OR REPLACE INTO projects VALUES (?, ?, ?, ?, ?)",
        (project.key, project.name, project.remote, project.first_commit, json.dumps(project.paths)),
    )


def _absorb(db: Connection, key: str, twin_key: str) -> None:
    move_to_project(db, key, twin_key)
    db.execute("DELETE FROM projects WHERE key = ?", (twin_key,))


def drop_unused_projects(db: Connection) -> None:
    db.execute(
        """DELETE FROM projects
           WHERE key NOT IN (SELECT project_key FROM memory_items WHERE project_key IS NOT NULL)
             AND NOT EXISTS (SELECT 1 FROM memory_items WHERE instr(origins, json_quote(projects.key)))"""
    )


def project_named(db: Connection, typed: str) -> Project:
    if project := find_project(db, typed):
        return project
    raise InputError(say("memories.no_such_project", name=typed))


def find_project(db: Connection, typed: str) -> Project | None:
    """By its name, or by any folder inside it."""
    known = every_project(db)
    named = [project for project in known if fold(project.name) == fold(typed)]
    if len(named) > 1:
        folders = ", ".join(project.paths[-1] if project.paths else project.key for project in named)
        raise InputError(say("memories.ambiguous_project", name=typed, folders=folders))
    # A mistyped name must not be taken for a folder inside the current project.
    key = project_key_at(db, str(expanded(typed).absolute())) if not named and _is_folder(typed) else None
    for project in named or known:
        if named or project.key == key or (key is None and typed in project.identities):
            return project
    return None


def chosen_project_key(db: Connection, typed: str) -> str | None:
    """For a memory that is put in a project, or with "*" in all. The caller is inside a write."""
    if typed == ALL_PROJECTS:
        return None
    is_name = any(fold(project.name) == fold(typed) for project in every_project(db))
    repository = repository_around(typed) if not is_name and _is_folder(typed) else None
    return enter(db, repository) if repository else project_named(db, typed).key


def _is_folder(typed: str) -> bool:
    return bool(typed) and "\0" not in typed and len(typed) < 1000 and expanded(typed).is_dir()
