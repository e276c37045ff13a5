"""memloft's optional packages: which are missing, and how they are installed."""

import importlib
import importlib.util
import os
import shlex
import sys
from pathlib import Path

from memloft.errors import MemloftError
from memloft.messages import say

_MANAGED_MARK = "memloft-managed"


def require(extra: str, needed_by: str, error: type[MemloftError] = MemloftError) -> None:
    if unmet := _unmet(extra):
        raise error(
            say(
                "extras.needed", needed_by=needed_by, extra=extra, command=shell_line(_install_command(unmet))
            )
        )


def install_if_managed(extra: str) -> None:
    """Only the environment that the plugin made is ours to change."""
    if Path(sys.prefix, _MANAGED_MARK).exists() and _unmet(extra):
        _install(extra)


def shell_line(words: list[str]) -> str:
    if os.name == "nt":
        line = " ".join(f'"{word}"' if set(word) & set(" <>&,;()'") else word for word in words)
        return f"& {line}" if line.startswith('"') else line  # PowerShell takes a quoted program for text.
    return shlex.join(words)


def _unmet(extra: str) -> list[str]:
    """The extra's requirements that are absent, or present in a version that does not fit."""
    from importlib import metadata

    from packaging.requirements import Requirement

    unmet = []
    for wanted in map(Requirement, metadata.requires("memloft") or []):
        marker = wanted.marker
        if not marker or marker.evaluate({"extra": ""}) or not marker.evaluate({"extra": extra}):
            continue
        present = next(iter(metadata.distributions(name=wanted.name)), None)
        if present is None or not wanted.specifier.contains(present.version, prereleases=True):
            unmet.append(f"{wanted.name}{wanted.specifier}")
    return unmet


def _install_command(requirements: list[str]) -> list[str]:
    """Names the requirements, never `memloft[extra]`: a registry's package of that name is not ours."""
    import shutil

    wheels = [
        "--only-binary=:all:",
        *requirements,
    ]  # An older wheel is better than compiling a newer release.
    mark = Path(sys.prefix, _MANAGED_MARK)
    chosen = mark.read_text("utf-8") if mark.exists() else ""  # It is the uv that filled this environment.
    if uv := shutil.which(chosen) or (not importlib.util.find_spec("pip") and shutil.which("uv")):
        return [uv, "pip", "install", "--python", sys.executable, *wheels]
    return [sys.executable, "-m", "pip", "install", *wheels]


def _install(extra: str) -> None:
    import subprocess

    from filelock import FileLock

    with FileLock(Path(sys.prefix, f"{_MANAGED_MARK}.extras.lock")):
        importlib.invalidate_caches()
        if not (unmet := _unmet(extra)):  # another process got there first
            return
        print(f"Installing {', '.join(unmet)}", file=sys.stderr, flush=True)
        command = _install_command(unmet)
        # Standard input and output may be carrying the protocol, and the working folder is not ours to trust.
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=sys.prefix,
            text=True,
            errors="replace",
        )
        importlib.invalidate_caches()
        if done.returncode:
            raise RuntimeError(
                say("extras.install_failed", output=done.stderr.strip()[-600:], command=shell_line(command))
            )
