"""Who sees secret notes and comments."""

import io
import json
import os
import random
import re
import subprocess
import sys
import tarfile
import unicodedata
from dataclasses import asdict
from pathlib import Path

import msgspec
import pytest

from memloft import Memloft
from memloft.doors.panel.listing import Wanted, page
from memloft.doors.rpc.methods import call
from memloft.errors import InputError
from memloft.notes.chunk import chunk_markdown
from memloft.notes.note import level_of_name, parse_note, visible_text
from memloft.notes.old_chunks import parted
from memloft.search.indexes import disagreeing_indexes
from memloft.settings.levels import Level
from support.inside import engine_of
from support.outside import run, write

# In each note, "hush" or 悄悄 is hidden, and the line that has "padlock" or 挂锁 is not.
COMMENTED = {
    "inline": "The padlock is blue %% hush %% and heavy.",
    "html": "<!-- hush --> The padlock is blue.",
    "blocks": "%%\n\nhush one\n\n- hush two\n\n```\nhush three\n```\n\n%%\n\nThe padlock is blue.",
    "html-blocks": "Intro <!-- hush\n\nhush again\n\nhush --> The padlock is blue.",
    "unclosed": "The padlock is blue.\n\n%% hush\n\n# hush\n\nhush",
    "unclosed-html": "The padlock is blue.\n\nSo <!-- hush\n\nhush",
    "heading": "# Shed\n\n%%\n\n## hush plans\n\nhush\n%%\n\nThe padlock is blue.",
    "in-heading": "# Shed %% hush %%\n\nThe padlock is blue.",
    "tag": "The padlock is blue. %% #hush %%",
    "title": "---\ntitle: Shed %% hush %%\n---\nThe padlock is blue.",
    "open-fence": "%%\n```\nhush\n%%\nThe padlock is blue.",
    "after-code": "`%%` and `<!--` are markers.\n\n```\n%%\n```\n\nThe padlock is blue. %% hush %%",
    "list": "- Shed\n    - The padlock is blue.\n\n    %% hush %%",
    "long": "%% " + "This is hush. " * 200 + "%% The padlock is blue.",
    "chinese": "挂锁是蓝色的。%%悄悄话\n\n还有悄悄话 #悄悄%%",
    "chinese-html": "<!--\n# 悄悄\n-->\n挂锁是蓝色的。",
}
SECRET = {
    "pay.md": "---\nvisibility: secret\n---\nMy salary band is hush.",
    "pay.secret.sync-conflict-20250301-101500-ABCDEFG.md": "My salary band was hush.",
    "工资.secret - 副本.md": "我的工资档位是悄悄话。",
}
NOTES = {**{f"{name}.public.md": text for name, text in COMMENTED.items()}, **SECRET}
EAGER = {"recall": {"eagerness": 1, "limit": 100, "budgetChars": 100_000}}


def ask(loft, method, **params):
    return json.loads(msgspec.json.encode(call(loft, method, params)))


def tool(loft, query, limit=20, session="s"):
    arguments = {"query": query, "limit": limit}
    return ask(loft, "tool", name="memory_search", arguments=arguments, session=session)["hits"]


def fill(vault):
    for name, text in NOTES.items():
        write(vault, name, text)


def assert_who_sees_what(loft):
    for query in ("hush", "悄悄", "Write an email about salary bands", "我的工资档位是多少"):
        assert loft.recall(query, session=query).hits == []
        assert tool(loft, query) == []
        assert not [found for found in loft.explain(query).candidates if found.injected]
    owners = [hit for query in ("hush", "悄悄") for hit in loft.search(query, limit=200).hits]
    assert {Path(hit.path).name for hit in owners} == set(NOTES)
    seen = [hit for query in ("padlock", "挂锁") for hit in tool(loft, query) if query in hit["text"]]
    assert {Path(hit["path"]).name for hit in seen} == NOTES.keys() - SECRET.keys()
    for hit in seen:
        lines = NOTES[Path(hit["path"]).name].split("\n")[hit["line"] - 1 :]
        for shown, written in zip(hit["text"].split("\n"), lines, strict=False):
            assert set(shown.replace("。", " ").split()) <= set(written.replace("。", " ").split())
    recalled = loft.recall("What colour is my padlock?", session="colour").text
    assert "padlock is blue" in recalled
    visible = loft.sql("SELECT heading, text, labels FROM chunks WHERE level = 'public'").rows
    assert not [word for word in ("hush", "悄悄") if word in f"{seen}{recalled}{visible}"]
    with engine_of(loft).store.read() as db:
        assert disagreeing_indexes(db) == []


