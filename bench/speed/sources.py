"""Sentences and queries: real ones from the data folder, or generated ones without it."""

import hashlib
import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

# The languages alternate, so that the first few queries of a workload are as mixed as all of them.
DATA_SETS = (
    "cmrc2018",
    "scifact",
    "lifebench-zh",
    "locomo",
    "drcd",
    "capretrieval-en",
    "dureader-demo",
    "capretrieval-zh",
)
SENTENCE_CHARS = range(10, 251)
QUERY_CHARS = range(2, 101)

# Not memloft's own splitter: a change to memloft must not change what it is measured on.
_BREAK = re.compile(r"(?<=[。！？])|(?<=[.!?])\s+(?=[A-Z])|\n")
_HAN = re.compile("[\u4e00-\u9fff]")


@dataclass(frozen=True)
class Source:
    """Text of one kind and language."""

    name: str
    sentences: list[str]
    queries: list[str]
    space: str
    """What stands between two sentences."""


def load_sources(data: Path | None) -> list[Source]:
    if data is None:
        return [_generated("generated-zh", _chinese_word, "", "。"), _generated("generated-en", _latin_word)]
    return [_real(data / name) for name in DATA_SETS]


def fingerprint(sources: list[Source]) -> str:
    texts = "\n".join(text for source in sources for text in (*source.sentences, *source.queries))
    kind = "generated" if sources[0].name.startswith("generated") else "real"
    return f"{kind}-{hashlib.sha256(texts.encode()).hexdigest()[:8]}"


def texts_in(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def _real(folder: Path) -> Source:
    documents = list(texts_in(folder / "corpus.jsonl"))
    space, stop = ("", "。") if _HAN.search(documents[0]) else (" ", ".")
    pieces = (" ".join(piece.split()) for document in documents for piece in _BREAK.split(document))
    # A letter first and a stop last keep a paragraph from being read as a list, or as a lead-in to the next.
    sentences = (
        piece if piece.endswith(tuple(".!?。！？")) else piece + stop
        for piece in pieces
        if len(piece) in SENTENCE_CHARS and piece[0].isalpha()
    )
    queries = (query for query in texts_in(folder / "queries.jsonl") if len(query) in QUERY_CHARS)
    return Source(folder.name, list(dict.fromkeys(sentences)), list(dict.fromkeys(queries)), space)


def _chinese_word(chance: random.Random) -> str:
    return "".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(chance.choice((1, 2, 2, 2, 3))))


def _latin_word(chance: random.Random) -> str:
    syllables = range(chance.randint(1, 4))
    return "".join(chance.choice("bcdfghklmnprstvw") + chance.choice("aeiou") for _ in syllables)


def _generated(name: str, word: Callable[[random.Random], str], space: str = " ", stop: str = ".") -> Source:
    """Made-up words with the frequencies of real ones (Zipf's law), which is what an index feels."""
    chance = random.Random(name)
    words = [word(chance) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def phrases(count: int, fewest: int, most: int) -> list[str]:
        lengths = (chance.randint(fewest, most) for _ in range(count))
        return list(
            dict.fromkeys(space.join(chance.choices(words, cum_weights=weights, k=k)) for k in lengths)
        )

    sentences = [phrase.capitalize() + stop for phrase in phrases(20_000, 8, 22)]
    return Source(name, sentences, phrases(1000, 3, 8), space)
