"""Filters: what each admits, that every arm applies them before its limit, and that every door has them."""

import json
import os
import random
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import InputError, Memloft
from memloft.doors.rpc.methods import call
from memloft.doors.tools import run_tool
from memloft.search import keyword_budget
from support.outside import write
from support.terminal import invoke

NOTES = {
    "Clients/Oakhill/2025-03-14.md": "Kestrel invoice sent. #billing/paid",
    "Clients/Oakhill 2/call.md": "---\ndate: 2025-04-01\ntags: [Billing, urgent]\n---\nKestrel draft.",
    "Café/客户/报价.md": "Kestrel 报价单，含运费。 #billings",
    "top.md": "Kestrel at the top.",
}
OAKHILL, CALL, QUOTE, TOP = (Path(name).name for name in NOTES)
SAVED, CAPTURED = "The Kestrel invoice is numbered 77", "I decided that Kestrel will use Postgres 16."


@pytest.fixture
def filled(loft, vault, alpha):
    for name, text in NOTES.items():
        moment = datetime(2024, 6, 1, 12).timestamp()
        os.utime(write(vault, name, text), (moment, moment))
    loft.notes.add(vault)
    loft.save(SAVED, tags=["Billing/paid"])
    loft.capture(CAPTURED, session="s", role="user", cwd=str(alpha), time="2025-03-14T23:30")
    return loft


def found(loft, query="kestrel", **filters):
    return {Path(hit.path).name if hit.path else hit.text for hit in loft.search(query, **filters).hits}


CASES = [
    ({"folder": "Clients"}, {OAKHILL, CALL}),
    ({"folder": "clients\\OAKHILL/"}, {OAKHILL}),
    ({"folder": "./Clients/Oakhill 2"}, {CALL}),
    ({"folder": "vault/CAFE\u0301/客户"}, {QUOTE}),
    ({"folder": "Client_"}, set()),
    ({"tag": "#billing"}, {OAKHILL, CALL, SAVED}),
    ({"tag": "billing/PAID"}, {OAKHILL, SAVED}),
    ({"tag": ["billing", "urgent"]}, {CALL}),
    ({"project": "Alpha"}, {CAPTURED}),
    ({"kind": "note"}, {OAKHILL, CALL, QUOTE, TOP}),
    ({"kind": "memory"}, {SAVED, CAPTURED}),
    ({"kind": "saved"}, {SAVED}),
    ({"since": "2025-03-14", "until": "2025-03-14"}, {OAKHILL, CAPTURED}),
    ({"since": "2025-04", "until": "2025"}, {CALL}),
    ({"since": "0001-01-01", "until": "2025-03-14T12:00"}, {OAKHILL, QUOTE, TOP}),
    ({"since": "2025-04-02", "until": "9999-12-31"}, {SAVED}),
    ({"without": ["invoices", "运费"]}, {CALL, TOP, CAPTURED}),
    ({"without": ["?"], "folder": "", "tag": "billing", "kind": "note"}, {OAKHILL, CALL}),
]


