"""Taking out of a reply what memory already holds, so that recalling a fact never stores it again."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from memloft.text.chatter import is_chatter
from memloft.text.fold import fold_keeping_case, has_chinese
from memloft.text.patterns import lazy_pattern
from memloft.text.placeholders import code_blocks
from memloft.text.sentences import sentence_spans, sentences
from memloft.text.stance import reported_as_done, still_to_do
from memloft.text.synonyms import Thesaurus
from memloft.text.tokens import QUANTITIES, Kind, Token, key_of, negated, tokens
from memloft.text.words import word_class, zipf

_SOURCE = r"(?:memory|memories|notes?|records?|conversations?|chats?)"
_FRAME = lazy_pattern(
    rf"\b(?:according to|based on|from|in|per|going by) (?:my|your|our|the|an?) (?:\w+ ){{0,2}}?{_SOURCE}\b"
    rf"|\b(?:my|your) (?:\w+ )?{_SOURCE} (?:says?|shows?|indicates?|mentions?)"
    r"|\b(?:(?:based on|from) what |as |if )?(?:I (?:do )?(?:remember|recall)(?: correctly)?"
    r"|I have (?:saved|stored|noted|on record)"
    r"|you(?:'ve| have| had)? (?:\w+ly |once |earlier )?(?:told me|mentioned|said|noted|shared))"
    r"|\bI(?:'ve| have)? (?:saved|noted|recorded|remembered)|\bI(?:'ll| will) remember"
    r"|(?:根据|按照?|依据?|据|从)[^,。]{0,10}?(?:记忆|记录|笔记|对话)(?:来看|显示|[中里])?"
    r"|(?:记忆|记录|笔记)(?:显示|[中里])"
    r"|(?:我|如果我?)没记错(?:的话)?|我还?记得|据我所知"
    r"|[你您](?:之前|以前|先前|上次|曾经?)?(?:跟我|和我)?(?:提到|提|说|告诉)(?:过我?|我|的)"
    r"|已经?(?:帮你|为你)?记[住下录]",
    re.IGNORECASE,
)
# How a recalled memory is cited: its id, and the date it was saved.
_CITATION = lazy_pattern(r"(?:memory |记忆 ?)?#[0-9a-f]{1,32}\b|\([^()]{0,40}\d{4}-\d\d-\d\d\)")
_SAVED_ON = lazy_pattern(r"(?<=\. ) ?(?:on|from) \d{4}-\d\d-\d\d")
_LIST_MARK = lazy_pattern(r"^(?:[-*+]|\d{1,2}[.)]) ")
_SPARE_LINES = lazy_pattern(r"\n(?:[ \t]*+\n){2,}")
# A word rarer than this is news by itself; commoner ones may be mere rewording.
_TELLING_ZIPF = 3.7
_SUBSTANTIAL_WORDS = 3
_SHORT_ANSWER_CHARS = 160
QUESTION_WORDS = frozenset(
    {"what", "which", "when", "where", "who", "remind", "什么", "多少", "哪个", "哪里", "几点", "谁"}
)


_tokens_of_known = lru_cache(maxsize=256)(tokens)


class _Known:
    def __init__(self, texts: Sequence[str]) -> None:
        read = [_tokens_of_known(text) for text in texts]
        self.keys = {token.key for found in read for token in found}
        self.denied = {key for found in read for key in negated(found)}
        self.affirmed = {key for found in read for key in {t.key for t in found}.difference(negated(found))}
        self.folded = "\n".join(map(fold_keeping_case, texts))
        self.languages = set(map(has_chinese, texts))

    def holds(self, token: Token) -> bool:
        # Chinese is cut differently in different company: 花生酱, 花生 酱.
        if token.kind is Kind.WORD and has_chinese(token.word):
            stem = token.word[:-1] if len(token.word) > 2 else token.key  # 杭州市, 过敏症
            return token.key in self.keys or stem in self.keys or token.word in self.folded
        return token.key in self.keys

    def news(self, found: Sequence[Token]) -> list[Token]:
        return [token for token in _content(found) if not self.holds(token)]


def without_restated(reply: str, known: Sequence[str], stored: Sequence[str] = ()) -> str:
    """The reply less the sentences that restate a text; "" when nothing new and substantial is left.

    The speaker has seen the `known` texts, and may blend them. A `stored` one must hold a sentence by itself.
    """
    memory = _Known(texts := [*known, *stored])

    def is_restated(passage: str) -> bool:
        if not (known or stored) or not _restates(passage, memory) or finishes_a_plan(passage, texts):
            return False
        if not stored or (known and _restates(passage, _Known(known))):
            return True
        return any(_repeats(passage, _Known([text])) for text in stored)

    kept: list[str] = []
    left: list[str] = []
    done = 0
    for start, end in _passages(reply):
        if is_restated(reply[start:end]):
            kept.append(reply[done:start])
            done = end + (reply[end : end + 1] == " ")
        elif not is_chatter(reply[start:end]):
            left.append(reply[start:end])
    if not kept:
        return reply if left else ""
    if not any(_is_substantial(passage, memory) or finishes_a_plan(passage, texts) for passage in left):
        return ""
    return _SPARE_LINES.sub("\n\n", "".join(kept) + reply[done:]).strip()


def answers_anew(question: str, answer: str, known: Sequence[str], stored: Sequence[str]) -> bool:
    """Whether a bare answer such as "8080" is news, because no text that holds it is about this question."""
    asked, given = (_content(_read(text)[0]) for text in (question, answer))
    asked = [token for token in asked if token.word not in QUESTION_WORDS]
    is_bare = 0 < len(given) <= _SUBSTANTIAL_WORDS and {t.key for t in given}.isdisjoint(t.key for t in asked)
    if not is_bare or is_chatter(answer) or _read(answer)[1]:
        return False
    for text in (*known, *stored):
        memory = _Known([text])
        if len(memory.news(given)) == len(given):
            continue
        news = memory.news(asked)
        is_elsewhere = any(token.kind is not Kind.WORD for token in news)  # it names another thing
        if not is_elsewhere and (text in known or 2 * len(news) <= len(asked)):
            return False
    return True


def answers_from(question: str, answer: str, shown: Sequence[str]) -> bool:
    """Whether a short answer only passes on one of the texts that the speaker was shown, in either language."""
    if not shown or len(answer) > _SHORT_ANSWER_CHARS:
        return False
    asked, given = _with_synonyms(question), _with_synonyms(answer)
    for text in shown:
        memory = _Known([text])
        unasked, news = _unheld(asked, memory), _unheld(given, memory)
        if any(t.kind is not Kind.WORD for t in unasked) or any(t.kind in QUANTITIES for t in news):
            continue  # it is about another thing, or has another value
        is_translated = has_chinese(text) != has_chinese(answer)
        if not is_translated and _contradicts(_read(answer)[0], memory):
            continue
        if given and not news:
            return True
        # No thesaurus has every word, so a few strange ones may still be the text's own.
        is_about_it = 2 * len(unasked) < len(asked) or (len(unasked) < len(asked) and len(news) < len(given))
        if is_translated and is_about_it and len(news) <= _SUBSTANTIAL_WORDS:
            return True
    return False


def _with_synonyms(text: str) -> dict[Token, list[str]]:
    folded = fold_keeping_case(text).lower()
    entries = [(folded[match.start : match.end], match.synonyms) for match in _thesaurus().matches(text)]
    return {
        token: [word for spelt, synonyms in entries if token.word in spelt for word in synonyms]
        for token in _content(_read(text)[0])
        if token.word not in QUESTION_WORDS
    }


def _unheld(wanted: dict[Token, list[str]], memory: _Known) -> list[Token]:
    def is_held(word: str) -> bool:
        return word in memory.folded if has_chinese(word) else memory.keys >= set(map(key_of, word.split()))

    return [
        token for token, others in wanted.items() if not (memory.holds(token) or any(map(is_held, others)))
    ]


@cache
def _thesaurus() -> Thesaurus:
    return Thesaurus()


def _passages(text: str) -> Iterator[tuple[int, int]]:
    """Sentences, and code blocks whole."""
    done = 0
    for start, end, _ in (*code_blocks(text), (len(text), len(text), "")):
        yield from ((done + first, done + last) for first, last in sentence_spans(text[done:start]))
        if end > start:
            yield start, end
        done = end


def _read(passage: str) -> tuple[tuple[Token, ...], bool]:
    """The tokens, and whether the passage says that it speaks from memory."""
    if passage.startswith(("```", "~~~")):
        passage = passage.partition("\n")[2]
    bare, frames = _FRAME.subn(". ", _CITATION.sub("", _LIST_MARK.sub("", fold_keeping_case(passage))))
    return tokens(_SAVED_ON.sub("", bare) if frames else bare), bool(frames)


def _restates(passage: str, memory: _Known) -> bool:
    found, framed = _read(passage)
    news = memory.news(found)
    old = len(_content(found)) - len(news)
    if any(token.kind in QUANTITIES or token.kind is Kind.NAME for token in news):
        return False
    if framed:  # in the other language, it shares no word with the memory
        return len(news) <= 2 * old + 2 or has_chinese(passage) not in memory.languages
    if not old or _contradicts(found, memory):
        return False
    # One word alone may be the whole answer: "Your cat is called Pepper".
    return not any(map(_is_telling, news)) and len(news) < old + (old > 1) and not _answers(found, news)


def _repeats(passage: str, unseen: _Known) -> bool:
    """A text that the speaker never saw is not being reworded: with one word swapped, this is another fact."""
    found, framed = _read(passage)
    is_swapped = unseen.news(found) and unseen.keys - _padding() - {token.key for token in found}
    return _restates(passage, unseen) and (framed or not is_swapped)


def finishes_a_plan(passage: str, texts: Sequence[str]) -> bool:
    """That it is done is news, though every word of it was in the plan, unless a text has already said so."""
    if not (done := reported_as_done(passage)) or _read(passage)[1]:
        return False
    told = _content(tokens(done))

    def is_mostly_in(text: str) -> bool:
        return 2 * len(_Known([text]).news(told)) < len(told)

    reports = (reported_as_done(sentence) for text in texts for sentence in sentences(text))
    return any(is_mostly_in(still_to_do(text)) for text in texts) and not any(map(is_mostly_in, reports))


def _answers(found: tuple[Token, ...], news: list[Token]) -> bool:
    """Whether a new word stands where a value does, last or after "is", with no known word after it."""
    content = _content(found)
    return bool(news) and content[-1] in news and not {"is", "are", "是", "为"}.isdisjoint(news[0].lead)


def _contradicts(found: tuple[Token, ...], memory: _Known) -> bool:
    denied = set(negated(found))
    newly_denied = (denied & memory.affirmed) - memory.denied
    # "Avoid tabs" and "skip the tests" deny without a negation, so only plain repeats count.
    plain = not denied and all(memory.holds(token) for token in found)
    return bool(newly_denied) or (plain and any(t.key in memory.denied - memory.affirmed for t in found))


def _is_substantial(passage: str, memory: _Known) -> bool:
    news = memory.news(_read(passage)[0])
    if passage.endswith(("?", "？", ":", "：")):  # an offer, or the lead-in to what was removed
        return False
    return len(news) >= _SUBSTANTIAL_WORDS or any(map(_is_telling, news))


def _is_telling(token: Token) -> bool:
    return token.kind is not Kind.WORD or zipf(token.word) < _TELLING_ZIPF


def _content(found: Sequence[Token]) -> list[Token]:
    return [t for t in found if t.kind is not Kind.NOT and t.key not in _padding() and t.word[-1].isalnum()]


@cache
def _padding() -> frozenset[str]:
    return frozenset(key_of(word.removesuffix("'s")) for word in word_class("padding"))
