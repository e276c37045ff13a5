import os
import random
import subprocess
import sys

import pytest

from memloft.notes import large_changes, processes, reader, sync
from memloft.search.indexes import disagreeing_indexes
from memloft.store import keyword_index, term_counts
from memloft.store.term_counts import Statistics, counted_through
from support.inside import engine_of
from support.outside import write

WORDS = ["compost", "computer", "番茄", "篱笆旁边", "Objective-C++", "getUserName", "v1.20.3", "🍅", "fence"]


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr(large_changes, "LARGE_BYTES", 2000)
    monkeypatch.setattr(sync, "BATCH_CHUNKS", 20)
    monkeypatch.setattr(sync, "BATCH_REMOVED_FILES", 20)
    monkeypatch.setattr(keyword_index, "MERGED_PAGES", 1)
    monkeypatch.setattr(term_counts, "RECOUNTED_TERMS", 60)


def fill(vault, count=70):
    chance = random.Random(0)
    for number in range(count):
        text = " ".join([*chance.choices(WORDS, k=150), f"only{number}"])
        write(vault, f"{number}.public.md" if number % 3 else f"{number}.md", f"# Plot {number}\n\n{text}")


def segments(loft):
    with engine_of(loft).store.read() as db:
        assert disagreeing_indexes(db) == []
        assert counted_through(db) is None
        return db.execute("SELECT count(DISTINCT segid) FROM note_index_idx").fetchone()[0]


def test_a_large_change_leaves_one_segment_and_a_small_edit_does_not_rewrite_it(loft, vault):
    fill(vault)
    loft.notes.add(vault)
    assert segments(loft) == 1
    write(vault, "new.md", "The hose is in the shed.")
    loft.sync()
    assert segments(loft) == 2
    for path in sorted(vault.iterdir())[:50]:
        path.unlink()
    loft.sync()
    assert segments(loft) == 1


def what_a_query_learns(loft):
    wanted = ["compost", "番", "番茄", "c++", "only1", "only69", "hose", "absent"]
    with engine_of(loft).store.read() as db:
        both = Statistics(db), Statistics(db, public_only=True)
        return [(each.counts(wanted), each.terms_beginning("only", 5), each.sizes()) for each in both]


@pytest.mark.parametrize("steps", [0, 1, 2])
def test_counts_are_exact_after_a_kill_at_any_step_of_the_recount(loft, vault, monkeypatch, steps):
    fill(vault)
    loft.notes.add(vault)
    loft.save("The compost bin and the hose are only for 番茄.")
    for path in sorted(vault.iterdir())[:30]:
        path.unlink()
    left = iter(range(steps))

    def recount_until_killed(db):
        if next(left, None) is None:
            raise Killed
        return term_counts.recount_some(db)

    with monkeypatch.context() as patched:
        patched.setattr(term_counts, "RECOUNTED_TERMS", 20)
        patched.setattr(large_changes, "recount_some", recount_until_killed)
        with pytest.raises(Killed):
            loft.sync()
        # A small change, on both sides of the term that the recount has reached.
        patched.setattr(sync, "settle_index", lambda *_: None)
        write(vault, "late.public.md", "0 aardvark hose 番茄")
        (vault / "69.md").unlink()
        loft.sync()
        with engine_of(loft).store.read() as db:
            assert bool(counted_through(db)) == bool(steps)
            assert disagreeing_indexes(db) == []
        unsettled = what_a_query_learns(loft)
        assert [hit.text for hit in loft.search("aardvark").hits] == ["0 aardvark hose 番茄"]
    loft.sync()
    assert segments(loft)
    assert what_a_query_learns(loft) == unsettled
    (everything, _, _), (public, _, _) = unsettled
    assert (everything["hose"], public["hose"], "only69" in everything) == ((1, 1), (1, 0), False)


def rows_of(loft):
    queries = ("path, line, level, heading, text FROM chunks", "path, skipped FROM files", "* FROM terms")
    return [loft.sql(f"SELECT {query} ORDER BY 1, 2").rows for query in queries]


@pytest.mark.parametrize("command", [None, [sys.executable, "-c", "print('garbage')"], ["no such program"]])
def test_other_processes_read_what_this_one_would(loft, other_loft, vault, monkeypatch, command):
    fill(vault)
    write(vault, "binary.md", "\0\1\2\3" * 50)
    (vault / "gbk.md").write_bytes("番茄种在篱笆旁边，每天早上浇一次水。".encode("gbk"))
    other_loft.notes.add(vault)

    children, read_here = [], []
    start, read = subprocess.Popen, reader.Reader.read

    def recorded_start(arguments, **options):
        children.append(start(command or arguments, **options))
        return children[-1]

    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(reader, "WORTH_PROCESSES_BYTES", 0)
    monkeypatch.setattr(reader, "PARCEL_BYTES", 5000)
    monkeypatch.setattr(processes.subprocess, "Popen", recorded_start)
    monkeypatch.setattr(reader.Reader, "read", lambda *given: read_here.append(given) or read(*given))
    loft.notes.add(vault)
    assert rows_of(loft) == rows_of(other_loft)
    assert len(read_here) == (72 if command else 0)
    assert all(child.returncode is not None for child in children)


def test_a_reading_process_ends_with_its_input():
    with processes._start() as child:
        child.stdin.close()
        assert child.wait(60) == 0
