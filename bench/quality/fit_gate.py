"""Fit the recall gate's weights, and report how they do on a persona that the fit did not see.

    python bench/quality/fit_gate.py --vaults DIR [--write]

DIR holds the folders foam-docs and knowledge-garden. The `multilingual` model must be installed.
No evaluation set is read: the fit sees only bench/data/personas and the fitting files of bench/data/questions.
"""

import argparse
import json
import random
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from msgspec import structs

from memloft.evaluation.scratch import Scratch, scratch_store
from memloft.evaluation.sets import Document, read_set
from memloft.recall import gate
from memloft.recall.features import MANY_NOTES
from memloft.search.results import hit_of
from memloft.search.searcher import find
from memloft.settings.roles import Caller
from memloft.store.home import Home
from memloft.text.chatter import is_chatter
from memloft.text.prompts import prose_of

HERE = Path(__file__).parents[1] / "data"
VAULT_QUESTIONS = {"foam-docs": "foam-docs.jsonl", "knowledge-garden": "knowledge-garden-fit.jsonl"}
# On the personas, whose near misses are many and hard. Each sets one threshold.
FALSE_RECALL = {"": 0.06, "multilingual": 0.10}
VAULT_FALSE_RECALL = 0.05
# Where a persona's memories are cut into small stores.
SMALL_STORES = (0, 1, 2, 4, 6, 9, 14, 19, 24, 29, 34, 40, 50, 60, 80)
RIDGE = 0.7
PROBE_RIDGE = 2.0
# How much a prompt counts in each kind of store. The small stores and the notes repeat the same prompts.
WEIGHTS = {"memories": 1.0, "few memories": 0.4, "short notes": 0.4, "vault": 0.6}
# A vault has many more prompts that need nothing than questions.
VAULT_QUESTION_WEIGHT = 5.0
# Beside the labelled answer, another hit is not always useless.
BYSTANDER_WEIGHT = 0.5


@dataclass
class Case:
    """One prompt put to one store."""

    store: str
    author: str
    text: str
    needs_recall: bool
    features: list[dict[str, float]]
    useful: list[bool]
    vector: np.ndarray | None


def observe(scratch: Scratch, store: str, author: str, text: str, is_useful, needs_recall: bool) -> Case:
    situation = scratch.engine.situation(Caller(), scratch.engine.get_current())
    found = find(scratch.engine.store, situation, prose_of(text), 1)
    ranked = [] if is_chatter(text) else found.matches
    has_model = not situation.model.space.is_hashed
    judged = gate.judged_features(found, ranked, has_model)
    vector = np.frombuffer(found.vector.int8, np.int8).astype(float) if has_model else None
    useful = [is_useful(hit_of(evidence, highlighted=False)) for evidence, _ in judged]
    unit = vector / np.linalg.norm(vector) if has_model else None
    return Case(store, author, text, needs_recall, [features for _, features in judged], useful, unit)


@contextmanager
def store_of(documents: list[Document], settings: dict, vault: Path | None = None) -> Iterator[Scratch]:
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_store(Path(folder), Home.locate(), documents, settings, vault=vault) as made,
    ):
        yield made


def persona_cases(persona, settings: dict) -> Iterator[Case]:
    chance = random.Random(persona.name)
    shuffled = chance.sample(persona.documents, len(persona.documents))
    stores = [
        ("memories", persona.documents),
        ("short notes", [structs.replace(document, category=None) for document in persona.documents]),
        *(("few memories", shuffled[start:end]) for start, end in pairwise(SMALL_STORES)),
    ]
    for name, documents in stores:
        with store_of(documents, settings) as scratch:
            for question in persona.questions:
                wanted = persona.relevant.get(question.id, {}).keys() & {
                    document.id for document in documents
                }

                def is_useful(hit, wanted=wanted, scratch=scratch):
                    return not wanted.isdisjoint(scratch.documents_of(hit))

                # Few prompts have their memory in a small store, which must not teach silence.
                if wanted or name != "few memories" or chance.random() < 0.12:
                    yield observe(scratch, name, persona.name, question.text, is_useful, bool(wanted))


def vault_cases(folder: Path, questions: Path, personas, settings: dict) -> Iterator[Case]:
    own = read_set(questions)
    with store_of([], settings, folder) as scratch:
        for question in own.questions:
            endings = tuple(f"/{path}" for path in question.notes)
            yield observe(
                scratch,
                "vault",
                own.name,
                question.text,
                lambda hit, e=endings: hit.path.endswith(e),
                True,
            )
        for persona in personas:
            for question in persona.questions:
                if question.id not in persona.relevant:
                    yield observe(scratch, "vault", persona.name, question.text, lambda hit: False, False)


def collect(vaults: Path, model: str) -> list[Case]:
    settings = {"model": model}
    personas = [read_set(folder) for folder in sorted((HERE / "personas").iterdir()) if folder.is_dir()]
    cases = [case for persona in personas for case in persona_cases(persona, settings)]
    for name, questions in VAULT_QUESTIONS.items():
        cases += vault_cases(vaults / name, HERE / "questions" / questions, personas, settings)
    return cases


