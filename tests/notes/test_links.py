"""Links, tags, properties and tasks."""

import random
import re
from datetime import date, timedelta
from pathlib import Path

import pytest

from memloft import Memloft
from memloft.notes import graph
from memloft.notes.sections import find_section
from memloft.search.indexes import disagreeing_indexes
from memloft.settings.levels import Level
from support.inside import engine_of
from support.outside import write

SQL_PAGE = Path(__file__).parents[2] / "docs" / "sql.md"


def fill(loft, vault, notes):
    for name, text in notes.items():
        write(vault, name, text)
    loft.notes.add(vault)


def ask(loft, function, name, clearance=Level.COMMENT):
    with engine_of(loft).store.read() as db:
        folders = [row[0] for row in db.execute("SELECT id FROM note_folders")]
        wanted = graph.find_note(db, folders, clearance, name)
        return function(db, wanted.note, clearance) if function else wanted


def recipe(loft, lead_in):
    return loft.sql(re.search(rf"{lead_in}.*?```sql\n(.*?);\n```", SQL_PAGE.read_text("utf-8"), re.S)[1]).rows


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("[[Plan]]", "Plan.md"),
        ("[[plan.md#Steps|the steps]]", "Plan.md"),
        ("[x](Plan.md)", "work/Plan.md"),
        ("[[./Plan]]", "work/Plan.md"),
        ("[[Budget]]", "work/q1/Budget.md"),
        ("![[a/Budget]]", "a/Budget.md"),
        ("[[q1/budget]]", "work/q1/Budget.md"),
        ("[x](../a/Caf%C3%A9%20list.md#top)", "a/Cafe\u0301 list.md"),
        ("[x](</a/Café list.md>)", "a/Cafe\u0301 list.md"),
        ("[x][ref]\n\n[ref]: ../Plan.md", "Plan.md"),
        ("| a |\n| - |\n| [[Plan\\|it]] |", "Plan.md"),
        ("[[bosse]]", "a/Budget.md"),
        ("[[CI/CD]]", "a/Budget.md"),
        ("[[v1.2]]", "v1.2.md"),
        ('---\nup: "[[v1.2]]"\n---', "v1.2.md"),
        ("## About [[v1.2]]", "v1.2.md"),
        ("[[1/Budget]]", None),
        ("[[../Budget]]", None),
    ],
)
def test_a_link_leads_where_it_does_in_obsidian(loft, vault, link, target):
    others = ["Plan.md", "work/Plan.md", "work/q1/Budget.md", "a/Cafe\u0301 list.md", "v1.2.md"]
    aliased = {"a/Budget.md": "---\naliases: [Bosse, CI/CD, Plan]\n---\n"}
    fill(loft, vault, dict.fromkeys(others, "Text.") | aliased | {"work/from.md": link})
    assert loft.sql("SELECT leads_to, broken FROM links").rows == [(target, target is None)]


def test_code_and_the_web_hold_no_links(loft, vault):
    text = "`[[a]]`\n\n```\n[[b]]\n```\n\n    [[c]]\n\n[d](https://d.example) [e](mailto:e@e.example) [f](#f)"
    fill(loft, vault, {"n.md": text})
    assert loft.sql("SELECT * FROM links").rows == []


