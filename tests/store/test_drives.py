"""Network and synced folders, and files that another program holds."""

import os
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest

from memloft import Memloft, Recovery
from memloft.errors import StoreError
from memloft.store import files
from memloft.store.connection import connect
from memloft.store.drives import drive_warning
from memloft.store.home import Home


def test_a_store_opens_by_a_network_path_with_characters_that_a_uri_reserves(tmp_path):
    Memloft(home := tmp_path / "50% #1 记忆 a&b=c").close()
    # Both spellings start like a server's name, and lead to the local file.
    remote = Path(f"\\\\?\\{home}" if os.name == "nt" else f"/{home}")
    with closing(connect(remote / "memloft.db", (home / "key.bin").read_bytes())) as db:
        assert db.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0]


def test_a_synced_home_is_told_when_the_store_is_made_and_by_doctor(tmp_path, caplog):
    (tmp_path / ".stfolder").mkdir()
    Memloft(tmp_path / "deep/home").close()
    assert "synced folder (Syncthing)" in caplog.text
    assert any("key is uploaded" in remark for remark in Recovery(tmp_path / "deep/home").doctor().remarks)


def test_onedrive_and_icloud_are_known_and_their_neighbours_are_not(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("OneDrive", str(tmp_path / "OneDrive"))
    monkeypatch.setenv("MEMLOFT_KEY_FILE", str(tmp_path / "key.bin"))
    assert drive_warning(Home.locate("~/OneDrive/文档/memloft")).arguments["service"] == "OneDrive"
    assert drive_warning(Home.locate("~/Library/Mobile Documents/memloft")).code == "store.synced"
    assert drive_warning(Home.locate("~/OneDrive notes")) is None


@pytest.mark.parametrize(
    ("source", "is_remote"),
    [("nas:/export/home", True), ("//li@nas/home", True), ("/dev/disk3s5", False), ("overlay", False)],
)
def test_a_network_drive_is_told(tmp_path, monkeypatch, source, is_remote):
    table = f"Filesystem 512-blocks Used Available Capacity Mounted on\n{source} 9 3 6 33% /mnt/a:b\n"
    monkeypatch.setattr(
        subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 0, table.encode())
    )
    folder = r"\\nas\share" if os.name == "nt" and is_remote else tmp_path
    monkeypatch.setattr(Path, "resolve", lambda path: path)  # It would look for that server.
    assert bool(drive_warning(Home.locate(folder))) == is_remote


def test_a_file_that_is_open_for_a_moment_is_still_replaced(tmp_path):
    files.write_whole(path := tmp_path / "key.bin", b"old")
    with path.open("rb") as scanner:
        threading.Timer(0.2, scanner.close).start()
        files.write_whole(path, b"new")
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_is_not_blamed_on_its_folder(tmp_path, monkeypatch):
    def refuse(source, target):
        error = PermissionError(13, "Access is denied", str(source), None, str(target))
        error.winerror = 5
        raise error

    files.write_whole(path := tmp_path / "key.bin", b"old")
    if os.name != "nt":
        monkeypatch.setattr(Path, "replace", refuse)
    with (
        path.open("rb"),
        pytest.raises(StoreError, match="virus scanner"),
        files.explained_file_failures("write", path),
    ):
        files.write_whole(path, b"new")
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("key.bin", b"old")]
