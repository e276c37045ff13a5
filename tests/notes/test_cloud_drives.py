"""Notes that OneDrive or iCloud keeps online only."""

from types import SimpleNamespace

import pytest

from memloft.notes import scan
from support.outside import write


def texts(loft):
    loft.sync()
    return dict(loft.sql("SELECT path, text FROM chunks").rows)


@pytest.fixture
def online_only(monkeypatch):
    """The files in this list get the flag that OneDrive sets."""
    paths, is_online_only = [], scan._is_online_only

    def flagged(status):
        is_listed = any(path.stat().st_size == status.st_size for path in paths)
        return is_online_only(SimpleNamespace(st_file_attributes=0x400020 if is_listed else 0x20))

    monkeypatch.setattr(scan, "_is_online_only", flagged)
    return paths


def test_a_note_is_listed_and_not_downloaded_until_it_is_on_the_device(loft, vault, online_only):
    write(vault, "a.md", "apple")
    online_only.append(write(vault, "b.md", "banana"))
    loft.notes.add(vault)
    assert texts(loft) == {"a.md": "apple"}
    assert "online only" in repr(loft.notes.list()[0].skipped)
    online_only.clear()
    assert texts(loft) == {"a.md": "apple", "b.md": "banana"}


def test_an_indexed_note_keeps_its_text_and_is_downloaded_only_when_it_changes(loft, vault, online_only):
    note = write(vault, "a.md", "apple")
    loft.notes.add(vault)
    online_only.append(note)
    assert (loft.sync().files_read, texts(loft)) == (0, {"a.md": "apple"})
    write(vault, "a.md", "apricot")
    assert texts(loft) == {"a.md": "apricot"}


def test_a_note_that_icloud_replaced_by_a_stub_is_not_deleted(loft, vault):
    note = write(vault, "a.md", "apple")
    loft.notes.add(vault)
    stub = note.rename(vault / ".a.md.icloud")
    stub.write_bytes(b"bplist00")
    assert texts(loft) == {"a.md": "apple"}
    stub.unlink()
    assert texts(loft) == {}


def test_the_flag_of_macos_is_known():
    assert scan._is_online_only(SimpleNamespace(st_flags=0x40000060))
    assert not scan._is_online_only(SimpleNamespace(st_flags=0x60))
