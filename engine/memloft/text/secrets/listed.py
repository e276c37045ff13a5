"""Secrets whose label is elsewhere: above their column, at the start of their row, or in their heading."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memloft.text.patterns import lazy_pattern
from memloft.text.secrets.labels import NOUN, Label, label_of_title
from memloft.text.secrets.values import Look, Span, Tie, is_expression, is_secret, look_of

_LINE = lazy_pattern(r"[^\r\n]*+(?:\r\n?|\n|\Z)")
_CELLS = {
    "|": lazy_pattern(r"((?>(?:\\\||[^|])*))(?:\||\Z)"),
    "\t": lazy_pattern(r"([^\t]*+)(?:\t|\Z)"),
    ",": lazy_pattern(r"( ?\"[^\"]*+\"| ?'[^']*+'|[^,]*+)(?:,|\Z)"),
}
_RULE = lazy_pattern(r"[\s|:>]*+-[\s|:-]*+")
_COLUMN_NAME = lazy_pattern(r"(?:\w[\w-]{0,30}+(?: \w{1,20}+)?)?")
_PADDING = " \t\r\n`*\"'"
_INSERT = lazy_pattern(r"\(([\w\s,`\"]{1,500}+)\)\s{0,20}+VALUES", re.IGNORECASE)
_TUPLE = lazy_pattern(r"[\s,]{0,40}+\(((?>(?:'[^'\n]{0,500}+'|\(\)|[^()']){1,500}))\)")
_VALUE_THEN_NAME = lazy_pattern(
    r"[-{]\s{0,16}+\"?value\"?: ?[\"']?([^\s\"']{1,256}+)[\"']?,?\s{0,40}+\"?(?:name|key)\"?: ?[\"']?(\w{1,60})"
)
_HEADING = lazy_pattern(r"(#{1,6}) (.*)|\*\*([^*]{1,60})\*\*\s*\Z|([^:：]{1,60})[:：]\**\s*\Z")
# A plain line that names a secret, and a value that is all of the next line or paragraph.
_TITLE_THEN_VALUE = lazy_pattern(
    r"^([^\r\n<,|\t=]{1,60}+)(?=\r?\n\s{0,16}+(?:`|\*\*)?([!-_a-~]{4,200}?)(?:`|\*\*)?[ \t\r]{0,16}+$)",
    re.MULTILINE,
)
_LEAD_IN_DEPTH = 7
# A line that is only a value, perhaps after what it is for: "- Router: hunter2".
_ENTRY = lazy_pattern(
    r"\s*+(?:[-*+>] |\d{1,3}\. )?(?P<owner>[^:：\n]{1,40}(?:: |：| [-–—/] ))? ?(?:`|\*\*)?"
    r"(?P<value>[!-_a-~]{4,200}?)(?:`|\*\*)?(?: [(（].{0,60})?\s*+\Z"
)
_NOT_FOR_A_SECRET = lazy_pattern(
    r"(?i:user|login|account|host|port|ssid|name|url|mail|\bid\b|date|length)|[账帐帳][号號户]|用[户戶]|端口|地址|名|[长長]度"
)


def as_markdown(trail: str) -> str:
    """A chunk's heading trail, as the lines that stood above the chunk."""
    titles = trail.split(" > ") if trail else []
    return "".join(
        f"|{title}|\n|-|\n" if "|" in title else f"{'#' * min(depth, 6)} {title}\n"
        for depth, title in enumerate(titles, 1)
    )


def listed_secrets(text: str) -> Iterator[Span]:
    if NOUN.search(text):
        lines = [line.span() for line in _LINE.finditer(text)]
        for delimiter in _CELLS:
            yield from _in_tables(text, lines, delimiter)
        yield from _in_inserts(text)
        yield from _under_headings(text, lines)
        for pair in _TITLE_THEN_VALUE.finditer(text):
            label = label_of_title(pair[1].strip(_PADDING + "-.。"))
            if label and _holds_secret(pair[2], label, Tie.BESIDE):
                yield pair.span(2)
        for pair in _VALUE_THEN_NAME.finditer(text):
            if (label := label_of_title(pair[2])) and _holds_secret(pair[1], label, Tie.STATED):
                yield pair.span(1)


def _cells(text: str, line: Span, delimiter: str) -> list[Span]:
    """Without their padding, and without the empty ones outside a Markdown row's outer bars."""
    row = text[slice(*line)].rstrip("\r\n ")
    start = line[0] + (row.index("|") + 1 if delimiter == "|" and row.lstrip("> \t").startswith("|") else 0)
    end = line[0] + len(row)
    spans = []
    for cell in _CELLS[delimiter].finditer(text, start, end):
        if cell.start() < end:
            first = cell.end(1) - len(cell[1].lstrip(_PADDING))
            spans.append((first, first + len(cell[1].strip(_PADDING))))
    return spans


