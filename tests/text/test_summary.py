import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.errors import InputError
from memloft.text.summary import labelled, summarise, summarise_turn


def episode(prompt, reply):
    return labelled(*summarise_turn(prompt, reply))


LINK = "https://docs.example.com/guides/2025/deploying-behind-a-reverse-proxy?utm_source=feed"
BLOCK = "```python\ndef add(a, b):\n    total = a + b\n    return total\n```"
THINGS = ["routing", "styling", "logging", "caching", "parsing", "signing", "paging", "sorting"]
ASIDES = " ".join(f"Nothing stood out while reading through the {thing} part." for thing in THINGS)
ASIDES_ZH = "".join(
    f"接着大致翻看了{thing}那一部分，看起来一切正常。" for thing in "甲乙丙丁戊己庚辛壬癸子丑"
)


@pytest.mark.parametrize(
    "text", ["", "我对花生过敏", " Two  lines,\r\n**kept** as typed. ", "See https://example.com/a"]
)
def test_short_text_is_unchanged(text):
    assert summarise(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Try this:\n{BLOCK}\nDone.", "Try this:\n[code]\nDone."),
        (f"Try this: {BLOCK}", "Try this: [code]"),
        (f"Cut off:\n{BLOCK[:-3]}", "Cut off:\n[code]"),
        (f"Nested:\n````md\n{BLOCK}\n````\nEnd", "Nested:\n[code]\nEnd"),
        (f"试试这个：\n{BLOCK}", "试试这个：\n[代码]"),
        (f"試試這個：\n{BLOCK}", "試試這個：\n[程式碼]"),
        ("Run:\r\n```sh\r\nmake ship\r\n```\r\nin ~/app", "Run:\r\n```\nmake ship\n```\r\nin ~/app"),
        ("It is in\n```\n/etc/app.conf\n```", "It is in\n`/etc/app.conf`"),
        (f"Read {LINK}.", "Read [link: docs.example.com]."),
        (f"Read [the guide]({LINK}).", "Read [the guide](link: docs.example.com)."),
        (f"文档在{LINK}，请看", "文档在[链接: docs.example.com]，请看"),
        ("Logo: data:image/png;base64," + "iVBORw0K" * 40, "Logo: [data]"),
    ],
)
def test_bulk_becomes_a_placeholder_and_a_short_command_stays(text, expected):
    assert summarise(text) == expected


@pytest.mark.parametrize(
    ("greeting", "opening", "asides", "point", "conclusion", "offer"),
    [
        (
            "Sure! ",
            "The export stalls at night. ",
            ASIDES,
            " The root cause is a lock in `jobs/export.py`. ",
            " In short, run it after the backup. ",
            "Let me know if you need anything else.",
        ),
        (
            "好的！",
            "导出任务每晚都会卡住。",
            ASIDES_ZH,
            "根因是 `jobs/export.py` 里的锁。",
            "总之，放到备份之后再跑。",
            "还有其他问题吗？",
        ),
        (
            "好的！",
            "匯出任務每晚都會卡住。",
            ASIDES_ZH,
            "原因是備份佔用了鎖。",
            "總之，放到備份之後再跑。",
            "還有其他問題嗎？",
        ),
    ],
)
def test_opening_key_point_and_conclusion_are_kept(greeting, opening, asides, point, conclusion, offer):
    summary = summarise(greeting + opening + asides + point + asides + conclusion + offer, 200)
    assert summary.startswith(opening.strip())
    assert point.strip() in summary
    assert summary.endswith(conclusion.strip())


def test_headings_announcements_and_offers_give_way_to_the_substance():
    reply = (
        f"Let me look.\n## Findings\nThe export **stalls**.\n{ASIDES}\n## Summary\nIt runs in 40 s now.\n"
        "Would you like me to add a test?"
    )
    assert summarise(reply, 45) == "The export stalls. … It runs in 40 s now."


def test_a_fact_buried_in_a_pasted_log_is_kept():
    log = "".join(f"2025-03-01 10:00:{n % 60:02} INFO worker {n} polled queue-{n}\n" for n in range(400))
    summary = summarise(f"{log}By the way, our broker is on port 5673.\n{log}Why is it slow?")
    assert "our broker is on port 5673" in summary
    assert summary.endswith("Why is it slow?")


def test_one_endless_sentence_fills_the_limit_and_no_number_is_cut():
    summary = summarise("port 65535 " * 100)
    assert len(summary) > 400
    assert set(summary.removesuffix("…").split()) == {"port", "65535"}


def test_a_limit_below_one_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        summarise("text", 0)


@pytest.mark.parametrize(
    ("prompt", "reply", "expected"),
    [
        ("Which port?", "8080.", "Q: Which port?\nA: 8080."),
        ("nginx 用哪个端口？", "8080", "问：nginx 用哪个端口？\n答：8080"),
        ("用哪個連接埠？", "8080", "問：用哪個連接埠？\n答：8080"),
        ("8080?", "端口是 8080", "问：8080?\n答：端口是 8080"),
    ],
)
def test_an_episode_is_labelled_in_its_language(prompt, reply, expected):
    assert episode(prompt, reply) == expected


def test_a_long_prompt_and_a_long_reply_share_the_episode():
    asked, answered = episode("ask " * 300, "say " * 300).split("\n")
    assert min(len(asked), len(answered)) > 360


pieces = st.sampled_from(
    [
        ASIDES,
        ASIDES_ZH,
        BLOCK,
        LINK,
        "```",
        "\n",
        " ",
        "。",
        "- ",
        "Thanks! ",
        "x" * 300,
        "\n1. ",
        "\n```sh\nmake up\n```\n",
        "`",
    ]
)
texts = st.lists(pieces | st.text(max_size=60), max_size=10).map("".join)


@given(texts, st.integers(1, 500))
def test_a_summary_keeps_its_limit_and_is_never_empty(text, limit):
    summary = summarise(text, limit)
    assert len(summary) <= limit
    assert summary or not text.strip()


@given(texts, texts)
def test_an_episode_keeps_its_limit(prompt, reply):
    has_steps = any(mark in prompt + reply for mark in ("```", "~~~", "\n"))
    assert len(episode(prompt, reply)) <= (900 if has_steps else 760)


@given(st.lists(st.from_regex(r"[甲乙丙丁戊己庚辛]{5,40}。", fullmatch=True), min_size=1, max_size=40))
def test_a_summary_is_the_texts_own_sentences_in_order(written):
    remaining = iter(written)
    kept = summarise("".join(written)).replace(" … ", "").split("。")[:-1]
    assert kept[0] + "。" == written[0]
    assert all(sentence + "。" in remaining for sentence in kept)
