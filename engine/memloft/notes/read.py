"""A note's text, however its editor saved it."""

import os
import stat
from pathlib import Path

from memloft.messages import say

MAX_NOTE_BYTES = 5 * 1024 * 1024

# Among all the encodings chardet knows, a short GBK or Big5 note is often taken for another.
_USUAL = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 gb18030 big5hkscs cp932 cp949 cp1252"
# These have to win clearly, or one "mañana" makes an English note Polish.
_RARER = "euc_jis_2004 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp874 koi8-r iso8859-2"
_WEIGHTS = dict.fromkeys(_USUAL.split(), 1.0) | dict.fromkeys(_RARER.split(), 0.5)
# Below this the bytes read as no language. If some of them are UTF-8, the file is UTF-8 with damage.
_LEAST_CONFIDENCE = 0.01
_UNKNOWN = say("notes.undecodable")


class SkippedNote(Exception):
    """A file that is left out of the index. The message is the reason that the user sees."""


def read_text(path: Path, limit: int = MAX_NOTE_BYTES) -> str:
    """The file's text, without a byte-order mark and with every line ending in a line feed."""
    import chardet

    data = _read_bytes(path, limit)
    # No option stops chardet from taking a note that begins "GIF89a", or has a terminal's colours, for
    # binary. charset-normalizer is no way out: it misreads short Japanese, Turkish, Hebrew and Thai notes.
    guesses = chardet.detect_all(
        (data[:1].lower() + data[1:]).replace(b"\x1b", b" "),
        ignore_threshold=True,
        max_bytes=limit,
        include_encodings=_WEIGHTS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    guess = max(guesses, key=lambda each: each["confidence"] * _WEIGHTS.get(each["encoding"] or "", 1.0))
    if (encoding := guess["encoding"]) is None:
        raise SkippedNote(say("notes.binary"))
    if guess["confidence"] < _LEAST_CONFIDENCE and not data.decode(errors="ignore").isascii():
        raise SkippedNote(_UNKNOWN)
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise SkippedNote(_UNKNOWN) from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: Path, limit: int) -> bytes:
    try:
        _check(path.stat(), limit)
        with open(path, "rb", opener=_open_without_waiting) as file:
            _check(os.fstat(file.fileno()), limit)  # the path may have been replaced meanwhile
            return file.read(limit)
    except OSError as error:
        raise SkippedNote(say("notes.unreadable", cause=error.strerror or error)) from error


def _open_without_waiting(path: str, flags: int) -> int:
    # Opening a named pipe would otherwise block until something writes to it.
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _check(status: os.stat_result, limit: int) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise SkippedNote(say("notes.not_a_file"))
    if status.st_size > limit:
        raise SkippedNote(say("notes.too_large", megabytes=limit // 2**20))
