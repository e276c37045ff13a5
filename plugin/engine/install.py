"""Make or update the plugin's own environment. managed.js starts this and sends the job as JSON.

It is Python because it must outlive a short-lived host, and DSH's wheels come with no Node to run it.

Files in the environment's root:
    memloft-managed     tells the engine that it may install extras here, and names uv if that is what installs
    memloft-sources     digest of the sources that were last installed
    memloft-unfinished  pip or uv is running, or was killed
"""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import IO

STEP_SECONDS = 30 * 60
# Nothing is compiled: where the newest release has no wheel, an older one is taken. jieba is plain Python.
WHEELS_ONLY = ("--only-binary=:all:", "--no-binary=jieba", "--no-binary=memloft")
PIP_ROUTE = re.compile(rb"^\S+\.(index-url|no-index|proxy)=", re.MULTILINE)
if sys.platform == "win32":
    NO_WINDOW = subprocess.CREATE_NO_WINDOW  # This process has no console, so each child would open one.
else:
    NO_WINDOW = 0


class InstallError(Exception):
    """A step failed; the message is for the user."""


def wait_for_lock(lock: IO[str]) -> None:
    """The system releases it however its holder ends, so a killed installer blocks nobody."""
    if sys.platform == "win32":
        import msvcrt

        while True:
            try:
                msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
                return
            except PermissionError:
                time.sleep(1)
    else:
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX)


class Installer:
    def __init__(self, root: Path, lock: IO[str], uv: str | None) -> None:
        self.root = root
        self.uv = uv
        self.lock = lock
        self.log = root.with_name("engine-install.log")
        self.stamp = root / "memloft-sources"
        self.mark = root / "memloft-managed"
        self.unfinished = root / "memloft-unfinished"
        windows = sys.platform == "win32"
        self.python = root / ("Scripts/python.exe" if windows else "bin/python")
        self.program = self.python.with_stem("memloft")

    def install(self, bundle: Path, sources: list[str], digest: str) -> None:
        exists = self.stamp.exists() and self.python.exists()
        damaged = self.unfinished.exists()
        if exists and not damaged and self.program.exists() and self.stamp.read_text() == digest:
            return  # Another host did it while this one waited.
        self.log.write_text(time.strftime("%Y-%m-%d %H:%M:%S\n"))
        if not exists:
            bare = [] if importlib.util.find_spec("ensurepip") else ["--without-pip"]
            self.run(sys.executable, "-I", "-m", "venv", "--clear", *bare, self.root)
        self.mark.touch()

        # Building writes beside the sources, and the bundle's files are shared with pnpm's store.
        build = self.root / "build"
        shutil.rmtree(build, ignore_errors=True)
        for source in [*sources, "README.md"]:
            (build / source).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(bundle / source, build / source)

        # Updating in place keeps the extras. After a kill, any package may be half written.
        self.unfinished.touch()
        try:
            self.install_packages(build, repair=damaged and exists)
        except InstallError:
            if not damaged:
                self.unfinished.unlink()  # pip undoes a step that fails, so the old engine still runs.
            raise
        finally:
            shutil.rmtree(build, ignore_errors=True)
        self.stamp.write_text(digest)
        self.unfinished.unlink()

    def install_packages(self, build: Path, repair: bool) -> None:
        """uv is faster, but does not read pip's settings. So a mirror or a proxy set for pip means pip."""
        pip: list[str | Path] = [self.python, "-P", "-m", "pip"]
        settings = subprocess.run([*pip, "config", "list"], capture_output=True, creationflags=NO_WINDOW)
        has_pip = settings.returncode == 0
        options = [*WHEELS_ONLY, *(["--force-reinstall"] if repair else [])]
        if self.uv and not PIP_ROUTE.search(settings.stdout):
            if mirror := os.environ.get("PIP_INDEX_URL"):  # This Python came without pip.
                os.environ.setdefault("UV_INDEX_URL", mirror)
            uv = [self.uv, "pip", "install", "--compile-bytecode", "--reinstall-package=memloft"]
            try:
                self.run(*uv, "--python", self.python, *options, f"memloft @ {build.as_uri()}")
                self.mark.write_text(self.uv, "utf-8")
                return
            except InstallError:
                if not has_pip:
                    raise
        self.run(*pip, "install", "--no-input", "--no-user", *options, build)
        self.mark.write_text("")

    def run(self, *command: str | Path) -> None:
        # The child shares the lock: if this process alone is killed, no second pip starts beside it.
        shared = [] if sys.platform == "win32" else [self.lock.fileno()]
        with self.log.open("ab") as log:
            step = subprocess.run(
                command,
                cwd=self.root.parent,
                stdout=log,
                stderr=log,
                pass_fds=shared,
                timeout=STEP_SECONDS,
                creationflags=NO_WINDOW,
            )
        if step.returncode < 0:
            raise ChildProcessError(f"a step was ended by signal {-step.returncode}.")
        if step.returncode:
            lines = [line.strip() for line in self.log.read_text(errors="replace").strip().splitlines()]
            cause = next((line for line in reversed(lines) if line.upper().startswith("ERROR")), lines[-1])
            raise InstallError(f"{cause[:300]} (the full output is in {self.log}).")


def main() -> None:
    job = json.load(sys.stdin)
    root = Path(job["root"])
    # This isolates pip as -I would, but lets it log a Chinese path where the code page has no Chinese.
    for name in [name for name in os.environ if name.startswith("PYTHON")]:
        del os.environ[name]
    os.environ["PYTHONIOENCODING"] = "utf-8"
    try:
        root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with root.with_name("engine.lock").open("a") as lock:
            wait_for_lock(lock)
            Installer(root, lock, job.get("uv")).install(Path(job["bundle"]), job["sources"], job["digest"])
    except (InstallError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
