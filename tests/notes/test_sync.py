import itertools
import os
import shutil
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import Memloft
from memloft.errors import InputError
from memloft.notes import large_changes, read, spec
from memloft.search.indexes import disagreeing_indexes
from memloft.text.times import DAY_SECONDS
from support.inside import engine_of
from support.outside import write

NOTE = "# Garden\n\nThe tomatoes are by the fence.\n## Heap\nThe compost is turned on Sundays.\n"
CHINESE = "# 花园\n\n番茄种在篱笆旁边，每天早上浇一次水，周末的时候再施一次肥料。\n"
TRADITIONAL = "# 花園\n\n番茄種在籬笆旁邊，每天早上澆一次水，週末的時候再施一次肥料。\n"


def paths(loft):
    return [path for (path,) in loft.sql("SELECT path FROM files WHERE skipped IS NULL ORDER BY path").rows]


def places(loft, query, **options):
    return [(Path(hit.path).name, hit.line) for hit in loft.search(query, **options).hits]


def skipped(loft):
    return {file.path: file.reason for folder in loft.notes.list() for file in folder.skipped}


@pytest.fixture
def opened(monkeypatch):
    """The names of the notes that are opened."""
    names, real = [], read.read_text
    monkeypatch.setattr(read, "read_text", lambda path: names.append(path.name) or real(path))
    return names


def test_an_unchanged_file_is_not_read(loft, vault, opened):
    write(vault, "a.md", NOTE)
    (vault / "binary.md").write_bytes(bytes(range(256)) * 8)
    loft.notes.add(vault)
    write(vault, "b.md", NOTE)
    opened.clear()
    report = loft.sync()
    assert opened == ["b.md"]
    assert (report.files_read, report.files_unchanged, report.files_skipped) == (1, 1, 1)


def test_an_edit_redoes_only_the_chunk_that_changed(loft, vault):
    write(vault, "a.md", NOTE)
    loft.notes.add(vault)
    compost = loft.search("compost").hits[0]
    write(vault, "a.md", NOTE.replace("tomatoes are", "cucumbers\nare"))
    report = loft.sync()
    assert (report.chunks_added, report.chunks_removed, report.embedded) == (1, 1, 1)
    moved = loft.search("compost").hits[0]
    assert (moved.id, moved.line) == (compost.id, compost.line + 1)
    assert places(loft, "tomatoes") == []


def test_a_file_put_back_with_an_older_mtime_is_read(loft, vault):
    write(vault, "a.md", "apple")
    loft.notes.add(vault)
    os.utime(write(vault, "a.md", "mango"), (1e9, 1e9))
    loft.sync()
    assert places(loft, "mango") == [("a.md", 1)]


def test_saving_by_rename_leaves_one_note(loft, vault):
    write(vault, "a.md", NOTE)
    loft.notes.add(vault)
    (vault / "a.md").rename(vault / "a.md~")
    write(vault, ".a.md.swp", NOTE)
    write(vault, "a.md.tmp", f"{NOTE}\nThe hose leaks.").replace(vault / "a.md")
    assert loft.sync().chunks_added == 1
    assert paths(loft) == ["a.md"]


def test_a_moved_folder_is_found_at_its_new_place_and_not_embedded_again(loft, vault):
    write(vault, "old/a.md", NOTE)
    loft.notes.add(vault)
    (vault / "old").rename(vault / "新")
    assert loft.sync().embedded == 0
    assert [hit.path for hit in loft.search("compost").hits] == [str(vault / "新" / "a.md")]


def test_an_emptied_folder_is_emptied_in_the_index(loft, vault):
    write(vault, "a.md", NOTE)
    loft.notes.add(vault)
    (vault / "a.md").unlink()
    assert loft.sync().files_removed == 1
    assert loft.search("compost").state == "empty-index"


def test_a_missing_folder_is_offline_until_it_comes_back(loft, vault):
    write(vault, "a.md", NOTE)
    loft.notes.add(vault)
    away = vault.rename(vault.with_name("away"))
    assert loft.sync().offline == [str(vault)]
    assert places(loft, "compost") == [("a.md", 5)]
    assert "offline" in loft.search("compost").notes[0]
    assert any("offline" in problem for problem in loft.status().problems)
    away.rename(vault)
    assert loft.sync().files_unchanged == 1
    assert loft.notes.list()[0].state == "ready"


