"""The parts of a query that ask for more than the index tells apart: a phrase in quotes, or a word like .NET."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from memloft.store.keyword_index import match_any, match_near
from memloft.text.fold import fold_keeping_case
from memloft.text.terms import is_unspaced, lookup_terms, runs, word_terms

MOST_PARTS = 4
_QUOTED = re.compile(r'(?<![A-Za-z0-9])["“「『]([^"“”「」『』]{1,300}+)["”」』]')
_MARKED = re.compile(r"(?<![^\s(\"'`\u2e80-\uffef])(?:[.@$#]|--?)[A-Za-z0-9][A-Za-z0-9_-]{0,40}+")
_EDGE = "[^A-Za-z0-9]"
_SPACED_LETTER = r"[^\W_\u0e01-\u0e4e\u2e80-\U000323af]"


@dataclass(frozen=True)
class Exact:
    text: str
    is_phrase: bool
    pattern: re.Pattern[str]
    """For text from `fold_keeping_case`."""

    def for_sql(self) -> list[dict[str, str]]:
        """Ways to find it: FTS5 text, and a glob that the text of those rows must fit, between two spaces."""
        as_written = f"*{_EDGE}{''.join(map(_in_either_case, self.text.strip()))}{_EDGE}*"
        if self.is_phrase:
            # The index has GitHub as three terms and github as one, so its own phrases miss some.
            return [
                {"match": match_any([_stretches(self.text)]), "glob": "*"},
                {
                    "match": match_near(lookup_terms(self.text), 3 * len(self.text.split())),
                    "glob": as_written,
                },
            ]
        globs = [as_written, *[f"*{self.text.upper()}{_EDGE}*"] * (self.text[0] == ".")]
        return [{"match": match_any([lookup_terms(self.text)]), "glob": glob} for glob in globs]


def _in_either_case(char: str) -> str:
    return f"[{char.lower()}{char.upper()}]" if char.isalpha() or char in "*?[" else char


def exact_parts(cased: str, *, with_phrases: bool) -> list[Exact]:
    quoted = dict.fromkeys(_QUOTED.findall(cased) if with_phrases else ())
    phrases = [_phrase(text) for text in list(quoted)[:MOST_PARTS] if any(runs(text))]
    return [*phrases, *map(_marked_word, list(dict.fromkeys(_MARKED.findall(cased)))[:MOST_PARTS])]


def _phrase(text: str) -> Exact:
    """Its words in their order, with anything but letters between them."""
    words = [run for _, run in runs(text)]
    pattern = re.escape(words[0])
    for before, word in pairwise(words):
        pattern += r"[\W_]{0,40}" if is_unspaced(before) or is_unspaced(word) else r"[\W_]{1,40}"
        pattern += re.escape(word)
    start, end = (not is_unspaced(word) for word in (words[0], words[-1]))
    pattern = f"(?<!{_SPACED_LETTER})" * start + f"(?i:{pattern})" + f"(?!{_SPACED_LETTER})" * end
    return Exact(text, True, re.compile(pattern))


def _marked_word(text: str) -> Exact:
    """ASP.NET holds .NET, but example.net does not."""
    inside = rf"|{re.escape(text.upper())}" if text[0] == "." else ""
    pattern = rf"(?:(?<![A-Za-z0-9])(?i:{re.escape(text)}){inside})(?![A-Za-z0-9])"
    return Exact(text, False, re.compile(pattern))


def _stretches(phrase: str) -> list[str]:
    """The runs of terms that stand side by side in the index of any text with this phrase."""
    stretches = []
    words = [run for _, run in runs(fold_keeping_case(phrase))]
    for is_plain, alike in groupby(words, lambda word: not is_unspaced(word) and len(word_terms(word)) == 1):
        if is_plain:
            stretches.append(" ".join(word_terms(word)[0] for word in alike))
        else:
            stretches += (
                " ".join(map("".join, pairwise(run))) or run if is_unspaced(run) else word_terms(run)[0]
                for run in alike
            )
    return stretches
