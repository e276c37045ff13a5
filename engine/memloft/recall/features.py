"""The named features from which the gate judges whether a hit would help with a prompt."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from memloft.search.evidence import Evidence
from memloft.search.plan import Plan
from memloft.text.sentences import sentences
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import is_unspaced, lookup_terms, stem
from memloft.text.words import words, zipf

# Grammar only: nothing here names a topic.
_CUES = {
    "speaks of the user": (
        r"\b(?:my|mine|our|ours|we|we're|us|i'm|i've|(?<!how do )(?<!how can )i)\b|咱|(?<![帮给教诉替为])我"
    ),
    "asks to recall": (
        r"\b(?:remember|remind|recall|again(?=\?)|last time|earlier|usual(?:ly)?|notes?|noted|told you"
        r"|(?:did|have|had) (?:i|we)|was it|agreed?|decided?)\b"
        r"|记得|来着|上次|上回|之前|以前|平时|平常|习惯|笔记|记过|写过|说过|提过|老规矩|当时|当初|原来|那时"
    ),
    "asks for a particular": (
        r"\b(?:which|where|whose|when|what time|what day|how (?:many|much|long|often))\b"
        r"|哪|多少|多久|几|什么时候|啥时候|叫什么|叫啥"
    ),
    "asks for general knowledge": (
        r"\b(?:differences?|explain|in general|how (?:does|do you|was|were)|what (?:is|are) an?|why (?:do|does|is|are)"
        r"|compare|versus|vs|example|meaning|mean|invent\w*|origin|history of|comes? from)\b"
        r"|区别|差别|差异|不一样|原理|解释|什么是|什么意思|介绍|为什么|举个|科普|讲讲|发明|起源|历史|是怎么|是如何"
    ),
    "points at the work in hand": (
        r"\b(?:this|these|here|above|below|following)\b"
        r"|这个|这段|这里|这行|这些|这份|这句|这边|上面|下面|以下|刚才"
    ),
    "orders an edit": (
        r"(?:^|[.!?\n] ?|please |you )(?:fix|rename|refactor|remove|delete|change|move|extract|convert|replace"
        r"|split|wrap|translate)\b|把|改成|改为|删掉|重构|修一?下"
    ),
    "orders something new": (
        r"(?:^|[.!?\n] ?|please |you )(?:add|make|implement|write|create|build|draft|set up|plan|book)\b"
        r"|加个|加一|实现|写(?![过了的])|新建|做一?个|安排|规划|推荐"
    ),
}
_REQUESTS = ("points at the work in hand", "orders an edit", "orders something new")
MANY_NOTES = "is one of many notes"
_COMMON_ZIPF, _RARE_ZIPF = 5.7, 2.7
_UNLISTED_RARITY = 0.85
_LONG_TEXT_TERMS = 40
# Or in a store of one memory, no shared word would be a surprise.
_IMAGINED_ROWS = 40


@dataclass(frozen=True)
class _Word:
    text: str
    terms: tuple[str, ...]
    weight: float
    surprise: float
    """The log of how many of the store's rows there are for each that has it."""


@lru_cache(maxsize=20_000)
def language_rarity(word: str) -> float:
    if len(word) == 1 or word.replace(".", "").isdigit():
        return 0.0 if is_stop_term(word) else 0.25
    frequency = zipf(word)
    rarity = (_COMMON_ZIPF - frequency) / (_COMMON_ZIPF - _RARE_ZIPF) if frequency else _UNLISTED_RARITY
    return min(1.0, max(0.1, rarity))


