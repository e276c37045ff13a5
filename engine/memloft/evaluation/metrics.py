"""From what was found for each question to the figures."""

import math
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct, field

DEPTH = 10


class Answer(Struct, frozen=True):
    id: str
    text: str
    category: str | None
    relevant: dict[str, float]
    found: list[str]
    """The documents that search gave, best first."""
    injected: list[str]

    @property
    def rank(self) -> int | None:
        return next(
            (place for place, document in enumerate(self.found[:DEPTH], 1) if document in self.relevant), None
        )

    @property
    def gate_was_right(self) -> bool:
        return not self.relevant.keys().isdisjoint(self.injected) if self.relevant else not self.injected


class Figures(Struct, frozen=True, rename="camel"):
    """A figure is None when no question bears on it."""

    questions: int
    hit_1: float | None = field(name="hit@1")
    hit_2: float | None = field(name="hit@2")
    mrr: float | None
    ndcg_10: float | None = field(name="ndcg@10")
    recall_10: float | None = field(name="recall@10")
    hit_rate: float | None
    false_recall: float | None


def _gain(scores: Sequence[float]) -> float:
    return sum(score / math.log2(place + 1) for place, score in enumerate(scores[:DEPTH], 1))


def _ndcg(answer: Answer) -> float:
    ideal = _gain(sorted(answer.relevant.values(), reverse=True))
    return _gain([answer.relevant.get(document, 0.0) for document in answer.found]) / ideal


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 4) if values else None


def figures(answers: Sequence[Answer]) -> Figures:
    labelled = [answer for answer in answers if answer.relevant]
    return Figures(
        questions=len(answers),
        hit_1=_mean([answer.rank == 1 for answer in labelled]),
        hit_2=_mean([answer.rank in (1, 2) for answer in labelled]),
        mrr=_mean([1 / answer.rank if answer.rank else 0.0 for answer in labelled]),
        ndcg_10=_mean([_ndcg(answer) for answer in labelled]),
        recall_10=_mean([len(a.relevant.keys() & a.found[:DEPTH]) / len(a.relevant) for a in labelled]),
        hit_rate=_mean([answer.gate_was_right for answer in labelled]),
        false_recall=_mean([not answer.gate_was_right for answer in answers if not answer.relevant]),
    )
