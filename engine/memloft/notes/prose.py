"""A note as its reader sees it: the prose of any stretch, and its links, tags, properties and tasks."""

import re
from bisect import bisect_left, bisect_right
from contextlib import suppress
from datetime import date
from itertools import accumulate, pairwise
from typing import Any

from markdown_it.common.utils import normalizeReference

from memloft.notes.blocks import Block, Kind, blocks
from memloft.notes.inline import PLAIN, Fragment, Mention, Tag, read_inline
from memloft.notes.structure import Link, Property, Task

# Some of the parser's rules copy all that follows them.
_MOST_CHARS_AT_ONCE = 10_000
_MARGIN = re.compile(r"(?>(?:[ \t>]|(?P<item>(?:[-*+]|\d{1,9}[.)])(?:[ \t\xa0\u3000]|$)))*)")
_FENCE = re.compile(r"`{3,}+(?![^`]*+`)|~{3,}+")
# Most paragraphs have no markup but a marker and code, and need no parser.
_READS_AS_WRITTEN = re.compile(rf"(?:#++ |[ \t]*+\* )?(?>(?:{PLAIN}|`[^`]++`(?!`))*)")
_DEFINITION = re.compile(
    r"""^ {0,3}\[([^\[\]^\n][^\[\]\n]*+)\]:[ \t]*+(?=\S*[/.#]|.*['"]$)(<[^<>\n]*+>|\S++)(?:[ \t]++["'(].*)?$""",
    re.MULTILINE,
)
_PROPERTY = re.compile(r"(\w[\w .-]{0,60}+)::(?:[ \t]++(.*)|$)")
_BRACKETED_PROPERTY = re.compile(r"[\[(](\w[\w -]{0,60}+):: *+((?>(?:\[\[[^\[\]]*+\]\]|[^\[\]()])+))[\])]")
# What Logseq writes for itself under a block.
_BOOKKEEPING = re.compile(
    r"(?:collapsed|heading|background-color|(?:card|query|hl|ls)-[\w-]++|logseq\.[\w.-]++|(?:created|updated)-at"
    r"|filters|icon|public)::(?: |$)|id:: [0-9a-f-]{36}|:(?:LOGBOOK|PROPERTIES|END):\s*+$"
    r"|CLOCK: \[\d|State \"\w+\" from"
)
_TASK = re.compile(r"\[(.)\][ \t]++(\S.*)|(TODO|DOING|NOW|LATER|WAITING|DONE|CANCELL?ED) ++(\S.*)")
_CLOSED = {"x": "done", "X": "done", "DONE": "done"} | dict.fromkeys(
    ("-", "CANCELED", "CANCELLED"), "cancelled"
)
_DUE = re.compile(r"(?:📅\ufe0f?|\bdue::?|@\{|@due\(|DEADLINE: <|SCHEDULED: <) *+\[{0,2}(\d{4}-\d\d-\d\d)")
_SOMETHING_TO_READ = re.compile(r"[^\W_]|[\u2600-\u27bf\U0001f300-\U0001faff]")
_MARKERS = re.compile(r"^[ \t>]*+(?:\d{1,9}[.)]|[-*+] \[.\])(?!\S)", re.MULTILINE)


def has_words(prose: str) -> bool:
    return _SOMETHING_TO_READ.search(_MARKERS.sub("", prose)) is not None


