"""Whether anything found deserves to be injected: a small logistic model over named features.

bench/quality/fit_gate.py fits the weights in gate_weights.json.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import Any

from memloft.messages import say
from memloft.recall.context import Context
from memloft.recall.features import PromptReading, meaning_features
from memloft.recall.gate_reasons import gate_reasons
from memloft.recall.talk_features import (
    ALREADY_SAID,
    FITS_THE_WORDS,
    is_a_stock_prompt,
    is_a_turn_with_an_agent,
    share_already_said,
    talk_features,
)
from memloft.search.evidence import Evidence
from memloft.search.ranking import WEIGHTINGS
from memloft.search.results import GateDecision
from memloft.search.searcher import Found
from memloft.text.chatter import is_chatter

JUDGED_OF_EACH_KIND = 4
JUDGED_IN_TALK = 8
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
    judged: Sequence["Judgement"] = ()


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


@dataclass(frozen=True)
class Judgement:
    evidence: Evidence
    features: dict[str, float]
    fit: dict[str, Any]

    @cached_property
    def parts(self) -> dict[str, float]:
        return contributions(self.fit, self.features)

    @cached_property
    def logit(self) -> float:
        return float(self.fit["bias"] + sum(self.parts.values()))

    @property
    def margin(self) -> float:
        return float(self.logit - self.fit["threshold"])

    @property
    def reasons(self) -> list[str]:
        return gate_reasons(self.parts, self.fit["features"])

    def chances(self, eagerness: float) -> tuple[float, float]:
        """How sure the gate is that it helps, and how sure it must be to open for it."""
        threshold = self.fit["threshold"] + _needed_margin(eagerness)
        return round(_probability(self.logit), 3), round(_probability(threshold), 3)


def _needed_margin(eagerness: float) -> float:
    return EAGERNESS_RANGE * (0.5 - eagerness)


def judgements(found: Found, ranked: list[Evidence], context: Context) -> list[Judgement]:
    """First by the words. Then, for old turns, by what the conversation needs."""
    space, settings = context.situation.model.space, context.situation.settings
    has_model = bool(space and found.vector and not space.is_hashed)
    # Until a text has its vector, its missing cosine would count against it.
    has_vectors = has_model and all(e.candidate.cosine is not None for e in ranked[:JUDGED_OF_EACH_KIND])
    fit = _fits().get(space.name if space and has_vectors else "", _fits()[""])
    depth = max(JUDGED_OF_EACH_KIND, settings.recall.limit, settings.memory.recall_limit)
    probe = {PROBE: found.vector.along(fit["probe"])} if "probe" in fit and found.vector else {}
    judged = []
    in_talk = any(map(is_a_turn_with_an_agent, ranked[:depth]))
    for evidence, features in judged_features(
        found, ranked, has_vectors, max(depth, JUDGED_IN_TALK * in_talk)
    ):
        judgement = Judgement(evidence, features | probe, fit)
        if is_a_turn_with_an_agent(evidence):
            in_context = talk_features(context, found, evidence, features, judgement.margin)
            judgement = Judgement(evidence, in_context, fit["talk"])
        elif context.said_so_far:
            weights = fit["features"] | {ALREADY_SAID: [fit["talk"]["features"][ALREADY_SAID][0], 0.0]}
            said = {ALREADY_SAID: share_already_said(context, evidence)}
            judgement = Judgement(evidence, judgement.features | said, fit | {"features": weights})
        judged.append(judgement)
    return judged


def judge(found: Found, ranked: list[Evidence], context: Context) -> Verdict:
    """`ranked` holds the matches that may be recalled at all, best first."""
    if is_chatter(context.prompt):
        return Verdict([], GateDecision(False, 0.0, 1.0, [say("recall.chatter")]))
    if is_a_stock_prompt(context, found, ranked):
        return Verdict([], GateDecision(False, 0.0, 1.0, [say("recall.stock_prompt")]))
    eagerness = context.situation.settings.recall.eagerness
    needed = _needed_margin(eagerness)
    if not (judged := judgements(found, ranked, context)):
        threshold = round(_probability(_fits()[""]["threshold"] + needed), 3)
        return Verdict([], GateDecision(False, 0.0, threshold, [say("recall.no_match")]))
    surest = max(judged, key=lambda judgement: judgement.margin)
    is_open = surest.margin >= needed
    # When a memory answers, a note that shares the same word is seldom about the same thing.
    floors = {
        False: needed - FOLLOWER_SLACK,
        True: needed + (NOTE_BESIDE_MEMORY if surest.evidence.candidate.memory else -FOLLOWER_SLACK),
    }
    passed = [j for j in judged if is_open and j.margin >= floors[bool(j.evidence.candidate.note)]]
    decision = GateDecision(is_open, *surest.chances(eagerness), surest.reasons)
    if FITS_THE_WORDS in surest.features:
        # Old talk is too loosely worded for the search's own order to be trusted over the gate's.
        return Verdict([j.evidence for j in sorted(passed, key=lambda j: -j.margin)], decision, judged)
    passed.sort(key=lambda judgement: -judgement.evidence.score)
    floor = WEIGHTINGS[context.situation.settings.recall.mode].margin * max(
        (j.evidence.score for j in passed), default=0
    )
    return Verdict([j.evidence for j in passed if j.evidence.score >= floor], decision, judged)
