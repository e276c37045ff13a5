"""A throwaway store that holds one scope of a set, put in as a user's text would be."""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memloft.api.conversation import Conversation
from memloft.backups.take import open_store
from memloft.embeddings.space import open_space
from memloft.errors import InputError, ModelError
from memloft.evaluation.sets import Document
from memloft.memories.rules import every_rule
from memloft.messages import say
from memloft.progress import Progress, unreported
from memloft.runtime.engine import Engine
from memloft.search.results import Hit
from memloft.settings.roles import Caller
from memloft.store.database import Store
from memloft.store.home import Home
from memloft.store.key import KEY_BYTES
from memloft.store.vector_index import copy_embeddings


@dataclass(frozen=True)
class _ScratchHome(Home):
    """It borrows the user's models."""

    borrowed: Path

    @property
    def models(self) -> Path:
        return self.borrowed


def _scratch_home(folder: Path, user: Home) -> Home:
    home = _ScratchHome(folder, folder / "key.bin", user.models)
    home.create()
    if not home.key_file.exists():  # made here, since nobody needs warning about losing it
        home.key_file.write_bytes(secrets.token_bytes(KEY_BYTES))
    return home


@dataclass(frozen=True)
class Scratch:
    engine: Engine
    documents: dict[str, list[str]]
    """By a note's path or a memory's id. Documents that were merged share one memory."""

    def documents_of(self, hit: Hit) -> list[str]:
        return self.documents[hit.path or hit.id]


@contextmanager
def scratch_store(
    folder: Path,
    user: Home,
    documents: Sequence[Document],
    settings: Mapping[str, Any],
    progress: Progress = unreported,
    vault: Path | None = None,
) -> Iterator[Scratch]:
    notes = folder.resolve() / "notes"
    notes.mkdir(parents=True)
    roots = [str(root) for root in (notes, vault) if root]
    with closing(Engine(_scratch_home(folder / "home", user), {"roots": roots})) as engine:
        for key, value in {"memory.maxCount": len(documents) + 1, **settings}.items():
            engine.config.set(key, value)
        sources: dict[str, list[str]] = defaultdict(list)
        for number, document in enumerate(documents):
            progress("Storing the set", number, len(documents))
            try:
                # A file name is searched too, so it must say nothing.
                place = _put(engine, document, notes / f"{_letters(number)}.md")
            except InputError as error:
                raise InputError(say("evaluation.bad_document", id=document.id, cause=error)) from error
            sources[place or ""].append(str(document.id))
            if document.is_turn:  # a rule that it states is a memory of its own
                with engine.store.read() as db:
                    for rule in every_rule(db):
                        sources.setdefault(rule.uid, [str(document.id)])
        progress("Storing the set", len(documents), len(documents))
        _embed(engine, user, progress)
        yield Scratch(engine, dict(sources))


def _letters(number: int) -> str:
    return "zq" + str(number).translate(str.maketrans("0123456789", "bcdfghjkqx"))


def _put(engine: Engine, document: Document, note: Path) -> str | None:
    text = f"{document.title}\n{document.text}" if document.title else document.text
    if document.is_turn:
        turn = Conversation(engine, Caller(str(document.session), turn=str(document.id)))
        return turn.capture(text, role="user", time=document.time, speaker=document.speaker)
    if document.is_memory:
        return Conversation(engine, Caller()).save(text, tags=document.tags or ()).id
    note.write_text(f"# {document.title}\n\n{document.text}" if document.title else text, "utf-8")
    return str(note)


def _embed(engine: Engine, user: Home, progress: Progress) -> None:
    """A model's vectors are kept between runs, in a store of their own."""
    model = engine.model.state(engine.settings, wait=None)
    if model.space is None:
        raise ModelError(model.problem)
    if model.space.is_hashed:
        engine.sync(engine.folders(), progress)
        return
    with closing(open_store(_scratch_home(user.folder / "eval-cache", user))) as cache:
        kept = open_space(cache, model.space.name, model.space.identity, model.space.embedder)
        _copy_vectors(cache, kept.model_id, engine.store, model.space.model_id)
        try:
            engine.sync(engine.folders(), progress)
        finally:
            _copy_vectors(engine.store, model.space.model_id, cache, kept.model_id)
    if model.problem:
        raise ModelError(model.problem)


def _copy_vectors(source: Store, source_model: int, target: Store, target_model: int) -> None:
    with source.read() as reading, target.write(durable=False) as writing:
        copy_embeddings(reading, source_model, writing, target_model)
