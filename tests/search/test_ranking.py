"""What orders the hits, beyond shared words."""

from datetime import datetime, timedelta

import pytest

from memloft import Memloft
from support.outside import write


def texts(loft, query, **options):
    return [hit.text for hit in loft.search(query, **options).hits]


def say(loft, text, session="chat", **details):
    return loft.capture(text, session=session, role="user", **details)


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("编辑器一律用深色主题", "暗色"),
        ("每周三下午开会", "会议"),
        ("這台筆電的記憶體是 32 GB", "内存"),
        ("这台笔记本的内存是 32 GB", "記憶體"),
        ("I am allergic to peanuts", "过敏"),
        ("The cluster runs Kubernetes 1.29", "kubernetis"),
        ("Everything is kept in PostgreSQL", "postgres"),
        ("Neovim is what I type in all day", "editor"),
    ],
)
def test_another_word_for_it_is_found(loft, stored, query):
    loft.save(stored)
    loft.save("The bicycle needs a new chain")
    assert texts(loft, query) == [stored]


def test_the_word_itself_beats_its_synonym(loft):
    loft.save("终端用深色背景")
    loft.save("浏览器用暗色背景")
    assert texts(loft, "暗色")[0] == "浏览器用暗色背景"


def test_a_real_word_that_the_store_lacks_is_not_taken_for_a_typo(loft):
    loft.save("The block size is 4096")
    assert texts(loft, "clock") == []
    assert texts(loft, "blcok") == ["The block size is 4096"]


def test_users_add_their_own_synonyms(loft):
    loft.save("Heron ships in March")
    assert texts(loft, "苍鹭计划X") == []
    loft.config.set("search.synonyms", [["苍鹭", "heron"]])
    assert texts(loft, "苍鹭") == ["Heron ships in March"]


@pytest.mark.parametrize(
    "day",
    ["2024-03-05", "2024/3/5", "5 March 2024", "March 5th", "2024年3月5日", "3月5号", "三月五日", "in March"],
)
def test_a_date_however_spelled_lifts_what_was_said_then(loft, day):
    for month, dish in ((1, "dumplings"), (3, "noodles with a great many toppings"), (7, "curry")):
        say(loft, f"Lunch with the team was {dish}", f"chat {month}", time=f"2024-0{month}-05T12:00")
    found = texts(loft, f"team lunch {day}")
    assert "noodles" in found[0]
    assert len(found) == 3, "a date boosts and never filters"


@pytest.mark.parametrize("query", ["what happened yesterday", "昨天发生了啥"])
def test_a_relative_date_finds_a_turn_that_shares_no_word(loft, query):
    say(loft, "The boiler was serviced", "a", time=datetime.now() - timedelta(days=1))
    say(loft, "The fence was painted", "b", time=datetime.now() - timedelta(days=40))
    assert texts(loft, query) == ["The boiler was serviced"]


def test_a_date_finds_a_daily_note_and_a_text_that_spells_it_otherwise(loft, vault):
    write(vault, "2024-03-05.md", "Pruned the roses.")
    write(vault, "2024-09-09.md", "Pruned the hedge.")
    write(vault, "lease.md", "Signed on March 5, 2024.")
    write(vault, "other.md", "Signed on March 15, 2023.")
    loft.notes.add(vault)
    assert set(texts(loft, "2024年3月5日")[:2]) == {"Pruned the roses.", "Signed on March 5, 2024."}


def test_an_answer_is_found_through_the_turn_before_it(loft):
    say(loft, "Which instrument did you end up renting for the recital?", speaker="Host")
    say(loft, "A cello, three-quarter size, from the shop by the station.", speaker="Guest")
    say(loft, "The compost bin has been moved behind the shed.", "elsewhere", speaker="Guest")
    assert [text[:7] for text in texts(loft, "instrument for the recital")] == ["Which i", "A cello"]


@pytest.mark.parametrize(("speaker", "drink"), [("Host", "oolong"), ("访客", "espresso")])
def test_a_named_speaker_comes_first(loft, speaker, drink):
    say(loft, "Every morning begins with oolong", "a", speaker="Host")
    say(loft, "Every morning begins with espresso", "b", speaker="访客")
    assert drink in texts(loft, f"{speaker} morning")[0]


@pytest.mark.parametrize(
    ("together", "apart", "query"),
    [
        (
            "the blue whale swam past six grey rocks today",
            "blue rocks today the six swam past grey whale",
            "blue whale",
        ),
        ("他在数据中心值班", "中心据中数据值班", "数据中心"),
    ],
)
def test_words_that_stand_together_beat_the_same_words_apart(loft, vault, together, apart, query):
    write(vault, "a.md", apart)
    write(vault, "b.md", together)
    loft.notes.add(vault)
    assert texts(loft, query) == [together, apart]


