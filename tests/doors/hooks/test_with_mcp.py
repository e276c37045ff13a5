"""The MCP server beside an agent's hooks, and without them."""

import pytest

from memloft.doors.mcp.toolbox import Toolbox
from memloft.hosts.agents.findings import has_working_hooks
from memloft.hosts.agents.names import AGENTS
from memloft.store.home import Home
from support.hooking import Hooked
from support.outside import run

RULE = "use pnpm, not npm"


def saving(text):
    return {"action": "save", "text": text, "rule": "project"}


def rules(loft):
    return {memory.text: (memory.rule, memory.session) for memory in loft.memories.list() if memory.rule}


def test_a_call_joins_the_conversation_that_announced_it_and_no_other(loft, home, alpha):
    toolbox = Toolbox(loft, "owner", "/")
    one, two = Hooked(home, "gemini", "one", alpha), Hooked(home, "gemini", "two", alpha)
    one.prompt(f"Install the packages, and {RULE}")
    two.prompt("Fix the header, and keep lines short")
    one.tool(saving(RULE))
    two.tool(saving("deploy on Fridays"), agent_id="helper")

    for text in ("deploy on Fridays", "keep lines short", RULE):
        toolbox.call("memory", saving(text), "gemini-cli-mcp-client")

    found = rules(loft)
    assert (found[RULE], found["deploy on Fridays"]) == (("standing", "one"), ("suggested", "two"))
    assert found["keep lines short"][0] == "suggested" and found["keep lines short"][1].startswith("mcp-")
    assert loft.claim_call("gemini", saving(RULE)) is None


@pytest.mark.parametrize("saved", ["From now on, write comments in French.", "write comments in French"])
def test_a_rule_that_both_the_prompt_and_the_model_made_is_one_rule(loft, home, alpha, saved):
    talk = Hooked(home, "claude", cwd=alpha)
    talk.prompt("From now on, write comments in French.")
    talk.tool(saving(saved))
    talk.stop("OK")  # which waits for the prompt's capture
    Toolbox(loft, "owner", "/").call("memory", saving(saved), "claude-code")
    assert list(rules(loft).values()) == [("standing", "talk")]


def test_a_guests_server_or_another_client_never_joins_the_owners_conversation(loft, alpha):
    loft.save("The vault's code name is Kestrel.")
    search = {"query": "Kestrel"}
    loft.conversation("talk", agent="codex").announce_call(search)
    assert "vault" not in Toolbox(loft, "guest", alpha).call("memory_search", search, "codex-mcp-client").text
    Toolbox(loft, "owner", alpha).call("memory_search", search, "cursor")
    assert loft.claim_call("codex", search)


def test_forgetting_reaches_the_marks_of_calls_that_never_came(loft):
    uid = loft.save(RULE).id
    loft.conversation("talk", agent="codex").announce_call(saving(RULE))
    loft.forget(uid)
    assert loft.claim_call("codex", saving(RULE)) is None


def test_without_hooks_the_owners_instructions_hold_as_much_of_the_briefing_as_clients_pass_on(loft, alpha):
    loft.config.set("briefing.budgetChars", 20_000)
    for number in range(60):
        loft.save(
            f"Name the branch of ticket {number} after its title, in lower case.", rule="project", cwd=alpha
        )
    guidance = Toolbox(loft, "owner", alpha).guidance
    assert "after its title" in guidance and guidance.endswith("</memloft-recall>") and len(guidance) < 4096
    for toolbox in (Toolbox(loft, "guest", alpha), Toolbox(loft, "owner", alpha, has_hooks=True)):
        assert "after its title" not in toolbox.guidance


def test_hooks_that_await_trust_are_not_relied_on_for_the_briefing(home):
    for agent in ("claude", "codex"):
        run(home, "connect", agent)
    assert [name for name, agent in AGENTS.items() if has_working_hooks(Home.locate(home), agent)] == [
        "claude"
    ]
