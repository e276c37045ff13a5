"""Words in the index that a query's unknown word was probably meant to be."""

from difflib import SequenceMatcher
from string import ascii_lowercase

from memloft.store.keyword_index import Statistics
from memloft.text.terms import stem
from memloft.text.words import zipf

SHORTEST_WORD = 4
LONGEST_WORD = 24
MOST_CORRECTIONS = 2
_CLOSE_ENOUGH = 0.82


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
            or (len(word) >= 7 and SequenceMatcher(None, stemmed, term).ratio() >= _CLOSE_ENOUGH)
        }
    # A real word that the store lacks is no typo. The word list is slow to load, so it is asked last.
    if not found or zipf(word):
        return []
    return sorted(found, key=lambda term: (-found[term], term))[:MOST_CORRECTIONS]