def _in_tables(text: str, lines: list[Span], delimiter: str) -> Iterator[Span]:
    columns: list[Label | None] | None = None
    for line, following in pairwise([*lines, (0, 0)]):
        row = text[slice(*line)]
        if delimiter not in row:
            columns = None
            continue
        if _RULE.fullmatch(row) or not (any(columns or ()) or NOUN.search(row)):
            continue
        cells = _cells(text, line, delimiter)
        values = [text[slice(*cell)] for cell in cells]
        labels = list(map(label_of_title, values))
        if delimiter == "|":
            is_header = bool(_RULE.fullmatch(text, *following))
        else:
            is_header = columns is None and len(cells) > 1 and all(map(_COLUMN_NAME.fullmatch, values))
        if is_header:
            columns = labels
        elif columns and (delimiter == "|" or len(cells) == len(columns)):
            yield from _in_columns(text, cells, columns, Tie.STATED if delimiter == "|" else Tie.BESIDE)
        if delimiter == "|" and any(labels):
            yield from _in_row(text, cells, labels, is_header=is_header)


def _in_columns(text: str, cells: list[Span], columns: list[Label | None], tie: Tie) -> Iterator[Span]:
    for (start, end), label in zip(cells, columns, strict=False):
        # A cell may go on with a remark, or hold a user's name too; then only a telling value counts.
        words = list(re.finditer(r"[!-_a-~]+", text[start:end])) if label else []
        for word in words:
            is_all = len(word[0]) == end - start
            if label and _holds_secret(word[0], label, tie if is_all else Tie.BESIDE):
                yield start + word.start(), start + word.end()


def _in_row(text: str, cells: list[Span], labels: list[Label | None], *, is_header: bool) -> Iterator[Span]:
    tie = Tie.STATED if len(cells) == 2 and not is_header else Tie.BESIDE
    label = None
    for cell, own in zip(cells, labels, strict=True):
        value = text[slice(*cell)]
        is_name = own and not any(map(str.isdigit, value))
        if (
            label
            and not is_name
            and value.isascii()
            and " " not in value
            and _holds_secret(value, label, tie)
        ):
            yield cell
        label = own if is_name or not label else None


def _holds_secret(value: str, label: Label, tie: Tie) -> bool:
    return not is_expression(value[:200]) and is_secret(value, label, tie)


def _in_inserts(text: str) -> Iterator[Span]:
    for insert in _INSERT.finditer(text):
        columns = [label_of_title(name.strip(_PADDING)) for name in insert[1].split(",")]
        place = insert.end()
        while any(columns) and (row := _TUPLE.match(text, place)):
            yield from _in_columns(text, _cells(text, row.span(1), ","), columns, Tie.STATED)
            place = row.end()


def _under_headings(text: str, lines: list[Span]) -> Iterator[Span]:
    labels: dict[int, Label] = {}
    is_first = False
    for start, end in lines:
        line = text[start:end]
        if heading := _HEADING.match(line):
            depth = len(heading[1]) if heading[1] else _LEAD_IN_DEPTH
            labels = {above: label for above, label in labels.items() if above < depth}
            own = label_of_title((heading[heading.lastindex or 0]).strip(_PADDING))
            labels |= {depth: own} if own else {}
            is_first = bool(own and heading[1])
        elif not line.strip():
            if not is_first and not text.endswith((":\n", "：\n", "**\n"), 0, start):
                labels.pop(_LEAD_IN_DEPTH, None)
        elif labels and not line.lstrip().startswith(("```", "~~~")):
            entry = _ENTRY.match(line)
            is_alone = is_first and not text[end : end + 2].strip("`\r\n #")
            if entry and _is_entry_secret(entry, labels[max(labels)], is_alone=is_alone):
                yield start + entry.start("value"), start + entry.end("value")
            is_first = False


def _is_entry_secret(entry: re.Match[str], label: Label, *, is_alone: bool) -> bool:
    value, owner = entry["value"], entry["owner"] or ""
    if _NOT_FOR_A_SECRET.search(owner) or re.match(r"\w+=[^=]|[#<]", value):
        return False
    is_sentence = look_of(value.rstrip(".")) is Look.WORD and not (value.islower() and value.isalpha())
    return _holds_secret(
        value, label, Tie.STATED if is_alone and not owner and not is_sentence else Tie.BESIDE
    )
