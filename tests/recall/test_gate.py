"""Whether anything is injected at all."""

import random

import pytest

from memloft import Memloft
from memloft.recall import gate
from memloft.text.prompts import MAX_PROSE_CHARS, prose_of
from support.outside import write

PLAIN_QUESTIONS = [
    ("周会是每周一上午10点", "周会什么时候开？"),
    ("The port is 9090", "what is the port?"),
    ("我对花生过敏", "What am I allergic to?"),
    ("I am allergic to peanuts", "我对什么过敏？"),
    ("The staging database listens on 5433", "staging database port"),
    ("项目 Atlas 使用 PostgreSQL 16", "Atlas 用的什么数据库"),
    ("The wifi router is in the hallway closet", "where is the router?"),
]
NEEDLESS = [
    "write a haiku about autumn",
    "帮我把这个函数改成异步的",
    "what is the capital of France",
    "fix the failing test in this file",
    "Explain how a database index works",
    "好的，谢谢",
]
ORDINARY_WORDS = """function test file index write failing works capital database autumn server build cache user
page query table review branch window garden river letter number market engine paper music travel winter"""
LOG = "\n".join(
    f"2025-03-05 10:00:{n:02} ERROR [pool-{n}] staging database listens: socket 5433 closed"
    for n in range(40)
)


def recalled(loft, prompt):
    return [hit.text for hit in loft.recall(prompt, session=prompt).hits]


@pytest.mark.parametrize("as_note", [False, True])
@pytest.mark.parametrize(("fact", "question"), PLAIN_QUESTIONS)
def test_a_store_of_one_answers_a_plain_question_and_nothing_else(loft, vault, fact, question, as_note):
    if as_note:
        write(vault, "a.md", fact)
        loft.notes.add(vault)
    else:
        loft.save(fact)
    assert recalled(loft, question) == [fact]
    assert [prompt for prompt in NEEDLESS if recalled(loft, prompt)] == []


def test_it_holds_among_thousands_of_chunks(loft, vault):
    chance = random.Random(5)
    words = ORDINARY_WORDS.split()
    words += [f"{first}{second}" for first in words for second in ("ora", "ix", "um", "ent", "ary", "oid")]
    for number in range(100):
        paragraphs = (" ".join(chance.sample(words, 12)).capitalize() + "." for _ in range(30))
        write(vault, f"{number}.md", "\n\n".join(f"## {n}\n\n{text}" for n, text in enumerate(paragraphs)))
    write(vault, "home.md", "The wifi router is in the hallway closet")
    loft.notes.add(vault)
    loft.save("我对花生过敏")
    assert recalled(loft, "where is the router?") == ["The wifi router is in the hallway closet"]
    assert recalled(loft, "我对什么过敏？") == ["我对花生过敏"]
    assert [prompt for prompt in NEEDLESS if recalled(loft, prompt)] == []


def test_a_pasted_log_neither_opens_it_nor_hides_the_question(loft):
    loft.save("The staging database listens on 5433")
    loft.save("The wifi router is in the hallway closet")
    assert recalled(loft, f"Tidy up the spacing of these lines:\n{LOG}") == []
    assert recalled(loft, f"{LOG}\nUnrelated: where is my wifi router?") == [
        "The wifi router is in the hallway closet"
    ]


def test_prose_is_what_is_left_of_a_prompt():
    prompt = f"Why does this fail?\n```py\nimport os\n```\n{LOG}\n  at main (a.js:1)\nTypeError: no\n怎么修？"
    assert prose_of(prompt) == "Why does this fail?\n怎么修？"
    assert prose_of("ERROR: disk full") == "ERROR: disk full"
    long = prose_of("begin " + "and so on " * 5000 + "end")
    assert (long[:5], long[-3:], len(long)) == ("begin", "end", MAX_PROSE_CHARS + 1)


def test_one_setting_makes_it_quieter_or_more_eager(home, loft):
    loft.save("The staging database listens on 5433")
    prompts = ["staging database port", "Explain how a database index works"]
    opened = {}
    for eagerness in (0, 0.5, 1):
        with Memloft(home, settings={"recall.eagerness": eagerness}) as tuned:
            decisions = [tuned.explain(prompt).gate for prompt in prompts]
        opened[eagerness] = decisions[0].threshold, sum(decision.open for decision in decisions)
    assert opened[0][0] > opened[0.5][0] > opened[1][0]
    assert opened[0][1] <= opened[0.5][1] == 1 < opened[1][1]


def test_a_shut_gate_says_why(loft):
    loft.save("The staging database listens on 5433")
    decision = loft.explain("Explain how a database index works").gate
    assert not decision.open
    assert "against: the prompt asks for general knowledge" in decision.reasons
    assert loft.explain("kumquats").gate.reasons == ["nothing matches the prompt"]


@pytest.mark.parametrize(
    ("closeness", "lead", "adds"), [(0.3, 0.3, False), (0.8, 0.05, False), (0.7, 0.4, True)]
)
def test_an_unfitted_model_counts_only_when_one_text_is_close_and_clear_of_the_rest(closeness, lead, adds):
    features = {"is close in meaning": closeness, "stands out in meaning": lead}
    assert (sum(gate.contributions({"features": {}}, features).values()) > 0) is adds


def test_a_note_that_shares_the_word_does_not_ride_along_with_the_memory_that_answers(loft, vault):
    write(vault, "a.md", "按张付费的传单员会一人发几十张，这说明人对激励过敏，所以奖励要和最终目的挂钩。")
    loft.notes.add(vault)
    loft.save("用户对花生过敏")
    assert recalled(loft, "What am I allergic to?") == ["用户对花生过敏"]
