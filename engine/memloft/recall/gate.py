"""Whether anything found deserves to be injected: a small logistic model over named features.

bench/quality/fit_gate.py fits the weights in gate_weights.json.
"""

import json
import math
import re
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from memloft.messages import say
from memloft.recall.context import Context
from memloft.recall.features import PromptReading, meaning_features
from memloft.search.evidence import Evidence
from memloft.search.results import GateDecision
from memloft.search.searcher import Found
from memloft.text.chatter import is_chatter

JUDGED_OF_EACH_KIND = 4
PROBE = "sounds like the user's own world"
# Eagerness from 0 to 1 moves the threshold by this many logits.
EAGERNESS_RANGE = 6.0
# Once the gate is open, a further hit may be this many logits less sure than the threshold.
FOLLOWER_SLACK = 0.7
NOTE_BESIDE_MEMORY = 1.0
# A model that the gate was not fitted for adds only when one text is both close and clear of the rest.
_UNFITTED_SIMILARITY, _UNFITTED_MARGIN, _UNFITTED_GAIN = 0.4, 0.12, 12.0


@dataclass(frozen=True)
class Verdict:
    admitted: list[Evidence]
    decision: GateDecision


@cache
def _fits() -> dict[str, Any]:
    fits: dict[str, Any] = json.loads(
        resources.files("memloft.recall").joinpath("gate_weights.json").read_bytes()
    )
    return fits


def _probability(logit: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(30.0, logit))))


def judged_features(
    found: Found, ranked: list[Evidence], with_meaning: bool, depth: int = JUDGED_OF_EACH_KIND
) -> list[tuple[Evidence, dict[str, float]]]:
    reading = PromptReading(found.plan)
    judged = []
    for is_note in (False, True):
        kind = [evidence for evidence in ranked if bool(evidence.candidate.note) == is_note]
        for evidence in kind[:depth]:
            meaning = meaning_features(evidence, kind) if with_meaning else {}
            judged.append((evidence, reading.features(evidence, kind) | meaning))
    return judged


def contributions(fit: dict[str, Any], features: dict[str, float]) -> dict[str, float]:
    """How far each feature moves the logit from that of an average hit."""
    parts = {name: weight * (features[name] - mean) for name, (weight, mean) in fit["features"].items()}
    if "is close in meaning" in features and "probe" not in fit:
        spare = min(
            features["is close in meaning"] - _UNFITTED_SIMILARITY,
            features["stands out in meaning"] - _UNFITTED_MARGIN,
        )
        parts["is close in meaning"] = _UNFITTED_GAIN * max(0.0, spare)
    return parts


def _reason(name: str, logits: float, weight: float) -> str:
    code = re.sub(r"\W+", "_", name)
    feature, direction = say(f"feature.{code}"), say("recall.more" if logits * weight > 0 else "recall.less")
    return say(
        "recall.for" if logits > 0 else "recall.against", feature=feature, direction=direction, logits=logits
    )


def judge(found: Found, ranked: list[Evidence], context: Context) -> Verdict:
    """`ranked` holds the matches that may be recalled at all, best first."""
    if is_chatter(context.prompt):
        return Verdict([], GateDecision(False, 0.0, 1.0, [say("recall.chatter")]))
    space, settings = context.situation.model.space, context.situation.settings
    has_model = bool(space and found.vector and not space.is_hashed)
    # Until a text has its vector, its missing cosine would count against it.
    has_vectors = has_model and all(
        evidence.candidate.cosine is not None for evidence in ranked[:JUDGED_OF_EACH_KIND]
    )
    fit = _fits().get(space.name if space and has_vectors else "", _fits()[""])
    threshold = fit["threshold"] + EAGERNESS_RANGE * (0.5 - settings.recall.eagerness)
    depth = max(JUDGED_OF_EACH_KIND, settings.recall.limit, settings.memory.recall_limit)
    probe = {PROBE: found.vector.along(fit["probe"])} if "probe" in fit and found.vector else {}
    judged = [
        (e, contributions(fit, features | probe))
        for e, features in judged_features(found, ranked, has_vectors, depth)
    ]
    if not judged:
        return Verdict(
            [], GateDecision(False, 0.0, round(_probability(threshold), 3), [say("recall.no_match")])
        )
    logits = {id(evidence): fit["bias"] + sum(parts.values()) for evidence, parts in judged}
    surest, parts = max(judged, key=lambda pair: logits[id(pair[0])])
    is_open = logits[id(surest)] >= threshold
    # When a memory answers, a note that shares the same word is seldom about the same thing.
    floors = {
        False: threshold - FOLLOWER_SLACK,
        True: threshold + (NOTE_BESIDE_MEMORY if surest.candidate.memory else -FOLLOWER_SLACK),
    }
    admitted = [
        e for e in ranked if is_open and logits.get(id(e), -math.inf) >= floors[bool(e.candidate.note)]
    ]
    strongest = sorted(parts, key=lambda name: -abs(parts[name]))[:5]
    reasons = [_reason(name, parts[name], fit["features"].get(name, [1])[0]) for name in strongest]
    confidence = round(_probability(logits[id(surest)]), 3)
    return Verdict(admitted, GateDecision(is_open, confidence, round(_probability(threshold), 3), reasons))
