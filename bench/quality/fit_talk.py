"""Fit the gate's second stage on whole conversations, and report how it does on those of an author left out.

    python bench/quality/fit_talk.py MORE.jsonl ... [--model multilingual] [--write]

It replays bench/data/stories/fit, the self-check's story and the stories or real logs that are given. The personas are
added as talk that a first prompt is put to, since their near misses are many and hard.
bench/data/stories/held-out is never read.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fit_gate import HERE, logistic, read_weights, write_weights

from memloft.api.conversation import Conversation
from memloft.evaluation.sets import read_set
from memloft.evaluation.stories import SELF_CHECK_STORY, listed, read_story, replayed, story_store
from memloft.recall import gate
from memloft.recall.recall import decide
from memloft.recall.talk_features import FITS_THE_WORDS
from memloft.settings.roles import Caller
from memloft.store.home import Home

RIDGE = 1.5
# The share of later prompts that need nothing, in the real logs and in the stories, that may get something.
NOISE = {"": 0.055, "multilingual": 0.045}
# A first prompt outside a project: the share of the personas' near misses that may get something.
FALSE_RECALL = 0.2
# A first prompt in a project is briefed anyway, so a match interrupts nothing and costs only its characters.
OPENING_THRESHOLD = -4.0
# How much a useless hit counts against its features, by what is known about its prompt.
USELESS_WEIGHTS = {"quiet": 1.0, "need": 0.2, "unlabelled": 0.05, "persona need": 0.05, "persona quiet": 0.3}
PERSONA_WEIGHT, WRONG_WEIGHT = 0.3, 2.0


@dataclass
class Case:
    author: str
    kind: str
    is_opening: bool
    is_real: bool
    rows: list[tuple[dict[str, float], bool, float]]
    """Each hit's features, whether it is useful, and how much it counts."""


def judged(engine, caller: Caller, prompt: str) -> tuple[bool, list[gate.Judgement]]:
    decision = decide(engine.store, engine.situation(caller, engine.get_current()), prompt)
    in_context = [judgement for judgement in decision.verdict.judged if FITS_THE_WORDS in judgement.features]
    return decision.frame.context.is_opening, in_context


def story_cases(path: Path, settings: dict) -> Iterator[Case]:
    story = read_story(path)
    is_real = not any(turn.need for turn in story)
    with story_store(Home.locate(), settings) as (engine, folder):
        for turn, conversation in replayed(engine, story, folder, diligent=False):
            is_opening, judgements = judged(engine, conversation._caller, turn.user)
            conversation.recall(turn.user)
            kind, rows = "need" if turn.need else "quiet" if turn.quiet else "unlabelled", []
            for judgement in judgements:
                useful, stale, wrong = (
                    any(
                        re.search(p, judgement.evidence.candidate.text, re.IGNORECASE)
                        for p in listed(patterns)
                    )
                    for patterns in (turn.need, turn.stale, turn.wrong)
                )
                # An outdated value is neither: it is the way to the newer one.
                weight = 1.0 if useful else 0.0 if stale else WRONG_WEIGHT if wrong else USELESS_WEIGHTS[kind]
                rows.append((judgement.features, useful, weight))
            yield Case(path.stem, kind, is_opening, is_real, rows)


def persona_cases(folder: Path, settings: dict) -> Iterator[Case]:
    persona = read_set(folder)
    with story_store(Home.locate(), settings) as (engine, _):
        documents = {}
        for document in persona.documents:
            told = Conversation(engine, Caller(str(document.id)))
            uid = told.capture(document.text, role="user")
            documents[uid] = document.id
        for question in persona.questions:
            is_opening, judgements = judged(engine, Caller(), question.text)
            wanted = persona.relevant.get(question.id, {})
            kind = "persona need" if wanted else "persona quiet"
            useful = [documents.get(j.evidence.candidate.memory.uid) in wanted for j in judgements]
            weights = [PERSONA_WEIGHT if is_useful else USELESS_WEIGHTS[kind] for is_useful in useful]
            rows = list(zip((j.features for j in judgements), useful, weights, strict=True))
            yield Case(persona.name, kind, is_opening, False, rows)