class Reading:
    """Offsets and lines are those of `text`."""

    def __init__(self, text: str, is_mdx: bool = False) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.line_starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.blocks = list(blocks(text, self.lines)) if text.strip() else []
        self.links: list[Link] = []
        self.tags: list[str] = []
        self.properties: list[Property] = []
        self.tasks: list[Task] = []
        self._is_mdx = is_mdx
        self._fragments: list[Fragment] = []
        self._references: dict[str, Any] = {
            normalizeReference(label): {"href": address.strip("<>"), "title": ""}
            for label, address in (_DEFINITION.findall(text) if "]:" in text else ())
        }
        self._read_lines()
        self._offsets = list(accumulate((fragment.offset for fragment in self._fragments), max))

    def between(self, start: int, end: int) -> str:
        """Markup that straddles an edge is still known for what it is."""
        first, last = bisect_left(self._offsets, start), bisect_left(self._offsets, end)
        parts = []
        for index in range(max(first - 1, 0), last):
            offset, text, is_verbatim = self._fragments[index]
            if is_verbatim:
                parts.append(text[max(start - offset, 0) : end - offset])
            elif index >= first:
                parts.append(text)
        return "".join(parts)

    def of_lines(self, first: int, end: int) -> str:
        return self.between(self.line_starts[first], self.line_starts[end])

    def _indented_code(self) -> set[int]:
        return {
            number
            for block, following in pairwise([*self.blocks, Block(Kind.RULE, len(self.lines))])
            if block.kind is Kind.CODE
            and self.lines[block.first].startswith(("    ", "\t"))
            and not self._is_mdx
            for number in range(block.first, following.first)
        }

    def _read_lines(self) -> None:
        """Gather lines into paragraphs, since emphasis, a link or an element may be wrapped."""
        indented, outermost = self._indented_code(), {block.first for block in self.blocks}
        fence, first = "", 0
        for number, line in enumerate(self.lines):
            margin = _MARGIN.match(line)
            assert margin
            rest = line[margin.end() :]
            if number in outermost:  # a fence ends with the item or the quote that holds it
                fence = ""
            is_code = bool(fence) or number in indented
            if fence:
                fence = "" if rest.startswith(fence) and not rest.strip().strip(fence[0]) else fence
            elif not is_code and (opening := _FENCE.match(rest)):
                fence, is_code = opening[0], True
            is_unseen = not is_code and bool(_BOOKKEEPING.match(rest) or _DEFINITION.match(line))
            if is_code or is_unseen or not rest or margin["item"] or number in outermost or rest[0] == "|":
                self._read_paragraph(first, number)
                first = number + (is_code or is_unseen)
            if is_code:
                self._fragments.append(Fragment(self.line_starts[number], line + "\n", True))
            elif rest and not is_unseen:
                self._read_structure(number + 1, rest, bool(margin["item"]))
        self._read_paragraph(first, len(self.lines))

    def _read_paragraph(self, first: int, end: int) -> None:
        start, stop = self.line_starts[first], min(self.line_starts[end], len(self.text))
        while start < stop:
            cut = stop
            if stop - start > _MOST_CHARS_AT_ONCE:
                limit = start + _MOST_CHARS_AT_ONCE
                cut = (
                    self.text.rfind("\n", start, limit) + 1 or self.text.rfind(" ", start, limit) + 1 or limit
                )
            self._read_inline(self.text[start:cut], start)
            start = cut

    def _read_inline(self, source: str, offset: int) -> None:
        if _READS_AS_WRITTEN.fullmatch(source):
            self._fragments.append(Fragment(offset, source, True))
            return
        for found in read_inline(source, offset, self._references, self._is_mdx):
            if isinstance(found, Mention):
                self.links.append(Link(bisect_right(self.line_starts, found.offset), *found[1:]))
            elif isinstance(found, Tag):
                self.tags.append(found.name)
            else:
                self._fragments.append(found)

    def _read_structure(self, line: int, content: str, is_item: bool) -> None:
        if "::" in content:
            whole = _PROPERTY.match(content)
            pairs = [whole.groups("")] if whole else _BRACKETED_PROPERTY.findall(content)
            self.properties += (Property(line, key.strip().casefold(), value.strip()) for key, value in pairs)
        if is_item and (task := _TASK.match(content)):
            state = _CLOSED.get(task[1] or task[3], "open")
            self.tasks.append(Task(line, state, (task[2] or task[4]).strip(), _due(content)))
        elif (
            content.startswith(("DEADLINE:", "SCHEDULED:")) and self.tasks and line - self.tasks[-1].line <= 3
        ):
            last = self.tasks[-1]
            if content.startswith("DEADLINE:") or not last.due:
                self.tasks[-1] = last._replace(due=_due(content))


def _due(text: str) -> str | None:
    if stated := _DUE.search(text):
        with suppress(ValueError):
            return date.fromisoformat(stated[1]).isoformat()
    return None
