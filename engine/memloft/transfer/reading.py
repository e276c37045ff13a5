"""Files to import, as text and as JSON, within the stated limits."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memloft.errors import InputError
from memloft.messages import say

MAX_FILE_BYTES = 128 * 1024 * 1024
MAX_LINES = 200_000
_SNIFFED_BYTES = 8192
# How JSON begins in the encodings whose text holds zero bytes.
_WIDE_OPENINGS = (b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0{")


def read_file(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():  # reading a named pipe would wait for ever
            raise InputError(say("transfer.not_a_file", path=path))
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise InputError(say("transfer.unreadable", path=path, cause=error.strerror)) from error


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(say("transfer.too_large", name=name, megabytes=MAX_FILE_BYTES // 2**20))


def require_text(data: bytes, name: str) -> None:
    """No choice of encoding makes an export of a backup or a picture."""
    if b"\0" in data[:_SNIFFED_BYTES] and not data.startswith(_WIDE_OPENINGS):
        try:
            data.decode(json.detect_encoding(data))
        except UnicodeError as error:
            raise InputError(say("transfer.not_text", name=name)) from error


def decoded(data: bytes, name: str) -> str:
    check_size(len(data), name)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise InputError(say("transfer.undecodable", name=name)) from error


def numbered_lines(text: str, name: str) -> Iterator[tuple[int, str]]:
    """Without the blank ones. `splitlines` would also cut at U+2028, which a JSON string may hold."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n", MAX_LINES)
    if len(lines) > MAX_LINES:
        raise InputError(say("transfer.too_many_lines", name=name, limit=MAX_LINES))
    for number, line in enumerate(lines, 1):
        if line := line.lstrip("\ufeff").strip():  # joining two files leaves a byte-order mark inside
            yield number, line


def parsed(text: str | bytes, place: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError as error:
        raise InputError(say("transfer.nested_too_deeply", place=place)) from error
    except ValueError as error:
        raise InputError(say("transfer.not_json", place=place, cause=error)) from error
