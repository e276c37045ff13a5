"""Stage 1: what a query asks for, and how much each part of it counts."""

import heapq
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from memloft.search.exact import Exact, exact_parts
from memloft.search.periods import Period, periods_of, spellings_of
from memloft.search.typos import completions, corrections
from memloft.settings.settings import Settings
from memloft.store.term_counts import Statistics
from memloft.text.dates import find_dates
from memloft.text.fold import fold_keeping_case
from memloft.text.prompts import without_framing
from memloft.text.stop_words import is_stop_term, straddles_words
from memloft.text.synonyms import Thesaurus
from memloft.text.terms import is_unspaced, lookup_terms, runs, terms, word_terms

# The category's own names, then words that only hint at it. Queries are folded, so Simplified is enough.
_CUES = {
    "preference": (
        r"\bpreferences?\b|偏好",
        r"\b(?:prefer|favou?rite|usually|i like|habits?)\b|喜欢|习惯|爱好|讨厌",
    ),
    "plan": (r"\bplans?\b|计划", r"\b(?:deadline|schedule[d]?|upcoming|to-?do|due)\b|打算|安排|截止|待办"),
    "person": (r"\bpeople\b|人物", r"\b(?:who|whom|whose|contact)\b|谁|联系人"),
    "environment": (
        r"\benvironment\b|环境",
        r"\b(?:ports?|paths?|installed|machine|version)\b|端口|路径|版本|电脑",
    ),
    "project": (r"\bprojects?\b|项目", r"\b(?:repo|repository|codebase)\b|仓库"),
    "fact": (r"\bfacts?\b|事实", r"(?!)"),
    "conversation": (
        r"\bconversations?\b|对话",
        r"\b(?:we (?:talked|discussed)|you said)\b|聊过|说过|讨论过",
    ),
}


# With this many other terms, a query is about something, and a category only tips the balance.
_BARE_QUERY_TERMS = 2
MOST_TERMS = 160
MOST_TYPOS = 4
# People shorten words in a few keywords, not in a sentence.
MOST_WORDS_WITH_PREFIXES = 3
MOST_EXPANDED = 16
# Synonyms, typos and dates are looked for in this much of a query.
READ_CHARS = 1500
# Counted into every store, so that in a small one a word that it holds is not thought common.
IMAGINED_ROWS = 20

# A Chinese word of two characters gives three terms, which together should weigh as an English word does.
CHARACTER_WEIGHT = 0.4
PAIR_WEIGHT = 0.5
STRADDLING_PAIR_WEIGHT = 0.2
STOP_WEIGHT = 0.05

Relation = Literal["synonym", "kind", "instance", "typo", "prefix", "date"]
_SHARES: dict[Relation, float] = {
    "synonym": 0.7,
    "instance": 0.5,
    "kind": 0.25,
    "typo": 0.85,
    "prefix": 0.85,
    "date": 1.0,
}
# A word that the store has is probably meant as it stands.
KNOWN_PREFIX_SHARE = 0.4


class Intent(NamedTuple):
    category: str
    is_the_whole_query: bool
    """As in "what do I like?" or "my plans", which every memory of the category answers."""


def intent_of(folded: str) -> Intent | None:
    for column in (0, 1):
        for category, cues in _CUES.items():
            if re.search(cues[column], folded):
                rest = [term for term in lookup_terms(re.sub(cues[column], " ", folded)) if _has_topic(term)]
                return Intent(category, len(rest) < _BARE_QUERY_TERMS)
    return None


def _has_topic(term: str) -> bool:
    return not is_stop_term(term) and not straddles_words(term)


@dataclass(frozen=True)
class Substitute:
    """Something that a text may say in place of the query's word."""

    text: str
    terms: tuple[str, ...]
    relation: Relation
    share: float
    pattern: re.Pattern[str] | None = None


@dataclass(frozen=True, eq=False)
class Expansion:
    word: str
    terms: frozenset[str]
    substitutes: list[Substitute]


class TermSet(NamedTuple):
    words: frozenset[str]
    unspaced: dict[str, list[str]]
    """By their first character."""


