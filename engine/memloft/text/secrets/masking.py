"""Masking of secrets: where their shape or a label gives them away, and wherever else they are repeated."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from memloft.text.fold import HAN
from memloft.text.patterns import lazy_pattern
from memloft.text.secrets.listed import as_markdown, listed_secrets
from memloft.text.secrets.shaped import shaped_secrets
from memloft.text.secrets.stated import stated_secrets
from memloft.text.secrets.values import MASK, Span, is_ordinary_word

MIN_CHARS = 4

_RUN = lazy_pattern("[!-~À-ɏ０-９Ａ-Ｚａ-ｚ＠＃＄％＆＊＿－]++")
_PART = lazy_pattern(r"\\[nrt]|(?<![\w-])-[a-zA-Z](?=\w)|[^\W_]++|.")
_FIELD = lazy_pattern(r"[^:@/=&?,;()\"'`]++")
_CHINESE_RUN = lazy_pattern(f"[{HAN}]++")
_QUOTED = lazy_pattern(r"(?=([\"'`])((?>(?:(?!\1).){1,256}))\1|[“‘「『]([^\n“‘「『”’」』]{1,256}+)[”’」』])")
_PHRASE = lazy_pattern(r"(?<![A-Za-z])(?=((?:[A-Za-z]{1,20}+ ){1,7}[A-Za-z]{1,20}+))")
_MAX_PARTS = 16
_EDGE_PARTS = 6
_MAX_CHINESE_CHARS = 12
# A mask can uncover a neighbour that was glued to the secret, so masking repeats until nothing changes.
_MAX_PASSES = 8
_LONGEST_REPEAT = 256
# Between two letters or digits, or inside a date or an address, a value is part of something else.
_EDGE = lazy_pattern(
    r"(?<![A-Za-z0-9])(?<!\d[-.:])|(?![A-Za-z0-9]|[-.:]\d)|(?<=\s-p)|(?<=\\n)|(?<=[-.:])(?!\d)|(?<!\d)(?=[-.:])"
)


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


def mask_secrets(text: str, context: str = "") -> str:
    """Replace each secret by `MASK`, and keep the words that say what it was.

    `context` is the heading trail of a note's chunk, which may hold the label.
    """
    return _masked(text, as_markdown(context))[0]


def secrets_in(text: str) -> set[str]:
    """The values that `mask_secrets` would mask."""
    return _masked(text, "")[1]


def mask_known(text: str, is_secret: Callable[[str], bool]) -> str:
    """Mask every stretch of the text that `is_secret` knows, labelled or not."""
    return _mask_spans(text, (span for span in stretches(text) if is_secret(text[slice(*span)])))


def mask_values(text: str, values: set[str]) -> str:
    """Mask what `secrets_in` found elsewhere. An ordinary word counts only where it is all of the text."""
    return MASK if text.strip("`*> \n") in values else _mask_spans(text, _repeats(text, values))


def _masked(text: str, above: str) -> tuple[str, set[str]]:
    secrets: set[str] = set()
    for _ in range(_MAX_PASSES):
        spans = [*shaped_secrets(text), *stated_secrets(text)]
        listed = ((start - len(above), end - len(above)) for start, end in listed_secrets(above + text))
        spans += (span for span in listed if span[0] >= 0)
        found = {value for start, end in spans if MASK not in (value := text[start:end])}
        secrets |= found
        masked = _mask_spans(text, [*spans, *_repeats(text, found)])
        if masked == text:
            return text, secrets
        text = masked
    return MASK, secrets  # each pass still uncovers a secret, so no part can be trusted


def _repeats(text: str, found: set[str]) -> Iterator[Span]:
    """Values are looked up by their first characters, since one search for each would be quadratic."""
    lengths: dict[str, set[int]] = {}
    for value in found:
        if MIN_CHARS <= len(value) <= _LONGEST_REPEAT and not is_ordinary_word(value) and value not in MASK:
            lengths.setdefault(value[:MIN_CHARS], set()).add(len(value))
    for start in range(len(text) if lengths else 0):
        for length in lengths.get(text[start : start + MIN_CHARS], ()):
            end = start + length
            if text[start:end] in found and _EDGE.match(text, start) and _EDGE.match(text, end):
                yield start, end


def _mask_spans(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += (text[done:start], MASK)
        done = max(done, end)
    return "".join(pieces) + text[done:]
