"""Where in a text, as it was written, some index terms are."""

from collections.abc import Set as AbstractSet
from functools import lru_cache

from memloft.text.fold import fold_keeping_case
from memloft.text.terms import is_unspaced, runs, word_terms

_fold_character = lru_cache(maxsize=20_000)(fold_keeping_case)


def _folded_with_origins(text: str) -> tuple[str, list[int] | None]:
    """The origins give each folded character's offset in the text, unless they are the same."""
    folded = fold_keeping_case(text)
    if text.isascii() or (len(folded) == len(text) and "" not in map(_fold_character, set(text))):
        return folded, None
    pieces = [_fold_character(char) for char in text]
    return "".join(pieces), [index for index, piece in enumerate(pieces) for _ in piece]


def matching_spans(text: str, wanted: AbstractSet[str]) -> list[tuple[int, int]]:
    folded, origins = _folded_with_origins(text)
    # A character that was found as part of a word is not marked where it stands alone.
    in_pairs = {char for term in wanted if len(term) == 2 and is_unspaced(term) for char in term}
    spans: list[tuple[int, int]] = []

    def mark(start: int, end: int) -> None:
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))

    for start, run in runs(folded):
        if not is_unspaced(run):
            if not wanted.isdisjoint(word_terms(run)):
                mark(start, start + len(run))
        elif not wanted.isdisjoint(run) or in_pairs.intersection(run):
            for index, char in enumerate(run):
                if index + 1 < len(run) and run[index : index + 2] in wanted:
                    mark(start + index, start + index + 2)
                elif char in wanted and char not in in_pairs:
                    mark(start + index, start + index + 1)
    return spans if origins is None else [(origins[start], origins[end - 1] + 1) for start, end in spans]
