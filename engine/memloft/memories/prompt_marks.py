"""Recognise what a conversation's prompts held, without keeping their text: their words and their secrets."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from memloft.store.connection import Connection
from memloft.store.marks import secrets_of
from memloft.text.fold import HAN, fold
from memloft.text.prompts import own_words
from memloft.text.secrets.masking import mask_known, mask_secrets, secrets_in
from memloft.text.secrets.values import is_ordinary_word
from memloft.text.stance import affirmed_and_denied

_MARK_BYTES = 4
_RUN = 3
_CLAUSE_BREAK = re.compile(r"[,;!?。\n]|\.(?= |$)| (?=(?:and|but) )")
_DENIAL = re.compile(r"\b(?:never|not|no|stop|avoid|without|dont|\w+n't)\b|[不别勿没]|禁止")
_UNIT = re.compile(rf"[{HAN}]|[^\W{HAN}]+")


def _mark(key: bytes, value: str) -> bytes:
    return hashlib.blake2b(value.encode(errors="replace"), key=key, digest_size=_MARK_BYTES).digest()


def _marks(db: Connection, values: Iterable[str]) -> set[bytes]:
    key = min(secrets_of(db))
    return {_mark(key, value) for value in values}


def mark_of(db: Connection, value: str) -> bytes:
    return _marks(db, [value]).pop()


def _unpacked(packed: bytes | None) -> set[bytes]:
    return {packed[at : at + _MARK_BYTES] for at in range(0, len(packed), _MARK_BYTES)} if packed else set()


def _units(text: str) -> list[str]:
    return _UNIT.findall(fold(text))


def _runs(units: list[str]) -> list[str]:
    """Every three in a row, which tell a quotation from the same words in another order."""
    return [" ".join(units[at : at + _RUN]) for at in range(len(units) - _RUN + 1)]


def _opening(units: list[str]) -> str:
    return "^" + " ".join(units[:2])


def _openings(words: str) -> Iterator[str]:
    """Where a quotation may begin: anywhere in a clause up to a negation, which it must not leave out."""
    for clause in _CLAUSE_BREAK.split(fold(words)):
        units = _units(clause)
        denial = _DENIAL.search(clause)
        last = len(_units(clause[: denial.start()])) if denial else len(units)
        yield from (_opening(units[at:]) for at in range(last + 1))


def _stated(own: str) -> list[str]:
    """Each affirmed word as it is, and after a "?" each that was affirmed or denied."""
    affirmed, denied = map(_units, affirmed_and_denied(own))
    return [*affirmed, *(f"?{unit}" for unit in affirmed + denied)]


def word_marks(db: Connection, prompt: str) -> bytes:
    """Of what the user typed, as opposed to quoted or pasted: each word that they stated, and their order."""
    own = mask_secrets(own_words(prompt))
    return b"".join(sorted(_marks(db, [*_stated(own), *_runs(_units(own)), *_openings(own)])))


def is_quoted(db: Connection, packed: bytes, words: str) -> bool:
    units = _units(words)
    first_clause = next(filter(None, map(_units, _CLAUSE_BREAK.split(fold(words)))), [])
    return len(units) > 1 and _marks(db, [_opening(first_clause), *_runs(units)]) <= _unpacked(packed)


def was_stated(db: Connection, packed: bytes | None, words: str, *, or_denied: bool) -> bool:
    return _marks(db, (f"?{unit}" if or_denied else unit for unit in _units(words))) <= _unpacked(packed)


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
