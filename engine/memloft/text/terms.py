"""Index terms: characters and bigrams for unspaced scripts, stems for spaced ones."""

import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise
from operator import add

import Stemmer

from memloft.text.fold import HAN, fold_keeping_case

# Longer runs are hashes and encoded data, which their beginning identifies.
MAX_WORD_CHARS = 64

# Besides Han: Thai, kana, Bopomofo and Hangul.
_UNSPACED = HAN + "\u0e01-\u0e4e\u3041-\u3096\u30a1-\u30fa\u30fc\u3105-\u312f\uac00-\ud7a3"
_EMOJI = "\u2600-\u27bf\u2b50\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_LETTERS = rf"[^\W_{_UNSPACED}]+"
_JOINER = r"(?:[-_']|(?<=\d)\.(?=\d)|(?<=\d),(?=\d{3}(?!\d))|\.(?=js\b))"
_WORD = rf"\b[cCfF](?:\+\+|#)|{_LETTERS}(?:{_JOINER}{_LETTERS})*(?:(?<=[cCfF])(?:\+\+|#))?"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|({_WORD}|[{_EMOJI}])")
# The same words, found several times faster when the text is plain.
_ASCII_WORDS = re.compile(_WORD.replace(_LETTERS, "[A-Za-z0-9]++"), re.ASCII)
_IDENTIFIER_PARTS = re.compile(r"\d+(?:\.\d+)*|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_BETWEEN_PIECES = re.compile(r"[-_]|\.(?=js)")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")

# Forms that no suffix rule reaches, less those that are also words of their own, such as "left" and "saw".
_IRREGULAR = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
child children, choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven,
eat ate eaten, feel felt, find found, fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen,
get got gotten, give gave given, go went gone goes, grow grew grown, hear heard, hide hid hidden, hold held,
index indices, keep kept, know knew known, lose lost, make made, man men, meet met, mouse mice, pay paid,
ride rode ridden, run ran, say said, see seen, sell sold, send sent, sing sang sung, sleep slept,
speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam swum, take took taken,
teach taught, tell told, think thought, throw threw thrown, tooth teeth, understand understood, wake woke,
wear wore worn, wife wives, win won, woman women, write wrote written
"""
_REGULAR_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}

# A stemmer keeps state, so each thread has its own.
_thread = threading.local()


def stem(word: str) -> str:
    if not hasattr(_thread, "stemmer"):
        _thread.stemmer = Stemmer.Stemmer("english", 0)
    folded = word.casefold()
    return str(_thread.stemmer.stemWord(_REGULAR_FORMS.get(folded, folded)))


@lru_cache(maxsize=50_000)
def word_terms(word: str) -> tuple[str, ...]:
    """The whole word first, then its parts, so that getUserName, get_user_name and "user" meet."""
    if word.isalpha() and word[1:].islower() and word.isascii():
        return (stem(word[:MAX_WORD_CHARS]),)
    if word.isdigit() and word.isascii():
        return (word[:MAX_WORD_CHARS],)
    word = word[:MAX_WORD_CHARS].replace(",", "").removesuffix("'s").replace("'", "")
    if word.endswith(("+", "#")):
        return tuple(re.split("[-_]", word.casefold()))  # as FTS5 would split it
    pieces = _BETWEEN_PIECES.split(word)
    parts = [part for piece in pieces for part in _IDENTIFIER_PARTS.findall(piece)]
    if len(parts) > 2 * len(pieces) + 4:  # a hash, whose fragments mean nothing
        parts = []
    # Case does not always mark a boundary: iPhone15 holds "iphone", and GraphQLClient "graphql".
    names = [
        a + b for a, b in pairwise(parts) if a.isalpha() and b.isalpha() and (len(a) == 1 or b.isupper())
    ]
    versions = [part.split(".") for part in parts if "." in part]
    numbers = [form for version in versions for form in (".".join(version[:2]), *version)]
    forms = dict.fromkeys(("".join(pieces), *pieces, *parts, *names, *numbers))
    return tuple(dict.fromkeys(map(stem, filter(None, forms))))


@lru_cache(maxsize=50_000)
def _plain_terms(between_spaces: str) -> tuple[str, ...]:
    return tuple(chain.from_iterable(map(word_terms, _ASCII_WORDS.findall(between_spaces))))


def _terms_of_ascii(text: str) -> list[str]:
    """Looking up what stands between two spaces is several times faster than finding its words again."""
    pieces = text.split()
    if max(map(len, pieces), default=0) > MAX_WORD_CHARS:  # too long to keep
        return list(chain.from_iterable(map(word_terms, _ASCII_WORDS.findall(text))))
    return list(chain.from_iterable(map(_plain_terms, pieces)))


def terms(text: str) -> list[str]:
    """Every term of the text, with repeats. No term holds a space or a quote."""
    if text.isascii():
        return _terms_of_ascii(text)
    found: list[str] = []
    for unspaced, word in _RUNS.findall(fold_keeping_case(text)):
        if word:
            found += word_terms(word)
        else:
            found += unspaced
            found += map(add, unspaced, unspaced[1:])
    return found


def words_and_runs(folded: str) -> tuple[list[str], list[str]]:
    """The terms of the spaced words, and the unspaced runs uncut, of text from `fold_keeping_case`."""
    if folded.isascii():
        return _terms_of_ascii(folded), []
    found = _RUNS.findall(folded)
    return [term for _, word in found if word for term in word_terms(word)], [run for run, _ in found if run]


def runs(folded: str) -> Iterator[tuple[int, str]]:
    """The words and unspaced runs of text from `fold_keeping_case`, each with its offset."""
    return ((match.start(), match.group()) for match in _RUNS.finditer(folded))


def lookup_terms(phrase: str) -> tuple[str, ...]:
    """The fewest terms that every text with this phrase holds."""
    found: list[str] = []
    for _, run in runs(fold_keeping_case(phrase)):
        found += (
            (["".join(pair) for pair in pairwise(run)] or [run]) if is_unspaced(run) else word_terms(run)[:1]
        )
    return tuple(dict.fromkeys(found))


def is_unspaced(term: str) -> bool:
    return _IS_UNSPACED.match(term) is not None
