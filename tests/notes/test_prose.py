"""What is indexed is what a reader sees, and a hit's text is what was written."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.notes.labels import day_of
from memloft.notes.note import parse_note
from memloft.text.terms import terms
from support.outside import write
from support.terminal import invoke

BLOB = "iVBORw0KGgoAAAANSUhEUg/+" * 6400
NOTION_ID = "0123456789abcdef0123456789abcdef"
DRAWING = """---
excalidraw-plugin: parsed
---
==⚠  Switch to EXCALIDRAW VIEW in the MORE OPTIONS menu of this document. ⚠==

# Excalidraw Data
## Text Elements
Boiler valve ^a1B2c3D4

## Embedded Files
0123456789abcdef0123456789abcdef01234567: [[Pasted Image 20220821140520_014.png]]

{mark}
## Drawing
```{language}
{data}
```
{mark}
"""


def seen(text, name="n.md", size=600):
    return [" ".join(chunk.seen.split()) for chunk in parse_note(text, name, size).chunks]


def found(loft, query):
    return [Path(hit.path).name for hit in loft.search(query).hits]


@pytest.mark.parametrize(
    ("written", "query"),
    [
        ("The flat in Gen&egrave;ve", "Genève"),
        ("&#26426;&#x623F;", "机房"),
        ("![](img/%E6%9C%BA%E6%88%BF%E5%B9%B3%E9%9D%A2%E5%9B%BE.png)", "机房平面图"),
        ("See https://wiki.example/%E6%9C%BA%E6%88%BF", "机房"),
        ("**Hyper**visor", "hypervisor"),
        ("==Hyper==visor", "hypervisor"),
        ("<b>Hyper</b>visor", "hypervisor"),
        ("~~Hyper~~visor", "hypervisor"),
        ("[board](https://grafana.example/d/1?x=1)", "grafana"),
        ("A List<Invoice> is returned", "invoice"),
        ('```html\n<p style="colour: teal">\n```', "teal"),
        ('Write `<p class="teal">` there', "teal"),
        ('<img src="a.png" alt="boiler room">', "boiler"),
    ],
)
def test_text_is_found_as_it_reads_and_shown_as_written(loft, vault, written, query):
    write(vault, "n.md", written)
    loft.notes.add(vault)
    assert [hit.text for hit in loft.search(query).hits] == [written]


@pytest.mark.parametrize(
    "junk",
    [
        "</aside>",
        "....",
        "| | |\n| --- | --- |\n| | |",
        '<span style="background-color: white"></span>',
        '<div class="a"\n     style="b: c">\n</div>',
        "- collapsed:: true",
        "-\n  :LOGBOOK:\n  CLOCK: [2025-03-01 Sat 10:00]--[2025-03-01 Sat 11:00] =>  01:00:00\n  :END:",
        '%% kanban:settings\n```\n{"kanban-plugin":"basic"}\n```\n%%',
        "<style>\np { color: red }\n</style>",
        "![[Pasted image 20250301101500.png|300]]",
        "![image](https://pictures.example/2025/0a1b2c.png)",
        '[plan]: plan.md "Plan"',
        "^a1b2c3",
        "<!-- prettier-ignore-start -->",
        f"![](data:image/png;base64,{BLOB[:4000]})",
        f"id: {NOTION_ID}\nparent_id: \nis_todo: 0\ntype_: 1",
    ],
    ids=lambda junk: junk[:24],
)
def test_junk_makes_no_chunk(junk):
    assert seen(f"Real words.\n\n{junk}") == ["Real words."]


def test_an_attribute_is_not_prose_even_where_a_cut_falls_inside_it():
    text = '<span style="background-color: white; font-family: serif">Warm bread.</span> ' * 30
    assert {term for piece in seen(text, size=100) for term in terms(piece)} == {"warm", "bread"}
    assert " ".join(seen(text, size=100)).count("bread") == 30


@pytest.mark.parametrize(
    "picture",
    [
        f"![boiler](data:image/png;base64,{BLOB})",
        f'<img alt="boiler" src="data:image/png;base64,{BLOB}">',
        f"![boiler][1]\n\n[1]: <data:image/png;base64,{BLOB}>",
        f'<svg><path d="{BLOB}"/><text x="1">boiler</text></svg>',
        DRAWING.format(mark="%%", language="compressed-json", data=BLOB),
        DRAWING.format(mark="", language="json", data=json.dumps({"type": "excalidraw", "elements": [BLOB]})),
    ],
    ids=["markdown", "html", "reference", "svg", "compressed drawing", "drawing"],
)
def test_a_picture_leaves_only_its_words_for_a_search_or_a_model(loft, vault, picture):
    note = write(vault, "n.md", picture)
    loft.notes.add(vault)
    ((text, prose),) = loft.sql("SELECT text, prose FROM chunks").rows
    assert set(terms(prose)) - {"valv"} == {"boiler"}
    excerpt = loft.conversation().read(str(note), around=200).text
    assert "boiler" in excerpt.lower()
    assert "iVBOR" not in text + excerpt


def test_front_matter_values_are_found_with_their_keys(loft, vault):
    write(vault, "ann.md", "---\nbirthday: 1990-08-21\nprice: 14.99\ninvoice: 482913\nsr-ease: 250\n---\nHi.")
    loft.notes.add(vault)
    for query in ("birthday", "1990-08-21", "14.99", "482913"):
        assert [hit.text for hit in loft.search(query).hits] == [
            "birthday: 1990-08-21\nprice: 14.99\ninvoice: 482913"
        ]
    assert found(loft, "250") == []


@pytest.mark.parametrize(
    ("path", "text", "day"),
    [
        ("n.md", "---\ndate: 2025-03-14\n---\n", "2025-03-14"),
        ("n.md", "---\nDate: 2025-03-14T23:10:00+08:00\n---\n", "2025-03-14"),
        ("n.md", "---\ndate: March 14, 2025\n---\n", "2025-03-14"),
        ("n.md", "---\n日期: 2025年3月14日\n---\n", "2025-03-14"),
        ("n.md", "date:: [[Mar 14th, 2025]]", "2025-03-14"),
        ("2025/03/17.md", "", "2025-03-17"),
        ("diary/2025/03-March/17 Monday.md", "", "2025-03-17"),
        ("2025-03/17.md", "", "2025-03-17"),
        ("2025-03-17/standup.md", "", "2025-03-17"),
        ("202503201415 moss.md", "", "2025-03-20"),
        ("journals/2025_03_20.md", "---\ndate: 2024-01-01\n---\n", "2025-03-20"),
        ("2025/13/17.md", "", None),
        ("invoice 482913.md", "---\nbirthday: 1990-08-21\ndate: tomorrow\n---\n", None),
        ("n.md", "%% date:: 2025-03-14 %%", None),
    ],
)
def test_the_day_of_a_note(path, text, day):
    assert day_of(parse_note(text, Path(path).name), path) == day


def test_a_day_and_a_folder_find_their_notes(loft, vault):
    write(vault, "Clients/Birch/meeting.md", "A short meeting.")
    write(vault, "Clients/Oakhill/meeting.md", "We agreed on the price of the roof.")
    write(vault, "2025/03/17.md", "Planted beans.")
    loft.notes.add(vault)
    assert Path(loft.search("Oakhill meeting").hits[0].path).parent.name == "Oakhill"
    assert found(loft, "17 March 2025")[0] == "17.md"


def test_a_logseq_page():
    note = parse_note(
        "alias:: Bosse, [[Bo S]]\ntags:: work, #[[big deal]]\n\n## Version 3\n\t- Faster start\n"
        "- ## Version 2\n  collapsed:: true\n\t- Added the export\n\t- ### Fixes\n\t\t- No crash\n- Afterword",
        "app___changes.md",
    )
    assert (note.title, note.aliases, note.tags) == ("app/changes", ("Bosse", "Bo S"), ("work", "big deal"))
    assert [(chunk.heading, chunk.text.strip()) for chunk in note.chunks[1:]] == [
        ("Version 3", "- Faster start"),
        ("Version 2", "- Added the export"),
        ("Version 2 > Fixes", "- No crash"),
        ("", "- Afterword"),
    ]


def test_a_notion_export(loft, vault):
    write(vault, f"Home {NOTION_ID}.md", f"# Home\n\n[Trip](Home%20{NOTION_ID}/Trip%20{NOTION_ID}.md)")
    page = "# Trip\n\nDate: March 14, 2025\nTags: travel, japan\n\n<aside>\n💡 Take cash\n\n</aside>"
    write(vault, f"Home {NOTION_ID}/Trip {NOTION_ID}.md", page)
    loft.notes.add(vault)
    assert loft.sql("SELECT labels FROM files WHERE day = '2025-03-14'").rows == [
        ("Trip\n#travel\n#japan\n/Home",)
    ]
    assert loft.sql("SELECT broken FROM links").rows == [(0,)]
    assert found(loft, NOTION_ID) == found(loft, "aside") == []


def test_a_joplin_export():
    text = (
        "---\ntitle: Boiler\nupdated: 2025-03-01 10:00:00Z\nlatitude: 0.00000000\naltitude: 0.0000\n"
        f"completed?: no\n---\n\n![{NOTION_ID}.png](../_resources/{NOTION_ID}.png)\n\n&nbsp;\n\nBleed it."
    )
    assert seen(text) == ["Bleed it."]


def test_mdx_is_read_without_its_code():
    text = 'import Tabs from "@theme/Tabs";\n\n<Tabs>\n<Tab value="a">\n\nRun it.\n\n</Tab>\n</Tabs>'
    assert seen(text, "n.mdx") == ["Run it."]


def test_tags_are_those_of_obsidian():
    text = "#b2b\x1b #e2e, #2fa #📚books #a/b-c_d. #1984 x#y [a](#b) \\#no `#code`\n\n# Head #inside"
    assert parse_note(text, "n.md").tags == ("b2b", "e2e", "2fa", "📚books", "a/b-c_d", "inside")


@pytest.mark.parametrize(
    ("path", "copy"),
    [
        ("logseq/bak/pages/wifi/2025-03-01T10_15_00.000Z.Desktop.md", "backup"),
        ("logseq/version-files/base/wifi.md", "backup"),
        ("wifi.sync-conflict-20250301-101500-ABCDEFG.md", "conflict"),
        ("wifi (Ann's conflicted copy 2025-03-01).md", "conflict"),
        ("wifi (Ann 的冲突副本 2025-03-01).md", "conflict"),
        ("wifi (Conflicted copy Laptop 202503011015).md", "conflict"),
        ("how to fix a conflicted copy.md", None),
        ("bak/wifi.md", None),
    ],
)
def test_a_copy_is_marked_in_search(loft, home, vault, path, copy):
    write(vault, path, "The router is in the attic.")
    loft.notes.add(vault)
    assert [hit.copy for hit in loft.search("router").hits] == [copy]
    assert (f"  {copy} copy" in invoke(home, "search", "router").stdout) == bool(copy)


def test_obsidians_excluded_files_are_left_out(loft, vault):
    for name in ("Archive/a.md", "x/Archive/b.md", "c.draft.md", "d.md"):
        write(vault, name, "Compost.")
    loft.notes.add(vault)
    write(vault, ".obsidian/app.json", json.dumps({"userIgnoreFilters": ["archive/", r"/\.draft\.md$/"]}))
    loft.sync()
    assert sorted(found(loft, "compost")) == ["b.md", "d.md"]
    write(vault, ".obsidian/app.json", "{")
    loft.sync()
    assert [file.path for file in loft.notes.list()[0].skipped] == [".obsidian/app.json"]


def test_other_files_are_counted_until_they_are_included(loft, home, vault):
    for name in ("a.txt", "b.TXT", "c.mdx", "d.canvas", "pay.secret.txt"):
        write(vault, name, "Compost.")
    assert "1 read, 4 not read" in invoke(home, "notes", "add", vault).stdout
    assert "not read: 3 .txt, 1 .canvas" in invoke(home, "notes", "list").stdout
    invoke(home, "notes", "add", vault, "--include", "*.txt")
    loft.notes.add(vault)
    assert sorted(found(loft, "compost")) == ["a.txt", "b.TXT", "c.mdx", "pay.secret.txt"]
    assert loft.sql("SELECT path FROM files WHERE level = 'secret'").rows == [("pay.secret.txt",)]
    assert loft.notes.list()[0].not_read == {".canvas": 1}
    loft.notes.add(vault, uninclude=["*.txt"])
    assert found(loft, "compost") == ["c.mdx"]


def test_chunks_know_their_section_and_order_after_an_edit(loft, vault):
    write(vault, "n.md", "# A\n\nOne.\n\nTwo.")
    loft.notes.add(vault)
    write(vault, "n.md", "---\nby: Ann\n---\nTop.\n# A\n\nTwo.\n\nOne.\n# A\n\nThree.")
    loft.sync()
    assert loft.sql("SELECT section, text FROM note_chunks ORDER BY position").rows == [
        (-1, "by: Ann"), (0, "Top."), (5, "Two."), (5, "One."), (10, "Three."),
    ]  # fmt: skip


MARKS = [*"[]()<>*_`#!|&\\^%\n ", "[[", "]]", "==", "- ", "## ", "\t", "```", "::", "%%", "a", "中", "- [ ] "]


@given(st.lists(st.sampled_from(MARKS), max_size=80).map("".join), st.sampled_from([20, 600]))
def test_any_markup_leaves_the_text_before_it_and_lines_that_exist(markup, size):
    note = parse_note(f"Before.\n\n{markup}", "n.md", size)
    assert note.chunks[0].seen.startswith("Before.")
    assert all(3 <= link.line <= markup.count("\n") + 3 for link in note.structure.links)


def test_taking_junk_out_never_publishes_a_note():
    assert parse_note("<style>p {}</style>\n---\nvisibility: public\n---\nText.", "n.md").level is None
