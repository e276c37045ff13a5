"""The mainland's words for Taiwanese ones (記憶體 is 内存), from OpenCC."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from memloft.text.fold import fold_keeping_case, opencc_converter
from memloft.text.terms import runs

_MAX_PHRASE_CHARS = 8


def _convert(traditional: str) -> str:
    return fold_keeping_case(opencc_converter("tw2sp").convert(traditional))


_convert_phrase = lru_cache(maxsize=5_000)(_convert)


def mainland_spellings(text: str) -> dict[str, str]:
    """Each Taiwanese word of the text, folded, with the mainland's word for it."""
    # 著 is folded too, but the mainland also writes it.
    text = unicodedata.normalize("NFKC", text).replace("著", "着")
    if fold_keeping_case(text) == text:
        return {}
    found: dict[str, str] = {}
    for _, run in runs(text):
        # The table spoils Simplified text (程序 becomes 进程), so a clause must show that it is Traditional.
        folded = fold_keeping_case(run)
        if folded != run and len(folded) == len(run) and (converted := _convert(run)) != folded:
            found.update(_changed_phrases(run, folded, converted))
    return found


def _changed_phrases(run: str, folded: str, converted: str) -> Iterator[tuple[str, str]]:
    """OpenCC gives no offsets, so at each difference find the shortest phrase that explains it."""
    place = shift = 0
    while place < len(run):
        if converted.startswith(folded[place], place + shift):
            place += 1
            continue
        for start, end in _spans_around(place, len(run)):
            spelling = _convert_phrase(run[start:end])
            if spelling != folded[start:end] and converted.startswith(spelling, start + shift):
                yield folded[start:end], spelling.casefold()
                shift += len(spelling) - (end - start)
                place = end
                break
        else:
            place += 1


def _spans_around(place: int, limit: int) -> Iterator[tuple[int, int]]:
    for size in range(2, _MAX_PHRASE_CHARS + 1):
        for start in range(min(place, limit - size), max(place - size, -1), -1):
            yield start, start + size
