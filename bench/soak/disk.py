"""A full disk and a read-only folder: each failure names its cause and the way back, and harms nothing.
Search and recall answer throughout.

Where a process may have mounts of its own, a small file system is really filled and really made read-only.
A limit on file size and a folder without write permission are tried everywhere.
"""

import contextlib
import logging
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from children import Child, Tell, fill, sentence, texts_in, warm_up

from memloft import Memloft, StoreError

NOBODY = 65534
_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def _attempts(notes: Path, chance: random.Random, kept: set[str]) -> dict[str, Callable[[Memloft], object]]:
    def save(loft: Memloft) -> None:
        for _ in range(30):
            kept.add(loft.save(sentence(chance, 100)).text)

    return {
        "backup": lambda loft: loft.backups.create(),
        "rotate": lambda loft: loft.key.rotate(),
        "restore": lambda loft: loft.backups.restore(loft.backups.create().name),
        "compact": lambda loft: loft.compact(),
        "index": lambda loft: loft.notes.add(notes),
        "save": save,
    }


def _suffer(
    name: str, home: Path, notes: Path, cause: str, fault: Callable[[], AbstractContextManager[object]]
) -> Iterator[str]:
    chance = random.Random(name)
    kept = {sentence(chance, 20) for _ in range(100)}
    with Memloft(home) as loft:
        fill(loft, kept)
        loft.sync()
    refused = []
    with fault():
        for action, attempt in _attempts(notes, chance, kept).items():
            try:
                with Memloft(home) as loft:
                    attempt(loft)
            except StoreError as error:
                refused.append(action)
                if cause not in str(error) or "memloft doctor" not in str(error):
                    yield f"{name}: {action} said: {error}"
        with Memloft(home) as loft:
            if cause == "read-only" and loft.status().writable:
                yield f"{name}: status was wrong"
            if loft.search(min(kept)).hits[0].text != min(kept):
                yield f"{name}: search was wrong"
            if [bool(loft.recall(min(kept), session="talk").text) for _ in range(2)] != [True, False]:
                yield f"{name}: a conversation was not given its memory exactly once"
    if not {"save", "backup"} <= set(refused):
        yield f"{name}: the fault had no effect"
    with Memloft(home) as loft:
        yield from (f"{name}: {finding.problem}" for finding in loft.doctor().findings)
        if lost := kept - texts_in(loft):
            yield f"{name}: {len(lost)} acknowledged writes were lost"
    print(f"  {name}: refused {', '.join(refused)}", flush=True)


@contextmanager
def _small_files() -> Iterator[None]:
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def _without_write_permission(home: Path) -> Iterator[None]:
    modes = {path: path.stat().st_mode for path in (home, *home.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield
    for path, mode in modes.items():
        path.chmod(mode)


def _without_mounts(tell: Tell, place: Path, notes: Path) -> None:
    if os.geteuid() == 0:  # root ignores permissions
        os.setuid(NOBODY)
    os.environ["DSH_HOME"] = str(place / "dsh")
    home = place / "locked"
    tell([*_suffer("a limit on file size", place / "limited", notes, "full", _small_files)])
    tell([*_suffer("no write permission", home, notes, "read-only", lambda: _without_write_permission(home))])


@contextmanager
def _filled(disk: Path, leaving: int) -> Iterator[None]:
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))
    yield
    (disk / "ballast").unlink()


@contextmanager
def _mounted_read_only(disk: Path) -> Iterator[None]:
    subprocess.run(["mount", "-o", "remount,bind,ro", disk], check=True)
    yield
    subprocess.run(["mount", "-o", "remount,bind,rw", disk], check=True)


def _with_mounts(disk: Path, notes: Path) -> Iterator[str]:
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "memloft-soak", disk], check=True)
    for room in (0, 40_000, 200_000):
        name = f"a disk with {room:,} bytes free"
        yield from _suffer(name, disk / str(room), notes, "full", lambda room=room: _filled(disk, room))  # type: ignore[misc]
    yield from _suffer(
        "a read-only mount", disk / "home", notes, "read-only", lambda: _mounted_read_only(disk)
    )


def _may_mount() -> bool:
    with contextlib.suppress(OSError):
        return subprocess.run([*_OWN_MOUNTS, "true"], capture_output=True).returncode == 0
    return False


def run(folder: Path, chance: random.Random, quick: bool) -> Iterator[str]:
    warm_up(folder)
    with tempfile.TemporaryDirectory(prefix="memloft-soak-") as name:
        place = Path(name)
        if os.geteuid() == 0:
            os.chown(place, NOBODY, -1)
        notes = place / "notes"
        notes.mkdir()
        (notes / "long.md").write_text("\n\n".join(sentence(chance, 40) for _ in range(60)), encoding="utf-8")
        with Memloft(folder / "warm") as loft:  # another user may not be able to import what this needs
            loft.notes.add(notes)
            loft.search(loft.save(sentence(chance, 100)).text)
        child = Child(_without_mounts, place, notes)
        yield from (failure for failures in child.rest() for failure in failures)
        if child.process.exitcode:
            yield "the process failed"
        notes = shutil.copytree(notes, folder / "notes")
    if quick or not _may_mount():
        print("  no file system was mounted")
    elif subprocess.run([*_OWN_MOUNTS, sys.executable, __file__, folder / "disk", notes]).returncode:
        yield "on a mounted file system; see above"


if __name__ == "__main__":
    logging.getLogger("memloft").setLevel(logging.ERROR)
    sys.exit("\n".join(_with_mounts(Path(sys.argv[1]), Path(sys.argv[2]))) or None)