def test_only_the_owners_own_search_finds_secret_notes_and_comments(home, vault):
    fill(vault)
    with Memloft(home, settings=EAGER) as loft:
        loft.notes.add(vault)
        assert_who_sees_what(loft)
        for hits in (
            msgspec.to_builtins(page(loft, Wanted("悄悄")).rows),
            ask(loft, "search", query="悄悄")["hits"],
        ):
            assert {"工资.secret - 副本.md", "chinese.public.md"} <= {Path(hit["path"]).name for hit in hits}
        for name, text in NOTES.items():
            if name in SECRET:
                with pytest.raises(InputError, match="No note"):
                    loft.conversation().read(str(vault / name))
            else:
                read = loft.conversation().read(str(vault / name))
                assert read.text.rstrip() == visible_text(text).rstrip()
                assert "hush" not in read.text
                assert "悄悄" not in read.text


def test_a_setting_shares_secret_notes_but_never_comments(loft, vault):
    fill(vault)
    loft.notes.add(vault)
    loft.config.set("shareSecretNotes", True)
    assert {Path(hit["path"]).name for query in ("hush", "悄悄") for hit in tool(loft, query)} == set(SECRET)
    assert "hush" in loft.conversation().read(str(vault / "pay.md")).text
    with pytest.raises(InputError):
        loft.conversation(role="guest").read(str(vault / "pay.md"))


@pytest.mark.parametrize("with_another_folder", [False, True])
def test_hidden_text_takes_no_place_in_a_models_pool(home, loft, vault, tmp_path, with_another_folder):
    write(vault, "a.secret.md", "padlock\n\n" * 30)
    write(vault, "b.md", "%% padlock %%\n\n" * 30 + "Behind the long wall by the pond hangs a padlock.")
    if with_another_folder:
        with Memloft(
            home, settings={"roots": [str(write(tmp_path, "other/c.md", "padlock").parent)]}
        ) as other:
            other.sync()
    loft.config.set("search.candidatePool", 2)
    loft.notes.add(vault)
    assert [hit["line"] for hit in tool(loft, "padlock", 1)] == [61]


@pytest.mark.parametrize(
    "text",
    [
        "Write `%% so %%` or ``<!-- `so` -->``.",
        "```mermaid\n%% a remark\n```",
        "~~~html\n<!-- 导航 -->\n```\n<!-- still code -->\n~~~",
        "1. Run:\n   ```sh\n   echo ${name%%.*}\n   ```",
        "> ```\n> <!-- quoted code -->\n> ```",
        "An example:\n\n    <!-- indented code -->",
        "\\<!-- escaped -->",
    ],
)
def test_a_marker_in_code_is_no_comment(text):
    assert visible_text(text) == text
    assert visible_text(f"{text}\n\nEnd.%% hush %%") == f"{text}\n\nEnd."


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: Using %% well\n---\nShown %% hush %%",
        "> ```\n> a\n\nShown %% hush %%",
        "it`s %% hush %% Shown",
    ],
)
def test_a_stray_marker_or_fence_does_not_uncover_a_comment(text):
    assert "hush" not in visible_text(text)
    assert "Shown" in visible_text(text)


def test_a_comment_never_loosens_a_level():
    assert parse_note("<!-- x -->\n---\nvisibility: public\n---\ntext", "a.md").level is None
    assert parse_note("%%\nvisibility: secret\n%%\ntext", "a.md").level is Level.SECRET


