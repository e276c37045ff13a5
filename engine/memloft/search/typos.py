"""Words in the index that a query's word was probably meant to be: it has a slip, or it was cut short."""

import re
from difflib import SequenceMatcher
from string import ascii_lowercase

from memloft.store.term_counts import Statistics
from memloft.text.terms import stem
from memloft.text.words import zipf

SHORTEST_WORD = 4
LONGEST_WORD = 24
MOST_CORRECTIONS = 2
_CLOSE_ENOUGH = 0.82
MOST_COMPLETIONS = 4
SHORTEST_PREFIX, LONG_WORD, LEAST_ADDED = 4, 8, 3
SHORTEST_HASH = 6
_HASH = re.compile(r"(?=.*\d)[0-9a-f]+")


def _one_slip_away(word: str) -> set[str]:
    splits = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    slips = {head + tail[1] + tail[0] + tail[2:] for head, tail in splits if len(tail) > 1}
    slips |= {head + letter + tail for head, tail in splits for letter in ascii_lowercase}
    if len(word) > SHORTEST_WORD:  # a short word is one changed letter away from too many others
        slips |= {
            head + letter + tail[1:] for head, tail in splits if tail for letter in ("", *ascii_lowercase)
        }
    return slips


def corrections(statistics: Statistics, word: str) -> list[str]:
    """Index terms, the commonest first. The start of a longer term counts too, as postgres does of postgresql."""
    if not (SHORTEST_WORD <= len(word) <= LONGEST_WORD and word.isascii() and word.isalpha()):
        return []
    stemmed = stem(word)
    found = {term: sum(counts) for term, counts in statistics.counts(map(stem, _one_slip_away(word))).items()}
    if not found:
        alike = statistics.terms_beginning(word[:SHORTEST_WORD], 200)
        found = {
            term: count
            for term, count in alike.items()
            if term.startswith(word)
            or (len(term) >= 7 and word.startswith(term))  # cut short inside the ending that the stem lacks
            or (len(word) >= 7 and SequenceMatcher(None, stemmed, term).ratio() >= _CLOSE_ENOUGH)
        }
    # A real word that the store lacks is no typo. The word list is slow to load, so it is asked last.
    if not found or zipf(word):
        return []
    return sorted(found, key=lambda term: (-found[term], term))[:MOST_CORRECTIONS]


def completions(statistics: Statistics, word: str, *, hashes_only: bool) -> list[str]:
    """Long index terms that begin with the word, the commonest first. A hash also finds its own short forms."""
    if len(word) >= SHORTEST_HASH and _HASH.fullmatch(word):
        short = statistics.counts(stem(word[:end]) for end in range(SHORTEST_HASH + 1, min(len(word), 13)))
        found = statistics.terms_beginning(word, 200) | {term: sum(counts) for term, counts in short.items()}
        # A longer number is another number.
        found = {term: count for term, count in found.items() if not (term.isdigit() and word.isdigit())}
    elif len(word) >= SHORTEST_PREFIX and word.isalpha() and not hashes_only:
        shortest = max(LONG_WORD, len(word) + LEAST_ADDED)
        found = {
            term: n for term, n in statistics.terms_beginning(word, 200).items() if len(term) >= shortest
        }
    else:
        return []
    found.pop(stem(word), None)
    return sorted(found, key=lambda term: (-found[term], term))[:MOST_COMPLETIONS]