@pytest.mark.parametrize("seed", range(4))
def test_links_stay_as_from_scratch_while_files_come_go_and_move(loft, vault, tmp_path, seed):
    chance = random.Random(seed)

    def path():
        return chance.choice(["", "x/", "y/", "x/y/"]) + chance.choice("abc")

    def text():
        links = (
            chance.choice(["[[{}]]", "[[{}|w{}]]", "[w{1}]({0}.md)", "%% [[{}|w{}]] %%"]).format(
                chance.choice([path(), "../" + path(), "nick"]), chance.randrange(9)
            )
            for _ in range(chance.randrange(5))
        )
        level, alias = chance.choice(["public", "personal", "secret"]), chance.choice(["nick", "a", "z"])
        return f"---\nvisibility: {level}\nalias: {alias}\n---\n" + "\n\n".join(links)

    def state(store):
        links = """SELECT f.path, l.line, l.level, (SELECT path FROM note_files WHERE id = target_id),
                          (SELECT path FROM note_files WHERE id = personal_target_id),
                          (SELECT path FROM note_files WHERE id = public_target_id)
                   FROM note_links l JOIN note_files f ON f.id = file_id ORDER BY 1, 2"""
        chunks = """SELECT path, line, c.level, link_words, text
                    FROM note_chunks c JOIN note_files f ON f.id = file_id ORDER BY 1, 2, 3, 4"""
        return [store.sql(query).rows for query in (links, chunks, "SELECT * FROM term_counts")]

    loft.notes.add(vault)
    for step in range(40):
        for _ in range(chance.randint(1, 3)):
            files, action = sorted(vault.rglob("*.md")), chance.random()
            if action < 0.6 or not files:
                write(vault, path() + ".md", text() + "\n" * step)
            elif action < 0.8:
                chance.choice(files).unlink()
            else:
                moved = chance.choice(files)
                content = moved.read_text()
                moved.unlink()
                write(vault, path() + ".md", content)
        loft.sync()
        if step % 5 == 4:
            with Memloft(tmp_path / f"scratch-{step}") as scratch:
                scratch.notes.add(vault)
                assert state(loft) == state(scratch)
    with engine_of(loft).store.read() as db:
        assert disagreeing_indexes(db) == []
    loft.notes.remove(vault)
    assert state(loft) == [[], [], []]


def test_each_clearance_sees_its_own_graph(loft, vault):
    public = "---\nvisibility: public\n---\n"
    notes = {
        "hub.md": public + "[[plan]] [[diary]] ![[map.png]] #trip\n%% [[leaf]] %%",
        "plan.md": "---\nvisibility: secret\n---\nSee [[hub]].",
        "open/plan.md": public + "Intro.\nBack to [[hub]] now.\n%% or [[hub]] %%",
        "diary.md": "# On [[hub]]\n\nText and [[leaf]].",
        "leaf.md": public + "#trip",
        "hidden.secret.md": "#trip",
        "hub.sync-conflict-20250301-101500-ABCDEFG.md": "[[hub]] #trip",
        "map.png": "",
    }
    fill(loft, vault, notes)

    def view(clearance):
        return (
            [link.note and link.note.path for link in ask(loft, graph.links_out, "hub", clearance)],
            [link.target for link in ask(loft, graph.broken_links, "hub", clearance)],
            [(link.note.path, *link[1:]) for link in ask(loft, graph.backlinks, "hub", clearance)],
            [(other.note.path, *other[1:]) for other in ask(loft, graph.related_notes, "hub", clearance)],
        )

    back, diary = ("open/plan.md", 5, "Back to [[hub]] now."), ("diary.md", 1, "On [hub]")
    assert view(Level.PUBLIC) == (
        ["open/plan.md", None, None],
        ["diary", "map.png"],
        [back],
        [("leaf.md", 0, 1)],
    )
    assert view(Level.PERSONAL) == (
        ["open/plan.md", "diary.md", None],
        [],
        [diary, back],
        [("leaf.md", 1, 1)],
    )
    assert view(Level.COMMENT) == (
        ["plan.md", "diary.md", None, "leaf.md"],
        [],
        [diary, back, ("open/plan.md", 6, "%% or [[hub]] %%"), ("plan.md", 4, "See [[hub]].")],
        [("hidden.secret.md", 0, 1)],
    )
    assert ask(loft, None, "diary", Level.PUBLIC) is None


def test_a_note_is_found_by_path_name_alias_or_link(loft, vault):
    fill(loft, vault, {"dev/C# tips.md": "---\naliases: [sharp]\n---\n"})
    for name in (str(vault / "dev/C# tips.md"), "dev\\c# tips.md", "C# tips", "[[sharp|x]]", "![[sharp]]"):
        assert ask(loft, None, name)[0].path == "dev/C# tips.md"
    assert ask(loft, None, "[[C# tips#Async#Traps|x]]").heading == "Async#Traps"
    assert [ask(loft, None, name) for name in ("", "#", "../dev/C# tips.md", "tips")] == [None] * 4


