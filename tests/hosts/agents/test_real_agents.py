"""What `memloft connect` sets up, in the real programs."""

from contextlib import ExitStack, closing

import pytest

from hosts.agents.programs import Claude, Codex, Gemini
from hosts.dsh.dsh import Installation
from hosts.dsh.scripted_model import Call
from memloft import Memloft

RULE = "keep each commit under two hundred lines"


def save(text, **options):
    return Call("memory", {"action": "save", "text": text, **options})


@pytest.fixture
def start(tmp_path, alpha):
    with ExitStack() as programs:
        yield lambda kind, store: programs.enter_context(closing(kind(tmp_path, store, alpha)))


def test_what_one_agent_is_told_reaches_the_others_and_dsh(start, tmp_path):

    with closing(Installation(tmp_path, "headless")) as dsh, Memloft(dsh.store) as loft:
        claude, codex, gemini = (start(kind, dsh.store) for kind in (Claude, Codex, Gemini))

        steps = [save(RULE, rule="project"), "Staging listens on port 5433."]
        claude.turn(f"Find the staging database's port, and {RULE}", *steps, tools=True)
        steps = [save("The CI runner is called Otter."), "发布分支叫 harbour，每周四合并。"]
        sent = codex.turn("我们的发布分支叫什么？", *steps, tools=True)
        assert "5433" in sent and RULE in sent
        steps = [save("The designer prefers teal."), "Invoices go to the bucket cold-ledger."]
        assert "harbour" in gemini.turn("Where do the invoices get archived?", *steps, tools=True)
        assert "cold-ledger" in claude.turn("Which bucket are the invoices archived in?")
        assert "5433" in dsh.headless("alpha", "Which port does the staging database listen on?").sent

        memories = loft.memories.list()
        for agent in ("claude", "codex", "gemini"):
            kept = [memory for memory in memories if memory.agent == agent]
            assert {"captured", "saved"} == {memory.kind for memory in kept}, agent
            (saved,) = (memory for memory in kept if memory.kind == "saved")
            assert saved.session in {memory.session for memory in kept if memory.kind == "captured"}
        assert [memory.text for memory in memories if memory.rule == "standing"] == [RULE]
        assert not any("memloft-recall" in memory.text for memory in memories)
        assert [finding for finding in loft.doctor().findings if finding.check == "agents"] == []


def test_claude_is_briefed_once_and_again_after_compaction(start, loft, home, alpha):
    loft.save(RULE, rule="project", cwd=alpha)
    claude = start(Claude, home)
    assert claude.turn("Good morning", tools=True).count(RULE) == 1
    claude.turn("/compact", resume=True)
    assert claude.turn("Go on", resume=True).count(RULE) == 1


def test_codex_passes_on_the_longest_briefing_whole_and_is_briefed_again_after_compaction(start, loft, home):
    loft.config.set("briefing.budgetChars", 20_000)
    for number, sign in enumerate("甲乙丙丁戊己庚辛壬癸子丑寅卯辰巳午未申酉"):
        loft.save(f"第{number}条：" + f"提交{sign}模块之前先检查{sign}清单，" * 20, rule="global")
    codex = start(Codex, home)
    codex.tokens_used = 150_000
    sent = codex.turn("Good morning")
    shown = loft.sql("SELECT text FROM memories WHERE recalls").rows
    assert len(shown) > 5 and all(text in sent for (text,) in shown)
    sent = codex.turn("Go on", "A summary.", resume=True)
    assert "A summary." in sent and all(sent.count(text) == 1 for (text,) in shown)


def test_gemini_is_briefed_again_after_it_has_compressed_the_conversation_by_itself(start, loft, home, alpha):
    loft.save(RULE, rule="project", cwd=alpha)
    gemini = start(Gemini, home)
    assert gemini.turn(f"Count these: {list(range(2000))}").count(RULE) == 1
    gemini.tokens_used = 900_000
    sent = gemini.turn("Go on", Call("absent", {}), "A summary.", "A summary.", "OK", resume=True)
    assert "A summary." in sent and RULE not in sent
    assert gemini.turn("And then?", resume=True).count(RULE) == 1
