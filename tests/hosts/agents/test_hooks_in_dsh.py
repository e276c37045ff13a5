"""DSH, with memloft's plugin, may also run another agent's hook files."""

import json
from contextlib import closing
from pathlib import Path

from hosts.dsh.dsh import Installation
from support.hooking import Hooked
from support.outside import run

FACT = "The staging database listens on port 5433."
QUESTION = "Which port does the staging database listen on?"


def test_a_hook_leaves_a_session_to_the_plugin_before_the_store_has_heard_of_it(
    loft, home, tmp_path, monkeypatch
):
    with closing(Installation(tmp_path, "headless")) as dsh:
        log, patch = tmp_path / "witnessed.json", dsh.dsh_home / "cordis.patch.yml"
        witness = {"id": "witness", "name": str(Path(__file__).with_name("hook-witness.js"))}
        row = {"insert": [{**witness, "config": {"log": str(log)}}]}
        patch.write_text(json.dumps([*json.loads(patch.read_text()), row]))
        dsh.headless("work", "We release from the branch called harbour.")
        assert [memory["agent"] for memory in json.loads(run(dsh.store, "list", "--json").stdout)] == ["dsh"]
    session, environment = json.loads(log.read_text())
    for name, value in environment.items():
        monkeypatch.setenv(name, value)

    loft.save(FACT)
    assert Hooked(home, "claude", session).prompt(QUESTION) == ""
    assert FACT in Hooked(home, "claude", "an agent that DSH's model started").prompt(QUESTION)