class PromptReading:
    """A store of five memories has no statistics, so words are weighed by their language as well."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sentences = [found for sentence in sentences(plan.topic) if (found := self._words_of(sentence))]
        self._words = {word.text: word for sentence in self._sentences for word in sentence}
        self._cues = {name: float(bool(re.search(cue, plan.folded))) for name, cue in _CUES.items()}

    def _words_of(self, sentence: str) -> list[_Word]:
        plan, found = self._plan, []
        for word in dict.fromkeys(words(sentence)):
            terms = lookup_terms(word)
            if terms and not is_stop_term(word if is_unspaced(word) else stem(word.replace("'", ""))):
                in_store = max(map(plan.rarity, terms)) / plan.rarity("")
                surprise = math.log((plan.rows + _IMAGINED_ROWS) / (min(map(plan.frequency, terms)) + 1))
                found.append(_Word(word, terms, language_rarity(word) * (0.3 + 0.7 * in_store), surprise))
        return found

    def _credits(self, evidence: Evidence) -> dict[str, float]:
        """How far the text has each word of the prompt, from 0 to 1."""
        body, context = evidence.body, evidence.context
        credits = {}
        for word in self._words.values():
            credit = sum(term in body or term in context for term in word.terms) / len(word.terms)
            if credit < 1 and is_unspaced(word.text):
                credit = max(0.7 * credit, 0.3 * sum(char in body for char in word.text) / len(word.text))
            for expansion, substitute in evidence.substituted:
                if not expansion.terms.isdisjoint(word.terms):
                    credit = max(credit, substitute.share)
            credits[word.text] = credit
        return credits

    def features(self, evidence: Evidence, ranked: list[Evidence]) -> dict[str, float]:
        plan, credits = self._plan, self._credits(evidence)
        shares = sorted((word.weight * credits[word.text] for word in self._words.values()), reverse=True)

        def covered(sentence: list[_Word]) -> float:
            return sum(word.weight * credits[word.text] for word in sentence) / (
                0.2 + sum(w.weight for w in sentence)
            )

        best = max(self._sentences, key=covered, default=[])
        missing = [word for word in best if credits[word.text] < 0.35]
        unknown = [word.weight for word in missing if not all(term in plan.counts for term in word.terms)]
        surprise = sum(word.surprise for word in best if credits[word.text] >= 0.5)
        others = [other.score for other in ranked if not _same_source(other, evidence)][:2]
        note = evidence.candidate.note
        many_notes = min(1.0, max(0.0, (math.log10(plan.sizes["notes"] + 1) - 2) / 1.2)) if note else 0.0
        return self._cues | {
            "shares rare words": math.log1p(sum(shares)),
            "shares one rare word": shares[0] if shares else 0.0,
            "shares a second word": shares[1] if len(shares) > 1 else 0.0,
            "covers a sentence": covered(best),
            "covers the query's terms": evidence.coverage,
            "the store lacks a word": max(unknown, default=0.0),
            "unlikely by chance": math.tanh((surprise - math.log(plan.rows + 1)) / 6),
            "keeps a phrase": evidence.phrase,
            "stands out": 1 - min(1.0, (others[-1] if len(others) == 2 else 0.0) / evidence.score),
            "is the best hit": evidence.score / ranked[0].score,
            "is named by the prompt": self._title_share(evidence) if note else 0.0,
            "is a long text": max(0.0, math.log(max(evidence.body.length, 1) / _LONG_TEXT_TERMS)),
            MANY_NOTES: many_notes,
            # Among thousands of notes, some always share the words of a coding request.
            "is a request, put to many notes": many_notes * max(self._cues[name] for name in _REQUESTS),
        }

    def _title_share(self, evidence: Evidence) -> float:
        names = [*evidence.candidate.labels.split("\n"), evidence.candidate.heading.rpartition(" > ")[2]]
        shares = [0.0]
        for name in names:
            if not name.startswith(("#", "/")) and (
                terms := [t for t in lookup_terms(name) if not is_stop_term(t)]
            ):
                shared = sum(self._plan.weights.get(term, 0.0) > 0 for term in terms)
                shares.append(shared / (len(terms) + 1))
        return max(shares)


def _same_source(one: Evidence, other: Evidence) -> bool:
    notes = one.candidate.note, other.candidate.note
    return one is other or bool(notes[0] and notes[1] and notes[0]["file_id"] == notes[1]["file_id"])


def meaning_features(evidence: Evidence, ranked: list[Evidence]) -> dict[str, float]:
    others = sorted((other.similarity for other in ranked if not _same_source(other, evidence)), reverse=True)
    best, _, third = [*others, 0.15, 0.15, 0.15][:3]
    return {
        "is close in meaning": evidence.similarity,
        "is the closest in meaning": evidence.similarity - best,
        "stands out in meaning": evidence.similarity - third,
    }
