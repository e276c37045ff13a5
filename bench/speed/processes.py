"""Run a system in a process of its own, and see from outside what it costs."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import psutil

REPOSITORY = Path(__file__).resolve().parents[2]
IDLE_SECONDS = 6.0
SETTLING_SECONDS = 30.0
ENVIRONMENT = os.environ | {
    # An installed program has its bytecode. Without it, start-up times are mostly the compiler's.
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPYCACHEPREFIX": str(Path(tempfile.gettempdir(), "memloft-speed-bytecode")),
    "LANCEDB_LOG": "error",  # or it logs two warnings for each hybrid search
    "MEMLOFT_KEY_FILE": "",
}


class BenchError(Exception):
    """A system failed, or did not do the work that was being timed."""


class Finished(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


def python(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def peak_megabytes(pid: int) -> float:
    """Resident memory: the kernel's high-water mark on Linux and Windows, and only the present size on macOS."""
    if sys.platform == "linux":
        mark = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        return int(mark[1]) * 1024 / 1e6 if mark else 0.0  # a process that is exiting has none
    else:  # noqa: RET505 - mypy follows a platform test only into its branches
        memory = psutil.Process(pid).memory_info()
        return float(getattr(memory, "peak_wset", memory.rss)) / 1e6


def run_once(command: Sequence[str]) -> Finished:
    # A child's ru_maxrss starts at its parent's size, so it is sampled while it runs.
    peaks, ended = [0.0], threading.Event()

    def sample(pid: int) -> None:
        with suppress(OSError, psutil.Error):
            while not ended.wait(0.02):
                peaks.append(peak_megabytes(pid))

    started = time.perf_counter()
    with subprocess.Popen(
        command,
        cwd=REPOSITORY,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        threading.Thread(target=sample, args=(process.pid,), daemon=True).start()
        output, complaints = process.communicate()
        seconds = time.perf_counter() - started
        ended.set()
    if process.returncode:
        raise BenchError(f"{command[2]} ended with code {process.returncode}: {complaints.strip()[-600:]}")
    return Finished(seconds, max(peaks), output)


class Server:
    """A process that answers JSON-RPC, one object a line."""

    def __init__(self, command: Sequence[str]) -> None:
        self.started = time.perf_counter()
        self._name = command[2]
        self._in_children = 0.0
        self._process = subprocess.Popen(
            command, cwd=REPOSITORY, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def send(self, method: str, **params: object) -> None:
        assert self._process.stdin
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        self._process.stdin.flush()

    def receive(self) -> Any:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise BenchError(f"{self._name} ended with code {self._process.wait()}.")
        answer = json.loads(line)
        if "error" in answer:
            raise BenchError(f"{self._name} answered: {answer['error']['message']}")
        return answer["result"]

    def call(self, method: str, **params: object) -> Any:
        self.send(method, **params)
        return self.receive()

    def peak_megabytes(self) -> float:
        """With the most that its child processes were seen to hold at once, so ask while they run."""
        with suppress(OSError, psutil.Error):
            children = psutil.Process(self._process.pid).children()
            self._in_children = max(self._in_children, sum(peak_megabytes(child.pid) for child in children))
        return peak_megabytes(self._process.pid) + self._in_children

    def cpu_percent(self, seconds: float) -> float:
        """Of one core."""
        return psutil.Process(self._process.pid).cpu_percent(seconds)

    def settle(self) -> None:
        """Wait for what it does in the background after a start. One that never stops shows in the idle row."""
        deadline = time.monotonic() + SETTLING_SECONDS
        while self.cpu_percent(0.3) > 5 and time.monotonic() < deadline:
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._process.communicate(timeout=60)
        finally:
            self._process.kill()
