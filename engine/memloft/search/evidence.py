"""Stage 3, first half: how well one text matches the query's words."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from memloft.search.candidates import Candidate
from memloft.search.exact import Exact
from memloft.search.plan import Expansion, Plan, Substitute, TermSet
from memloft.text.fold import fold_keeping_case
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import is_unspaced, words_and_runs

# BM25: how soon repeating a term stops adding, and how much a long text is discounted.
SATURATION = 1.0
LENGTH_DISCOUNT = 0.5
# The file name, title and first heading often say the same thing three times.
MOST_IN_CONTEXT = 2
NEAR_TERMS = 3


class Analysis:
    """A text, ready to be asked for terms. Unspaced runs are searched as they are, which is faster than cutting."""

    def __init__(self, text: str) -> None:
        self._cased = fold_keeping_case(text)
        self._sequence, runs = words_and_runs(self._cased)
        self._words = set(self._sequence)
        self.unspaced = " ".join(runs)
        self.length = len(self._sequence) + 2 * sum(map(len, runs)) - len(runs)

    def __contains__(self, term: str) -> bool:
        return term in self._words or term in self.unspaced

    @cached_property
    def vocabulary(self) -> set[str]:
        """Its words and characters."""
        return {*self._words, *self.unspaced} - {" "}

    def counts_of(self, wanted: TermSet) -> dict[str, int]:
        counts = {}
        for word in self._words & wanted.words:
            counts[word] = self._sequence.count(word)
        if unspaced := self.unspaced:
            # Most of a long query's terms are ruled out by their first character.
            for first in filter(unspaced.__contains__, wanted.unspaced):
                for term in wanted.unspaced[first]:
                    if count := unspaced.count(term):
                        counts[term] = count
        return counts

    def holds(self, exact: Exact) -> bool:
        return exact.pattern.search(self._cased) is not None

    def are_near(self, first: str, second: str) -> bool:
        if first not in self._words or second not in self._words:
            return False
        index = -1
        for _ in range(self._sequence.count(first)):
            index = self._sequence.index(first, index + 1)
            if second in self._sequence[max(0, index - NEAR_TERMS) : index + NEAR_TERMS + 1]:
                return True
        return False

    def count(self, substitute: Substitute, counts: dict[str, int]) -> int:
        """`counts` has the count of the substitute's first term."""
        first, *others = substitute.terms
        if first not in counts or not all(map(self.__contains__, others)):
            return 0
        if substitute.pattern:
            return len(substitute.pattern.findall(self._cased.casefold()))
        if not others:
            return counts[first]
        return int(self.are_near(first, others[0])) or self._cased.casefold().count(substitute.text)


analysis_of = lru_cache(maxsize=2048)(Analysis)


@dataclass
class Evidence:
    candidate: Candidate
    body: Analysis
    context: Analysis
    bm25: float = 0.0
    """With what synonyms and corrected typos add."""
    coverage: float = 0.0
    phrase: float = 0.0
    matched: dict[str, float] = field(default_factory=dict)
    substituted: list[tuple[Expansion, Substitute]] = field(default_factory=list)
    exact: list[Exact] = field(default_factory=list)
    score: float = 0.0
    similarity: float = 0.0
    boosts: list[str] = field(default_factory=list)

    def holds_a_word(self) -> bool:
        """Whether more matches than grammar, or than a character that happens to be in another word."""
        if self.substituted or self.exact or self.coverage >= 0.35:
            return True
        return any(
            not is_stop_term(term) and (len(term) > 1 or not is_unspaced(term)) for term in self.matched
        )


def weigh(plan: Plan, candidate: Candidate) -> Evidence:
    body, context = analysis_of(candidate.seen), analysis_of(f"{candidate.labels}\n{candidate.heading}")
    evidence = Evidence(candidate, body, context)
    relative_length = body.length / plan.mean_length["notes" if candidate.note else "memories"]
    damping = 1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * relative_length
    # Being short is no merit in a text that matches only by its file's name.
    context_damping = max(damping, 1.0)

    def strength(in_body: float, in_context: float) -> float:
        count = in_body / damping + min(in_context, MOST_IN_CONTEXT) / context_damping
        return count * (SATURATION + 1) / (count + SATURATION)

    weights = plan.weights
    in_body, in_context = body.counts_of(plan.sought), context.counts_of(plan.sought)
    present = sorted(in_body.keys() | in_context.keys())
    matched = evidence.matched = {
        term: weights[term] * strength(in_body.get(term, 0), in_context.get(term, 0))
        for term in present
        if term in weights
    }
    evidence.bm25, covered = sum(matched.values()), sum(map(weights.__getitem__, matched))

    best: dict[Expansion, tuple[float, Substitute]] = {}
    for term in present:
        for expansion, substitute in plan.substitutes_by_term.get(term, ()):
            if not expansion.terms <= matched.keys():
                counts = body.count(substitute, in_body), context.count(substitute, in_context)
                found = substitute.share * strength(*counts)
                if found > (best[expansion][0] if expansion in best else 0):
                    best[expansion] = found, substitute
    for expansion, (found, substitute) in best.items():
        gain = sum(weights[term] * found - matched.get(term, 0.0) for term in expansion.terms)
        if gain > 0:
            evidence.bm25 += gain
            covered += substitute.share * sum(
                weights[term] for term in expansion.terms if term not in matched
            )
            evidence.substituted.append((expansion, substitute))

    evidence.coverage = min(1.0, covered / plan.total_weight) if weights else 0.0
    if links := [link for term in matched for link in plan.links.get(term, ())]:
        evidence.phrase = max(_links_kept(links, body), _links_kept(links, context)) / plan.link_count
    evidence.exact = [part for part in plan.exact if body.holds(part) or context.holds(part)]
    return evidence


def _links_kept(links: list[tuple[str, ...]], text: Analysis) -> int:
    return sum(text.are_near(*link) if len(link) == 2 else link[0] in text.unspaced for link in links)
