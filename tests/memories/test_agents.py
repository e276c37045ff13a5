"""A memory records the agent that it came from."""

import io

import pytest

from memloft import InputError
from support.outside import run
from support.talking import ask

FACT = "The staging database listens on port 5433."


def test_each_origin_keeps_its_agent_in_every_view_and_through_an_export(loft, other_loft, home):
    uid = ask(loft, "capture", session="a", agent="codex", role="user", text=FACT)["id"]
    loft.conversation("b", agent="gemini").capture(FACT, role="user")

    other_loft.import_stream(io.BytesIO("".join(loft.export()).encode()))
    for store in (loft, other_loft):
        (memory,) = store.memories.list()
        assert (memory.agent, [origin.agent for origin in memory.origins]) == ("codex", ["codex", "gemini"])
    assert [row[0] for row in loft.sql("SELECT agent FROM origins").rows] == ["codex", "gemini"]
    shown = run(home, "show", uid).stdout
    assert "agent         codex" in shown and "in the conversation b (gemini)" in shown


def test_a_name_too_long_for_an_export_is_refused(loft):
    with pytest.raises(InputError, match="agent's name"):
        loft.conversation("a", agent="x" * 61)
