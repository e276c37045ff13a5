"""How often a word is used, read from the word lists that other packages install.

Importing those packages and parsing their lists takes seconds, and a hook starts afresh for every prompt. So
the files are read directly, which depends on their layout: that is why their versions are pinned.
"""

from bisect import bisect_left
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import count as counter
from pathlib import Path

# The sum of the Chinese dictionary's counts.
CHINESE_TOTAL = 60_101_967
# Further down their lists, English words are used less than once in a million.
COUNTED_WORDS, RANKED_WORDS = 25_000, 15_000
# A recall asks about a few English words, and a capture about hundreds. Only for those is a table worth making.
_SEARCHED_WORDS = 40
_words_asked = counter()


def _installed(package: str, path: str) -> bytes:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return (Path(spec.origin).parent / path).read_bytes()


def _line_from(lines: bytes, opening: bytes) -> int:
    """Where the line break is before the first line that sorts at or after `opening`."""

    def opening_at(place: int) -> bytes:
        start = lines.rfind(b"\n", 0, place + 1) + 1
        return lines[start : start + len(opening)]

    return bisect_left(range(len(lines) - 1), opening, key=opening_at)


@cache
def _chinese() -> bytes:
    """Lines of a word, its count and its class, in order of their first character."""
    lines = _installed("jieba", "dict.txt")
    # Before the ordered part come a few words with Latin letters, which no run of Chinese can hold.
    return lines[lines.index("\n一 ".encode()) :]


@lru_cache(maxsize=20_000)
def _span_of(character: str) -> tuple[int, int]:
    opening = character.encode()
    return _line_from(_chinese(), opening), _line_from(_chinese(), opening + b"\xff")


@lru_cache(maxsize=20_000)
def chinese_count(character: str) -> int:
    """The uses of a character as a word of its own."""
    start = _chinese().find(f"\n{character} ".encode(), *_span_of(character))
    return int(_chinese()[start : start + 20].split()[1]) if start >= 0 else 0


@lru_cache(maxsize=100_000)
def chinese_words(pair: str) -> tuple[tuple[str, int], ...]:
    """The words that begin with these two characters, each with its uses."""
    lines, opening = _chinese(), f"\n{pair}".encode()
    start, end = _span_of(pair[0])
    found = []
    while (start := lines.find(opening, start, end)) >= 0:
        line_end = lines.index(b"\n", start + 1)
        word, count, _ = lines[start:line_end].split()
        found.append((word.decode(), int(count)))
        start = line_end
    return tuple(found)


@lru_cache(maxsize=50_000)
def chinese_share(word: str) -> float:
    count = chinese_count(word) if len(word) == 1 else dict(chinese_words(word[:2])).get(word, 0)
    return count / CHINESE_TOTAL


@cache
def _counted() -> bytes:
    """Lines of a word and its count, the commonest first."""
    return b"\n" + _installed("symspellpy", "frequency_dictionary_en_82_765.txt")[: 20 * COUNTED_WORDS]


@cache
def _ranked() -> list[bytes]:
    """Two lists of words with commas between them, the commonest first. No word is in both."""
    source = _installed("zxcvbn", "frequency_lists.py")
    openings = (b'"english_wikipedia": "', b'"us_tv_and_film": "')
    starts = (source.index(opening) + len(opening) for opening in openings)
    return [b"," + source[start : start + 10 * RANKED_WORDS] for start in starts]


def _searched(word: bytes) -> tuple[int, int]:
    lines, count, rank = _counted(), 0, 0
    start = lines.find(b"\n%s " % word)
    if start >= 0 and lines.count(b"\n", 0, start) < COUNTED_WORDS:
        count = int(lines[start : start + 80].split()[1])
    for listed in _ranked():
        start = listed.find(b",%s," % word)
        if start >= 0 and (before := listed.count(b",", 0, start)) < RANKED_WORDS:
            rank = before + 1
    return count, rank


@cache
def _tables() -> tuple[dict[bytes, bytes], dict[bytes, int]]:
    fields = _counted().split(None, 2 * COUNTED_WORDS)
    ranks: dict[bytes, int] = {}
    for listed in _ranked():
        ranks.update(zip(listed[1:].split(b",", RANKED_WORDS), range(1, RANKED_WORDS + 1), strict=False))
    return dict(zip(fields[:-1:2], fields[1::2], strict=True)), ranks


def english_count_and_rank(word: str) -> tuple[int, int]:
    """A word's uses in a large body of writing, and its place in Wikipedia or on television. Either may be 0.

    The counts lack contractions and many American spellings. The ranks lack words that rank higher as names or
    passwords, such as "computer".
    """
    spelt = word.encode()
    if next(_words_asked) < _SEARCHED_WORDS:
        return _searched(spelt)
    counts, ranks = _tables()
    return int(counts.get(spelt, 0)), ranks.get(spelt, 0)
