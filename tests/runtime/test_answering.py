"""Recall and search only have to read. The lock is held until they have answered, so a wait would fail them."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from memloft import Memloft
from support.inside import engine_of
from support.outside import RpcError, Served, eventually, run, write

CAT, ASKING = "My cat is called Marzipanko", "What is my cat called?"
SALARY = "My salary at Quillon is 91,400 a year."
HOLDER = """
import sys
from memloft.backups.take import open_store
from memloft.store.home import Home
with open_store(Home.locate(sys.argv[1])).write():
    print(flush=True)
    sys.stdin.read()
"""


@contextmanager
def locked(home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, home], **pipes) as holder:
        assert holder.stdout.readline()
        yield
        assert holder.poll() is None


def limit_files(size, process=0):
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of files")
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit another process")
    hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.prlimit(process, resource.RLIMIT_FSIZE, (hard if size is None else size, hard))


@pytest.fixture
def stored(home, vault):
    write(vault, "ferry.md", "The ferry to Ulvsund leaves at seven.")
    write(vault, "pay.secret.md", SALARY)
    with Memloft(home) as loft:
        loft.notes.add(vault)
        loft.save("我的自行车是一辆绿色的小布")
        loft.save(CAT)
    return home


def logged(home):
    with Memloft(home) as loft:
        return loft.sql("SELECT count(*) FROM recall_items").rows[0][0]


def converse(served):
    """Leaves one memory in the conversation's context."""

    def recall():
        return served.call("recall", prompt=ASKING, session="s")

    first = recall()
    assert CAT in first["text"] and recall()["text"] == ""
    served.call("retract", id=first["id"])
    assert CAT in recall()["text"] and recall()["text"] == ""
    served.call("compacted", session="s")
    assert CAT in recall()["text"] and recall()["text"] == ""
    found = served.call("tool", name="memory_search", arguments={"query": "自行车"}, session="t")
    assert "小布" in found["hits"][0]["text"]
    assert served.call("recall", prompt="我的自行车是什么颜色的？", session="t")["text"] == ""


def test_a_server_that_starts_under_anothers_lock_answers_and_logs_afterwards(stored, vault, tmp_path):
    write(vault, "new.md", "Not yet indexed.")
    write(tmp_path, "project/plan.md", "Not yet entered.")
    with locked(stored):
        served = Served(stored, {"roots": [str(tmp_path / "project")]})
        with pytest.raises(RpcError, match="locked"):
            served.call("capture", role="user", text="I live in Bergen", session="u", waitMs=10)
        converse(served)
        assert logged(stored) == 0
    with served:
        eventually(lambda: logged(stored) == 3)
        assert served.call("recall", prompt=ASKING, session="s")["text"] == ""


def test_a_server_answers_while_no_file_can_grow_and_logs_afterwards(stored):
    with Served(stored) as served:
        served.call("search", query="ferry")
        limit_files(0, served.process.pid)
        converse(served)
        limit_files(None, served.process.pid)
        eventually(lambda: logged(stored) == 3)


def test_a_server_that_starts_without_room_answers_and_saves_once_there_is_some(stored):
    limit_files(None)
    with Served(stored, preexec_fn=lambda: limit_files(0), stderr=subprocess.DEVNULL) as served:
        converse(served)
        with pytest.raises(RpcError, match="full"):
            served.call("save", text="The harbour closes in winter")
        limit_files(None, served.process.pid)
        served.call("save", text="The harbour closes in winter")
        assert logged(stored) == 3


def test_a_one_shot_search_answers_under_a_lock_and_says_what_it_lacks(stored, vault, tmp_path):
    write(vault, "new.md", "The ferry is late.")
    with locked(stored):
        done = run(stored, "search", "ferry", "--notes", tmp_path)
        assert "Ulvsund" in done.stdout and "may be missing" in done.stderr
    assert "is late" in run(stored, "search", "ferry").stdout


def test_a_store_that_was_never_searched_answers_under_a_lock(home):
    run(home, "save", CAT)
    with locked(home), Memloft(home) as loft:
        assert CAT in loft.recall(ASKING, session="s").text


def test_without_room_a_search_reads_what_a_killed_process_left_in_the_wal(stored):
    limit_files(None)
    with Served(stored) as served:
        served.call("save", text="The harbour closes in winter")
        served.process.kill()
    done = run(stored, "search", "harbour", "--json", preexec_fn=lambda: limit_files(0))
    assert "winter" in json.loads(done.stdout)["hits"][0]["text"]


def test_a_read_only_store_gives_a_conversation_each_memory_once(stored, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode, real=os.access: mode != os.W_OK and real(path, mode))
    with Memloft(stored) as loft:
        assert not loft.status().writable
        assert [CAT in loft.recall(ASKING, session=s).text for s in "aab"] == [True, False, True]


@pytest.mark.parametrize("recalled_under_lock", [True, False])
def test_a_retraction_holds_on_either_side_of_the_lock(stored, recalled_under_lock):
    with Memloft(stored) as loft:
        if recalled_under_lock:
            with locked(stored):
                first = loft.recall(ASKING, session="s")
            loft.save("The harbour closes in winter")
            assert logged(stored) == 1
        else:
            first = loft.recall(ASKING, session="s")
        with locked(stored):
            engine_of(loft).recall_log.retract(first.id)
            assert CAT in loft.recall(ASKING, session="s").text
    assert logged(stored) == 1


def test_a_secret_note_is_shown_to_a_conversation_only_once_its_turn_is_sealed(stored):
    with Memloft(stored) as loft:
        with locked(stored):
            withheld = loft.search("salary Quillon", session="s")
            assert withheld.hits == [] and "Secret notes are left out" in withheld.notes[-1]
            assert loft.search("salary Quillon").hits[0].text == SALARY
        assert loft.search("salary Quillon", session="s").hits[0].text == SALARY
    with Memloft(stored) as other:
        assert other.capture("Quillon pays you 91,400 a year.", session="s", role="assistant") is None


def test_a_memory_forgotten_before_its_recall_was_logged_is_not_captured_from_the_reply(stored):
    with Memloft(stored) as loft, Memloft(stored) as other:
        with locked(stored):
            (hit,) = loft.recall(ASKING, session="s").hits
        other.forget(hit.id)
        reply = "Marzipanko is the name of your cat, and a fine name for a ginger tom."
        assert loft.capture(reply, session="s", role="assistant") is None
    assert logged(stored) == 0