def fit(cases: list[Case]) -> dict:
    rows = [row for case in cases for row in case.rows]
    names = list(rows[0][0])
    inputs = np.array([[features[name] for name in names] for features, _, _ in rows])
    labels, weights = (np.array([float(row[column]) for row in rows]) for column in (1, 2))
    means = np.average(inputs, axis=0, weights=weights)
    *slopes, bias = logistic(inputs - means, labels, weights, RIDGE)
    return {"bias": bias, "features": {n: [s, m] for n, s, m in zip(names, slopes, means, strict=True)}}


def logits(fitted: dict, case: Case) -> list[float]:
    return [
        fitted["bias"] + sum(gate.contributions(fitted, features).values()) for features, _, _ in case.rows
    ]


def fit_and_check(cases: list[Case], noise: float) -> dict:
    """Each author's prompts are scored by a fit that left that author out, and those scores set the thresholds."""
    unseen = []
    for author in dict.fromkeys(case.author for case in cases):
        fitted = fit([case for case in cases if case.author != author])
        unseen += [(case, logits(fitted, case)) for case in cases if case.author == author]

    def surest(kind: str, is_opening: bool, is_real: bool = False) -> list[float]:
        chosen = (s for c, s in unseen if (c.kind, c.is_opening, c.is_real) == (kind, is_opening, is_real))
        return [max(scores, default=-30) for scores in chosen]

    later = max(
        np.quantile(surest("quiet", False, is_real), 1 - noise) for is_real in {c.is_real for c in cases}
    )
    outside = np.quantile(surest("persona quiet", True), 1 - FALSE_RECALL)
    for kind, is_opening, threshold in (
        *((kind, False, later) for kind in ("need", "quiet")),
        *((kind, True, outside) for kind in ("persona need", "persona quiet")),
    ):
        for is_real in sorted({c.is_real for c, _ in unseen if c.kind == kind}):
            rate = np.mean(
                [
                    any(
                        score >= threshold and (row[1] or "quiet" in kind)
                        for row, score in zip(c.rows, s, strict=True)
                    )
                    for c, s in unseen
                    if (c.kind, c.is_opening, c.is_real) == (kind, is_opening, is_real)
                ]
            )
            print(f"{kind}, {'first' if is_opening else 'later'} prompts{', real' * is_real}: {rate:.1%}")

    # One threshold serves, since the features that tell the three situations apart take up the differences.
    fitted = fit(cases)
    shifts = {
        "opens the conversation": later - outside,
        "opens a conversation in its project": outside - OPENING_THRESHOLD,
    }
    for name, shift in shifts.items():
        fitted["features"][name][0] += shift
        fitted["bias"] += shift * fitted["features"][name][1]
    rounded = {name: [round(float(x), 3) for x in pair] for name, pair in fitted["features"].items()}
    return {"threshold": round(float(later), 3), "bias": round(float(fitted["bias"]), 3), "features": rounded}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stories", nargs="*", type=Path)
    parser.add_argument("--model", default="", choices=NOISE)
    parser.add_argument(
        "--write", action="store_true", help="replace that part of the engine's gate_weights.json"
    )
    arguments = parser.parse_args()
    settings = {"model": arguments.model, "embedding.threads": 1}
    stories = [*sorted((HERE / "stories" / "fit").glob("*.jsonl")), SELF_CHECK_STORY, *arguments.stories]
    cases = [case for path in stories for case in story_cases(path, settings)]
    for folder in sorted(path for path in (HERE / "personas").iterdir() if path.is_dir()):
        cases += persona_cases(folder, settings)
    fitted = fit_and_check(cases, NOISE[arguments.model])
    if arguments.write:
        fits = read_weights()
        fits[arguments.model]["talk"] = fitted
        write_weights(fits)


if __name__ == "__main__":
    main()
