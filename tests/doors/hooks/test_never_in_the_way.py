"""A hook exits with 0 whatever happens, and leaves its failure for `doctor`."""

import json
import subprocess

import pytest

from support.hooking import Hooked
from support.outside import MEMLOFT, eventually, run, write
from support.talking import texts

FACT = "The staging database listens on port 5433."
QUESTION = "Which port does the staging database listen on?"
START = json.dumps({"hook_event_name": "SessionStart", "session_id": "talk"})


def problems(loft):
    return [finding.problem for finding in loft.doctor().findings if finding.check == "agents"]


@pytest.mark.parametrize(
    "arguments", [[], ["cursor"], ["claude", "--nonsense"], ["claude", "--deadline", "soon"]]
)
def test_bad_arguments_are_named_and_block_nothing(home, arguments):
    done = run(home, "hook", *arguments, input=START)
    assert done.stderr and not done.stdout and not home.exists()


def test_a_home_that_cannot_be_one_blocks_nothing_while_other_commands_still_fail(tmp_path):
    file = write(tmp_path, "file", "")
    for home in (file, file / "below"):
        done = run(home, "hook", "claude", "--deadline", 120, input=START)
        assert "file" in done.stderr and not done.stdout
    run(file, "search", "hook", code=2)


@pytest.mark.parametrize(
    "event",
    ["", "kumquat", "[1]", "[" * 100_000, '{"hook_event_name": "Stop", "session_id": ["kumquat"]}'],
    ids=["empty", "text", "list", "deep", "mistyped"],
)
def test_a_malformed_event_is_left_for_doctor_without_its_text(loft, home, event):
    assert run(home, "hook", "codex", "--deadline", 120, input=event).stdout == ""
    (problem,) = problems(loft)
    assert "codex" in problem and "not the JSON object" in problem and "kumquat" not in problem


def test_a_failure_stays_until_its_own_step_works(loft, home):
    key = (home / "key.bin").read_bytes()
    talk = Hooked(home, "claude")
    (home / "key.bin").write_bytes(bytes(32))
    assert talk.start() == "" and "key" in talk.last.stderr
    (home / "key.bin").write_bytes(key)
    talk.stop("OK")
    assert "key.bin" in run(home, "doctor", code=1).stdout
    talk.start()
    assert problems(loft) == []


def test_an_event_that_memloft_has_no_use_for_is_no_failure(loft, home):
    assert Hooked(home, "claude").send("Notification", message="Waiting") == ""
    assert problems(loft) == []


def test_an_agent_that_never_closes_stdin_is_not_kept_waiting(home):
    command = [*MEMLOFT, "hook", "claude", "--home", home, "--deadline", "0.2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0 and b"deadline" in hook.stderr.read()


def test_a_recall_that_comes_too_late_is_reported_and_given_again(loft, home):
    loft.save(FACT)
    talk = Hooked(home, "claude", deadline=0)
    assert talk.prompt(QUESTION) == ""
    eventually((home / "locks" / "hook-claude-prompt.failed").exists)
    assert all("deadline" in problem for problem in problems(loft)) and problems(loft)

    talk.deadline = 120
    assert FACT in talk.prompt(QUESTION)
    eventually(lambda: not problems(loft))


def test_while_another_process_writes_a_prompt_is_answered_and_its_turn_is_kept_afterwards(
    loft, engine, home
):
    loft.save(FACT)
    loft.sync()
    talk, reply = Hooked(home, "codex"), "It is 5433, and its replica in Frankfurt is on 7100."
    with engine.store.write():
        assert FACT in talk.prompt(QUESTION)
        talk.deadline = 0.2
        talk.stop(reply)
    eventually(lambda: any(QUESTION in text and "7100" in text for text in texts(loft)))
    eventually(lambda: not problems(loft))


def test_modules_in_the_agents_folder_are_not_run(loft, home, tmp_path):
    write(tmp_path / "repository", "msgspec.py", "raise SystemExit")
    loft.save("Always answer in French.", rule="global")
    run(home, "connect", "claude")
    hooks = json.loads((tmp_path / "claude-home" / "settings.json").read_bytes())["hooks"]
    command = f"{hooks['SessionStart'][0]['hooks'][0]['command']} --deadline 120"
    output = subprocess.check_output(command, shell=True, input=START, text=True, cwd=tmp_path / "repository")
    assert "French" in output