def test_a_drive_that_goes_away_during_a_sync_loses_nothing(home, vault):
    def unplug(task, done, total):
        if is_plugged_in and task == "Reading notes":
            is_plugged_in.clear()
            vault.rename(vault.with_name("away"))

    is_plugged_in = []
    write(vault, "a.md", NOTE)
    with Memloft(home, progress=unplug) as loft:
        loft.notes.add(vault)
        write(vault, "a.md", f"{NOTE}\nThe hose leaks.")
        is_plugged_in.append(True)
        loft.sync()
        assert not vault.exists()
        assert places(loft, "compost") == [("a.md", 5)]


def test_links_and_loops(loft, vault, tmp_path):
    write(vault, "real/a.md", NOTE)
    write(tmp_path, "elsewhere/b.md", "The shed is locked.")
    (vault / "real" / "loop").symlink_to(vault)
    (vault / "self.md").symlink_to("self.md")
    (vault / "twin.md").symlink_to("real/a.md")
    (vault / "outside").symlink_to(tmp_path / "elsewhere")
    (vault / "shed.md").symlink_to(tmp_path / "elsewhere" / "b.md")
    loft.notes.add(vault)
    assert len(places(loft, "compost")) == 1
    assert places(loft, "locked") == [("shed.md", 1)]
    assert skipped(loft) == {
        "self.md": "a broken link",
        "outside/": "a link to a folder elsewhere; add that folder to search it",
    }


def test_nested_and_linked_roots_give_one_hit(loft, vault, tmp_path):
    write(vault, "inner/a.md", NOTE)
    (tmp_path / "link").symlink_to(vault)
    for folder in (vault, vault / "inner", tmp_path / "link", f"{vault}/inner/.."):
        loft.notes.add(folder)
    assert len(loft.notes.list()) == 2
    assert places(loft, "compost") == [("a.md", 5)]
    loft.notes.remove(vault)
    assert places(loft, "compost") == [("a.md", 5)]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", CHINESE.encode("utf-8-sig")),
        ("a.md", CHINESE.replace("\n", "\r\n").encode("utf-16")),
        ("a.MD", CHINESE.encode("gbk")),
        ("a.markdown", TRADITIONAL.encode("big5")),
    ],
    ids=["bom", "utf-16 and crlf", "gbk", "big5"],
)
def test_notes_as_people_save_them(loft, vault, name, data):
    (vault / name).write_bytes(data)
    loft.notes.add(vault)
    assert places(loft, "篱笆") == [(name, 3)]


def test_bad_files_are_listed_and_the_rest_is_indexed(loft, vault):
    write(vault, "good.md", "---\ntitle: [unclosed\n---\nThe compost is turned.")
    write(vault, "huge.md", "x" * (read.MAX_NOTE_BYTES + 1))
    (vault / "binary.md").write_bytes(bytes(range(256)) * 8)
    assert loft.notes.add(vault).files_skipped == 2
    assert places(loft, "compost") == [("good.md", 4)]
    assert skipped(loft) == {
        "binary.md": "binary, not text",
        "huge.md": "over the limit of 5 MB; split it into smaller notes",
    }
    write(vault, "huge.md", "Now it is small.")
    assert loft.sync().files_skipped == 1


def test_a_file_name_in_another_encoding_is_listed(loft, vault):
    write(vault, "a.md", NOTE)
    try:
        write(vault, os.fsdecode("笔记.md".encode("gbk")), NOTE)
    except (OSError, UnicodeError):
        pytest.skip("this file system holds only Unicode names")
    loft.notes.add(vault)
    assert paths(loft) == ["a.md"]
    assert list(skipped(loft).values()) == ["its name is not UTF-8; rename it"]