@pytest.mark.parametrize(
    ("heading", "lines"),
    [
        ("deploy", (1, 7)),
        ("Steps", (3, 7)),
        ("Roll back > Steps", (9, 10)),
        ("#roll-back", (8, 10)),
        ("code", None),
    ],
)
def test_a_section_is_found_by_its_heading(heading, lines):
    text = "# Deploy\nText\n## Steps\n```\n# code\n```\n\n# **Roll** back\n## Steps\nUndo.\n"
    section = find_section(text, heading)
    assert (section and section[1:]) == lines


def test_a_note_is_found_by_the_words_that_link_to_it_by_those_who_may_see_them(loft, vault, tmp_path):
    loft.config.set("sessionMap", str(write(tmp_path, "map.json", '{"dm:2": {"sessionId": "guest"}}')))
    notes = {
        "k8s.public.md": "Pods restart nightly.",
        "a.public.md": "[[k8s.public|orchestrator]] %% [[k8s.public|quagmire]] %%",
        "b.md": "[the beast](k8s.public.md)",
        "c.secret.md": "[[k8s.public|layoffs]]",
    }
    fill(loft, vault, notes)

    def finding(**caller):
        words = ("orchestrator", "beast", "layoffs", "quagmire")
        return [w for w in words if any("Pods" in hit.text for hit in loft.search(w, **caller).hits)]

    assert finding() == ["orchestrator", "beast", "layoffs"]
    assert finding(session="guest") == ["orchestrator"]
    assert len(loft.search("pods").hits) == 1
    loft.config.set("recall.eagerness", 1)
    assert "Pods" in loft.conversation("s", role="owner").recall("What is the beast?").text
    assert "Pods" not in loft.conversation("t", role="owner").recall("What about the layoffs?").text
    write(vault, "a.public.md", "---\nvisibility: secret\n---\n[[k8s.public|orchestrator]]")
    (vault / "b.md").unlink()
    loft.sync()
    assert (finding(), finding(session="guest")) == (["orchestrator", "layoffs"], [])


def test_the_views_and_their_recipes(loft, vault):
    monday = date.today() - timedelta(date.today().weekday())
    sunday, later = monday + timedelta(6), monday + timedelta(7)
    tasks = (
        f"- [ ] Pay 📅 {monday}\n- [x] Call 📅 {monday}\n\t- [ ] Pack [due:: {later}]\n"
        f"- TODO Post\n  DEADLINE: <{sunday} Sun>\n- [ ] Odd 📅 2025-13-45\n\n```\n- [ ] code\n```\n%%\n- [-] Hush\n%%"
    )
    notes = {
        "a.md": "---\ntags: [Work]\nwith: [Ann, Bo]\n---\n[[b]] [[gone]] ![[p.png]] #work/q1\nmood:: fine",
        "b.md": tasks,
        "lone.md": "[[lone]]",
        "p.png": "",
    }
    fill(loft, vault, notes)
    assert [row[1:] for row in recipe(loft, "Orphans")] == [("lone.md",)]
    assert recipe(loft, "Broken links") == [("a.md", 5, "gone")]
    assert [row[:3] for row in recipe(loft, "Tasks due")] == [
        (str(monday), "b.md", 1),
        (str(sunday), "b.md", 4),
    ]
    assert loft.sql("SELECT state, level FROM tasks WHERE due IS NULL ORDER BY line").rows == [
        ("open", "personal"),
        ("cancelled", "comment"),
    ]
    assert loft.sql("SELECT tag FROM tags ORDER BY tag").rows == [("Work",), ("work/q1",)]
    assert loft.sql("SELECT line, key, value FROM properties WHERE path = 'a.md' ORDER BY 1, 3").rows == [
        (2, "tags", "Work"), (3, "with", "Ann"), (3, "with", "Bo"), (6, "mood", "fine"),
    ]  # fmt: skip
