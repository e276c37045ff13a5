"""`memloft plugin install` on the real host, with neither pnpm nor memloft on PATH."""

import json
import os
import shutil
import subprocess
from contextlib import closing

import pytest

from hosts.dsh.dsh import REPOSITORY, Installation
from hosts.dsh.scripted_model import Call
from support.outside import MEMLOFT, write

QUESTION = "Which port does our Kestrel staging server listen on?"


@pytest.fixture
def dsh(tmp_path):
    (tmp_path / "bin").mkdir()
    with closing(Installation(tmp_path, "headless", spec=None, path=str(tmp_path / "bin"))) as installation:
        plugin(installation, "install")
        yield installation


def plugin(dsh, action):
    command = [*MEMLOFT, "plugin", action, "--profile", "headless", "--json"]
    return json.loads(subprocess.check_output(command, env=dsh.env))


def test_the_copy_runs_this_engine_and_the_store_outlives_it(dsh):
    # Neither a project's own memloft.py nor another memloft on PATH may stand in for the engine.
    (dsh.workspace("work") / "memloft.py").write_text("raise SystemExit('a project file was run')")
    other = dsh.workspace("bin") / "memloft"
    other.write_text("#!/bin/sh\necho another engine was run >&2\n")
    other.chmod(0o755)
    # The harness has written a config row of the user's own, which replaces the bundle's.
    save = Call("memory", {"action": "save", "text": "Our Kestrel staging server listens on port 48213."})
    assert dsh.headless("work", "Remember the port.", save, "Done.").tool_result.startswith("Saved")

    assert plugin(dsh, "uninstall")["outcome"] == "removed"
    without = dsh.headless("work", QUESTION, "No idea.")
    assert "memory_search" not in without.sent and "48213" not in without.sent
    assert without.answer.strip() == "No idea."

    assert [plugin(dsh, "install")["outcome"] for _ in range(2)] == ["installed", "unchanged"]
    assert "48213" in dsh.headless("elsewhere", QUESTION).sent


def test_memory_still_works_after_pnpm_adds_another_plugin(dsh):
    path = os.pathsep.join([str(REPOSITORY / "node_modules" / ".bin"), os.environ["PATH"]])
    if not shutil.which("pnpm", path=path):
        pytest.skip("needs pnpm: run npm install")
    other = write(dsh.workspace("other"), "package.json", '{"name": "other", "version": "1.0.0"}').parent
    dsh._dsh("plugin", "--profile", "headless", "add", f"file:{other}", cwd=dsh.folder, PATH=path)
    turn = dsh.headless("work", "Look it up.", Call("memory_search", {"query": "port"}), "No luck.")
    assert turn.tool_result.startswith("No hits.")


def test_an_engine_that_has_gone_is_named_with_the_repair(dsh):
    record = dsh.dsh_home / "profiles/headless/node_modules/dsh-memloft/engine.json"
    record.write_text(json.dumps({"command": [str(dsh.folder / "deleted-venv" / "python")]}))
    turn = dsh.headless("work", "Look it up.", Call("memory_search", {"query": "port"}), "No luck.")
    assert turn.answer.strip() == "No luck."
    assert "deleted-venv" in turn.tool_result and "memloft plugin install" in turn.tool_result