def test_an_excerpt_from_inside_a_key_is_masked_and_lines_keep_their_numbers(loft, vault):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n" * 9
    path = write(vault, "a.md", f"-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\nLast line")
    loft.notes.add(vault)
    assert "MIIE" not in loft.conversation().read(str(path), line=5, around=1).text
    assert loft.conversation().read(str(path), line=12, around=0).text == "Last line"


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", "8c326ec"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip("this checkout lacks the first release's commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    for name in ("schema", "migrations"):
        (folder / name).rename(folder / "engine/memloft" / name)
    return folder / "engine"


def test_what_the_first_release_indexed_is_hidden_at_once_even_offline(first_release, home, vault):
    fill(vault)
    script = (
        "import sys, memloft; loft = memloft.Memloft(sys.argv[1]); loft.notes.add(sys.argv[2]);"
        "assert loft.sql('PRAGMA user_version').rows == [(1,)]; loft.close()"
    )
    subprocess.run(
        [sys.executable, "-c", script, home, vault],
        env=os.environ | {"PYTHONPATH": str(first_release)},
        check=True,
    )
    away = vault.rename(vault.with_name("away"))
    with Memloft(home, settings=EAGER) as loft:
        assert_who_sees_what(loft)
        away.rename(vault)
        loft.sync()
        with Memloft(home.with_name("fresh")) as fresh:
            fresh.notes.add(vault)
            query = "SELECT path, line, level, heading, text, labels FROM chunks ORDER BY 1, 2, 3, 5"
            assert loft.sql(query).rows == fresh.sql(query).rows


def test_old_chunks_never_show_a_word_that_the_file_hides(monkeypatch):
    # Format 1 read text as it was written, and left out only bare markers.
    monkeypatch.setattr("memloft.notes.prose.Reading.between", lambda self, start, end: self.text[start:end])
    monkeypatch.setattr("memloft.notes.chunk.has_words", lambda text: text.strip("-*+># \n"))
    chance = random.Random(1)
    parts = ["W ", "W. ", "W:\n", "\n", "\n\n", "\n# W ", "\n## W ", "\n- W ", "%%", "<!--", "-->", "`W` "]
    parts += ["\n```\nW\n```\n", "\n\n| W |\n| - |\n| W |\n", "\n> W "]
    for _ in range(1500):
        text = "W " + "".join(chance.choices(parts, k=chance.randint(3, 30)))
        text = re.sub("W", lambda found: f"w{found.start()}x", text)
        rows = [asdict(chunk) | {"id": n} for n, chunk in enumerate(chunk_markdown(text, 40))]
        shown = str([chunk for chunk in parted(rows, "name")[0] if not chunk.is_comment])
        assert set(re.findall(r"w\d+x", shown)) <= set(re.findall(r"w\d+x", visible_text(text))), text


@pytest.mark.parametrize(
    "copy",
    [
        "{}.sync-conflict-20250301-101500-ABCDEFG.md",
        "{} (Ann's conflicted copy 2025-03-01).md",
        "{} (conflicted copy 2025-03-01 101500).markdown",
        "{}_conflict-20250301-101500.md",
        "{} (1).md",
        "{}（1）.md",
        "{} 2.md",
        "{} copy 3.md",
        "{} - Kopie.md",
        "{} - 副本.md",
        "{}的副本.md",
        "{}-DESKTOP-4F2K.md",
        "Copy of {}.md",
    ],
)
def test_a_copy_keeps_a_strict_name_and_loses_a_public_one(copy):
    for stem in ("pay.", "工资.", ""):
        assert level_of_name(copy.format(f"{stem}secret")) is Level.SECRET
        assert level_of_name(copy.format(f"{stem}personal")) is Level.PERSONAL
        if not copy.startswith("Copy of"):
            assert level_of_name(copy.format(f"{stem}public")) is None


@pytest.mark.parametrize("name", ["secret santa.md", "secret-recipes.md", "club.secretary.md", "secrets.md"])
def test_a_title_is_no_level(name):
    assert level_of_name(name) is None


