"""What every system is asked, in the same order. No text comes twice, so no cache of answers can help."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice, zip_longest

from .corpus import generate_notes, paragraph
from .sources import Source

PROMPT_CHARS = 400
SHORT_QUERIES = 200
PROMPTS = 96
TURNS = 40
QUOTES = 8
QUOTE_CHARS = 40


@dataclass(frozen=True)
class Turn:
    query: str
    said: str
    prompt: str
    said_elsewhere: tuple[str, str]
    """What the second process writes: one text beside each recall."""


@dataclass(frozen=True)
class Workload:
    quotes: list[str]
    """Taken from the notes. They warm a system up, and show that it finds anything at all."""
    queries: list[str]
    prompts: list[str]
    turns: list[Turn]


def distinct_queries(sources: list[Source]) -> Iterator[tuple[Source, str]]:
    """One from each source in turn."""
    chance, seen = random.Random("queries"), set()
    shuffled = [chance.sample(source.queries, len(source.queries)) for source in sources]
    for row in zip_longest(*shuffled):
        for source, query in zip(sources, row, strict=True):
            if query and query not in seen:
                seen.add(query)
                yield source, query


def _prompt(source: Source, query: str, chance: random.Random) -> str:
    """Some background, then the question."""
    background = source.space.join(chance.sample(source.sentences, PROMPT_CHARS // 10))
    return f"{background[: PROMPT_CHARS - len(query) - 1]} {query}"


def make_workload(sources: list[Source], chunks: int) -> Workload:
    chance, asked = random.Random("workload"), distinct_queries(sources)
    queries = [query for _, query in islice(asked, SHORT_QUERIES + TURNS)]
    prompts = [_prompt(source, query, chance) for source, query in islice(asked, PROMPTS + TURNS)]
    said = (paragraph(source, chance) for source in cycle(sources))
    turns = [
        Turn(query, next(said), prompt, (next(said), next(said)))
        for query, prompt in zip(queries[SHORT_QUERIES:], prompts[PROMPTS:], strict=True)
    ]
    quotes = [note.paragraphs[0][:QUOTE_CHARS] for note in islice(generate_notes(sources, chunks), QUOTES)]
    return Workload(quotes, queries[:SHORT_QUERIES], prompts[:PROMPTS], turns)
