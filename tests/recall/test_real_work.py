"""What a working conversation is given, beyond single questions about tidy facts."""

from datetime import date, datetime, timedelta

import pytest

from memloft import Memloft
from support.outside import write


@pytest.fixture
def loft(home):
    """Without the briefing, whose last turn would answer for the matches."""
    with Memloft(home, settings={"briefing.enabled": False}) as opened:
        yield opened


def talk(loft, session, cwd, *turns, days_ago=5):
    for number, halves in enumerate(turns):
        when = datetime.now().replace(hour=9) - timedelta(days_ago) + timedelta(seconds=number)
        for role, text in zip(("user", "assistant"), halves, strict=False):
            loft.capture(text, role=role, session=session, cwd=cwd, time=when)


def in_order(text, *words):
    places = [text.find(word) for word in words]
    return -1 not in places and places == sorted(places)


@pytest.mark.parametrize(
    ("first", "second", "question", "values"),
    [
        (
            ("let's use zustand", "Zustand is set up as the state library in `store.ts`."),
            ("hmm actually scrap zustand, jotai fits better", "Replaced it with three atoms."),
            "which state library do we use?",
            ("Zustand", "jotai"),
        ),
        (
            ("超时时间先设成 30 秒", "`HTTP_TIMEOUT` 设为 30。"),
            ("算了，还是 10 秒吧", "好的。"),
            "HTTP_TIMEOUT 现在是多少",
            ("30", "10 秒"),
        ),
        (
            ("How should we cache thumbnails?", "1. On local disk\n2. In Redis\n3. On the CDN\nI'd pick 3."),
            ("go with 2", "Done."),
            "where do we cache thumbnails?",
            ("2. In Redis", "go with 2"),
        ),
        (  # Here the reversal is the better match.
            ("Let's keep the cart sessions in Redis.", "Added a Redis session store in src/cart/session.ts."),
            (
                "On second thought drop Redis, Postgres is one less thing to run.",
                "Moved the sessions to the cart_sessions table.",
            ),
            "where do we store cart sessions?",
            ("keep the cart sessions", "Postgres"),
        ),
    ],
)
def test_a_decision_comes_with_the_turn_that_reversed_it(loft, alpha, first, second, question, values):
    talk(loft, "old", alpha, first, second)
    assert in_order(loft.recall(question, session="new", cwd=alpha).text, *values)


def test_a_value_comes_with_its_change_days_later_in_other_words(loft, alpha):
    talk(
        loft,
        "a",
        alpha,
        ("cache the catalogue for ten minutes", "The catalogue is cached: `CATALOGUE_TTL` is 600."),
        days_ago=9,
    )
    for number, subject in enumerate(["invoices", "avatars", "webhooks", "exports", "sitemaps", "coupons"]):
        talk(
            loft, subject, alpha, (f"Why are {subject} broken?", f"Their handler {number} threw."), days_ago=7
        )
    talk(loft, "b", alpha, ("too much load, make it 45", "`CATALOGUE_TTL` is now 2700."), days_ago=3)
    recalled = loft.recall("how long is the catalogue cached?", session="new", cwd=alpha)
    assert in_order(recalled.text, "600", str(date.today() - timedelta(3)), "2700")


def test_another_projects_memory_needs_its_name_or_a_name_that_only_it_has(loft, alpha, beta):
    talk(loft, "a", alpha, ("in this repo indent with tabs",), ("The zephyrq queue holds 500 jobs",))
    assert loft.recall("what indentation should I use?", session="1", cwd=beta).text == ""
    talk(loft, "b", alpha, ("we install with pnpm here", "The lock file is `pnpm-lock.yaml`."))
    assert loft.recall("should I use pnpm or npm?", session="2", cwd=beta).text == ""
    for session, prompt in enumerate(["how do we indent in alpha?", "how many jobs does zephyrq hold?"]):
        recalled = loft.recall(prompt, session=f"named {session}", cwd=beta)
        assert (recalled.hits[0].project, ", alpha) —" in recalled.text) == ("alpha", True)


def test_commands_come_back_as_they_were_given(loft, alpha):
    commands = "make down\nmake up\nmake seed"
    talk(loft, "a", alpha, ("How do I reset the local database?", f"Run these:\n```sh\n{commands}\n```"))
    assert (
        commands
        in loft.recall("reset the local database, what were the commands?", session="b", cwd=alpha).text
    )


@pytest.mark.parametrize("question", ["what did I do yesterday", "我昨天都干了些啥"])
def test_a_question_about_a_day_gets_its_conversations_and_its_daily_note(loft, alpha, beta, vault, question):
    write(vault, f"{date.today() - timedelta(1)}.md", "Called the plumber about the boiler.")
    write(vault, f"{date.today() - timedelta(1)}.secret.md", "Signed the lease.")
    loft.notes.add(vault)
    talk(loft, "a", alpha, ("Add paging to orders", "Paging uses a cursor."), days_ago=1)
    talk(loft, "b", beta, ("博客为什么慢？", "图片没有压缩。"), days_ago=1)
    talk(loft, "c", alpha, ("Why did invoices double?", "The retry had no key."), days_ago=4)
    text = loft.recall(question, session="new").text
    assert [word in text for word in ("cursor", "压缩", "plumber", "retry", "lease")] == [True] * 3 + [
        False
    ] * 2


