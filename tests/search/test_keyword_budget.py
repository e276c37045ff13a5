from pathlib import Path

import pytest

from memloft import Memloft
from memloft.search import keyword_budget
from memloft.search.candidates import daily_notes
from memloft.search.searcher import find
from memloft.settings.roles import Caller
from support.inside import engine_of
from support.outside import write

COMMON = ("walnut", "harbour", "lantern")


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Each common word is in 60 short notes, and one longer note holds two of them."""
    vault = tmp_path_factory.mktemp("vault")
    for word in COMMON:
        for number in range(60):
            write(vault, f"{word[0]}{number}.md", f"A {word}, number {number}.")
    write(vault, "both.md", "The old lantern by the harbour.")
    write(vault, "rare.md", "The zeppelin was late.")
    with Memloft(tmp_path_factory.mktemp("home")) as loft:
        loft.notes.add(vault)
        yield loft


@pytest.fixture(autouse=True)
def _a_budget_that_no_common_word_fits(monkeypatch):
    monkeypatch.setattr(keyword_budget, "NOTE_ROWS", 20)


def found_by_keyword(loft, query):
    return {Path(c.hit.path).name for c in loft.explain(query).candidates if "keyword" in c.arms}


def test_a_note_with_two_common_words_is_ranked_but_not_those_with_one(crowded):
    assert found_by_keyword(crowded, "zeppelin harbour lantern") == {"rare.md", "both.md"}


def test_one_common_word_brings_no_rows_beside_a_rare_one(crowded):
    assert found_by_keyword(crowded, "zeppelin harbour") == {"rare.md"}


def test_a_query_of_only_common_words_still_finds_the_note_with_most_of_them(crowded):
    assert "both.md" in found_by_keyword(crowded, "harbour lantern")
    assert len(found_by_keyword(crowded, "walnut")) >= 10


def test_looking_for_the_notes_of_a_day_does_not_go_through_the_others(loft, vault):
    write(vault, "long.md", "\n\n".join(f"Paragraph {number} of a long note." for number in range(1000)))
    write(vault, "2026-03-12.md", "The ferry was late.")
    loft.notes.add(vault)
    engine, steps = engine_of(loft), []
    found = find(engine.store, engine.situation(Caller(), engine.get_current()), "on 2026-03-12", 10)
    with engine.store.read() as db:
        db.set_progress_handler(lambda: steps.append(1), 1)
        notes = daily_notes(db, found.plan.periods, found.scope)
        db.set_progress_handler(None, 1)
    assert [note.text for note in notes] == ["The ferry was late."]
    assert len(steps) < 1000
