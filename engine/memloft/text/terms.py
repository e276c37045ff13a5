"""Index terms: characters and bigrams for unspaced scripts, stems for spaced ones."""

import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from operator import add

import Stemmer

from memloft.text.fold import HAN, fold_keeping_case

# Longer runs are hashes and encoded data, which their beginning identifies.
MAX_WORD_CHARS = 64

_UNSPACED = HAN + "\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
_EMOJI = "\u2600-\u27bf\u2b50\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_LETTERS = rf"[^\W_{_UNSPACED}]+"
_JOINER = r"(?:[-_']|(?<=\d)\.(?=\d)|(?<=\d),(?=\d{3}(?!\d)))"
_WORD = rf"\b[cCfF](?:\+\+|#)|{_LETTERS}(?:{_JOINER}{_LETTERS})*(?:(?<=[cCfF])(?:\+\+|#))?"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|({_WORD}|[{_EMOJI}])")
_IDENTIFIER_PARTS = re.compile(r"\d+(?:\.\d+)*|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")

# A stemmer keeps state, so each thread has its own.
_thread = threading.local()


def stem(word: str) -> str:
    if not hasattr(_thread, "stemmer"):
        _thread.stemmer = Stemmer.Stemmer("english", 0)
    return str(_thread.stemmer.stemWord(word.casefold()))


@lru_cache(maxsize=50_000)
def word_terms(word: str) -> tuple[str, ...]:
    """The whole word first, then its parts, so that getUserName, get_user_name and "user" meet."""
    word = word[:MAX_WORD_CHARS].replace(",", "").removesuffix("'s").replace("'", "")
    if word.endswith(("+", "#")):
        return (word.casefold(),)
    pieces = re.split("[-_]", word)
    parts = [part for piece in pieces for part in _IDENTIFIER_PARTS.findall(piece)]
    if len(parts) > 2 * len(pieces) + 4:  # a hash, whose fragments mean nothing
        parts = []
    numbers = [number for part in parts if "." in part for number in part.split(".")]
    found = (stem(form) for form in ("".join(pieces), *pieces, *parts, *numbers) if form)
    return tuple(dict.fromkeys(found))


def terms(text: str) -> list[str]:
    """Every term of the text, with repeats. No term holds a space or a quote."""
    found: list[str] = []
    for unspaced, word in _RUNS.findall(fold_keeping_case(text)):
        if word:
            found += word_terms(word)
        else:
            found += unspaced
            found += map(add, unspaced, unspaced[1:])
    return found


def runs(folded: str) -> Iterator[tuple[int, str]]:
    """The words and unspaced runs of text from `fold_keeping_case`, each with its offset."""
    return ((match.start(), match.group()) for match in _RUNS.finditer(folded))


def is_unspaced(term: str) -> bool:
    return _IS_UNSPACED.match(term) is not None
