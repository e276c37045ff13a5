"""Opening a note by name or heading, and listing its links, for a person and for a model."""

import json

import pytest

from memloft import InputError
from memloft.doors.rpc.methods import call
from memloft.doors.tools import run_tool
from support.outside import write
from support.terminal import invoke

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
RUNBOOK = f"""---
aliases: [Ops book]
visibility: public
---
# Runbook

See [[Pager]], [[pay.secret]], [[Nowhere]] and ![[map.png]]. #ops %% [[Diary]] %%

## Rollback

Use the token {TOKEN}. ^token

### Checks

Watch the errors.

## Paging

Call.
"""


@pytest.fixture
def filled(loft, vault):
    for name, text in {
        "Ops/Runbook.md": RUNBOOK,
        "Pager.md": "The password: Tr0ub4dor&3x is in [[Runbook]].",
        "pay.secret.md": "Bonus rules are in [[Runbook]].",
        "Diary.md": "Nothing. #ops",
        "map.png": "",
        "Long.md": "\n".join(f"Line {n} of a very long note." for n in range(1, 1001)),
    }.items():
        write(vault, name, text)
    loft.notes.add(vault)
    return loft


def tool(loft, role="owner", **arguments):
    return run_tool(loft, loft.conversation("s", role=role), "memory_read", arguments)["text"]


def test_a_note_is_read_by_path_name_alias_or_link(filled, vault, home):
    for name in (str(vault / "Ops/Runbook.md"), "ops/runbook", "Runbook.md", "ops book", "[[Runbook|it]]"):
        assert filled.read(name).text == RUNBOOK.rstrip()
    assert filled.read("../Pager.md", cwd=str(vault / "Ops")).path == str(vault / "Pager.md")
    assert invoke(home, "read", "Runbook").stdout == RUNBOOK
    assert filled.read("Long").last == 1000


def test_a_section_is_read_by_its_heading(filled):
    for section in (
        filled.read("[[Runbook#Rollback]]"),
        call(filled, "read", {"note": "Runbook", "heading": "runbook > rollback"}),
    ):
        assert (section.first, section.last) == (9, 16) and "Watch the errors." in section.text
    assert filled.read("[[Runbook#^token]]").text == f"Use the token {TOKEN}. ^token"
    with pytest.raises(InputError, match="It has Runbook, Rollback, Checks, Paging"):
        filled.read("Runbook", heading="Rolback")


def test_a_model_reads_masked_text_at_its_clearance_and_is_told_when_more_follows(filled):
    text = tool(filled, path="[[Runbook]]")
    assert "Watch the errors." in text and TOKEN not in text and "Diary" not in text
    assert tool(filled, path="Long").endswith("long note.\n\n(More follows, from line 271.)")
    assert "lines 480-520 of 1000" in tool(filled, path="Long.md:500")
    for role, name in (("owner", "pay.secret"), ("guest", "Pager")):
        for links in (False, True):
            with pytest.raises(InputError, match="No note"):
                tool(filled, role, path=name, links=links)


def test_a_turn_that_read_a_secret_note_is_not_captured(filled):
    filled.config.set("shareSecretNotes", True)
    for session, note in (("a", "pay.secret"), ("b", "Diary")):
        turn = filled.conversation(session, turn="1")
        turn.read(note)
        turn.capture("What are our bonus rules for the sales team?", role="user")
        turn.capture(f"The bonus is ten percent of the margin, as note {session} says.", role="assistant")
    assert ["note b" in memory.text for memory in filled.memories.list() if "margin" in memory.text] == [True]


def test_links_are_listed_in_both_directions(filled, vault, home):
    links = json.loads(invoke(home, "links", "Runbook", "--json").stdout)
    assert [(link["target"], bool(link["path"]), link["broken"]) for link in links["out"]] == [
        ("Pager", True, False), ("pay.secret", True, False), ("Nowhere", False, True),
        ("map.png", False, False), ("Diary", True, False),
    ]  # fmt: skip
    printed = invoke(home, "links", "Runbook").stdout
    assert f"{vault / 'pay.secret.md'}:1  Bonus rules are in [[Runbook]]." in printed
    assert "Broken links:\n    line 7: Nowhere\n" in printed


def test_a_model_and_a_guest_are_shown_only_the_links_that_they_may_see(filled, vault):
    text = tool(filled, path="Runbook", links=True)
    assert f"{vault / 'Pager.md'}:1 — The password:" in text and f"Related:\n- {vault / 'Diary.md'}" in text
    assert "Tr0ub4dor" not in text and "Bonus" not in text and "pay.secret.md" not in text
    seen = tool(filled, "guest", path="Runbook", links=True)
    for hidden in ("Pager.md", "pay.secret.md", "Diary.md", "map.png"):
        (vault / hidden).unlink()
    filled.sync()
    assert tool(filled, "guest", path="Runbook", links=True) == seen
