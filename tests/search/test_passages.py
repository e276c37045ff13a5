"""Whole answers: sections in order, in a search, the tools and a recall."""

import random
import re
from datetime import date, timedelta

import pytest

from memloft.doors.tools import run_tool
from memloft.search.passages import MAX_PASSAGE_CHARS
from memloft.text.guard.guard import for_model
from support.outside import write
from support.terminal import invoke

STEPS = [
    "Tell the on-call channel that a release is being taken back",
    "Freeze the deploy queue so that nothing else goes out",
    "Find the last good tag in the release dashboard",
    "Run the rollback job with that tag",
    "Watch the error rate until it has settled",
    "Unfreeze the deploy queue for the other teams",
    "Write down what happened in the incident log",
]


def runbook(vault, padding="", heading="Rollback steps"):
    steps = "\n".join(f"{n}. {step}.{padding}" for n, step in enumerate(STEPS, 1))
    write(vault, "runbook.md", f"# Runbook\n\n## {heading}\n\n{steps}\n\n## Paging\n\nCall the duty phone.\n")
    for n in range(30):
        write(vault, f"other {n}.md", f"Parcel {n} went to the depot on the coast.")
    return steps


def numbers(text):
    return [int(n) for n in re.findall(r"^(\d)\. ", text, re.MULTILINE)]


@pytest.mark.parametrize("heading", ["Rollback steps", "Rollback"])
@pytest.mark.parametrize("padding", ["", " Check twice, and ask a colleague if anything looks odd."])
def test_a_runbook_comes_in_order_under_its_heading(loft, home, vault, padding, heading):
    steps = runbook(vault, padding, heading)
    loft.notes.add(vault)
    (hit,) = loft.search("rollback steps pls").hits
    assert (hit.text, hit.line, hit.heading, hit.more) == (steps, 5, f"Runbook > {heading}", False)
    (shown,) = run_tool(loft, loft.conversation(), "memory_search", {"query": "rollback steps pls"})["hits"]
    assert (shown["text"], shown["about"]) == (steps, hit.heading)
    assert f"runbook.md:5 — {hit.heading}\n{steps}\n" in loft.recall("rollback steps pls", session="s").text
    assert sum(found.injected for found in loft.explain("rollback steps pls").candidates) == len(STEPS)
    assert re.findall(r"(\d)\. ", invoke(home, "search", "rollback steps pls").stdout) == list("1234567")
    assert loft.recall("When do I unfreeze the deploy queue?", session="s").hits == []


def test_a_long_section_is_given_from_its_top_and_says_that_more_follows(loft, vault):
    runbook(vault, " Check twice, and ask a colleague if anything looks odd." * 7)
    loft.notes.add(vault)
    hit = loft.search("rollback steps pls").hits[0]
    assert (numbers(hit.text), hit.more) == ([1, 2, 3], True)
    shown = run_tool(loft, loft.conversation(), "memory_search", {"query": "rollback steps"})["hits"][0]
    assert shown["about"].endswith("more follows")
    recalled = loft.recall("rollback steps pls", session="s").text
    assert numbers(recalled) == [1, 2, 3] and "More follows" in recalled
    assert numbers(loft.search("incident log").hits[0].text) == [7]


def test_a_short_section_comes_whole_without_its_comments_or_what_is_left_out(loft, vault):
    write(
        vault,
        "a.md",
        "# Boiler\n\nIt is in the cellar.\n\n%% hush %%\n\nThe valve is red.\n\n# Roof\n\nSlate.",
    )
    loft.notes.add(vault)
    (hit,) = loft.search("valve").hits
    assert (hit.line, hit.text) == (3, "It is in the cellar.\n\n\n\nThe valve is red.")
    assert [hit.text[start:end] for start, end in hit.highlights] == ["valve"]
    assert [hit.text for hit in loft.search("valve", without="cellar").hits] == ["The valve is red."]
    assert [hit.text for hit in loft.search("hush").hits] == ["%% hush %%"]


@pytest.mark.parametrize(
    "text",
    [
        "# Passwords\n\nThese are for the heron rack.\n\n- router: Tr0ub4dor&3x\n- printer: Xk29!mq7Lp",
        "The heron rack is here.\n\n| host | password |\n| --- | --- |\n| router | Tr0ub4dor&3x |",
        "The heron rack is here.\n\nPasswords:\n\n- The router in the hall has Tr0ub4dor&3x",
    ],
)
def test_joining_shows_a_model_no_secret_that_a_chunk_alone_would_hide(loft, vault, text):
    write(vault, "a.md", text)
    loft.notes.add(vault)
    alone = "".join(for_model(*row).text for row in loft.sql("SELECT text, heading FROM chunks").rows)
    (hit,) = run_tool(loft, loft.conversation(), "memory_search", {"query": "heron"})["hits"]
    assert "router" in hit["text"] and ("Tr0ub4dor" in hit["text"]) <= ("Tr0ub4dor" in alone)


def test_passages_are_stretches_of_one_section_that_never_overlap(loft, vault):
    chance, words = random.Random(3), ["heron", "petrel", "linnet", *(f"word{n}" for n in range(60))]
    lines = [
        f"## {chance.choice(words)}"
        if chance.random() < 0.05
        else f"- {' '.join(chance.choices(words, k=12))}"
        for _ in range(300)
    ]
    write(vault, "a.md", "\n".join(lines))
    loft.notes.add(vault)
    for query in (" ".join(chance.sample(words, 2)) for _ in range(25)):
        covered = []
        for hit in loft.search(query).hits:
            own = range(hit.line - 1, hit.line + hit.text.count("\n"))
            assert hit.text.split("\n") == lines[own.start : own.stop] and len(hit.text) <= MAX_PASSAGE_CHARS
            assert "\n##" not in hit.text
            assert hit.more == "".join(lines[own.stop : own.stop + 1]).startswith("-")
            covered += own
        assert covered and len(covered) == len(set(covered))


@pytest.mark.parametrize(
    "copy",
    [
        "logseq/bak/pages/router/2025-01-01T10_00_00.000Z.md",
        "router.sync-conflict-20250301-101500-ABCDEFG.md",
        "router (Ann's conflicted copy 2025-03-01).md",
    ],
)
def test_a_copy_is_marked_in_a_search_and_never_recalled(loft, vault, copy):
    write(vault, "router.md", "The office router is on channel 11.")
    write(vault, copy, "The office router is on channel 6.")
    loft.notes.add(vault)
    loft.config.set("recall.eagerness", 1)
    assert [bool(hit.copy) for hit in loft.search("office router channel").hits] == [False, True]
    hits = run_tool(loft, loft.conversation(), "memory_search", {"query": "office router channel"})["hits"]
    assert "out of date" in hits[1]["about"]
    recalled = loft.recall("Which channel is the office router on?", session="s")
    assert [hit.text for hit in recalled.hits] == ["The office router is on channel 11."]


def test_a_days_digest_gives_the_daily_notes_prose(loft, vault):
    day = date.today() - timedelta(1)
    write(vault, f"{day}.md", "---\nmood: 7\nweather: rain\n---\nFixed the gate.\n\nCalled the vet.")
    write(vault, f"{day}.sync-conflict-20250301-101500-ABCDEFG.md", "Broke the gate.")
    write(vault, "index.md", f"[[{day}|the busy one]]")
    loft.notes.add(vault)
    text = loft.recall("What did I do yesterday?", session="s").text
    assert re.findall("Fixed|Called|Broke|mood", text) == ["Fixed", "Called"]
