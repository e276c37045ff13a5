import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from watchdog import events
from watchdog.observers.api import BaseObserver

from memloft import Memloft
from memloft.notes import watch
from memloft.notes.folders import Folder
from memloft.runtime import background
from support.outside import MEMLOFT, eventually, write


@pytest.fixture(autouse=True)
def _quick_ticks(monkeypatch):
    monkeypatch.setattr(background, "TICK_SECONDS", 0.1)
    monkeypatch.setattr(watch, "POLL_SECONDS", 0.1)


@pytest.fixture
def watching(loft, vault):
    """Rescans are off, so only the watcher can bring a change in."""
    loft.config.set("syncIntervalMs", 0)
    write(vault, "a.md", "apple")
    loft.notes.add(vault)
    reports = []
    loft.watch(reports.append)
    eventually(lambda: reports)
    return loft


def becomes(loft, expected):
    eventually(lambda: dict(loft.sql("SELECT path, text FROM chunks").rows) == expected)


def test_new_edited_and_deleted_notes(watching, vault):
    write(vault, "b.MD", "banana")
    eventually(lambda: watching.search("banana").hits)
    write(vault, "a.md", "apricot")
    becomes(watching, {"a.md": "apricot", "b.MD": "banana"})
    (vault / "a.md").unlink()
    becomes(watching, {"b.MD": "banana"})


def test_saving_by_rename(watching, vault):
    write(vault, ".a.md.tmp", "apricot").replace(vault / "a.md")
    becomes(watching, {"a.md": "apricot"})


def test_an_edit_that_keeps_the_size_and_the_mtime(watching, vault, tmp_path):
    before = (vault / "a.md").stat()
    os.utime(draft := write(tmp_path, "draft", "mango"), ns=(before.st_atime_ns, before.st_mtime_ns))
    draft.replace(vault / "a.md")
    becomes(watching, {"a.md": "mango"})


def test_a_folder_moved_in_renamed_and_moved_out(watching, vault, tmp_path):
    write(tmp_path, "outside/deep/b.md", "banana")
    (tmp_path / "outside").rename(vault / "in")
    becomes(watching, {"a.md": "apple", "in/deep/b.md": "banana"})
    (vault / "in").rename(vault / "kept")
    becomes(watching, {"a.md": "apple", "kept/deep/b.md": "banana"})
    write(vault, "kept/deep/b.md", "blueberry")
    becomes(watching, {"a.md": "apple", "kept/deep/b.md": "blueberry"})
    (vault / "kept").rename(tmp_path / "outside")
    becomes(watching, {"a.md": "apple"})


def test_a_folder_that_goes_offline_and_comes_back(watching, vault):
    away = vault.rename(vault.with_name("away"))
    eventually(lambda: watching.notes.list()[0].state == "offline")
    assert watching.search("apple").hits
    away.rename(vault)
    eventually(lambda: watching.notes.list()[0].state == "ready")
    write(vault, "a.md", "apricot")
    becomes(watching, {"a.md": "apricot"})


def test_a_folder_deleted_and_made_again(watching, vault):
    shutil.rmtree(vault)
    write(vault, "b.md", "banana")
    becomes(watching, {"b.md": "banana"})
    write(vault, "b.md", "blueberry")
    becomes(watching, {"b.md": "blueberry"})


def test_a_folder_added_elsewhere_is_watched_without_a_restart(watching, home, tmp_path):
    (tmp_path / "second").mkdir()
    with Memloft(home) as other:
        other.notes.add(tmp_path / "second")
    write(tmp_path, "second/b.md", "banana")
    becomes(watching, {"a.md": "apple", "b.md": "banana"})


def test_another_watcher_takes_over(watching, home, vault):
    with Memloft(home) as second:
        second.watch()
        watching.close()
        write(vault, "a.md", "apricot")
        becomes(second, {"a.md": "apricot"})


def test_a_rescan_finds_what_no_event_tells(watching, vault, tmp_path):
    (vault / "b.md").symlink_to(write(tmp_path, "target.md", "banana"))
    becomes(watching, {"a.md": "apple", "b.md": "banana"})
    write(tmp_path, "target.md", "blueberry")
    watching.config.set("syncIntervalMs", 100)
    becomes(watching, {"a.md": "apple", "b.md": "blueberry"})


def test_polling_and_a_notice_when_the_watcher_cannot_start(request, vault, monkeypatch, caplog):
    def refuse(_):
        raise OSError(28, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "start", refuse)
    loft = request.getfixturevalue("watching")
    write(vault, "a.md", "apricot")
    becomes(loft, {"a.md": "apricot"})
    assert caplog.text.count("inotify watch limit reached") == 1


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_polling_and_a_notice_when_the_watcher_fails_later(watching, vault, monkeypatch, caplog):
    def fail(*_):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(watch.FolderWatch, "dispatch", fail)
    for text in ("apricot", "avocado pear"):
        write(vault, "a.md", text)
        becomes(watching, {"a.md": text})
    assert caplog.text.count("watcher stopped") == 1


@pytest.fixture
def idle_watch(vault):
    folder = watch.FolderWatch(Folder(1, str(vault), ("drafts",), "ready", True, None), lambda: None)
    assert (folder.due(0), folder.due(0)) == (set(), None)
    yield folder
    folder.stop()


def test_lost_events_make_a_sync_due(idle_watch, vault):
    (emitter,) = idle_watch._observer.emitters
    emitter.queue_event(events.EventsLostEvent(str(vault), is_directory=True))
    eventually(lambda: idle_watch.due(0) == set())


def test_a_folder_that_windows_reports_as_a_deleted_file_makes_a_sync_due(idle_watch, vault, monkeypatch):
    monkeypatch.setattr(watch, "DELETED_FILE_MAY_BE_A_FOLDER", True)
    idle_watch.dispatch(events.FileDeletedEvent(str(vault / "drafts")))
    assert idle_watch.due(0) is None
    idle_watch.dispatch(events.FileDeletedEvent(str(vault / "2025.03")))
    assert idle_watch.due(0) == set()


def test_only_notes_that_are_indexed_make_a_sync_due(vault):
    folder = watch.FolderWatch(Folder(1, str(vault), ("drafts",), "ready", True, None), lambda: None)
    assert folder.due(0) == set()
    for name in (".obsidian/a.md", "drafts/a.md", "photo.png"):
        folder.on_any_event(events.FileModifiedEvent(str(vault / name)))
    assert folder.due(0) is None
    folder.on_any_event(events.FileModifiedEvent(str(vault / "a.md")))
    assert folder.due(0) == {"a.md"}
    folder.try_again()
    assert folder.due(0) == {"a.md"}
    folder.stop()


def test_the_watch_command_reports_changes_until_interrupted(home, vault):
    write(vault, "a.md", "apple")
    command = [*MEMLOFT, "watch", "--home", str(home), "--notes", str(vault)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().endswith("Notes: 1 read. Chunks: 1 added.\n")
            Path(vault, "a.md").unlink()
            assert process.stdout.readline().endswith("Notes: 1 removed. Chunks: 1 removed.\n")
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
            assert process.returncode == 130
        finally:
            process.kill()
