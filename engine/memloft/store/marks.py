"""Keyed hashes that recognise a memory without holding its words."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum

from memloft.store.connection import Connection
from memloft.text.fold import lasting_fold

_SPACE = re.compile(r"\s+")


class Trait(StrEnum):
    ID = "id"
    WORDS = "words"
    HALF = "half"  # of an episode; a question alone does not identify one
    SENTENCE = "sentence"  # or clause, which talk loses while the rest of it stays
    CONVERSATION = "conversation"
    PROJECT = "project"


Subject = tuple[Trait, str]
IsBuried = Callable[[list[Subject]], bool]
# Buried with every sentence, so that old talk is read through only when there is one to look for.
SOME_SENTENCE: Subject = (Trait.SENTENCE, "")


def wording(text: str) -> str:
    """The same in any case, width, script or spacing, and with or without its full stop."""
    return _SPACE.sub("", lasting_fold(text)).rstrip(".。!?")


def words_of(text: str, prompt: str | None) -> list[Subject]:
    return [(Trait.WORDS, wording(said)) for said in {text, prompt} if said]


def secrets_of(db: Connection) -> list[bytes]:
    return [secret for (secret,) in db.execute("SELECT secret FROM tombstone_secrets")]


def marks(secrets: Iterable[bytes], subjects: list[Subject]) -> Iterator[int]:
    for secret in secrets:
        for trait, value in subjects:
            digest = hashlib.blake2b(f"{trait}:{value}".encode(errors="replace"), key=secret, digest_size=8)
            yield int.from_bytes(digest.digest(), signed=True)
