"""DSH's session logs, in its formats 0 to 4: find them and read their events."""

import json
import os
import re
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from io import BufferedIOBase
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from memloft.messages import say

NEWEST_FORMAT = 4
MAX_LINE_BYTES = 64 * 1024 * 1024
MAX_LOG_BYTES = 1024 * 1024 * 1024
_LOG_NAME = re.compile(r"session(?:\.v(\d{1,4}))?\.jsonl(?:\.zstd)?")

# From 1971 to 2999, like every time that memloft takes.
Milliseconds = Annotated[float, msgspec.Meta(ge=3.2e10, le=3.2e13)]
Name = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00\ud800-\udfff]{1,4096}\Z")]
Shape = TypeVar("Shape")


class BadLog(Exception):
    """A log that is left out. The message is the reason that the user sees."""


class Header(msgspec.Struct, frozen=True, rename="camel"):
    id: Name
    version: int = 0
    created_at: float = 0
    cwd: Name | None = None
    origin: str | None = None
    parent_session: Name | None = None
    seed_length: int = 0
    is_seeded: bool = False

    @property
    def is_subagent(self) -> bool:
        return self.origin == "subagent"


def find_logs(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """One for each session. A host that upgrades a log leaves the older file beside the new one."""
    for parent, _, names in os.walk(folder, onerror=on_error):
        versions = [(int(match[1] or 0), name) for name in names if (match := _LOG_NAME.fullmatch(name))]
        if versions:
            yield Path(parent, max(versions)[1])


def read_header(path: Path) -> Header:
    with closing(_lines(path)) as lines:
        _, first = next(lines, (0, {}))
    if first.get("type") != "session":
        raise BadLog(say("hosts.log_without_header"))
    header = shaped(first, Header, 1)
    if header.version > NEWEST_FORMAT:
        raise BadLog(say("hosts.log_too_new", version=header.version))
    return header


def read_events(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with its line number."""
    return ((number, event) for number, event in _lines(path) if number > 1)


def shaped(value: object, shape: type[Shape], line: int) -> Shape:
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise BadLog(say("hosts.log_line_malformed", line=line, cause=error)) from error


def _lines(path: Path) -> Generator[tuple[int, dict[str, Any]], None, None]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        if not path.is_file():
            raise BadLog(say("hosts.log_not_a_file"))
        with zstd.open(path) if path.suffix == ".zstd" else path.open("rb") as file:
            yield from _objects(file)
    except EOFError:  # each append is a frame of its own, and the host is writing the last, or was killed
        return
    except OSError as error:
        raise BadLog(say("hosts.log_unreadable", cause=error.strerror or error)) from error
    except zstd.ZstdError as error:
        raise BadLog(say("hosts.log_damaged", cause=error)) from error


def _objects(stream: BufferedIOBase) -> Iterator[tuple[int, dict[str, Any]]]:
    size = 0
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
        if len(line) > MAX_LINE_BYTES:
            raise BadLog(say("hosts.log_line_too_large", number=number, megabytes=MAX_LINE_BYTES // 2**20))
        if (size := size + len(line)) > MAX_LOG_BYTES:
            raise BadLog(say("hosts.log_too_large", megabytes=MAX_LOG_BYTES // 2**20))
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            if not line.endswith(b"\n"):  # the host is writing it, or was killed while it did
                return
            raise BadLog(say("hosts.log_line_not_json", number=number)) from error
        if isinstance(value, dict):
            yield number, value
