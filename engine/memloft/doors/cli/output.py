"""Printing. Stored text is never allowed to steer the terminal."""

import io
import os
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

import click

from memloft.text.printable import STEERING, printable

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 0.5
LOG_EVERY_SECONDS = 3.0


def set_encodings() -> None:
    """Windows gives a pipe or a file the ANSI code page, which may have no Chinese, so UTF-8 is used there."""
    as_utf8 = os.name == "nt" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if as_utf8 else None, errors="replace")  # GBK has no emoji
    if as_utf8 and isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig")


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1]}…"


def path_text(path: str) -> str:
    """Its spaces are kept, so that it can be pasted."""
    return printable(path).replace("\n", "\ufffd")


def near_path(path: str) -> str:
    """From the working folder, if it lies there."""
    whole = Path(path)
    return path_text(str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole))


def show(styled: str | bytes, *, err: bool = False) -> None:
    """For a line whose parts are already printable."""
    if ProgressDisplay.drawing:  # work that stopped part of the way leaves its bar up
        ProgressDisplay.drawing.clear()
    click.echo(styled, err=err)


def say(text: str = "") -> None:
    show(printable(text))


def warn(text: str) -> None:
    show(printable(text), err=True)


def print_json(value: object) -> None:
    """UTF-8, whatever the terminal's encoding."""
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    show(STEERING.sub(lambda mark: f"\\u{ord(mark[0]):04x}", text).encode())


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def size_in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


class ProgressDisplay:
    """On stderr: a bar in a terminal, an occasional line elsewhere, and nothing for quick work."""

    drawing: "ClassVar[ProgressDisplay | None]" = None

    def __init__(self) -> None:
        self._task: str | None = None
        self._started = self._logged = 0.0
        self._bar: rich.progress.Progress | None = None
        self._guard = threading.RLock()  # `watch` reads and embeds on two threads

    def __call__(self, task: str, done: int, total: int) -> None:
        with self._guard:
            now = time.monotonic()
            if task != self._task:
                self.clear()
                self._task, self._started, self._logged = task, now, now
            if done >= total:
                self.clear()
                self._task = None
            elif sys.stderr.isatty():
                if now - self._started > QUIET_SECONDS:
                    self._draw(task, done, total)
            elif done and now - self._logged > LOG_EVERY_SECONDS:
                self._logged = now
                seconds_left = max(1, round((now - self._started) * (total - done) / done))
                warn(f"{task}: {done:,} of {total:,}, about {seconds_left:,} s left")

    def _draw(self, task: str, done: int, total: int) -> None:
        if self._bar is None:
            from rich import console, progress

            self._bar = progress.Progress(
                *progress.Progress.get_default_columns(),
                progress.MofNCompleteColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,  # it would send results to the terminal instead of a pipe
                redirect_stderr=False,
            )
            self._bar.add_task(task, completed=done, total=total)
            self._bar.start()
            ProgressDisplay.drawing = self
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def clear(self) -> None:
        with self._guard:
            if self._bar:
                self._bar.stop()
            self._bar = ProgressDisplay.drawing = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