def logistic(inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    """By Newton's method. The last coefficient is the bias."""
    inputs = np.c_[inputs, np.ones(len(inputs))]
    penalty = np.diag([*[ridge] * (inputs.shape[1] - 1), 1e-6])
    coefficients = np.zeros(inputs.shape[1])
    for _ in range(12):
        chance = 1 / (1 + np.exp(-inputs @ coefficients))
        slope = inputs.T @ (weights * (chance - labels)) + penalty @ coefficients
        curvature = (inputs.T * (weights * chance * (1 - chance))) @ inputs + penalty
        coefficients -= np.linalg.solve(curvature, slope)
    return coefficients


def fit_probe(cases: list[Case]) -> np.ndarray:
    """The direction of the prompts that have a useful memory, whatever the store holds."""
    prompts = [case for case in cases if case.store == "memories"]
    labels = np.array([case.needs_recall for case in prompts], float)
    return logistic(np.array([case.vector for case in prompts]), labels, np.ones(len(prompts)), PROBE_RIDGE)[
        :-1
    ]


def fit(cases: list[Case]) -> dict:
    has_model = cases[0].vector is not None
    # The probe is surer of the prompts that it was fitted on than it will be of a user's.
    probes = (
        {a: fit_probe([c for c in cases if c.author != a]) for a in {c.author for c in cases}}
        if has_model
        else {}
    )
    rows, labels, weights = [], [], []
    for case in cases:
        probe = {gate.PROBE: float(case.vector @ probes[case.author])} if has_model else {}
        weight = WEIGHTS[case.store] * (
            VAULT_QUESTION_WEIGHT if case.store == "vault" and case.needs_recall else 1
        )
        for features, useful in zip(case.features, case.useful, strict=True):
            rows.append(features | probe)
            labels.append(float(useful))
            weights.append(
                weight / max(1, sum(case.useful))
                if useful
                else weight * (BYSTANDER_WEIGHT if case.needs_recall else 1)
            )
    names = list(rows[0])
    inputs = np.array([[row[name] for name in names] for row in rows])
    means = np.average(inputs, axis=0, weights=weights)
    *slopes, bias = logistic(inputs - means, np.array(labels), np.array(weights), RIDGE)
    fitted = {
        "bias": round(bias, 3),
        "features": {n: [round(s, 3), round(m, 3)] for n, s, m in zip(names, slopes, means, strict=True)},
    }
    return fitted | ({"probe": fit_probe(cases).round(3).tolist()} if has_model else {})


def logits(fitted: dict, case: Case) -> list[float]:
    probe = {gate.PROBE: float(case.vector @ fitted["probe"])} if "probe" in fitted else {}
    return [
        fitted["bias"] + sum(gate.contributions(fitted, features | probe).values())
        for features in case.features
    ]


def outcome(case: Case, scores: list[float], threshold: float) -> bool:
    """Whether a useful text was injected or, for a prompt that needs none, anything at all."""
    if max(scores, default=-np.inf) < threshold:
        return False
    admitted = [
        useful
        for useful, score in zip(case.useful, scores, strict=True)
        if score >= threshold - gate.FOLLOWER_SLACK
    ]
    return any(admitted[: 2 if "memories" in case.store else 4]) or not case.needs_recall


def threshold_for(scored: list[tuple[Case, list[float]]], store: str, false_recall: float) -> float:
    needless = [
        max(scores, default=-30) for case, scores in scored if case.store == store and not case.needs_recall
    ]
    return round(float(np.quantile(needless, 1 - false_recall)), 3)


def fit_and_check(cases: list[Case], false_recall: float) -> dict:
    """Each author's prompts are scored by a fit that left that author out, and those scores set the thresholds."""
    unseen = []
    for author in dict.fromkeys(case.author for case in cases):
        fitted = fit([case for case in cases if case.author != author])
        unseen += [(case, logits(fitted, case)) for case in cases if case.author == author]
    threshold = threshold_for(unseen, "memories", false_recall)
    # A vault has its own threshold, reached through the one feature that tells it from a small store.
    leniency = threshold - threshold_for(unseen, "vault", VAULT_FALSE_RECALL)
    unseen = [
        (case, [score + leniency * row[MANY_NOTES] for score, row in zip(scores, case.features, strict=True)])
        for case, scores in unseen
    ]
    groups = [
        (f"memories of {a}", "memories", a)
        for a in dict.fromkeys(c.author for c in cases if c.store == "memories")
    ]
    for label, store, author in [*groups, *((store, store, None) for store in WEIGHTS)]:
        rates = [
            np.mean(
                [
                    outcome(c, s, threshold)
                    for c, s in unseen
                    if (c.store, c.needs_recall) == (store, needs) and author in (None, c.author)
                ]
            )
            for needs in (True, False)
        ]
        print(f"  {label:<32} hit rate {rates[0]:.1%}, false recall {rates[1]:.1%}")
    fitted = fit(cases)
    slope, mean = fitted["features"][MANY_NOTES]
    fitted["features"][MANY_NOTES] = [round(slope + leniency, 3), mean]
    return {"threshold": threshold, **fitted, "bias": round(fitted["bias"] + leniency * mean, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--vaults", type=Path, required=True)
    parser.add_argument("--write", action="store_true", help="replace the engine's gate_weights.json")
    arguments = parser.parse_args()
    fits = {}
    for model in ("", "multilingual"):
        print(f"{model or 'No model'}, on prompts whose author the fit did not see:")
        fits[model] = fit_and_check(collect(arguments.vaults, model), FALSE_RECALL[model])
    if arguments.write:  # fit_talk.py then fits what rests on these weights
        write_weights({model: fit | {"talk": read_weights()[model]["talk"]} for model, fit in fits.items()})


def read_weights() -> dict:
    return json.loads(Path(gate.__file__).with_name("gate_weights.json").read_text())


def write_weights(fits: dict) -> None:
    # One line for each feature, and one for the probe.
    text = re.sub(r"\[[^\]]*\]", lambda row: json.dumps(json.loads(row[0])), json.dumps(fits, indent=2))
    Path(gate.__file__).with_name("gate_weights.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
