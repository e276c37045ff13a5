"""Hosts that live for one turn, are killed, or have no working engine."""

import os
import signal
import subprocess
from contextlib import closing

import pytest

from hosts.dsh.dsh import Installation, wait_for
from hosts.dsh.scripted_model import Call


@pytest.fixture
def headless(tmp_path):
    with closing(Installation(tmp_path, "headless")) as installation:
        yield installation


def test_a_host_that_exits_at_once_stores_its_turn_and_leaves_no_engine(headless):
    told = headless.headless("one", "Our Petrel build machine is called anvil-62.", "Good to know.")
    assert told.answer.strip() == "Good to know."
    assert "key.bin" in told.stderr
    assert headless.engines() == []
    assert "anvil-62" in headless.headless("two", "What is our Petrel build machine called?").sent


@pytest.mark.parametrize(
    ("config", "cause"),
    [({"command": "no-such-memloft"}, "no-such-memloft"), ({"recall": {"limit": "many"}}, "limit")],
    ids=["missing engine", "bad setting"],
)
def test_an_engine_that_cannot_work_fails_no_turn_and_the_cause_is_told(headless, config, cause):
    headless.configure(**config)
    turn = headless.headless("one", "Look it up.", Call("memory_search", {"query": "port"}), "No luck.")
    assert turn.answer.strip() == "No luck."
    assert cause in turn.stderr
    assert turn.tool_result.startswith("Error") and cause in turn.tool_result


def test_a_killed_host_leaves_no_engine(tmp_path):
    with closing(Installation(tmp_path, "sdk")) as installation, installation.running("one") as host:
        host.turn("s", "Hello.")
        [engine] = installation.engines()
        host_process = int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(engine)]))
        os.kill(host_process, signal.SIGKILL)
        wait_for(lambda: installation.engines() == [])
