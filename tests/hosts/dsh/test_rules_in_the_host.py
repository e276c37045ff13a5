"""Rules, the last conversation and reversals, as the model in the real host sees them, in two repositories."""

import re
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from hosts.dsh.dsh import Installation
from hosts.dsh.scripted_model import Call
from memloft import Memloft
from memloft.text.talk import OPENING
from support.outside import repository

RULE = "use pnpm here, not npm"


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with closing(Installation(tmp_path_factory.mktemp("rules"), "sdk")) as installation:
        folders = {name: repository(installation.folder / name) for name in ("shop", "blog")}
        with Memloft(installation.store) as loft:
            yesterday = {"session": "old", "cwd": folders["blog"], "time": datetime.now() - timedelta(1)}
            loft.capture("Move the feed exporter to streams", role="user", **yesterday)
            loft.capture("Half done: `AtomWriter` still buffers its entries.", role="assistant", **yesterday)
        with installation.running("shop") as shop, installation.running("blog") as blog:
            # Asked here, since any other test's talk would become the last conversation.
            yield shop, blog, [host.turn(f"resume-{id(host)}", "continue") for host in (shop, blog)]


def recalled(turn):
    """The message that the plugin added to this turn, if it added one."""
    texts = turn.requests[0].texts
    return "".join(text for text in texts if text.startswith(OPENING))


def stored(host, session):
    assert "not stored yet" not in host.command(session, "/memory")["text"]


def test_continue_finds_yesterdays_work_in_its_own_repository(hosts):
    in_shop, in_blog = hosts[2]
    assert "AtomWriter" in recalled(in_blog)
    assert "AtomWriter" not in in_shop.sent


def test_a_rule_opens_the_next_conversation_in_its_repository_until_it_is_withdrawn(hosts):
    shop, blog, _ = hosts
    saves = [
        Call("memory", {"action": "save", "text": t, "rule": "project"}) for t in (RULE, "trust the mirror")
    ]
    turn = shop.turn("giving", f"Add the date picker, and {RULE}.", *saves, "Added `react-day-picker`.")
    given, invented = turn.requests[-1].tool_results
    assert "standing rule for the project shop" in given and "only as a suggestion" in invented
    stored(shop, "giving")

    def rules_given(turn):
        return "".join(re.findall(r"standing instructions.*\n((?:- .*\n)+)", recalled(turn)))

    briefed = rules_given(shop.turn("next", "Tidy the footer."))
    assert RULE in briefed and "mirror" not in briefed
    assert RULE not in blog.turn("elsewhere", "Tidy the footer.").sent
    # Naming what only the other project has may recall its talk as background, but never as a rule.
    assert rules_given(blog.turn("naming", "Should I use pnpm or npm for the footer?")) == ""

    assert rules_given(shop.turn("next", "Now the header.")) == briefed  # it is still there, and only once
    assert shop.command("next", "/compact")["kind"] == "success"
    assert rules_given(shop.turn("next", "Now the sidebar.")) == briefed

    withdrawal = Call("memory", {"action": "withdraw", "id": re.search(r"#\w+", briefed)[0]})
    assert "Withdrew" in shop.turn("next", "Drop that rule.", withdrawal).tool_result
    assert RULE not in shop.turn("after", "Do I use pnpm or npm?").sent


def test_the_command_adds_a_rule_for_every_repository(hosts):
    shop, blog, _ = hosts
    shop.turn("typing", "Hello.")
    id = re.search(r"#\w+", shop.command("typing", "/memory 全局规则 回答尽量简短")["text"])[0]
    assert "回答尽量简短" in recalled(blog.turn("briefly", "Hello again."))
    assert shop.command("typing", f"/memory drop {id}")["kind"] == "success"


def test_a_reversed_decision_arrives_with_its_reversal(hosts):
    shop = hosts[0]
    shop.turn("deciding", "let's use zustand as the state library", "The cart store uses zustand.")
    shop.turn("deciding", "hmm actually scrap zustand, jotai fits better", "The cart is made of jotai atoms.")
    shop.turn("between", "Why is the invoice total off by a cent?", "`sumLines` rounds each line.")
    shop.turn("between", "Round only the invoice total", "`sumLines` rounds once, after adding up.")
    stored(shop, "between")
    text = recalled(shop.turn("asking", "which state library do we use?"))
    assert -1 < text.find("let's use zustand") < text.find("jotai fits better")
