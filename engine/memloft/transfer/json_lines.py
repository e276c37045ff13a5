"""memloft's own format: a header, then one memory a line."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from memloft.errors import InputError
from memloft.messages import say
from memloft.transfer.reading import numbered_lines, parsed
from memloft.transfer.record import Record, Source, bring_back_what_talk_hid, exact_time

FORMAT = "memloft"
VERSION = 1
MAX_LINE_CHARS = 200_000
# JSON allows these bare, but they steer a terminal or pass for line ends.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]")


def write_json_lines(records: Sequence[Record]) -> Iterator[str]:
    now = exact_time(int(time.time()))
    yield _line({"format": FORMAT, "version": VERSION, "exportedAt": now, "count": len(records)})
    for record in records:
        yield _line(msgspec.to_builtins(record))


def _line(value: object) -> str:
    return (
        _UNPRINTABLE.sub(lambda mark: f"\\u{ord(mark[0]):04x}", json.dumps(value, ensure_ascii=False)) + "\n"
    )


def read_json_lines(text: str, name: str) -> Source:
    if text.startswith("# "):
        raise InputError(say("transfer.markdown", name=name))
    source = Source(FORMAT)
    announced: list[int] = []
    for number, line in numbered_lines(text, name):
        place = say("transfer.line", name=name, number=number)
        if len(line) > MAX_LINE_CHARS:
            raise InputError(say("transfer.line_too_long", place=place, limit=MAX_LINE_CHARS))
        if line in ("{", "["):
            raise InputError(say("transfer.indented", place=place))
        value = parsed(line, place)
        if isinstance(value, dict) and "format" in value:
            announced.append(_announced_count(value, place))
            continue
        try:
            source.records.append((place, msgspec.convert(value, Record, strict=False)))
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(say("transfer.not_a_memory", place=place, cause=error)) from error
    if not announced and not source.records:
        raise InputError(say("input.empty", name=name))
    if sum(announced) > len(source.records):
        source.warnings.append(
            say("transfer.cut_short", name=name, announced=sum(announced), found=len(source.records))
        )
    bring_back_what_talk_hid([record for _, record in source.records])
    return source


def _announced_count(header: dict[str, Any], place: str) -> int:
    if header["format"] == "dsh-memory":
        raise InputError(say("transfer.from_dsh_memory", place=place))
    if header["format"] != FORMAT:
        raise InputError(say("transfer.other_format", place=place, format=header["format"], expected=FORMAT))
    if (version := header.get("version")) not in (VERSION, str(VERSION)):
        raise InputError(say("transfer.other_version", place=place, version=version, expected=VERSION))
    count = header.get("count")
    return count if isinstance(count, int) and 0 <= count < 2**63 else 0
