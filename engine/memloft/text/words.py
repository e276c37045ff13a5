"""Whole words: the classes that `lexicon.toml` puts them in, and how common they are in their language."""

import math
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from memloft.text.dictionaries import (
    CHINESE_TOTAL,
    chinese_count,
    chinese_share,
    chinese_words,
    english_share,
)
from memloft.text.fold import fold_keeping_case
from memloft.text.terms import is_unspaced, runs

_LOG_TOTAL = math.log(CHINESE_TOTAL)


@cache
def _classes() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text("utf-8"))


@cache
def word_class(name: str) -> frozenset[str]:
    return frozenset(_classes()[name].split())


@cache
def word_groups(name: str) -> dict[str, str]:
    """For a class with one group a line: each word, with the first word of its line."""
    lines = (line.split() for line in _classes()[name].splitlines())
    return {word: line[0] for line in lines for word in line}


def words(text: str) -> list[str]:
    """The folded, unstemmed words of the text, in order."""
    found: list[str] = []
    for _, run in runs(fold_keeping_case(text)):
        if not is_unspaced(run):
            found.append(run.casefold())
            continue
        for is_chinese, characters in groupby(run, lambda character: "\u4e00" <= character <= "\u9fd5"):
            part = "".join(characters)
            found += _likeliest_words(part) if is_chinese else list(part)
    return found


def _likeliest_words(run: str) -> Iterator[str]:
    """The cut whose words' shares have the greatest product, as jieba makes it without its hidden Markov model."""
    # For each place: the log of that product for the rest of the run, and where its first word ends.
    best = [(0.0, 0)] * (len(run) + 1)
    for start in reversed(range(len(run))):
        longer = chinese_words(run[start : start + 2]) if start + 1 < len(run) else ()
        choices = [(start + len(word), count) for word, count in longer if run.startswith(word, start)]
        if (alone := chinese_count(run[start])) or not choices:
            choices.append((start + 1, alone or 1))
        best[start] = max((math.log(count) - _LOG_TOTAL + best[end][0], end) for end, count in choices)
    start = 0
    while start < len(run):
        yield run[start : best[start][1]]
        start = best[start][1]


def zipf(word: str) -> float:
    """Log10 of a folded word's uses in a billion words: 7 for "the", 4 for "peanut", 0 if unlisted."""
    share = chinese_share(word) if is_unspaced(word) else english_share(word)
    return math.log10(share * 1e9) if share else 0.0
