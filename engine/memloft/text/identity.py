"""Accepting text from outside, and telling one text from another."""

import hashlib

from memloft.errors import InputError
from memloft.messages import say

MAX_INPUT_CHARS = 100_000


def accepted(text: str, what: str, limit: int = MAX_INPUT_CHARS) -> str:
    """The text with any half of a surrogate pair replaced, which SQLite could not store."""
    if len(text) > limit:
        raise InputError(say("input.too_long", what=what, length=len(text), limit=limit))
    return text.encode("utf-8", "replace").decode()


def text_hash(text: str) -> int:
    """64 bits, signed as SQLite's integers are."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def passage(heading: str, text: str) -> str:
    """What is embedded for a chunk. It leaves out the file name, so that renaming embeds nothing."""
    return f"{heading}\n{text}".strip()
