"""Where sentences end, in Chinese and English."""

import re
from collections.abc import Iterator

from memloft.text.patterns import lazy_pattern

_LINE = lazy_pattern(r"[^\n\r\v\f\x85\u2028\u2029]+")
_CLOSERS = r"”’」』）】》〉)\]"
_URL = r"https?://[!-~]*+"
_INLINE_CODE = r"`[^`]{1,200}+`"
# Addresses and code are matched only to be stepped over.
_STOP = lazy_pattern(
    rf"(?P<url>{_URL})|{_INLINE_CODE}|(?P<marks>[.!?…。！？｡．]++)(?P<closers>[{_CLOSERS}]*+)(?P<quotes>[\"'*_]*+)"
)
_WIDE_STOP = lazy_pattern("[。！？｡]")
_UNSPACED = lazy_pattern("[\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]")
_NEXT_CHAR = lazy_pattern(r"\s*+(\S)")
_LAST_WORD = lazy_pattern(r"(?<![A-Za-z0-9./_'’-])[A-Za-z][A-Za-z.]*\Z")
_LONGEST_ABBREVIATION = 8
_LIST_NUMBER = lazy_pattern(r"[\s>#*+-]*(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z])")
_LONGEST_LIST_NUMBER = 24
_NEVER_LAST = lazy_pattern(r"(?i:e\.g|i\.e|vs|cf|viz|mrs?|dr|prof)|Ms|St|Mt|Rev|Gen|Capt|Sgt")
# These end a sentence only before a capital: "pears, etc. Then" but not "Fig. 3" or "5 p.m. today".
_SOMETIMES_LAST = lazy_pattern(
    r"etc|al|approx|ca|figs?|eq|nos?|vol|pp?|ch|sec|ver|ext|tel|dept|est|incl|inc|ltd|co|corp|jr|sr|ave|rd"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|ph\.d|(?:[a-z]\.)+[a-z]",
    re.IGNORECASE,
)
_INITIAL_AFTER = lazy_pattern(r"(?:\A\s*|\b[A-Z][a-z]*\.? |\b(?:by|with|from|and|to) )[A-HJ-Z]\Z")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each sentence, without the space around it. A line break ends a sentence."""
    spans: list[tuple[int, int]] = []
    for line in _LINE.finditer(text):
        start = line.start()
        for end in (*(line.start() + end for end in _ends(line[0])), line.end()):
            piece = text[start:end]
            if sentence := piece.strip():
                first = end - len(piece.lstrip())
                spans.append((first, first + len(sentence)))
            start = end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _ends(line: str) -> Iterator[int]:
    for stop in _STOP.finditer(line):
        if stop["url"]:
            if stop["url"].endswith((".", "!", "?")) and line[stop.end() : stop.end() + 1].isspace():
                yield stop.end()
        elif stop["marks"]:
            if _WIDE_STOP.search(stop["marks"]):
                yield _end_of_wide_stop(stop)
            elif _ends_sentence(stop):
                yield stop.end()


def _end_of_wide_stop(stop: re.Match[str]) -> int:
    """With no space to tell by, a straight quote or `**` closes only what was opened shortly before."""
    if not stop["quotes"]:
        return stop.end()
    before = stop.string[max(0, stop.start() - 300) : stop.start()]
    return stop.end() if before.count(stop["quotes"]) % 2 else stop.end("closers")


def _ends_sentence(stop: re.Match[str]) -> bool:
    line, start, marks = stop.string, stop.start(), stop["marks"]
    following = _NEXT_CHAR.match(line, stop.end())
    if not following:
        return False
    next_char = following[1]
    is_spaced = following.start(1) > stop.end()
    if start and _UNSPACED.match(line, start - 1):
        # 好的!我来 ends; the file name 笔记.md and the image 见图![](a.png) do not.
        return is_spaced or (marks[-1] != "…" and _UNSPACED.match(next_char) is not None)
    if not is_spaced:
        return marks[-1] in "!?" and _UNSPACED.match(next_char) is not None
    if start == 0 or line[start - 1].isspace():  # "git add . now", "a ? b : c"
        return next_char.isupper()
    if marks != "." or stop["closers"] or stop["quotes"]:
        trails_off = marks[-1] in ".…" or stop.end() > stop.end("marks")
        return not (trails_off and next_char.islower())
    return _is_full_stop(line, start, next_char)


def _is_full_stop(line: str, dot: int, next_char: str) -> bool:
    if dot <= _LONGEST_LIST_NUMBER and _LIST_NUMBER.fullmatch(line, 0, dot):
        return False
    word = _LAST_WORD.search(line, max(0, dot - _LONGEST_ABBREVIATION), dot)
    if not word:
        return True
    if _NEVER_LAST.fullmatch(word[0]):
        return False
    if _SOMETIMES_LAST.fullmatch(word[0]):
        return next_char.isupper()
    return len(word[0]) > 1 or not _INITIAL_AFTER.search(line, max(0, dot - 20), dot)
