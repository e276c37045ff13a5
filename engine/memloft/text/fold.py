"""One spelling for text that people would call the same."""

import re
import unicodedata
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


class _CharacterFolds(dict[int, str]):
    """A `str.translate` table that fills itself."""

    def __missing__(self, code: int) -> str:
        self[code] = "".join(map(_fold_character, unicodedata.normalize("NFKC", chr(code))))
        return self[code]


_FOLDS = _CharacterFolds()


def fold_keeping_case(text: str) -> str:
    """Fold width, accents, kana and Traditional characters. Case still marks an identifier's parts."""
    if text.isascii():
        return text
    # NFKC of a whole text is slow on Chinese, and differs from the table's only where characters combine.
    if not unicodedata.is_normalized("NFC", text) or _COMBINES_ONCE_FOLDED.search(text):
        text = unicodedata.normalize("NFKC", text)
    return text.translate(_FOLDS)


def fold(text: str) -> str:
    return fold_keeping_case(text).casefold()


def has_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def language_of(text: str) -> Language:
    """The language to answer the text in."""
    return "zh" if has_chinese(text) else "en"