@dataclass
class Plan:
    text: str
    folded: str
    topic: str
    """Folded but for case, and less the words that only say where to look."""
    counts: dict[str, tuple[int, int]]
    """In how many chunks and memories each term is."""
    sizes: dict[str, int]
    mean_length: dict[str, float]
    weights: dict[str, float] = field(default_factory=dict)
    links: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    """Neighbouring words, and runs of three characters, which make a phrase; under the term that begins each."""
    expansions: list[Expansion] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)
    intent: Intent | None = None
    exact: list[Exact] = field(default_factory=list)

    @cached_property
    def rows(self) -> int:
        return sum(self.sizes.values())

    @cached_property
    def total_weight(self) -> float:
        return sum(self.weights.values())

    @cached_property
    def link_count(self) -> int:
        return sum(map(len, self.links.values()))

    @cached_property
    def substitutes_by_term(self) -> dict[str, list[tuple[Expansion, Substitute]]]:
        found = defaultdict(list)
        for expansion in self.expansions:
            for substitute in expansion.substitutes:
                found[substitute.terms[0]].append((expansion, substitute))
        return found

    @cached_property
    def sought(self) -> TermSet:
        """Every term that stage 3 looks for in a text."""
        sought = {*self.weights, *self.substitutes_by_term} & self.counts.keys()
        unspaced: dict[str, list[str]] = {}
        for term in filter(is_unspaced, sought):
            unspaced.setdefault(term[0], []).append(term)
        return TermSet(frozenset(sought.difference(*unspaced.values())), unspaced)

    def frequency(self, term: str) -> int:
        return sum(self.counts.get(term, (0, 0)))

    def rarity(self, term: str) -> float:
        frequency = self.frequency(term)
        return math.log(1 + (self.rows + IMAGINED_ROWS - frequency + 0.5) / (max(frequency, 1) + 0.5))


@lru_cache(maxsize=2)
def _thesaurus(extra_groups: tuple[tuple[str, ...], ...]) -> Thesaurus:
    return Thesaurus(extra_groups)


_phrase_terms = lru_cache(maxsize=20_000)(lookup_terms)


def _unspaced_weight(term: str) -> float:
    if is_stop_term(term):
        return STOP_WEIGHT
    return (
        CHARACTER_WEIGHT
        if len(term) == 1
        else STRADDLING_PAIR_WEIGHT
        if straddles_words(term)
        else PAIR_WEIGHT
    )


def make_plan(
    statistics: Statistics, text: str, settings: Settings, now: datetime, *, with_phrases: bool = False
) -> Plan:
    cased = fold_keeping_case(text)
    exact = exact_parts(cased[:READ_CHARS], with_phrases=with_phrases)
    topic = cased if any(part.is_phrase for part in exact) else without_framing(cased)
    kinds: dict[str, float] = {}
    for _, run in runs(topic):
        if is_unspaced(run):
            kinds |= {term: _unspaced_weight(term) for term in terms(run)}
            continue
        parts = word_terms(run)
        for index, term in enumerate(parts):
            # An identifier's parts count for less than the whole.
            share = max(0.5, 1 / (len(parts) - 1)) if index else 1.0
            kinds[term] = max(kinds.get(term, 0.0), STOP_WEIGHT if is_stop_term(term) else share)
    sizes = statistics.sizes().items()
    plan = Plan(
        text,
        cased.casefold(),
        topic,
        statistics.counts(kinds),
        sizes={name: items for name, (items, _) in sizes},
        mean_length={name: max(length / max(items, 1), 1.0) for name, (items, length) in sizes},
    )
    weights = {term: kind * plan.rarity(term) for term, kind in kinds.items()}
    if len(weights) > MOST_TERMS:
        kept = heapq.nlargest(MOST_TERMS, weights, key=lambda term: (term in plan.counts, weights[term]))
        weights = {term: weights[term] for term in kept}
    plan.weights, plan.exact = weights, exact
    plan.links = _links(topic[:READ_CHARS], plan)
    plan.intent = intent_of(plan.folded[:READ_CHARS])
    _expand(statistics, plan, text[:READ_CHARS], settings, now)
    return plan


