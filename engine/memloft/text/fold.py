"""One spelling for text that people would call the same."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from memloft.messages import Language

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HAN = re.compile(f"[{HAN}]")
# Taiwan writes these where the mainland does not, and OpenCC's character table leaves them.
_REGIONAL_FORMS = {"著": "着", "妳": "你", "牠": "它"}
# Soft hyphen, zero-width marks and variation selectors: invisible, so nobody types them in a query.
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]")
# Half-width voicing marks, and Hangul letters in their stand-alone forms.
_COMBINES_ONCE_FOLDED = re.compile("[\uff9e-\uffdc\u3099\u309a\u1160-\u11ff\u3131-\u318e]")
# Letters that Unicode does not take apart, as they are typed on a keyboard that lacks them.
_PLAIN_LETTERS = dict(zip("łŁøØđĐðÐħĦıёЁأإآٱ", "lLoOdDdDhHiеЕاااا", strict=True))
_PLAIN_LETTERS |= {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th"}
# Hebrew points and accents, Arabic vowel marks, and the stroke that stretches an Arabic word.
_OPTIONAL_MARK = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc]"
)
_KATAKANA_TO_HIRAGANA = ord("ア") - ord("あ")


@cache
def opencc_converter(table: str) -> Any:
    import opencc

    # Given only a name, OpenCC prefers a file of that name in the working directory.
    return opencc.OpenCC(str(Path(opencc.__file__).parent / "clib" / "share" / "opencc" / f"{table}.json"))


def _simplify(char: str) -> str:
    # One character at a time: by phrase, 乾 would fold differently alone and inside 乾隆.
    once = opencc_converter("t2s").convert(_REGIONAL_FORMS.get(char, char))
    return str(opencc_converter("t2s").convert(once))


def _fold_character(char: str) -> str:
    if _HAN.match(char):
        return _simplify(char)
    if _INVISIBLE.match(char) or "\u0300" <= char <= "\u036f":
        return ""
    if "ァ" <= char <= "ヶ":
        return chr(ord(char) - _KATAKANA_TO_HIRAGANA)
    if unicodedata.name(char, "").startswith("LATIN"):
        return unicodedata.normalize("NFD", char)[0]
    return "'" if char == "’" else char


def _fold_further(char: str) -> str:
    if _OPTIONAL_MARK.match(char):
        return ""
    if (
        "\u0386" <= char <= "\u03ce" or "\u1f00" <= char <= "\u1ffc"
    ):  # Greek, whose capitals drop their accents
        return unicodedata.normalize("NFD", char)[0]
    return _PLAIN_LETTERS.get(char, char)


class _CharacterFolds(dict[int, str]):
    """A `str.translate` table that fills itself."""

    def __init__(self, *steps: Callable[[str], str]) -> None:
        self._steps = steps
        self.resized: set[str] = set()
        """The characters so far that fold to none or to several."""

    def __missing__(self, code: int) -> str:
        folded = unicodedata.normalize("NFKC", chr(code))
        for step in self._steps:
            folded = "".join(map(step, folded))
        if len(folded) != 1:
            self.resized.add(chr(code))
        self[code] = folded
        return folded


_FOLDS = _CharacterFolds(_fold_character, _fold_further)
_LASTING_FOLDS = _CharacterFolds(_fold_character)


def fold_keeping_case(text: str) -> str:
    """Fold width, accents, kana and Traditional characters. Case still marks an identifier's parts."""
    return _translated(text, _FOLDS)


def folded_with_origins(text: str) -> tuple[str, list[int] | None]:
    """The origins give each folded character's offset in the text, unless they are the same."""
    if text.isascii():
        return text, None
    folded = text.translate(_FOLDS)
    if not any(map(text.__contains__, tuple(_FOLDS.resized))):
        return folded, None
    return folded, [index for index, char in enumerate(text) for _ in _FOLDS[ord(char)]]


def lasting_fold(text: str) -> str:
    """The fold of format 1. Tombstones hash it and keep no words to hash again, so it must never change."""
    return _translated(text, _LASTING_FOLDS).casefold()


def _translated(text: str, folds: _CharacterFolds) -> str:
    if text.isascii():
        return text
    # NFKC of a whole text is slow on Chinese, and differs from the table's only where characters combine.
    if not unicodedata.is_normalized("NFC", text) or _COMBINES_ONCE_FOLDED.search(text):
        text = unicodedata.normalize("NFKC", text)
    return text.translate(folds)


def fold(text: str) -> str:
    return fold_keeping_case(text).casefold()


def has_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def language_of(text: str) -> Language:
    """The language to answer the text in."""
    return "zh" if has_chinese(text) else "en"
