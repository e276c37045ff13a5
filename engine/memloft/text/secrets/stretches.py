"""The stretches of a text that could be a secret repeated without its label."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memloft.text.fold import HAN

MIN_CHARS = 4

_RUN = re.compile("[!-~À-ɏ０-９Ａ-Ｚａ-ｚ＠＃＄％＆＊＿－]++")
_PART = re.compile(r"\\[nrt]|(?<![\w-])-[a-zA-Z](?=\w)|[^\W_]++|.")
_FIELD = re.compile(r"[^:@/=&?,;()\"'`]++")
_CHINESE_RUN = re.compile(f"[{HAN}]++")
_QUOTED = re.compile(r"(?=([\"'`])((?:(?!\1).){1,256}+)\1|[“‘「『]([^\n“‘「『”’」』]{1,256}+)[”’」』])")
_PHRASE = re.compile(r"(?<![A-Za-z])(?=((?:[A-Za-z]{1,20}+ ){1,7}[A-Za-z]{1,20}+))")
_MAX_PARTS = 16
_EDGE_PARTS = 6
_MAX_CHINESE_CHARS = 12


def stretches(text: str) -> Iterator[tuple[int, int]]:
    """Their spans: at most a fixed number for each character, and never half of a word or a number."""
    spans = (*_within_runs(text), *_chinese(text), *_with_spaces(text))
    return (span for span in spans if span[1] - span[0] >= MIN_CHARS)


def _within_runs(text: str) -> Iterator[tuple[int, int]]:
    for run in _RUN.finditer(text):
        if len(run[0]) < MIN_CHARS:
            continue
        cuts = [run.start() + part.start() for part in _PART.finditer(run[0])] + [run.end()]
        for index, start in enumerate(cuts):
            yield from ((start, end) for end in cuts[index + 1 : index + 1 + _MAX_PARTS])
        # A value of more parts is found if it is a whole field, or nearly all of the run.
        if len(cuts) > _MAX_PARTS:
            yield from (field.span() for field in _FIELD.finditer(text, *run.span()))
            yield from ((start, end) for start in cuts[:_EDGE_PARTS] for end in cuts[-_EDGE_PARTS:])


def _chinese(text: str) -> Iterator[tuple[int, int]]:
    for run in _CHINESE_RUN.finditer(text):
        tail = _RUN.match(text, run.end(), run.end() + 32)
        tail_ends = [run.end() + part.end() for part in _PART.finditer(tail[0])] if tail else []
        for start in range(*run.span()):
            last = min(run.end(), start + _MAX_CHINESE_CHARS)
            ends = [*range(start + 1, last + 1), *(tail_ends if last == run.end() else ())]
            yield from ((start, end) for end in ends)


def _with_spaces(text: str) -> Iterator[tuple[int, int]]:
    yield from (quoted.span(quoted.lastindex or 0) for quoted in _QUOTED.finditer(text))
    for phrase in _PHRASE.finditer(text):
        ends = [phrase.start() + word.end() for word in re.finditer(r"\S+", phrase[1])]
        yield from ((phrase.start(), end) for _, end in pairwise(ends))
