"""Cutting an over-long passage at its most natural seams.

The passage is cut at every seam, then joined again, tightest seam first, wherever the result fits.
Seams of one kind take turns by a hash of the words after them rather than by position. So an edit
moves only the cuts beside it, where filling each piece from the left would move all that follow.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from zlib import crc32

from memloft.text.sentences import sentence_spans

_HASHED_CHARS = 24
# Every seam takes memory, so a longer passage is halved first.
_MOST_CHARS_AT_ONCE = 100_000
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’」』)）*]{0,3}\s*\Z")
_ITEM_MARKER = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s")
_MARGIN = re.compile(r"[\s>]*+")
_CLOSING_LINE = re.compile(r"(?:`{3,}+|~{3,}+|[})\]|:;, -]++)\s*+")
_OPENING_FENCE = re.compile(r"[\s>]*+(?:```|~~~)")
_CLAUSE = re.compile(r"[,;:]\s++|[，；：、]++")
_SPACE = re.compile(r"\s++")
_DEEPEST_INDENT = 40


class Seam(IntEnum):
    """From the tightest to the loosest. An indented line is tighter by its indent."""

    BOUND = 0
    CHARACTER = 1
    WORD = 2
    CLAUSE = 3
    WRAPPED_LINE = 50
    SENTENCE = 60
    LINE = 150
    ITEM = 250
    BLANK_LINE = 251


def piece_starts(text: str, max_chars: int, *, is_prose: bool, lead_in_end: int = 0) -> list[int]:
    """Offsets that cut the text into pieces of at most `max_chars`, the first being 0."""
    if len(text) <= max_chars:
        return [0]
    if len(text) > max(_MOST_CHARS_AT_ONCE, 4 * max_chars):
        half = _middle(text)
        first = piece_starts(text[:half], max_chars, is_prose=is_prose, lead_in_end=lead_in_end)
        return first + [half + start for start in piece_starts(text[half:], max_chars, is_prose=is_prose)]
    seams = dict(_line_seams(text, max_chars, is_prose))
    if lead_in_end in seams:
        seams[lead_in_end] = Seam.BOUND
    seams.pop(0, None)
    cuts = [0, *sorted(seams), len(text)]

    def turn(index: int) -> tuple[int, int]:
        cut = cuts[index]
        words = text[cut : min(cut + _HASHED_CHARS, cuts[index + 1])]
        return seams[cut], crc32(words.encode(errors="replace"))

    before = list(range(-1, len(cuts) - 1))
    after = list(range(1, len(cuts) + 1))
    for index in sorted(range(1, len(cuts) - 1), key=turn):
        left, right = before[index], after[index]
        if cuts[right] - cuts[left] <= max_chars:
            after[left], before[right] = right, left
            del seams[cuts[index]]
    return [0, *sorted(seams)]


def _middle(text: str) -> int:
    middle = len(text) // 2
    for separator in ("\n", "。", ". ", " "):
        if (found := text.find(separator, middle, middle + middle // 2)) >= 0:
            return found + len(separator)
    return middle


def _line_seams(text: str, max_chars: int, is_prose: bool) -> Iterator[tuple[int, int]]:
    start = 0
    previous = ""
    after_blank = False
    for line in text.split("\n"):
        margin = _MARGIN.match(line)
        indent = margin.end() if margin else 0
        is_blank = indent == len(line)
        if not is_blank:
            yield start, _seam_above(line, indent, previous, after_blank, is_prose)
            previous = line
        elif len(line) >= max_chars // 8 or after_blank:
            yield start, Seam.BOUND
        if len(line) + 2 > max_chars or (is_prose and not _ITEM_MARKER.match(line, indent)):
            yield from _seams_within(line, start, max_chars)
        after_blank = is_blank
        start += len(line) + 1


def _seam_above(line: str, indent: int, previous: str, after_blank: bool, is_prose: bool) -> int:
    # A closing bracket or fence, or a table's rule, means nothing apart from the line above.
    if _CLOSING_LINE.fullmatch(line, indent) or (_OPENING_FENCE.match(previous) and not after_blank):
        return Seam.BOUND
    depth = min(len(line[:indent].expandtabs(4)), _DEEPEST_INDENT)
    if after_blank:
        return Seam.BLANK_LINE - 2 * depth
    if _ITEM_MARKER.match(line, indent):
        return Seam.ITEM - 2 * depth
    if is_prose and not _SENTENCE_END.search(previous[-12:]):
        return Seam.WRAPPED_LINE
    return Seam.LINE - 2 * depth


def _seams_within(line: str, offset: int, max_chars: int) -> Iterator[tuple[int, int]]:
    starts = [start for start, _ in sentence_spans(line)[1:]]
    yield from ((offset + start, Seam.SENTENCE) for start in starts)
    for start, end in pairwise([0, *starts, len(line)]):
        yield from _forced_seams(line[start:end], offset + start, max_chars, Seam.CLAUSE)


def _forced_seams(text: str, offset: int, max_chars: int, seam: Seam) -> Iterator[tuple[int, int]]:
    """Seams inside a sentence, when it cannot fit."""
    room = max_chars - 2  # the line ends that may follow it
    if len(text) <= room:
        return
    if seam is Seam.CHARACTER:
        yield from ((offset + start, seam) for start in range(room, len(text), room))
        return
    separator = _CLAUSE if seam is Seam.CLAUSE else _SPACE
    starts = [gap.end() for gap in separator.finditer(text) if gap.end() < len(text)]
    yield from ((offset + start, seam) for start in starts)
    for start, end in pairwise([0, *starts, len(text)]):
        if end - start > room:
            yield from _forced_seams(text[start:end], offset + start, max_chars, Seam(seam - 1))
