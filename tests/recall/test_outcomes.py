"""`explain` names what decided each candidate, and agrees with a real recall."""

import shutil

import pytest

from memloft import InputError
from memloft.recall.gate_reasons import gate_reasons
from memloft.recall.talk_features import FITS_THE_WORDS
from support.outside import write

PORT = "The staging database listens on port 6543."
QUESTION = "Which port does the staging database listen on?"


def outcomes(loft, prompt=QUESTION, **where):
    return {c.hit.id: c.outcome for c in loft.conversation().explain(prompt, **where).candidates}


def test_a_blocked_a_muted_and_another_projects_match_are_called_so(loft, alpha, beta):
    id = loft.save(PORT, cwd=alpha).id
    loft.save("Lunch is at noon.", cwd=beta)
    assert outcomes(loft, asked_in="alpha")[id] == "given"
    assert outcomes(loft, asked_in="beta")[id] == "other-project"
    for _ in range(3):
        loft.memories.feedback(id, "useless")
    assert outcomes(loft)[id] == "muted"
    loft.memories.block(id)
    assert outcomes(loft)[id] == "blocked"
    with pytest.raises(InputError, match="gamma"):
        outcomes(loft, asked_in="gamma")


def test_a_pin_is_given_for_being_pinned_or_left_out_for_lack_of_room(loft):
    id = loft.memories.pin(
        loft.save("The office has a database of every recipe that we have ever cooked.").id
    ).id
    [candidate] = loft.explain(QUESTION).candidates
    assert (candidate.outcome, candidate.why) == ("given", "It is pinned, so it opens the conversation.")
    loft.save("Keep each answer short, " + "very " * 30 + "short.", rule="global")
    loft.config.set("briefing.budgetChars", 230)
    loft.config.set("recall.eagerness", 0)
    assert [left.id for left in loft.rules.briefing().left_out] == [id]
    assert outcomes(loft)[id] == "no-room"


def test_a_match_over_the_limit_and_a_weak_one_are_told_apart(loft, vault):
    loft.config.set("recall.limit", 1)
    write(vault, "one.md", PORT)
    write(vault, "two.md", "Mira moved the port that the staging database listens on.")
    loft.notes.add(vault)
    weak = loft.save("Port wine is sweet.").id
    found = outcomes(loft)
    assert found.pop(weak) == "too-weak"
    assert sorted(found.values()) == ["given", "no-room"]


def test_a_secret_note_is_called_private(loft, vault):
    write(vault, "ops.md", f"---\nvisibility: secret\n---\n{PORT}\n")
    loft.notes.add(vault)
    assert set(outcomes(loft).values()) == {"private"}


@pytest.mark.parametrize("prompt", [QUESTION, "thanks", "what is a monad?", "staging"])
def test_it_agrees_with_a_recall_in_that_project_even_without_its_folder(loft, alpha, beta, prompt):
    loft.save(PORT, cwd=alpha)
    loft.save("Indent with tabs.", cwd=alpha, rule="project")
    loft.save("The staging database listens on port 2222.", cwd=beta)
    real = [hit.id for hit in loft.recall(prompt, session="s", cwd=alpha).hits]
    shutil.rmtree(alpha)
    explanation = loft.conversation().explain(prompt, asked_in="alpha")
    assert [hit.id for hit in explanation.given] == real != []
    assert all(c.injected == (c.hit.id in real) for c in explanation.candidates)


def test_the_gate_leaves_out_a_weight_that_only_corrects_another():
    weights = {
        FITS_THE_WORDS: [0.7],
        "shares rare words": [-1.1],
        "holds particulars": [-0.2],
        "asks something": [0.1],
    }
    parts = {
        FITS_THE_WORDS: -0.5,
        "shares rare words": -2.0,
        "holds particulars": -1.0,
        "asks something": -0.9,
    }
    assert gate_reasons(parts, weights) == ["against: its words fit the prompt poorly"]
