"""The speed benchmark's corpus, as it is made without the data folder."""

from pathlib import Path


def test_generated_notes_are_the_same_each_time_and_hold_the_stated_chunks(tmp_path, loft, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from bench.speed.corpus import Corpus
    from bench.speed.sources import load_sources

    folders = [Corpus(tmp_path / work, load_sources(None), 210).notes() for work in "ab"]
    first, second = ({p.relative_to(f): p.read_bytes() for p in f.rglob("*.md")} for f in folders)
    report = loft.notes.add(folders[0])

    assert first == second
    assert {text.isascii() for text in first.values()} == {True, False}
    assert (report.files_read, report.chunks_added) == (11, 210)