def test_each_filter_admits_the_same_at_every_door(filled, home):
    def named(hits):
        return {
            SAVED if SAVED in h["text"] else CAPTURED if CAPTURED in h["text"] else Path(h["path"]).name
            for h in hits
        }

    for filters, expected in CASES:
        assert found(filled, **filters) == expected, filters
        assert found(filled, "", **filters) == (expected if filters.keys() - {"kind", "without"} else set())
        answer = call(filled, "search", {"query": "kestrel", **filters})
        assert {Path(hit.path).name if hit.path else hit.text for hit in answer.hits} == expected
        tool = run_tool(filled, filled.conversation(), "memory_search", {"query": "kestrel", **filters})
        assert named(tool["hits"]) == expected
        options = [
            f"--{name}={value}"
            for name, values in filters.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        assert (
            named(json.loads(invoke(home, "search", "kestrel", "--json", *options).stdout)["hits"])
            == expected
        )
        if "folder" not in filters and filters.get("kind") != "note":
            memories = expected & {SAVED, CAPTURED}
            assert named(json.loads(invoke(home, "list", "--json", *options).stdout)) == memories
            assert {memory.text for memory in filled.memories.list("kestrel", **filters)} == memories
            if "kind" not in filters:
                arguments = {"action": "search", "query": "kestrel", **filters}
                said = run_tool(filled, filled.conversation(), "memory", arguments)["text"]
                assert {text for text in (SAVED, CAPTURED) if text in said} == memories


def test_a_folder_may_be_a_path_and_a_project_has_the_notes_in_its_checkout(filled, vault, alpha):
    assert found(filled, folder=str(vault / "Clients")) == {OAKHILL, CALL}
    assert found(filled, folder=".", cwd=str(vault / "Café")) == {QUOTE}
    assert found(filled, folder=str(vault.parent)) == {OAKHILL, CALL, QUOTE, TOP}
    assert found(filled, until=date(2024, 6, 1)) == {QUOTE, TOP}
    filled.notes.add(write(Path(alpha), "docs/design.md", "Kestrel design.").parent)
    assert found(filled, project="alpha") == {"design.md", CAPTURED}


def test_operators_narrow_a_search_but_never_a_recall(filled, home):
    assert found(filled, "tag:#billing kestrel") == {OAKHILL, CALL, SAVED}
    assert found(filled, 'kestrel path:"hill 2"') == found(filled, "path:CALL.md tag:billing") == {CALL}
    assert invoke(home, "search", "kestrel", "path:Oakhill 2").stdout.count(".md:") == 1
    everything = found(filled)
    for text in ("kestrel -tag:urgent", 'kestrel "a tag:urgent"', "kestrel tag: urgent", "-draft kestrel"):
        assert found(filled, text) == everything
    filled.config.set("recall.eagerness", 1)
    assert "at the top" in filled.recall("Is Kestrel at the top? tag:nothing path:none", session="r").text


def test_a_filter_that_names_nothing_says_so(filled):
    def said(query="kestrel", **filters):
        result = filled.search(query, **filters)
        assert (result.hits, result.state) == ([], "no-match")
        return " ".join(result.notes)

    assert (
        said(folder="oakhil")
        == "No note is in the folder 'oakhil'. Folders with a similar name: Clients/Oakhill."
    )
    assert said("kestrel tag:biling path:nowhere") == (
        "Nothing has the tag 'biling'. No note has 'nowhere' in its path."
    )
    assert said(project="gamma") == "No project is named 'gamma'."
    assert said(folder="Café", tag="urgent") == "Nothing passes the filters, whatever the words."
    assert said("zebra", tag="urgent") == "Nothing that passes the filters matches."
    assert "标签" in said("报价", tag="无")


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"since": "03/04/2025"}, "ISO 8601"),
        ({"until": "2025-13"}, "ISO 8601"),
        ({"since": "2025-02", "until": "2025-01"}, "after"),
        ({"kind": "notes"}, "'note' or 'memory'"),
        ({"tags": "a"}, "folder, tag, project"),
        ({"without": [f"w{n}" for n in range(51)]}, "at most 50"),
    ],
)
def test_a_bad_filter_is_refused(loft, filters, cause):
    with pytest.raises(InputError, match=cause):
        loft.search("kestrel", **filters)


@pytest.mark.parametrize("tool", ["memory_search", "memory", "memory_read"])
def test_a_tool_refuses_an_unknown_argument_and_lists_the_known(loft, tool):
    with pytest.raises(InputError, match=r"`after`.*It takes .*`(since|heading)`"):
        run_tool(loft, loft.conversation(), tool, {"after": "2025-01-01"})


def test_every_arm_filters_before_its_limit(home, vault, monkeypatch):
    monkeypatch.setattr(keyword_budget, "NOTE_ROWS", 5)
    monkeypatch.setattr(keyword_budget, "MEMORY_ROWS", 5)
    monkeypatch.setattr(keyword_budget, "COMMON_POSTINGS", 0)
    text = "dark theme in .NET"
    for n in range(40):
        write(vault, f"out/2025-03-14 {n}.md", f"{text} {n} {'zanzibar' * (n == 1)}")
    write(vault, "in/2025-03-14 z.md", f"\n\n\nAmong many other quite unrelated words there is a {text} too.")
    with Memloft(home, settings={"search": {"candidatePool": 2}}) as loft:
        loft.notes.add(vault)
        wanted = loft.save(f"Among many other unrelated words, I prefer a {text}", tags=["in", "ui"]).id
        for n in range(12):
            loft.save(f"{text} for machine{n} {'zanzibar' * (n == 1)}", tags=["ui"])
        loft.sync()
        today = date.today().isoformat()
        for query, arms in {
            "zanzibar theme": {"keyword", "vector"},
            "深色": {"synonym"},
            '"dark theme"': {"exact"},
            ".NET": {"exact"},
            f"2025-03-14 {today}": {"date"},
        }.items():
            (note,) = loft.explain(query, limit=2, folder="in").candidates
            (memory,) = loft.explain(query, limit=2, tag="in").candidates
            assert (Path(note.hit.path).name, memory.hit.id) == ("2025-03-14 z.md", wanted)
            assert arms <= note.arms.keys() & memory.arms.keys(), query
        statement = loft.conversation().search_sql("theme", folder="in")
        assert len(loft.sql(statement).rows) == 1