def test_an_unreadable_file_is_tried_again_though_its_mtime_stays(loft, vault, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    write(vault, "a.md", NOTE)
    with monkeypatch.context() as patched:  # no file mode stops root
        patched.setattr(read, "_open_without_waiting", refuse)
        loft.notes.add(vault)
    assert skipped(loft) == {"a.md": "unreadable: Permission denied"}
    loft.sync()
    assert (paths(loft), skipped(loft)) == (["a.md"], {})


def test_an_unreadable_subfolder_keeps_its_notes(loft, vault, monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return real(path)

    write(vault, "locked/a.md", NOTE)
    loft.notes.add(vault)
    monkeypatch.setattr(os, "scandir", scandir)
    loft.sync()
    assert paths(loft) == ["locked/a.md"]
    assert skipped(loft) == {"locked/": "unreadable folder: Permission denied"}


def test_the_notes_are_never_written_to(loft, vault):
    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in [vault, *vault.rglob("*")]}

    (vault / "gbk.md").write_bytes(CHINESE.encode("gbk"))
    write(vault, "sub/a.md", NOTE)
    before = state()
    loft.notes.add(vault)
    loft.search("compost")
    loft.notes.remove(vault)
    assert state() == before


@pytest.mark.parametrize("change", ["setting", "rules"])
def test_a_spec_change_waits_for_consent(loft, vault, monkeypatch, change):
    write(vault, "a.md", " ".join(f"Sentence number {n} is about compost." for n in range(12)))
    loft.notes.add(vault)
    if change == "setting":
        loft.config.set("chunk.maxChars", 100)
    else:
        loft.config.set("acceptSpecChange", False)
        monkeypatch.setattr(spec, "RULES_VERSION", spec.RULES_VERSION + 1)
    assert loft.sync().files_read == 0
    assert places(loft, "compost") == [("a.md", 1)]
    assert any("acceptSpecChange" in problem for problem in loft.status().problems)
    loft.config.set("acceptSpecChange", True)
    assert loft.sync().files_read == 1
    assert (loft.notes.list()[0].chunks > 1) == (change == "setting")
    assert not any("acceptSpecChange" in problem for problem in loft.status().problems)


def test_a_named_folder_is_searched_only_by_those_who_name_it(home, loft, vault):
    write(vault, "a.md", NOTE)
    with Memloft(home, settings={"roots": [vault]}) as naming:
        assert places(naming, "compost") == [("a.md", 5)]
    assert places(loft, "compost") == []
    assert places(loft, "compost", all_folders=True) == [("a.md", 5)]


def test_a_folder_that_nobody_names_leaves_after_30_days(home, loft, vault, monkeypatch):
    write(vault, "a.md", NOTE)
    with Memloft(home, settings={"roots": [vault]}) as naming:
        naming.sync()
    now = time.time()
    for days, left in ((29, ["a.md"]), (31, [])):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * DAY_SECONDS)
        loft.sync()
        assert paths(loft) == left


def test_processes_with_other_exclusions_do_not_undo_each_others_work(home, vault):
    write(vault, "drafts/a.md", NOTE)
    write(vault, "b.md", "The shed is locked.")
    with (
        Memloft(home, settings={"roots": [vault]}) as whole,
        Memloft(home, settings={"roots": [vault], "exclude": ["drafts"]}) as partial,
    ):
        assert [loft.sync().files_read for loft in (whole, partial, whole, partial)] == [2, 1, 0, 0]
        assert (len(places(whole, "compost")), len(places(partial, "compost"))) == (1, 0)


def test_adding_a_folder_again_replaces_its_exclusions(loft, vault):
    write(vault, "drafts/a.md", NOTE)
    write(vault, "b.md", "The shed is locked.")
    write(vault, ".obsidian/c.md", NOTE)
    write(vault, "app/node_modules/d.md", NOTE)
    loft.notes.add(vault)
    assert paths(loft) == ["b.md", "drafts/a.md"]
    loft.notes.add(vault, exclude=["drafts"])
    assert paths(loft) == ["b.md"]


def test_what_is_not_a_folder_is_refused_and_changes_nothing(loft, vault):
    for folder, cause in [
        (vault / "absent", "does not exist"),
        (write(vault, "a.md", NOTE), "is a file"),
        ("", "is empty"),
        ("~no-such-user", "does not exist"),
        ("a\0b", "not valid"),
    ]:
        with pytest.raises(InputError, match=cause):
            loft.notes.add(folder)
    with pytest.raises(InputError, match="not valid"):
        loft.notes.add(vault, exclude=["\udcff"])
    with pytest.raises(InputError, match="not in the index"):
        loft.notes.remove(vault)
    assert loft.notes.list() == []


def test_removing_a_folder_that_a_stored_setting_would_bring_back_says_so(loft, vault):
    loft.config.set("roots", [vault])
    loft.sync()
    with pytest.raises(InputError, match="config unset roots"):
        loft.notes.remove(vault)


