"""Which of a query's terms the keyword arms can afford to look up."""

from dataclasses import dataclass
from typing import Literal

from memloft.search.narrowing import Admitted, Narrowing
from memloft.search.plan import Plan
from memloft.store.keyword_index import match_any

# bm25() costs about two microseconds for each row that it ranks, and a posting a tenth of that.
NOTE_ROWS, MEMORY_ROWS, SYNONYM_ROWS = 1200, 2000, 400
POSTING_COST = REFUSAL_COST = 0.1
MOST_KEYWORDS = 40
COMMON_POSTINGS, MOST_WITH_COMMON = 10_000, 16

_Group = tuple[str, ...]
# What finding a group of terms is worth, and the terms, which must all be in a row.
Keyword = tuple[float, _Group]


@dataclass(frozen=True)
class _Choice:
    """The weightiest groups whose rows can be ranked in time, and the others with their rows."""

    rare: list[_Group]
    left_out: list[tuple[int, _Group]]

    def any_rare(self) -> str:
        return match_any(self.rare)

    def any_rare_or_two_common(self) -> str:
        """Few rows hold two common terms, so those can be ranked too, and the terms count in bm25()."""
        common: list[_Group] = []
        postings = 0
        for count, group in self.left_out:
            if postings + count <= COMMON_POSTINGS and len(self.rare) + len(common) < MOST_WITH_COMMON:
                common.append(group)
                postings += count
        if not common:
            return self.any_rare()
        # FTS5 has no "at least two". One from each half comes close, at the cost of one AND.
        return " AND ".join(f"({match_any(self.rare + half)})" for half in (common[::2], common[1::2]))


def _choose(
    plan: Plan,
    keywords: list[Keyword],
    kind: Literal["notes", "memories"],
    budget: float,
    admitted: Admitted | None,
) -> _Choice:
    column, rows = (kind == "memories"), plan.sizes[kind]
    if admitted and not admitted.count:
        return _Choice([], [])
    # A row that the filter refuses is not ranked, but it is still looked at.
    row_cost = min(1, admitted.count / max(rows, 1) + REFUSAL_COST) if admitted else 1
    sized = (
        (min(plan.counts.get(term, (0, 0))[column] for term in group), worth, group)
        for worth, group in keywords
    )
    choice = _Choice([], [])
    untouched, postings = float(rows), 0
    for count, _, group in sorted(
        (entry for entry in sized if entry[0]), key=lambda entry: (-entry[1], entry[0])
    ):
        left = untouched * (1 - count / rows)  # as if terms fell on rows independently
        if not choice.rare or (
            len(choice.rare) < MOST_KEYWORDS
            and (rows - left) * row_cost + (postings + count) * POSTING_COST <= budget
        ):
            choice.rare.append(group)
            untouched, postings = left, postings + count
        else:
            choice.left_out.append((count, group))
    return choice


def keyword_queries(
    plan: Plan, keywords: list[Keyword], synonyms: list[Keyword], narrowing: Narrowing, budgets: float = 1
) -> dict[str, str]:
    """FTS5 text for each keyword arm. The terms that are left out still count as evidence in stage 3."""
    notes, memories = narrowing
    return {
        "note_words": _choose(plan, keywords, "notes", NOTE_ROWS * budgets, notes).any_rare_or_two_common(),
        "note_synonyms": _choose(plan, synonyms, "notes", SYNONYM_ROWS * budgets, notes).any_rare(),
        "memory_words": _choose(plan, keywords, "memories", MEMORY_ROWS * budgets, memories).any_rare(),
        "memory_synonyms": _choose(plan, synonyms, "memories", SYNONYM_ROWS * budgets, memories).any_rare(),
    }
