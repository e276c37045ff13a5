"""Which project a working directory belongs to."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from memloft.errors import InputError
from memloft.store.connection import Connection
from memloft.store.files import expanded
from memloft.text.fold import fold

_POINTER_BYTES = 8192


class Project(msgspec.Struct, frozen=True):
    key: str
    name: str


def project_of(cwd: str) -> Project:
    """The repository around `cwd`, whichever worktree it is in; outside git, the folder itself."""
    root = _project_root(_resolve(cwd))
    return Project(key=str(root), name=root.name or str(root))


def is_in_a_repository(cwd: str) -> bool:
    folder = _resolve(cwd)
    return any(map(_repository_at, (folder, *folder.parents)))


def is_excluded(cwd: str, patterns: Sequence[str]) -> bool:
    """Whether a folder path, project name or glob among the patterns covers `cwd`."""
    if not patterns:
        return False
    folder = _resolve(cwd)
    around = [folder, *folder.parents]
    # Enclosing repositories count too, so that a submodule is excluded with its parent.
    roots = {_project_root(folder), *filter(None, map(_repository_at, around))}
    places = {*around, *roots, *(parent for root in roots for parent in root.parents)}
    return any(_covers(pattern.strip(), roots, places) for pattern in patterns if pattern.strip())


def _covers(pattern: str, roots: set[Path], places: set[Path]) -> bool:
    pattern = pattern.rstrip("/" + os.sep) or pattern
    if not pattern.startswith("~") and "/" not in pattern and os.sep not in pattern:
        names = {name.casefold() for root in roots for name in (root.name, root.name.removesuffix(".git"))}
        wanted = pattern.casefold()
        return any(name == wanted or fnmatchcase(name, wanted) for name in names)
    path = _resolve(pattern)
    if path in places or _repository_at(path) in roots:
        return True
    # A relative pattern may match at any depth: the host's own working directory is arbitrary.
    glob = str(path) if pattern.startswith("~") or Path(pattern).is_absolute() else str(Path("*", pattern))
    globs = {os.path.normcase(form) for form in (glob, glob.removesuffix(os.sep + "**"))}
    return any(fnmatchcase(os.path.normcase(place), form) for place in places for form in globs)


def _resolve(path: str | Path) -> Path:
    try:
        return Path(path).expanduser().resolve()
    except (OSError, RuntimeError, ValueError):  # a symlink loop, an unknown ~user, a NUL
        return Path(os.path.normpath(path))


def _project_root(folder: Path) -> Path:
    return next(filter(None, map(_repository_at, (folder, *folder.parents))), folder)


def _repository_at(folder: Path) -> Path | None:
    """The main working tree or bare repository, if `folder` is the top of one of its checkouts."""
    pointer = _first_line(folder / ".git")
    if pointer.startswith("gitdir:"):
        git_dir = _resolve(folder / pointer.removeprefix("gitdir:").strip())
        if common := _first_line(git_dir / "commondir"):
            return _main_tree(_resolve(git_dir / common))
        if git_dir.parent.name == "worktrees":  # pruned or unreadable, but its path still tells
            return _main_tree(git_dir.parent.parent)
        return _main_tree(git_dir)
    if _is_git_dir(folder / ".git"):
        return folder
    return _main_tree(folder) if _is_git_dir(folder) else None


def _main_tree(git_dir: Path) -> Path:
    if git_dir.name == ".git":
        return git_dir.parent
    # A submodule's repository lies inside its parent's, and its configuration names the checkout.
    for line in _read(git_dir / "config").splitlines():
        name, _, value = line.partition("=")
        if name.strip() == "worktree":
            return _resolve(git_dir / value.strip().strip('"'))
    # The layout of a hidden bare clone with its worktrees beside it.
    return git_dir.parent if git_dir.name == ".bare" else git_dir


def _is_git_dir(folder: Path) -> bool:
    return bool(_first_line(folder / "HEAD") and _first_line(folder / "config"))


def _first_line(file: Path) -> str:
    return _read(file).partition("\n")[0].strip()


def _read(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            return os.fsdecode(stream.read(_POINTER_BYTES))
    except (OSError, ValueError):
        return ""


def known_project_key(db: Connection, project: str) -> str:
    """The key of a project that has memories, by its name or by any folder inside it."""
    known = dict(
        db.execute("SELECT DISTINCT project_key, project FROM memory_items WHERE project IS NOT NULL")
    )
    named = [key for key, name in known.items() if fold(name) == fold(project)]
    if len(named) > 1:
        raise InputError(f"Several projects are named {project!r}: {', '.join(named)}. Give the folder.")
    # A mistyped name must not be taken for a folder inside the current project.
    is_folder = expanded(project).is_dir()
    key = named[0] if named else project_of(project).key if is_folder else project
    if key not in known:
        raise InputError(f"No memory belongs to the project {project!r}.")
    return str(key)