def test_a_note_beats_the_chunks_that_only_link_to_it(loft, vault):
    write(vault, "手冲咖啡.md", "水温九十二度，粉水比一比十五，先闷蒸三十秒，再分三段注水。")
    write(vault, "滤杯.md", "up:: [[手冲咖啡]]")
    loft.notes.add(vault)
    assert [hit.path for hit in loft.search("手冲咖啡").hits] == [
        str(vault / "手冲咖啡.md"),
        str(vault / "滤杯.md"),
    ]


def test_saying_where_to_look_is_not_the_topic(loft, vault):
    write(vault, "a.md", "I write notes, and my notes are about writing notes.")
    write(vault, "b.md", "Sourdough needs a lively starter.")
    loft.notes.add(vault)
    assert texts(loft, "what did I write in my notes about sourdough") == [
        "Sourdough needs a lively starter."
    ]
    assert len(texts(loft, "my notes")) == 1, "unless it is all that the query says"


def test_a_copy_gives_way_to_a_hit_that_adds_something(loft, vault):
    for name in "ab":
        write(vault, f"{name}.md", "Rotate the signing key every spring.")
    write(vault, "c.md", "The signing key lives on a hardware token.")
    loft.notes.add(vault)
    assert "token" in texts(loft, "signing key")[1]
    loft.config.set("recall.mode", "classic")
    assert "token" in texts(loft, "signing key")[2], "classic has no diversity step"


def test_a_bare_question_about_a_category_finds_its_memories(loft):
    loft.memories.edit(loft.save("Tabs, four wide").id, category="preference")
    loft.save("The printer is on the second floor")
    assert texts(loft, "我有什么偏好") == ["Tabs, four wide"]


def test_notes_do_not_crowd_a_memory_out_of_the_pool(home, vault):
    write(
        vault, "many.md", "\n\n".join(f"# Part {n}\n\nturbine turbine reading number {n}" for n in range(60))
    )
    with Memloft(home, settings={"roots": [str(vault)], "search.candidatePool": 5}) as loft:
        loft.save("Long ago somebody mentioned in passing that the old turbine hall was repainted green")
        kinds = {candidate.hit.kind for candidate in loft.explain("turbine", limit=7).candidates}
    assert kinds == {"note", "memory"}


def test_the_mode_switches_in_another_process_without_a_restart(home, loft):
    loft.save("The ferry leaves at seven")
    with Memloft(home) as other:
        hybrid = other.explain("ferry")
        loft.config.set("recall.mode", "classic")
        classic = other.explain("ferry")
    assert (hybrid.mode, classic.mode) == ("hybrid", "classic")
    assert hybrid.candidates[0].hit.score != classic.candidates[0].hit.score


def test_an_explanation_gives_every_stage_and_records_nothing(loft):
    saved = loft.save("The cluster runs Kubernetes with a dark dashboard")
    explanation = loft.explain("does our kubernetis cluster have a 深色 dashboard?", session="s")
    (candidate,) = explanation.candidates
    assert (candidate.rank, candidate.rrf_rank, candidate.injected) == (1, 1, True)
    assert candidate.arms == {"keyword": 1, "synonym": 1, "vector": 1}
    assert candidate.rrf == pytest.approx((1 + 0.5 + 0.3) / 11, abs=1e-4)
    assert candidate.bm25 > 0 and 0 < candidate.cosine < 1 and 0 < candidate.coverage < 1
    assert {"kubernetis was read as kubernet", "dark is a synonym of 深色"} <= set(candidate.reasons)
    assert explanation.gate.open and explanation.gate.confidence > explanation.gate.threshold
    assert loft.memories.show(saved.id).recalls == 0
    assert loft.sql("SELECT * FROM recalls").rows == []


def test_without_speakers_only_the_very_next_turns_join_a_hit_and_stay_below_real_matches(loft, vault):
    write(
        vault,
        "a.md",
        "A long note that mentions the greenhouse once, among pots, twine, gloves and seed trays.",
    )
    loft.notes.add(vault)
    for text in ("The greenhouse roof leaks", "The invoice is due in June", "My bicycle has ten gears"):
        say(loft, text)
    assert [text.split()[1] for text in texts(loft, "greenhouse")] == ["greenhouse", "long", "invoice"]
