"""Stage 3, first half: how well one text matches the query's words."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from memloft.search.candidates import Candidate
from memloft.search.plan import Expansion, Plan, Substitute
from memloft.text.fold import fold
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import is_unspaced, terms

# BM25: how soon repeating a term stops adding, and how much a long text is discounted.
SATURATION = 1.0
LENGTH_DISCOUNT = 0.5
# A term in the file name, title, tags or heading counts as this many in the text.
CONTEXT_COUNT = 1.0
NEAR_TERMS = 3


class Analysis:
    def __init__(self, text: str) -> None:
        self._text = text
        self.sequence = terms(text)
        self.counts = Counter(self.sequence)

    @cached_property
    def folded(self) -> str:
        return fold(self._text)

    def are_near(self, first: str, second: str) -> bool:
        if first not in self.counts or second not in self.counts:
            return False
        sequence = self.sequence
        return any(
            second in sequence[max(0, index - NEAR_TERMS) : index + NEAR_TERMS + 1]
            for index, term in enumerate(sequence)
            if term == first
        )

    def count(self, substitute: Substitute) -> int:
        if substitute.pattern:
            return len(substitute.pattern.findall(self.folded))
        if substitute.terms[0] not in self.counts:
            return 0
        count = min(self.counts.get(term, 0) for term in substitute.terms)
        if count and len(substitute.terms) > 1 and not self.are_near(*substitute.terms[:2]):
            return self.folded.count(substitute.text)
        return count


analysis_of = lru_cache(maxsize=512)(Analysis)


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
    score: float = 0.0
    similarity: float = 0.0
    boosts: list[str] = field(default_factory=list)

    def holds_a_word(self) -> bool:
        """Whether more matches than grammar, or than a character that happens to be in another word."""
        if self.substituted or self.coverage >= 0.35:
            return True
        return any(
            not is_stop_term(term) and (len(term) > 1 or not is_unspaced(term)) for term in self.matched
        )


def weigh(plan: Plan, candidate: Candidate) -> Evidence:
    body, context = analysis_of(candidate.text), analysis_of(f"{candidate.labels}\n{candidate.heading}")
    evidence = Evidence(candidate, body, context)
    relative_length = len(body.sequence) / plan.mean_length["notes" if candidate.note else "memories"]
    damping = 1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * relative_length
    # Being short is no merit in a text that matches only by its file's name.
    context_damping = max(damping, 1.0)

    def strength(in_body: float, in_context: float) -> float:
        count = in_body / damping + CONTEXT_COUNT * min(in_context, 2) / context_damping
        return count * (SATURATION + 1) / (count + SATURATION)

    weights = plan.weights
    present = (weights.keys() & body.counts.keys()) | (weights.keys() & context.counts.keys())
    matched = {
        term: weights[term] * strength(body.counts[term], context.counts[term]) for term in sorted(present)
    }
    evidence.matched, evidence.bm25 = matched, sum(matched.values())
    covered = sum(weights[term] for term in matched)
    for expansion in plan.expansions:
        if expansion.terms <= present:
            continue
        best, best_strength = None, 0.0
        for substitute in expansion.substitutes:
            counts = body.count(substitute), context.count(substitute)
            if any(counts) and (found := substitute.share * strength(*counts)) > best_strength:
                best, best_strength = substitute, found
        worth = sum(weights[term] for term in expansion.terms)
        gain = worth * best_strength - sum(matched.get(term, 0.0) for term in expansion.terms)
        if best and gain > 0:
            evidence.bm25 += gain
            covered += best.share * sum(weights[term] for term in expansion.terms - present)
            evidence.substituted.append((expansion, best))
    evidence.coverage = min(1.0, covered / sum(weights.values())) if weights else 0.0
    if plan.links and len(present) > 1:
        evidence.phrase = max(_phrase_share(plan, body), _phrase_share(plan, context))
    return evidence


def _phrase_share(plan: Plan, text: Analysis) -> float:
    kept = sum(text.are_near(*link) if len(link) == 2 else link[0] in text.folded for link in plan.links)
    return kept / len(plan.links)