def test_a_remembered_filter_follows_another_processs_changes(filled, home, vault):
    assert found(filled, since="2030") == set()
    assert found(filled, tag="urgent") == {CALL}
    os.utime(vault / "top.md", (2_000_000_000, 2_000_000_000))
    write(vault, "new.md", "Kestrel #urgent")
    with Memloft(home) as other:
        other.sync()
    assert (found(filled, since="2030"), found(filled, tag="urgent")) == ({TOP}, {CALL, "new.md"})


def test_a_list_is_filtered_by_pins_blocks_and_conversations(filled):
    saved, captured = filled.memories.list()
    filled.memories.pin(saved.id)
    filled.memories.block(captured.id)
    for query in (None, "kestrel"):
        assert [m.id for m in filled.memories.list(query, pinned=True)] == [saved.id]
        assert [m.id for m in filled.memories.list(query, blocked=True, session="s")] == [captured.id]
    with pytest.raises(InputError, match="no folder"):
        filled.memories.list(folder="Clients")


def test_what_a_guest_is_told_does_not_depend_on_what_is_hidden(tmp_path, vault, alpha):
    write(vault, "Open/faq.public.md", "Kestrel opens at nine. #hours %% #pay closes %%")
    asked = [
        {"folder": "Pay"}, {"folder": "Pays"}, {"tag": "pay"}, {"tag": "hours"}, {"project": "alpha"},
        {"without": ["closes"]}, {"since": "2040"}, {"kind": "memory"}, {"folder": "Open"},
    ]  # fmt: skip

    def answers(loft):
        loft.notes.add(vault)
        guest = loft.conversation("g", role="guest")
        queries = ("kestrel", "", "path:pay", "kestr", '"kestrel opens"')
        return [guest.search(query, **filters) for filters in asked for query in queries]

    with Memloft(tmp_path / "one") as one, Memloft(tmp_path / "two") as two:
        before = answers(one)
        write(vault, "Pay/2041-01-01.md", "Kestrel kestrelwood pays. #pay #hours")
        write(vault, "Open/plan.md", "Kestrel opens [[faq.public|later]].")
        two.save("Kestrel pays well", tags=["pay"], cwd=str(alpha))
        assert answers(two) == before
    assert sum(bool(answer.hits) for answer in before) == 11


def test_a_filtered_search_finds_exactly_the_matches_that_pass(loft, vault):
    chance, words = random.Random(7), ["heron", "petrel", "linnet", "avocet"]
    notes = {
        f"{chance.choice('abc')}/2025-0{chance.randint(1, 9)}-10 n{n}.md": (
            chance.choice("xy"),
            chance.sample(words, 2),
        )
        for n in range(60)
    }
    for name, (tag, said) in notes.items():
        write(vault, name, f"{' '.join(said)} #{tag}")
    loft.notes.add(vault)
    for _ in range(40):
        (word, unwanted), folder, tag = chance.sample(words, 2), chance.choice("abc"), chance.choice("xy")
        since = f"2025-0{chance.randint(1, 9)}"
        assert found(loft, word, folder=folder, tag=tag, since=since, without=[unwanted]) == {
            name[2:]
            for name, (own, said) in notes.items()
            if name[0] == folder
            and own == tag
            and name[2:] >= since
            and word in said
            and unwanted not in said
        }


def test_any_text_is_a_valid_query_and_a_valid_filter(filled):
    pieces = ["tag:", "path:", '"', "“", "”", " ", "-", "--", ".", "#", "*", "%", "\\", "/", "\0", "\ud800", "~", "(",
              "NEAR", "AND", "kestrel", "报价", "9fceb02", "'", "📚", "c++", "\n", "_"]  # fmt: skip
    texts = st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=8).map("".join)

    @settings(max_examples=300)
    @given(
        texts, st.dictionaries(st.sampled_from(["folder", "tag", "project", "without"]), texts, max_size=1)
    )
    def check(query, filters):
        result = filled.search(query, **filters)
        assert bool(result.hits) == (result.state == "ok")
        assert result.hits or result.notes

    check()
