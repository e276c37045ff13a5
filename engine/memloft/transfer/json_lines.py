"""memloft's own format: a header, then one memory a line."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from memloft.errors import InputError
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
        raise InputError(f"{name} is Markdown, which is for reading. Import a JSON Lines export instead.")
    source = Source(FORMAT)
    announced: list[int] = []
    for number, line in numbered_lines(text, name):
        place = f"{name}, line {number}"
        if len(line) > MAX_LINE_CHARS:
            raise InputError(f"{place} is over the limit of {MAX_LINE_CHARS:,} characters.")
        if line in ("{", "["):
            raise InputError(f"{place} begins indented JSON. JSON Lines has one whole object on each line.")
        value = parsed(line, place)
        if isinstance(value, dict) and "format" in value:
            announced.append(_announced_count(value, place))
            continue
        try:
            source.records.append((place, msgspec.convert(value, Record, strict=False)))
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(f"{place} is not a memory: {error!s:.200}.") from error
    if not announced and not source.records:
        raise InputError(f"{name} is empty.")
    if sum(announced) > len(source.records):
        source.warnings.append(
            f"{name} was exported with {sum(announced):,} memories and holds {len(source.records):,}. "
            "Unless you removed lines, it has been cut short."
        )
    bring_back_what_talk_hid([record for _, record in source.records])
    return source


def _announced_count(header: dict[str, Any], place: str) -> int:
    if header["format"] == "dsh-memory":
        raise InputError(f"{place} is from dsh-memory's store. Give its folder: `memloft import FOLDER`.")
    if header["format"] != FORMAT:
        raise InputError(f"{place} names the format {header['format']!r:.40}, not {FORMAT!r}.")
    if (version := header.get("version")) not in (VERSION, str(VERSION)):
        raise InputError(f"{place} has the version {version!r:.40}; this reads {VERSION}. Upgrade memloft.")
    count = header.get("count")
    return count if isinstance(count, int) and 0 <= count < 2**63 else 0
