"""A seeded folder of Markdown notes. A smaller corpus is the start of a larger one."""

import json
import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .sources import Source, fingerprint

CHUNKS_PER_NOTE = 20
NOTES_PER_FOLDER = 100
# Under memloft's chunk size, so that every system holds the same rows.
PARAGRAPH_CHARS = 560
TITLE_CHARS = 24
EMBEDDING_BATCH = 2000


@dataclass(frozen=True)
class Note:
    path: str
    title: str
    paragraphs: list[str]

    @property
    def markdown(self) -> str:
        return "\n\n".join([f"# {self.title}", *self.paragraphs]) + "\n"


def paragraph(source: Source, chance: random.Random) -> str:
    sentences = chance.sample(source.sentences, chance.randint(2, 4))
    while len(text := source.space.join(sentences)) > PARAGRAPH_CHARS:
        sentences.pop()
    return text


def generate_notes(sources: list[Source], chunks: int) -> Iterator[Note]:
    chance = random.Random("notes")
    weights = [len(source.sentences) for source in sources]
    for number, first in enumerate(range(0, chunks, CHUNKS_PER_NOTE)):
        (source,) = chance.choices(sources, weights)
        title = chance.choice(source.sentences)[:TITLE_CHARS].strip()
        paragraphs = [paragraph(source, chance) for _ in range(min(CHUNKS_PER_NOTE, chunks - first))]
        yield Note(f"{number // NOTES_PER_FOLDER:04}/note-{number:06}.md", title, paragraphs)


def write_notes(folder: Path, notes: Iterator[Note]) -> None:
    for note in notes:
        path = folder / note.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(note.markdown.encode())


class Corpus:
    """Each part is made when first asked for, and gets its final name only once it is whole."""

    def __init__(self, work: Path, sources: list[Source], chunks: int) -> None:
        self.sources = sources
        self.chunks = chunks
        self.folder = work / fingerprint(sources) / str(chunks)
        self.folder.mkdir(parents=True, exist_ok=True)

    def notes(self) -> Path:
        if not (folder := self.folder / "notes").exists():
            partial = emptied(self.folder / "partial")
            write_notes(partial, generate_notes(self.sources, self.chunks))
            partial.rename(folder)
        return folder

    def ready_made(self) -> Path:
        """The chunks as the baselines take them: `texts.jsonl`, and memloft's own vectors as `vectors.f32`."""
        from memloft.embeddings.embedder import DIMENSIONS, HASHED_IDENTITY, HashedEmbedder
        from memloft.text.identity import passage

        if (folder := self.folder / f"ready-{HASHED_IDENTITY}-{DIMENSIONS}").exists():
            return folder
        partial, embedder = emptied(self.folder / "partial"), HashedEmbedder()
        notes = generate_notes(self.sources, self.chunks)
        passages = (passage(note.title, text) for note in notes for text in note.paragraphs)
        with (partial / "texts.jsonl").open("wb") as texts, (partial / "vectors.f32").open("wb") as vectors:
            while batch := list(islice(passages, EMBEDDING_BATCH)):
                texts.writelines(json.dumps(text, ensure_ascii=False).encode() + b"\n" for text in batch)
                vectors.write(embedder.embed_passages(batch).astype("<f4").tobytes())
        return partial.rename(folder)


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder
