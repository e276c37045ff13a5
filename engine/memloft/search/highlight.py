"""Where in a text, as it was written, some index terms are."""

from collections.abc import Set as AbstractSet

from memloft.text.fold import folded_with_origins
from memloft.text.terms import is_unspaced, runs, word_terms


def matching_spans(text: str, wanted: AbstractSet[str]) -> list[tuple[int, int]]:
    folded, origins = folded_with_origins(text)
    unspaced = {term for term in wanted if is_unspaced(term)}
    # A character that was found as part of a word is not marked where it stands alone.
    in_pairs = {char for term in unspaced if len(term) == 2 for char in term}
    found = []
    for term in unspaced - in_pairs:
        start = -1
        while (start := folded.find(term, start + 1)) >= 0:
            found.append((start, start + len(term)))
    if words := wanted - unspaced:
        found += [
            (start, start + len(run))
            for start, run in runs(folded)
            if (run.isascii() or not is_unspaced(run)) and not words.isdisjoint(word_terms(run))
        ]
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans if origins is None else [(origins[start], origins[end - 1] + 1) for start, end in spans]
