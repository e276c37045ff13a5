"""Other words for what a text says, in Chinese and English. synonyms.txt explains its own format."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from operator import eq
from pathlib import Path
from typing import NamedTuple

from memloft.errors import InputError
from memloft.text.fold import fold, fold_keeping_case, opencc_converter
from memloft.text.terms import is_unspaced, runs, stem

_MAX_PHRASE_CHARS = 8
DATA_FILE = Path(__file__).with_name("synonyms.txt")

# The words of a phrase meet however they are joined: "dark mode", "dark-mode", "node.js", "ci/cd".
_PIECES = re.compile(r"[^\s_'./-]+")
_JOINERS = frozenset(["-", "_", "'", ".", "/", " ", "  ", "\n", "\t"])
# A single character is a word of its own only between these, other entries or the ends of its run.
_BEFORE_A_WORD = frozenset(
    "的了过着是有和与跟或及把被给对在我你他她它们这那哪只条个杯碗瓶辆双些点养吃喝买卖喂遛戴穿用爱怕很太不没么"
)
_AFTER_A_WORD = frozenset(
    "的了过着是有和与跟或及在吗呢吧啊呀嘛么叫都也还就又很太不没会要能该最吃喝我你他她它几多什怎"
)

_Words = tuple[str, ...]


def _convert(traditional: str) -> str:
    return fold_keeping_case(opencc_converter("tw2sp").convert(traditional))


_convert_phrase = lru_cache(maxsize=5_000)(_convert)


def mainland_spellings(text: str) -> dict[str, str]:
    """Each Taiwanese word of the text, folded, with the mainland's word for it."""
    # 著 is folded too, but the mainland also writes it.
    text = unicodedata.normalize("NFKC", text).replace("著", "着")
    if fold_keeping_case(text) == text:
        return {}
    found: dict[str, str] = {}
    for _, run in runs(text):
        # The table spoils Simplified text (程序 becomes 进程), so a clause must show that it is Traditional.
        folded = fold_keeping_case(run)
        if folded != run and len(folded) == len(run) and (converted := _convert(run)) != folded:
            found.update(_changed_phrases(run, folded, converted))
    return found


def _changed_phrases(run: str, folded: str, converted: str) -> Iterator[tuple[str, str]]:
    """OpenCC gives no offsets, so at each difference find the shortest phrase that explains it."""
    place = shift = 0
    while place < len(run):
        if converted.startswith(folded[place], place + shift):
            place += 1
            continue
        for start, end in _spans_around(place, len(run)):
            spelling = _convert_phrase(run[start:end])
            if spelling != folded[start:end] and converted.startswith(spelling, start + shift):
                yield folded[start:end], spelling.casefold()
                shift += len(spelling) - (end - start)
                place = end
                break
        else:
            place += 1


def _spans_around(place: int, limit: int) -> Iterator[tuple[int, int]]:
    for size in range(2, _MAX_PHRASE_CHARS + 1):
        for start in range(min(place, limit - size), max(place - size, -1), -1):
            yield start, start + size


class Match(NamedTuple):
    """An entry found at `fold_keeping_case(text)[start:end]`. Every word in it is folded."""

    start: int
    end: int
    word: str
    synonyms: _Words
    narrower: _Words
    broader: _Words