def test_turns_of_the_day_asked_about_keep_their_order_when_they_are_also_matches(loft, alpha):
    talk(loft, "a", alpha, ("图片压缩质量设成 80", "已把 IMAGE_QUALITY 设为 80。"), days_ago=6)
    talk(loft, "b", alpha, ("图片太糊了，质量提到 92", "调好了。"), days_ago=3)
    question = f"{date.today() - timedelta(7)} 到 {date.today() - timedelta(2)} 做了什么"
    assert in_order(loft.recall(question, session="new", cwd=alpha).text, "设成 80", "提到 92")


def test_a_date_in_an_order_brings_no_digest(loft, alpha):
    talk(loft, "a", alpha, ("Add paging to orders", "Paging uses a cursor."), days_ago=1)
    assert loft.recall("delete yesterday's screenshots", session="new", cwd=alpha).text == ""


def test_tomorrow_means_the_day_after_it_was_said(loft):
    talk(loft, "a", None, ("I have the visa interview tomorrow",), days_ago=40)
    meant = date.today() - timedelta(39)
    asked = loft.recall("what do I have tomorrow?", session="b").text
    assert not asked or str(meant) in asked
    assert "visa" in loft.search(f"{meant:%B} {meant.day}").hits[0].text


@pytest.mark.parametrize(
    ("said", "order"),
    [
        ("for now skip the e2e tests, CI is down", "run the e2e tests"),
        ("今天先别跑端到端测试，CI 挂了", "跑一下端到端测试"),
    ],
)
def test_what_held_for_the_moment_is_not_recalled_the_next_day(loft, alpha, said, order):
    talk(loft, "a", alpha, (said,), days_ago=1)
    assert loft.recall(order, session="new", cwd=alpha).text == ""


@pytest.mark.parametrize("prompt", ["go with 2", "commit and push", "提交并推送"])
def test_a_routine_order_brings_no_note(loft, vault, prompt):
    write(vault, "go.md", "Set GOPROXY to go with option 2 of the mirror list.")
    write(vault, "publish.md", "The publishing script will commit and push the site. 发布脚本会提交并推送。")
    loft.notes.add(vault)
    assert loft.recall(prompt, session="new").text == ""


def test_what_a_host_or_a_models_reasoning_added_is_not_kept(loft):
    prompt = "<system-reminder>The todo list is empty.</system-reminder>Why is the build slow?"
    talk(loft, "a", None, (prompt, "<think>Perhaps the cache.</think>The linker runs twice."))
    assert [memory.text for memory in loft.memories.list()] == [
        "Q: Why is the build slow?\nA: The linker runs twice."
    ]


def test_a_saved_fact_is_still_recalled_late_in_a_conversation(loft, alpha, vault):
    write(vault, "ops.md", "The Kestrel cluster is restarted on Sundays.")
    loft.notes.add(vault)
    loft.save("The staging database port is 5433", cwd=alpha)
    for number in range(15):
        loft.recall(f"rename variable number {number}", session="long", cwd=alpha)
    assert "5433" in loft.recall("which port does the staging database use?", session="long", cwd=alpha).text
    assert "Sundays" in loft.recall("when is our Kestrel cluster restarted?", session="long", cwd=alpha).text


def test_a_silent_turn_has_a_row_that_says_why(loft, alpha, beta):
    loft.save("The API port is 8080", cwd=alpha)
    for session, cwd, prompt in (
        ("1", alpha, "thanks"),
        ("2", alpha, "write a haiku"),
        ("3", beta, "What is the API port?"),
        *[("4", alpha, "What is the API port?")] * 2,
    ):
        loft.recall(prompt, session=session, cwd=cwd)
    reasons = [why for (why,) in loft.sql("SELECT why_silent FROM prompts").rows]
    expected = ["greeting", "nothing matches", "another project", None, "already been given"]
    assert [
        word if word and word in why else why for word, why in zip(expected, reasons, strict=True)
    ] == expected


@pytest.mark.parametrize("question", ["what do you know about me?", "你对我有哪些了解"])
def test_a_question_about_the_user_gets_what_they_said_about_themselves(loft, alpha, question):
    loft.save("我对花生过敏", cwd=alpha)
    loft.save("The API port is 8080", cwd=alpha)
    talk(loft, "a", None, ("I live in Porto. Suggest a walk.", "Follow the river to Foz."))
    talk(loft, "b", None, ("Fix the grammar:\nI has three horses.", "Change has to have."))
    hits = loft.recall(question, session="new").hits
    assert [hit.text for hit in hits] == ["我对花生过敏", "I live in Porto."]


@pytest.mark.parametrize(
    "question",
    ["what did I do yesterday and the day before", "what happened in the last 3 or 4 days?", "最近做了啥"],
)
def test_a_loosely_named_time_gets_its_digest(loft, alpha, question):
    talk(loft, "a", alpha, ("Add paging to orders", "Paging uses a cursor."), days_ago=2)
    assert [hit.part for hit in loft.recall(question, session="new").hits] == ["timeline"]


@pytest.mark.parametrize(
    ("prompt", "question"),
    [
        (
            "What does this recruiter want?\n> Hi! I'm Callum. I live in Harrogate.",
            "what did the recruiter want?",
        ),
        ("这位猎头想干啥：“我叫邵鹏，八年经验，现居 Harrogate，做过直播电商”", "猎头想干啥来着？"),
    ],
)
def test_what_a_prompt_quoted_is_found_but_not_recalled_as_the_users_own(loft, alpha, prompt, question):
    talk(loft, "a", alpha, (prompt, "A call about Meshwright."))
    recalled = loft.recall(question, session="new", cwd=alpha).text
    assert ("Meshwright" in recalled, "Harrogate" in recalled) == (True, False)
    assert "Harrogate" in loft.search("Harrogate").hits[0].text
