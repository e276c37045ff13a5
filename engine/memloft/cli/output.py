"""Printing. Stored text is never allowed to steer the terminal."""

import re
import sys
import time
from typing import TYPE_CHECKING, Self

import click

if TYPE_CHECKING:
    import rich.progress

# Escape sequences, and the marks that reorder a line.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
QUIET_SECONDS = 0.5
LOG_EVERY_SECONDS = 5.0


def printable(text: str) -> str:
    return _STEERING.sub("\ufffd", text)


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1]}…"


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(printable(text), err=True)


def print_json(value: object) -> None:
    """UTF-8, whatever the terminal's encoding."""
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    click.echo(_STEERING.sub(lambda mark: f"\\u{ord(mark[0]):04x}", text).encode())


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def size_in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


class ProgressDisplay:
    """On stderr: a bar in a terminal, an occasional line elsewhere, and nothing for quick work."""

    def __init__(self) -> None:
        self._task: str | None = None
        self._started = self._logged = 0.0
        self._bar: rich.progress.Progress | None = None

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if task != self._task:
            self._finish()
            self._task, self._started, self._logged = task, now, now - LOG_EVERY_SECONDS + 2 * QUIET_SECONDS
        if done >= total:
            self._finish()
        elif sys.stderr.isatty():
            if now - self._started > QUIET_SECONDS:
                self._draw(task, done, total)
        elif done and now - self._logged > LOG_EVERY_SECONDS:
            self._logged = now
            warn(
                f"{task}: {done:,} of {total:,}, about {(now - self._started) * (total - done) / done:.0f} s left"
            )

    def _draw(self, task: str, done: int, total: int) -> None:
        if self._bar is None:
            from rich import console, progress

            columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
            self._bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            self._bar.add_task(task)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def _finish(self) -> None:
        if self._bar:
            self._bar.stop()
        self._task = self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._finish()