def _links(cased: str, plan: Plan) -> dict[str, list[tuple[str, ...]]]:
    links: list[tuple[str, ...]] = []
    words: list[str] = []
    for _, run in runs(cased):
        if is_unspaced(run):
            triples = (run[i : i + 3] for i in range(len(run) - 2))
            links += (
                (triple,) for triple in triples if not (is_stop_term(triple[:2]) or is_stop_term(triple[1:]))
            )
        elif (parts := word_terms(run)) and not is_stop_term(parts[0]):
            words.append(parts[0])
    by_term = defaultdict(list)
    for link in dict.fromkeys([*links, *pairwise(words)]):
        if (term := link[0] if len(link) == 2 else link[0][:2]) in plan.weights:
            by_term[term].append(link)
    return by_term


def _worth(plan: Plan, word: str) -> float:
    return max((plan.weights.get(term, 0.0) for term in _phrase_terms(word)), default=0.0)


def _expand(statistics: Statistics, plan: Plan, text: str, settings: Settings, now: datetime) -> None:
    cased = fold_keeping_case(text)
    offers: list[tuple[str, list[tuple[str, Relation, re.Pattern[str] | None]]]] = []
    matches = _thesaurus(settings.search.synonyms).matches(text)
    if len(matches) > MOST_EXPANDED:
        matches = heapq.nlargest(MOST_EXPANDED, matches, key=lambda m: _worth(plan, cased[m.start : m.end]))
    for match in matches:
        groups: dict[Relation, tuple[str, ...]] = {
            "synonym": match.synonyms,
            "instance": match.narrower,
            "kind": match.broader,
        }
        word = cased[match.start : match.end]
        offers.append(
            (word, [(other, relation, None) for relation, words in groups.items() for other in words])
        )
    mentions = find_dates(cased, now)[:4]
    plan.periods = periods_of(statistics, mentions)
    for mention in mentions:
        written = cased[mention.start : mention.end]
        offers.append((written, [(spelling, "date", pattern) for spelling, pattern in spellings_of(mention)]))
    known = {word for word, _ in offers}
    unknown = [
        run.lower()
        for _, run in runs(cased)
        if run not in known and run.isascii() and run.isalpha() and word_terms(run)[0] not in plan.counts
    ]
    corrected = {
        word: corrections(statistics, word)
        for word in sorted(set(unknown), key=lambda w: (-len(w), w))[:MOST_TYPOS]
    }
    words = list(dict.fromkeys(run.casefold() for _, run in runs(plan.topic[:READ_CHARS])))
    words = [word for word in words if not is_unspaced(word) and not is_stop_term(word_terms(word)[0])]
    is_terse = len(words) <= MOST_WORDS_WITH_PREFIXES
    completed = {word: completions(statistics, word, hashes_only=not is_terse) for word in words}

    wanted = {term for _, others in offers for other, _, _ in others for term in _phrase_terms(other)}
    plan.counts |= statistics.counts(
        wanted.union(*corrected.values(), *completed.values()) - plan.counts.keys()
    )
    substitutes = {
        word: [(other, _phrase_terms(other), relation, pattern) for other, relation, pattern in others]
        for word, others in offers
    }
    guesses: dict[Relation, dict[str, list[str]]] = {"typo": corrected, "prefix": completed}
    for relation, meant_by_word in guesses.items():
        for word, meant in meant_by_word.items():
            own = substitutes.setdefault(next((w for w in substitutes if w.casefold() == word), word), [])
            own += [(term, (term,), relation, None) for term in meant if all((term,) != o[1] for o in own)]
    for word, found in substitutes.items():
        _add(plan, word, found)


def _add(
    plan: Plan, word: str, others: list[tuple[str, tuple[str, ...], Relation, re.Pattern[str] | None]]
) -> None:
    if not others or not (own := frozenset(terms(word)).intersection(plan.weights)):
        return
    own_rarity = max(map(plan.rarity, own))
    shares = _SHARES | ({"prefix": KNOWN_PREFIX_SHARE} if own <= plan.counts.keys() else {})
    substitutes = [
        # A common substitute says less than the rare word that it stands for.
        Substitute(
            text,
            found,
            relation,
            shares[relation] * min(1, max(map(plan.rarity, found)) / own_rarity),
            pattern,
        )
        for text, found, relation, pattern in others
        if found and all(term in plan.counts for term in found)
    ]
    if substitutes:
        plan.expansions.append(Expansion(word, own, substitutes))
