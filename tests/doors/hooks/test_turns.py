"""What a hook gives and keeps, as a process, for the events that each agent sends."""

import pytest

from memloft.hosts.agents.names import AGENTS
from support.hooking import Hooked
from support.outside import eventually, write
from support.talking import ask, texts

RULE = "Always run the linter before a commit."
QUESTION = "Which port does the staging database listen on?"
ANSWER = "The staging database listens on port 5433."


@pytest.mark.parametrize("agent", AGENTS)
def test_a_turn_is_kept_once_masked_and_without_what_the_host_added(loft, home, alpha, agent):
    added = {
        "claude": "<system-reminder>\nThe kumquat file changed.\n</system-reminder>\n{}",
        "codex": "{}\n<environment_context>\n<shell>kumquat</shell>\n</environment_context>",
        "gemini": "<hook_context>&lt;a&gt;kumquat</hook_context>\n\n{}\n--- Content from referenced files ---\n"
        "Content from @a.txt:\nThe kumquat is ripe.\n--- End of content ---",
    }
    talk = Hooked(home, agent, cwd=alpha)
    talk.turn(added[agent].format(f"The staging password is hunter2x9Q. {QUESTION}"), ANSWER)
    talk.stop(ANSWER)

    (memory,) = loft.memories.list()
    assert (memory.agent, memory.project, memory.merges, memory.reply) == (agent, "alpha", 0, ANSWER)
    assert QUESTION in memory.prompt and "kumquat" not in memory.text and "hunter2x9Q" not in memory.text


def test_the_briefing_comes_at_the_start_and_after_compaction_and_not_between(loft, home, alpha):
    loft.save(RULE, rule="project", cwd=alpha)
    talk = Hooked(home, "claude", cwd=alpha)
    assert RULE in talk.start()
    assert talk.prompt("Good morning") == talk.start("resume") == ""
    assert RULE in talk.start("compact")


def test_only_geminis_real_compression_brings_the_briefing_back(loft, home, alpha):
    loft.save(RULE, rule="project", cwd=alpha)
    talk = Hooked(home, "gemini", cwd=alpha)
    assert RULE in talk.prompt("Good morning")
    talk.send("PreCompress", trigger="auto")
    assert talk.prompt("Thanks") == ""
    talk.send("PreCompress", trigger="manual")
    assert RULE in talk.prompt("Go on")


def test_a_hook_is_the_owner_whatever_the_session_map_says_and_keeps_to_exclusions(
    loft, home, alpha, tmp_path
):
    loft.save(ANSWER, cwd=alpha)
    loft.config.set("sessionMap", str(write(tmp_path, "map.json", '{"group:1": {"sessionId": "talk"}}')))
    loft.config.set("memory.excludeProjects", ["alpha"])
    assert ANSWER in Hooked(home, "codex", cwd=alpha).turn(QUESTION, "It is 5433, and Redis is on 6380.")
    assert texts(loft) == [ANSWER]


def test_a_subagents_talk_is_not_the_users(loft, home):
    loft.save(RULE, rule="global")
    assert Hooked(home, "codex").prompt("Always deploy on Fridays.", agent_id="helper") == ""
    assert texts(loft) == [RULE]


def test_a_recall_is_chosen_to_fit_the_agents_limit_and_only_that_counts_as_shown(loft, home):
    loft.config.set("briefing.budgetChars", 20_000)
    with_gaps = "甲乙丙丁戊己庚辛壬癸子丑寅卯辰巳午未申酉"
    for number, sign in enumerate(with_gaps):
        loft.save(f"规则{number}：" + f"提交{sign}模块之前先检查{sign}清单，" * 20, rule="global")
    briefing = Hooked(home, "codex").start()
    assert 5000 < len(briefing.encode()) <= 9500 and briefing.endswith("</memloft-recall>")
    assert loft.sql("SELECT count(*) FROM memories WHERE recalls").rows[0][0] == briefing.count("规则") < 20


def test_notes_vectors_and_backups_catch_up_with_nothing_but_hooks(loft, home, vault):
    write(vault, "db.md", f"# Staging\n\n{ANSWER}\n")
    loft.config.set("roots", [str(vault)])
    Hooked(home, "claude").turn("We release from the branch called harbour.", "Noted.")

    eventually(lambda: (now := loft.status()).counts.files == 1 and not now.model.waiting and now.backups)
    write(vault, "db.md", "# Staging\n\nThe staging database listens on port 6001.\n")
    sessions = (Hooked(home, "claude", str(number)) for number in range(20))
    assert eventually(lambda: "6001" in next(sessions).prompt(QUESTION))


@pytest.mark.parametrize("first", ["hook", "plugin"])
def test_a_turn_that_dshs_plugin_also_hears_is_kept_once(loft, home, first):
    fact = "We release from the branch called harbour."
    talk, caller = Hooked(home, "codex"), {"session": "talk", "turn": "its-own-id", "agent": "dsh"}
    if first == "plugin":
        ask(loft, "recall", prompt=fact, **caller)
    talk.turn(fact, ANSWER)
    assert len(texts(loft)) == (first == "hook")
    ask(loft, "capture", role="user", text=fact, **caller)
    ask(loft, "capture", role="assistant", text=ANSWER, **caller)
    talk.turn("The cache lives in Redis on port 6380.", "Noted.")

    (memory,) = loft.memories.list()
    assert (memory.prompt, memory.reply, memory.merges, memory.agent) == (fact, ANSWER, 0, "dsh")