class Thesaurus:
    """The built-in groups and the user's own. Make one and keep it: it remembers what it looked up."""

    def __init__(self, extra_groups: Sequence[Sequence[str]] = ()) -> None:
        self._groups: dict[str, list[list[str]]] = defaultdict(list)
        self._instances: dict[str, list[list[str]]] = defaultdict(list)
        self._kinds: dict[str, list[list[str]]] = defaultdict(list)
        self._relations: dict[str, tuple[_Words, _Words, _Words]] = {}
        for group in extra_groups:
            self._add_group(_folded_group(group))
        lookalikes = self._read(DATA_FILE.read_text(encoding="utf-8"))

        self._entries = {*self._groups, *self._instances, *self._kinds, *lookalikes}
        self._spaced: list[str] = []
        self._longest_by_opening: dict[str, int] = {}
        self._index()

    def matches(self, text: str) -> list[Match]:
        """The entries in the text, in order. They never overlap: the longest one at a place wins."""
        # Folding has removed the one letter whose lower case is longer, so offsets hold.
        lowered = fold_keeping_case(text).lower()
        mainland = mainland_spellings(text)
        found = []
        for start, end, word in self._find(lowered, mainland):
            synonyms, narrower, broader = self._related(word)
            if word in mainland and mainland[word] not in synonyms:
                synonyms = (*synonyms, mainland[word])
            if synonyms or narrower or broader:
                found.append(Match(start, end, word, synonyms, narrower, broader))
        return found

    def _add_group(self, group: list[str]) -> None:
        for word in group:
            self._groups[word].append(group)

    def _read(self, data: str) -> list[str]:
        lookalikes = []
        for line in data.splitlines():
            if not line or line[0] == "#":
                continue
            if line[0] == "!":
                lookalikes += line[2:].split(", ")
            elif ">" in line:
                kind, instances = (side.split(", ") for side in line.split(" > "))
                for word in kind:
                    self._instances[word].append(instances)
                for word in instances:
                    self._kinds[word].append(kind)
            else:
                self._add_group(line.split(", "))
        return lookalikes

    def _index(self) -> None:
        longest = self._longest_by_opening
        for word in self._entries:
            if word.isascii() or not (is_unspaced(word) or any(map(is_unspaced, word))):
                self._spaced.append(word)
            elif len(word) > longest.get(word[:2], 1):
                longest[word[:2]] = len(word)

    @cached_property
    def _by_first_stem(self) -> dict[str, list[str]]:
        """Only the first word is stemmed now; the rest of a phrase waits until a text needs it."""
        entries = defaultdict(list)
        for word in self._spaced:
            entries[stem(word if word.isalnum() else _PIECES.findall(word)[0])].append(word)
        return entries

    def _related(self, word: str) -> tuple[_Words, _Words, _Words]:
        if word not in self._relations:
            same = dict.fromkeys([word, *_listed(self._groups, [word])])
            instances = _listed(self._instances, same)
            narrower = dict.fromkeys([*instances, *_listed(self._groups, instances)])
            broader = dict.fromkeys(_listed(self._kinds, same))
            related = (
                tuple(same)[1:],
                tuple(other for other in narrower if other not in same),
                tuple(other for other in broader if other not in same),
            )
            if word not in self._entries:
                return related
            self._relations[word] = related
        return self._relations[word]

    def _find(self, text: str, mainland: dict[str, str]) -> Iterator[tuple[int, int, str]]:
        longest = self._longest_by_opening
        if mainland:
            longest = longest.copy()
            for word in mainland:
                longest[word[:2]] = max(len(word), longest.get(word[:2], 0))
        tokens = _tokens(text)
        covered = 0
        for index, (start, token) in enumerate(tokens):
            end = start + len(token)
            if end <= covered:
                continue
            if not token.isascii() and is_unspaced(token):
                for hit in self._in_run(text, max(start, covered), end, longest, mainland):
                    covered = hit[1]
                    yield hit
            elif start >= covered:
                # An entry such as "t恤" begins like a word of a spaced script.
                mixed = token[:2] if len(token) > 1 else text[start : start + 2]
                if mixed in longest and (word := self._longest_at(text, start, longest[mixed], mainland)):
                    covered = start + len(word)
                    yield start, covered, word
                elif phrase := self._phrase_at(text, tokens, index):
                    covered = phrase[0]
                    yield start, *phrase

    def _longest_at(self, text: str, start: int, limit: int, mainland: dict[str, str]) -> str:
        for end in range(min(start + limit, len(text)), start + 1, -1):
            word = text[start:end]
            if (word in self._entries or word in mainland) and not word.isascii():
                # 卡拉ok must not end in the middle of a longer Latin word.
                following = text[end : end + 1]
                if not (word[-1].isascii() and following.isascii() and following.isalnum()):
                    return word
        return ""

    def _in_run(
        self, text: str, start: int, end: int, longest: dict[str, int], mainland: dict[str, str]
    ) -> Iterator[tuple[int, int, str]]:
        entries, boundary = self._entries, start
        for place in range(start, end):
            if place < boundary:
                continue
            limit = longest.get(text[place : place + 2])
            word = self._longest_at(text, place, limit, mainland) if limit else ""
            if not word and text[place] in entries:
                opens = place == boundary or text[place - 1] in _BEFORE_A_WORD
                closes = place + 1 == end or text[place + 1] in _AFTER_A_WORD
                if opens and (closes or self._longest_at(text, place + 1, 4, mainland)):
                    word = text[place]
            if word:
                boundary = place + len(word)
                yield place, boundary, word

    def _phrase_at(self, text: str, tokens: list[tuple[int, str]], index: int) -> tuple[int, str] | None:
        """The end and the entry of the longest phrase that begins with this token."""
        start, token = tokens[index]
        best: tuple[int, int, int, str] | None = None
        for entry in self._by_first_stem.get(_stems(token)[0], ()):
            end = _end_of_phrase(text, tokens, index, _stems(entry))
            if end:
                # "training" and "train" share a stem: the entry spelled most like the text wins.
                likeness = 2 * sum(map(eq, text[start:end], entry)) - len(entry)
                candidate = (end, likeness, -len(entry), entry)
                if best is None or candidate > best:
                    best = candidate
        return (best[0], best[3]) if best else None


def _folded_group(group: Sequence[str]) -> list[str]:
    if isinstance(group, str):
        raise InputError(
            f'A synonym group is a list of words, such as ["car", "汽车"], not the text {group!r}.'
        )
    words = list(dict.fromkeys(" ".join(fold(word).split()) for word in group))
    if len(words) < 2 or not all(any(runs(word)) for word in words):
        raise InputError(
            f"The synonym group {list(group)!r} needs two or more different words, and no blank one."
        )
    return words


def _listed(lists_by_word: dict[str, list[list[str]]], words: Iterable[str]) -> list[str]:
    return [other for word in words for members in lists_by_word.get(word, ()) for other in members]


def _tokens(text: str) -> list[tuple[int, str]]:
    found = []
    for start, run in runs(text):
        if run.isalnum():
            found.append((start, run))
        else:
            found += [(start + piece.start(), piece.group()) for piece in _PIECES.finditer(run)]
    return found


@lru_cache(maxsize=20_000)
def _stems(phrase: str) -> _Words:
    return (stem(phrase),) if phrase.isalnum() else tuple(map(stem, _PIECES.findall(phrase)))


def _end_of_phrase(text: str, tokens: list[tuple[int, str]], index: int, stems: _Words) -> int:
    """Where the phrase ends if the tokens after `index` complete it, else 0."""
    end = tokens[index][0] + len(tokens[index][1])
    if index + len(stems) > len(tokens):
        return 0
    for offset in range(1, len(stems)):
        start, token = tokens[index + offset]
        if _stems(token)[0] != stems[offset] or text[end:start] not in _JOINERS:
            return 0
        end = start + len(token)
    return end
