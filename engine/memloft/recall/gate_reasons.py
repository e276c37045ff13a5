"""What moved the gate most, in plain words."""

import re
from collections.abc import Mapping, Sequence

from memloft.messages import say
from memloft.recall.talk_features import ALREADY_SAID, FITS_THE_WORDS, REUSED

MOST_REASONS = 4
# In logits. After the strongest reason, one that weighs less than this is not worth reading.
_SLIGHT = 0.25
_SPEAK_AGAINST = {
    "asks for general knowledge", "points at the work in hand", "orders an edit", "the store lacks a word",
    "is a long text", "is one of many notes", "is a request, put to many notes", "comes late in the conversation",
    "repeats an old prompt, later on", ALREADY_SAID,
}  # fmt: skip
# That any other feature is absent, such as an order to edit, tells a reader nothing.
WORTH_MISSING = {
    "shares rare words", "covers a sentence", "covers the query's terms", "unlikely by chance", "stands out",
    "is the best hit", "is close in meaning", "is the closest in meaning", "is from this project", FITS_THE_WORDS,
}  # fmt: skip


def gate_reasons(parts: Mapping[str, float], weights: Mapping[str, Sequence[float]]) -> list[str]:
    """`parts` holds how far each feature moved the logit from that of an average hit."""

    def weight(name: str) -> float:
        return weights.get(name, [1.0])[0]

    def only_corrects_another(name: str) -> bool:
        is_counted_twice = FITS_THE_WORDS in parts and name in REUSED
        return is_counted_twice or (weight(name) < 0) != (name in _SPEAK_AGAINST)

    def is_present(name: str) -> bool:
        return parts[name] * weight(name) > 0

    def reason(name: str) -> str:
        code = re.sub(r"\W+", "_", name)
        feature = say(f"feature.{code}" if is_present(name) else f"lacking.{code}")
        return say("recall.for" if parts[name] > 0 else "recall.against", feature=feature)

    told = [
        name
        for name in sorted(parts, key=lambda name: -abs(parts[name]))
        if not only_corrects_another(name) and (is_present(name) or name in WORTH_MISSING)
    ]
    strongest = [*told[:1], *(name for name in told[1:MOST_REASONS] if abs(parts[name]) >= _SLIGHT)]
    return [reason(name) for name in strongest]
