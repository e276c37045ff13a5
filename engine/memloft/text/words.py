"""Whole words: the classes that `lexicon.toml` puts them in, and how common they are in their language.

Loading jieba takes over a second, so indexing and one-shot searches never cut a text into words.
"""

import math
import threading
import tomllib
import warnings
from functools import cache
from importlib.resources import files
from typing import Any

from memloft.text.fold import fold_keeping_case
from memloft.text.terms import is_unspaced, runs

_loading = threading.Lock()


@cache
def _classes() -> dict[str, str]:
    return tomllib.loads(files("memloft.text").joinpath("lexicon.toml").read_text("utf-8"))


@cache
def word_class(name: str) -> frozenset[str]:
    return frozenset(_classes()[name].split())


@cache
def word_groups(name: str) -> dict[str, str]:
    """For a class with one group a line: each word, with the first word of its line."""
    lines = (line.split() for line in _classes()[name].splitlines())
    return {word: line[0] for line in lines for word in line}


@cache
def _load_segmenter() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # jieba has invalid escapes and imports pkg_resources
        import jieba

    segmenter = jieba.Tokenizer()
    # `initialize` would log to stderr and trust a cache file in the shared temporary folder.
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter


def _segmenter() -> Any:
    with _loading:
        return _load_segmenter()


@cache
def _english_frequencies() -> dict[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict("en", "small")


def load_dictionaries() -> None:
    """Pay for loading now rather than in the first call that needs a word."""
    _english_frequencies()
    _segmenter()


def load_dictionaries_meanwhile() -> None:
    """For a server, whose first save would otherwise wait for them."""
    threading.Thread(target=load_dictionaries, daemon=True).start()


def words(text: str) -> list[str]:
    """The folded, unstemmed words of the text, in order."""
    found: list[str] = []
    for _, run in runs(fold_keeping_case(text)):
        found += _segmenter().cut(run, HMM=False) if is_unspaced(run) else [run.casefold()]
    return found


def zipf(word: str) -> float:
    """Log10 of a folded word's uses in a billion words: 7 for "the", 4 for "peanut", 0 if unlisted."""
    if is_unspaced(word):
        share = _segmenter().FREQ.get(word, 0) / _segmenter().total
    else:
        share = _english_frequencies().get(word, 0.0)
    return math.log10(share * 1e9) if share else 0.0
