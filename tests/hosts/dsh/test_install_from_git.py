"""The whole install as a user does it: a git URL, no memloft on PATH, and pip fetching the dependencies."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from hosts.dsh.dsh import REPOSITORY, Installation, processes, wait_for


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="needs a git checkout")
def test_the_plugin_installs_its_own_engine_from_the_last_commit(tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    path = os.pathsep.join([str(programs), os.defpath])
    with closing(Installation(tmp_path, "headless", f"git+{REPOSITORY.as_uri()}", path)) as dsh:
        # pip's own settings and cache are in the real home.
        dsh.env["HOME"] = str(Path.home())
        (dsh.workspace("notes") / "a.md").write_text("Our Kestrel staging server listens on port 48213.")
        dsh.configure(roots=[str(dsh.workspace("notes"))])
        bundle = dsh.dsh_home / "profiles" / "headless" / "node_modules" / "dsh-memloft"
        shipped = sorted(bundle.rglob("*"))

        first = dsh.headless("work", "Hello.", "Hi.")
        assert first.answer.strip() == "Hi."
        assert "being installed" in first.stderr

        # That host has exited; the installation goes on without it.
        log = dsh.store / "engine-install.log"
        wait_for(lambda: not processes(str(bundle.resolve())), seconds=900)
        if "No matching distribution found for setuptools" in log.read_text():
            pytest.skip("needs a package index")
        assert (dsh.store / "engine" / "memloft-sources").exists(), log.read_text()

        assert "48213" in dsh.headless("work", "Which port does our Kestrel staging server listen on?").sent
        assert sorted(bundle.rglob("*")) == shipped
        program = dsh.store / "engine" / "bin" / "memloft"
        assert "48213" in subprocess.check_output(
            [program, "search", "Kestrel", "--notes", dsh.workspace("notes"), "--home", dsh.store], text=True
        )
