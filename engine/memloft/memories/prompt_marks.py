"""Recognise what a conversation's prompts held, without keeping their text: their words and their secrets."""

import hashlib
import re
from collections.abc import Iterable

from memloft.store.connection import Connection
from memloft.store.marks import secrets_of
from memloft.text.fold import HAN, fold
from memloft.text.prompts import own_words
from memloft.text.secrets.masking import mask_known, mask_secrets, secrets_in
from memloft.text.secrets.values import is_ordinary_word
from memloft.text.sentences import sentences
from memloft.text.talk import is_only_question

_MARK_BYTES = 4
_UNIT = re.compile(rf"[{HAN}]|[^\W{HAN}]+")


def _mark(key: bytes, value: str) -> bytes:
    return hashlib.blake2b(value.encode(errors="replace"), key=key, digest_size=_MARK_BYTES).digest()


def _marks(db: Connection, values: Iterable[str]) -> set[bytes]:
    key = min(secrets_of(db))
    return {_mark(key, value) for value in values}


def _unpacked(packed: bytes | None) -> set[bytes]:
    return {packed[at : at + _MARK_BYTES] for at in range(0, len(packed), _MARK_BYTES)} if packed else set()


def _units(text: str) -> list[str]:
    return _UNIT.findall(fold(text))


def word_marks(db: Connection, prompt: str) -> bytes:
    """Of each word that the user stated, as opposed to asked, quoted or pasted."""
    stated = [s for s in sentences(mask_secrets(own_words(prompt))) if not is_only_question(s)]
    return b"".join(sorted(_marks(db, _units(" ".join(stated)))))


def was_stated(db: Connection, packed: bytes | None, words: str) -> bool:
    return _marks(db, _units(words)) <= _unpacked(packed)


def secret_marks(db: Connection, text: str, earlier: bytes | None) -> bytes | None:
    secrets = [value for value in secrets_in(text) if not is_ordinary_word(value)]
    return b"".join(sorted(_marks(db, secrets) | _unpacked(earlier))) or None


def without_known_secrets(db: Connection, session: str | None, text: str) -> str:
    """A secret that was masked earlier in the conversation is masked again, though nothing now labels it."""
    rows = db.execute(
        "SELECT secret_marks FROM turns WHERE session = ? AND secret_marks NOT NULL", (session,)
    )
    known = _unpacked(b"".join(packed for (packed,) in rows))
    if not known:
        return text
    key = min(secrets_of(db))
    return mask_known(text, lambda value: _mark(key, value) in known)
