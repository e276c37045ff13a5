"""Which git repository a working directory lies in, and what that repository is recognised by."""

import os
import re
import subprocess
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

_POINTER_BYTES = 8192
_CONFIG_BYTES = 1024 * 1024
_GIT_SECONDS = 5
_REMOTE = re.compile(r'^\s*\[remote "(.*)"\][^\[]*?^\s*url\s*=\s*"?(.*?)"?\s*$', re.MULTILINE | re.IGNORECASE)
_ADDRESS = re.compile(
    r"(?:(?!file:)[a-z+]+://(?:.*@)?([^/:@]+)(?::\d*)?/|(?:[^/]*@)?([^/\\:@]{2,}):(?!//))([^?#]*)"
)


@dataclass(frozen=True)
class Repository:
    """As another store described it. One on this machine is a `Checkout`."""

    name: str
    folder: str
    remote: str | None = None
    stated_commit: str | None = None

    @property
    def first_commit(self) -> str | None:
        return self.stated_commit

    def may_hold(self, commit: str) -> bool:
        return self.stated_commit is None

    @property
    def identities(self) -> list[str]:
        # Forks share their first commit.
        return [name for name in (self.folder, self.remote or self.first_commit) if name]


@dataclass(frozen=True)
class Checkout(Repository):
    git_dir: Path = Path()

    @property
    def first_commit(self) -> str | None:
        """Asked for only when needed, since git has to walk the whole history."""
        try:
            # A repository that is made again in the same place has a newer configuration.
            return _first_commit(self.git_dir, (self.git_dir / "config").stat().st_mtime_ns)
        except (OSError, LookupError):
            return None

    def may_hold(self, commit: str) -> bool:
        """An amended first commit is still among the objects."""
        is_absent = _git(self.git_dir, "cat-file", "--batch-check", given=commit).endswith("missing")
        return not is_absent or (self.git_dir / "shallow").exists()


def _git(git_dir: Path, *arguments: str, given: str = "") -> str:
    """Empty if git is missing, slow or has no answer. The project is then known by its remote or folder."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", f"--git-dir={git_dir}", *arguments],
            input=given.encode(),
            capture_output=True,
            timeout=_GIT_SECONDS,
            env=environment | {"GIT_NO_LAZY_FETCH": "1"},
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace").strip()


@lru_cache(maxsize=64)
def _first_commit(git_dir: Path, configured_at: int) -> str:
    """Raises LookupError while there is none, so that this is not cached."""
    if (git_dir / "shallow").exists():
        raise LookupError("A shallow clone does not have its first commit.")
    return _git(git_dir, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--").split()[-1]


def normalised_remote(url: str) -> str | None:
    """Host and path, the same over SSH and HTTPS, and never with credentials. None for a local path."""
    address = _ADDRESS.match(url.casefold())
    return address and f"{address[1] or address[2]}/{address[3].strip('/').removesuffix('.git')}"


def repository_around(cwd: str | None) -> Checkout | None:
    """The same in each of its worktrees."""
    if not cwd:
        return None
    folder = _resolve(cwd)
    root = next(filter(None, map(_repository_at, (folder, *folder.parents))), None)
    return _checkout(root) if root else None


def _checkout(root: Path) -> Checkout:
    pointer = _first_line(root / ".git")
    git_dir = (
        root / pointer.removeprefix("gitdir:").strip() if pointer.startswith("gitdir:") else root / ".git"
    )
    git_dir = root if _is_git_dir(root) else git_dir
    remotes = dict(_REMOTE.findall(_read(git_dir / "config", _CONFIG_BYTES)))
    remote = normalised_remote(remotes.get("origin") or next(iter(remotes.values()), ""))
    return Checkout(root.name or str(root), str(root), remote, git_dir=git_dir)


def is_excluded(cwd: str, patterns: Sequence[str]) -> bool:
    """Whether a folder path, project name or glob among the patterns covers `cwd`."""
    if not patterns:
        return False
    folder = _resolve(cwd)
    around = [folder, *folder.parents]
    # Enclosing repositories count too, so that a submodule is excluded with its parent.
    roots = set(filter(None, map(_repository_at, around)))
    places = {*around, *roots, *(parent for root in roots for parent in root.parents)}
    remotes = {remote for root in roots if (remote := _checkout(root).remote)}
    names = {place.name.removesuffix(".git") for place in roots or around}
    names |= {remote.rpartition("/")[2] for remote in remotes}

    def covers(pattern: str) -> bool:
        pattern = pattern.rstrip("/" + os.sep) or pattern
        if not pattern.startswith("~") and "/" not in pattern and os.sep not in pattern:
            wanted = _comparable(pattern)
            is_named = any(_comparable(place.name) == wanted for place in places)
            return is_named or any(fnmatchcase(_comparable(name), wanted) for name in names)
        path = _resolve(pattern)
        if (root := _repository_at(path)) and (root in roots or _checkout(root).remote in remotes):
            return True
        # A relative pattern may match at any depth: the host's own working directory is arbitrary.
        glob = (
            str(path) if pattern.startswith("~") or Path(pattern).is_absolute() else str(Path("*", pattern))
        )
        globs = {_comparable(form) for form in (glob, glob.removesuffix(os.sep + "**"))}
        spelt = {_comparable(str(place)) for place in places}
        return _comparable(str(path)) in spelt or any(fnmatchcase(s, form) for s in spelt for form in globs)

    return any(covers(pattern.strip()) for pattern in patterns if pattern.strip())


def _comparable(path: str) -> str:
    """macOS and Windows take a path in any case, and macOS in either Unicode form."""
    return unicodedata.normalize("NFC", os.path.normcase(path).casefold())


def _resolve(path: str | Path) -> Path:
    try:
        return Path(path).expanduser().resolve()
    except (OSError, RuntimeError, ValueError):  # a symlink loop, an unknown ~user, a NUL
        return Path(os.path.normpath(path))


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


def _read(file: Path, most_bytes: int = _POINTER_BYTES) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            return os.fsdecode(stream.read(most_bytes))
    except (OSError, ValueError):
        return ""