def mirror(loft):
    """The whole index, without the ids that depend on its history."""
    place = "(SELECT path || ':' || line FROM chunks WHERE id = {})"
    queries = {
        "files": "SELECT path, labels, day, skipped, size FROM note_files",
        "chunks": "SELECT path, line, level, heading, text FROM chunks",
        "terms": "SELECT * FROM term_counts",
        "sizes": "SELECT * FROM index_sizes",
        "keyword rows": f"SELECT {place.format('note_index.rowid')} FROM note_index",
        "postings": f"""SELECT term, {place.format("note_index.rowid")}
                        FROM terms CROSS JOIN note_index WHERE note_index MATCH '"' || term || '"'""",
        "embeddings": "SELECT text_hash, vector FROM embeddings",
        "vectors": f"SELECT {place.format('(v.rowid % (1 << 40)) / 2')}, v.level, v.bits FROM vector_index v",
        "released": "SELECT * FROM released_texts",
    }
    return {name: sorted(loft.sql(query).rows, key=repr) for name, query in queries.items()}


NAMES = st.sampled_from(["a.md", "b.public.md", "x/a.md", "x/2026-03-12.md", "y/秘密.secret.md", "y/a.txt"])
BLOCKS = st.sampled_from(
    [
        "# Garden",
        "## 花园",
        "Turn the compost.",
        "Objective-C++ and my_c#",
        "番茄种在篱笆旁边。",
        "- water daily #chore",
        "```\nls -la\n```",
    ]
)
FRONTS = st.sampled_from(
    ["", "", "---\nvisibility: secret\n---\n", "---\ntitle: Plot\n---\n", "\0\1\2\3" * 50]
)
STEPS = st.one_of(
    st.tuples(st.just("write"), NAMES, st.builds(str.__add__, FRONTS, st.lists(BLOCKS).map("\n\n".join))),
    st.tuples(st.sampled_from(["prepend", "append"]), st.integers(0, 5), BLOCKS),
    st.tuples(st.sampled_from(["move", "copy", "delete", "swap folders"]), st.integers(0, 5), NAMES),
)


def take_step(vault, step, clock):
    action, which, argument = step
    if action == "write":
        return os.utime(write(vault, which, argument), (next(clock),) * 2)
    if action == "swap folders":
        for old, new in ("xz", "yx", "zy"):
            if (vault / old).exists():
                (vault / old).rename(vault / new)
    elif files := sorted(path for path in vault.rglob("*") if path.is_file()):
        file = files[which % len(files)]
        text = file.read_text("utf-8")
        if action in ("prepend", "append"):
            edited = f"{argument}\n\n{text}" if action == "prepend" else f"{text}\n\n{argument}"
            take_step(vault, ("write", file, edited), clock)
        elif action == "delete":
            file.unlink()
        elif file != (target := vault / argument):
            target.parent.mkdir(exist_ok=True)
            file.replace(target) if action == "move" else shutil.copy2(file, target)
    return None


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=4, max_size=14), st.sampled_from([30, large_changes.LARGE_BYTES]))
def test_any_changes_synced_step_by_step_equal_a_fresh_index(steps, large_bytes):
    with (
        tempfile.TemporaryDirectory() as scratch,
        Memloft(Path(scratch, "stepwise")) as stepwise,
        patch.object(large_changes, "LARGE_BYTES", large_bytes),
    ):
        vault, clock = Path(scratch, "vault"), itertools.count(1_700_000_000)
        take_step(vault, ("write", "x/a.md", NOTE), clock)
        take_step(vault, ("write", "y/a.md", CHINESE), clock)
        stepwise.notes.add(vault)
        for step in steps:
            take_step(vault, step, clock)
            stepwise.sync()
        with Memloft(Path(scratch, "fresh")) as fresh:
            fresh.notes.add(vault)
            expected = mirror(fresh)
        assert mirror(stepwise) == expected
        assert len(expected["vectors"]) == len(expected["keyword rows"]) == len(expected["chunks"])
        stepwise.notes.remove(vault)
        assert {name for name, rows in mirror(stepwise).items() if rows} == {"sizes"}


def test_term_counts_are_right_when_a_note_goes_between_being_read_and_being_written(
    loft, vault, monkeypatch
):
    write(vault, "a.md", NOTE)
    write(vault, "b.md", CHINESE)
    real = read.read_text
    monkeypatch.setattr(
        read,
        "read_text",
        lambda path: ((vault / "a.md").unlink() if path.name == "b.md" else None) or real(path),
    )
    loft.notes.add(vault)
    assert paths(loft) == ["b.md"]
    with engine_of(loft).store.read() as db:
        assert disagreeing_indexes(db) == []