WORDS = (
    "padlock greenhouse opening hours 4471 postgresql invoice garden 挂锁 温室 营业时间 发票 car automobile"
)
QUERIES = [
    "opening hours 4471", "padlokc", "zanzibra", "zanzibar padlock", "postgres", "car", "温室的挂锁是什么",
    "What is in my garden invoice?", "March 12", "3月12日的发票", "greenhouse",
]  # fmt: skip


def guests_answers(home, vault, session_map, seed, hidden_seed):
    public, hidden = random.Random(seed), random.Random(hidden_seed)

    def said(chance, extra=()):
        return " ".join(chance.choices([*WORDS.split(), *extra], k=chance.randint(1, 6)))

    def private():
        return said(hidden, ["zanzibar", "padlokc", "postgres", "#garden"])

    for old in vault.iterdir():
        old.unlink()
    for n in range(12):
        paragraphs = [f"{said(public)}%% {private()} %%" for _ in range(8)]
        write(vault, f"2025-03-{n + 5:02}.public.md", "\n\n".join(paragraphs))
    for n in range(hidden.randint(5, 40)):
        name = f"{hidden.randint(2000, 2050)}-03-12 {n}{hidden.choice(['', '.secret'])}.md"
        write(vault, name, "\n\n".join(private() for _ in range(hidden.randint(1, 60))))
    settings = {"sessionMap": str(session_map), "search": {"candidatePool": 4}, "recall": {"eagerness": 0.9}}
    with Memloft(home, settings=settings) as loft:
        loft.notes.add(vault)
        for _ in range(hidden.randint(1, 4)):
            loft.memories.pin(loft.save(f"Remember the {private()}").id)
        return [
            ask(loft, method, session=f"guest {query}", **params)
            for query in QUERIES
            for method, params in (
                ("search", {"query": query}),
                ("explain", {"query": query}),
                ("recall", {"prompt": query}),
                ("tool", {"name": "memory_search", "arguments": {"query": query}}),
                ("tool", {"name": "memory", "arguments": {"action": "search", "query": query}}),
            )
        ]


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_a_guest_sees_depends_on_hidden_text(tmp_path, vault, seed):
    session_map = write(tmp_path, "sessions.json", "{}")
    one, other = (
        guests_answers(tmp_path / f"home{n}", vault, session_map, seed, 10 * seed + n) for n in (1, 2)
    )
    assert one == other
    assert sum(bool(answer.get("hits")) for answer in one) > len(QUERIES)


def indexed(loft):
    return {unicodedata.normalize("NFC", path) for (path,) in loft.sql("SELECT path FROM files").rows}


def test_exclusions_add_up_until_one_is_lifted(home, loft, vault):
    for name in ("a.md", "private/b.md", "私人/c.md"):
        write(vault, name, "padlock")
    run(home, "notes", "add", vault, "--exclude", "private")
    loft.notes.add(vault)
    loft.notes.add(vault, exclude=["私人"])
    with Memloft(home, settings={"roots": [str(vault)]}) as naming:
        assert len(naming.search("padlock").hits) == 1
    assert indexed(loft) == {"a.md"}
    with pytest.raises(InputError, match="It has private, 私人"):
        loft.notes.add(vault, unexclude=["privat"])
    run(home, "notes", "add", vault, "--unexclude", "private")
    assert indexed(loft) == {"a.md", "private/b.md"}


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_exclusion_matches_in_either_unicode_form(loft, vault, on_disk, typed):
    for name in ("a.md", "Privé/b.md", "ガイド/c.md"):
        write(vault, unicodedata.normalize(on_disk, name), "padlock")
    loft.notes.add(
        vault, exclude=[unicodedata.normalize(typed, glob) for glob in ("Privé", f"{vault}/ガイド")]
    )
    assert indexed(loft) == {"a.md"}


def test_a_mount_point_without_its_drive_is_offline(loft, vault, monkeypatch):
    note = write(vault, "a.md", "padlock")
    with monkeypatch.context() as mounted:
        mounted.setattr(os.path, "ismount", lambda path: path == str(vault))
        loft.notes.add(vault)
    note.unlink()
    assert loft.sync().offline == [str(vault)]
    assert indexed(loft) == {"a.md"}
