"""How often a word is used, read from the word lists that other packages install.

Importing those packages and parsing their lists takes seconds, and a hook starts afresh for every prompt. So
the files are read directly, which depends on their layout: that is why their versions are pinned.
"""

import zlib
from bisect import bisect_left
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

# The sum of the Chinese dictionary's counts.
CHINESE_TOTAL = 60_101_967
_GZIP = 16 + zlib.MAX_WBITS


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
def _english() -> dict[str, float]:
    """After a header come lists of words, each list a hundredth of a power of ten rarer than the last."""
    packed = zlib.decompress(_installed("wordfreq", "data/small_en.msgpack.gz"), _GZIP)
    _, *bands = msgspec.msgpack.decode(packed)
    shares: dict[str, float] = {}
    for rarity, band in enumerate(bands):
        shares.update(dict.fromkeys(band, 10 ** (-rarity / 100)))
    return shares


def english_share(word: str) -> float:
    return _english().get(word, 0.0)
