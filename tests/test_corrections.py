import json
from itertools import permutations
from pathlib import Path

import pytest

from memloft.errors import InputError
from memloft.memories.claims import claims_in
from memloft.memories.compare import Relation, relate
from talking import Conversation, in_every_order, texts


def rows(table):
    return [[cell.strip() or None for cell in line.split("|")] for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    ("old", "new"),
    rows("""
the port is 8080 | the port is 9090
端口是8080 | 端口改成9090了
I live in Berlin | I moved to Porto
我住在北京 | 我搬到上海了
We use npm | We switched to pnpm
Use port 8080 for the API | Use port 9090 for the API
The project uses Python 3.11 | The project uses Python 3.12
The staging database is on port 5433. | Actually we moved staging's database to port 6543 yesterday.
The staging database is on port 5433. | Last week we moved the staging database to port 6543
测试库的端口是5433 | 对了，测试库的端口昨天改成6543了
我们的 Redis 部署在 10.0.3.7。 | Redis 换到 10.0.3.9 了
Redis 跑在 10.0.3.7 | Redis 迁移到 10.0.3.9 了
Our Redis is hosted at 10.0.3.7 | Redis moved to 10.0.3.9
Redis runs on 10.0.3.7 | We moved Redis to 10.0.3.9
"""),
)
@pytest.mark.parametrize("first", ["saved", "said"])
@pytest.mark.parametrize("second", ["saved", "said"])
def test_a_new_value_replaces_the_old_however_each_arrived(loft, old, new, first, second):
    for how, text in ((first, old), (second, new)):
        loft.save(text) if how == "saved" else loft.capture(text, session=text, role="user")
    (memory,) = loft.memories.list()
    assert (memory.text, [version.text for version in memory.history]) == (new, [old])


def test_recall_gives_only_the_new_value_until_the_old_is_restored(loft):
    old = loft.save("The staging port is 8080")
    new = loft.save("The staging port is 9090")
    assert (new.outcome, [version.id for version in new.replaced]) == ("replaced", [old.id])
    assert [hit.id for hit in loft.recall("What is the staging port?", session="a").hits] == [new.id]
    assert [hit.id for hit in loft.search("staging port 8080").hits] == [new.id]
    loft.memories.revert(old.id)
    assert [hit.id for hit in loft.recall("What is the staging port?", session="b").hits] == [old.id]
    with pytest.raises(InputError, match=f"replaced by #{old.id}"):
        loft.memories.pin(new.id)


@pytest.mark.parametrize("blocked", [True, False])
def test_a_restored_version_is_blocked_only_if_the_current_one_was(loft, blocked):
    uid = loft.save("The staging port is 8080").id
    loft.memories.block(uid, not blocked)
    (old,) = loft.memories.edit(uid, text="The staging port is 9090").history
    loft.memories.block(uid, blocked)
    assert loft.memories.revert(old.id).blocked is blocked


@pytest.mark.parametrize(
    ("old", "new"),
    rows("""
Server 1 has port 80 | Server 2 has port 81
server a has port 80 | server has port 81
server a has port 80 | server b has port 80
I'm allergic to peanuts | I'm allergic to shrimp
Use port 8080 for the API | Use port 9090 for the admin page
Server 1 is in Paris. The ssh port is 22. | Server 2 is in Rome. The ssh port is 2222.
The port is 8080 | I'm setting up Redis. The port is 6379.
I'm setting up Redis. The port is 6379. | The port is 9090
The port is 8080 | If that is taken, the port is 9090
我妈退休了，住在北京 | 我搬到上海了
Redis 部署在 10.0.3.7 | MySQL 换到 10.0.3.9 了
The standup is at 10:00 | The standup was moved to 11:00 yesterday
The port is 8080 | The port was 9090 yesterday
我住在北京 | 小王说，我住在上海
"""),
)
def test_facts_that_may_both_hold_both_stand(loft, old, new):
    Conversation(loft, "a").turn(old)
    Conversation(loft, "b").turn(new)
    assert texts(loft) == [old, new]


@pytest.mark.parametrize(
    ("old", "new", "left"),
    rows("""
We deploy on Fridays. The staging port is 8080. | The staging port is 9090 | We deploy on Fridays.
The staging port is 8080, and we deploy on Fridays. | The staging port is 9090 | we deploy on Fridays.
I live in Berlin. I have two cats. | Big news! I moved to Porto. Any tips? | I have two cats.
我住在北京，养了两只猫。 | 我搬到上海了，有什么推荐的餐厅？ | 养了两只猫。
我们用 pnpm，不要 npm，测试库的端口是5433。 | 测试库的端口是6543 | 我们用 pnpm，不要 npm。
我叫小明，住在北京。 | 我搬到上海了 | 我叫小明。
测试服务器的端口是8080。我们每周五发版。 | 对了，测试服务器的端口改成9090了 | 我们每周五发版。
"""),
)
def test_one_sentence_is_corrected_and_the_rest_stands(loft, old, new, left):
    Conversation(loft, "a").turn(old)
    Conversation(loft, "b").turn(new)
    assert texts(loft) == [left, new]
    (version,) = loft.memories.list()[0].history
    assert version.text in old
    assert left.rstrip(".。") not in version.text


@pytest.mark.parametrize(
    ("prompt", "reply"),
    rows("""
The staging port is 8080 | Noted. I will point curl at 8080 from now on.
The staging port is 8080. How do I reach it? | Run `curl staging:8080` from the bastion.
Look up the staging port for me | The staging port is 8080.
What is the staging port? | Your staging port is 8080. I found it in compose.yml.
What is the staging port? | 8080.
The staging port is 8080. Backups run nightly. | I opened 8080 in the firewall. Backups go to the NAS.
"""),
)
@pytest.mark.parametrize("how", ["saved", "said"])
def test_the_old_value_does_not_survive_in_an_episode(loft, prompt, reply, how):
    Conversation(loft, "a").turn(prompt, reply)
    assert "8080" in texts(loft)[0]
    new = "The staging port is 9090"
    loft.save(new) if how == "saved" else Conversation(loft, "b").turn(new)
    assert "8080" not in " ".join(texts(loft))
    assert ("NAS" in " ".join(texts(loft))) == ("NAS" in reply)


def test_replaces_also_clears_talk_that_repeats_the_old_fact(loft):
    Conversation(loft, "a").turn("Write the health check", "It polls the staging port 8080 every minute.")
    old = loft.save("The staging port is 8080")
    loft.save("Staging moved behind the gateway on 443", replaces=f"#{old.id[:6]}")
    assert "8080" not in " ".join(texts(loft))


@in_every_order
def test_the_reply_to_a_correction_does_not_bring_the_old_value_back(loft, order):
    loft.save("The staging port is 8080")
    reply = "I have updated nginx.conf from 8080 to 9090. Got it, the staging port is 9090."
    Conversation(loft, order=order).turn("The staging port is 9090 now", reply)
    assert texts(loft) == ["The staging port is 9090 now"]


@in_every_order
def test_a_save_takes_over_the_correction_that_its_turn_made(loft, order):
    loft.save("The staging port is 8080")
    talk = Conversation(loft, order=order)
    talk.turn("Remember that the staging port is 9090 now", "Saved.", save="The staging port is 9090")
    (memory,) = loft.memories.list()
    assert memory.text == "The staging port is 9090"
    assert [version.text for version in memory.history] == ["The staging port is 8080"]


def test_a_save_in_other_words_does_not_undo_its_turns_correction(loft):
    loft.save("The staging port is 8080")
    Conversation(loft).turn("The staging port is 9090 now", save="Reach staging through 9090 from today")
    assert texts(loft) == ["Reach staging through 9090 from today"]


def test_an_unrelated_save_does_not_undo_its_turns_correction(loft):
    loft.save("The staging port is 8080")
    Conversation(loft).turn("The staging port is 9090 now. Remember that I am vegan.", save="I am vegan")
    assert sorted(texts(loft)) == ["I am vegan", "The staging port is 9090 now."]


@pytest.mark.parametrize("order", ["recall-first", "no-recall"])
def test_a_correction_right_after_a_save_is_not_taken_for_its_turn(loft, order):
    loft.save("The staging port is 8080", session="talk")
    Conversation(loft, order=order).turn("The staging port is 9090")
    assert texts(loft) == ["The staging port is 9090"]


def test_projects_keep_their_own_ports_but_the_user_has_one_home(loft, tmp_path):
    for name, port, home in (("a", 8080, "I live in Berlin"), ("b", 9090, "I moved to Porto")):
        (tmp_path / name).mkdir()
        saved = loft.save(f"The port is {port}", cwd=str(tmp_path / name))
        loft.save(home, cwd=str(tmp_path / name))
    assert texts(loft) == ["The port is 8080", "The port is 9090", "I moved to Porto"]
    assert [version.text for version in saved.may_conflict] == ["The port is 8080"]


def test_an_old_message_stored_late_is_already_history(loft):
    loft.capture("I moved to Porto, I live in Porto", session="b", role="user", time="2025-06-01T10:00")
    loft.capture("I live in Berlin", session="a", role="user", time="2024-01-01T10:00")
    assert texts(loft) == ["I moved to Porto, I live in Porto"]


def test_a_correction_keeps_the_pin_tags_and_chosen_category(loft):
    old = loft.save("The staging port is 8080", tags=["infra"])
    loft.memories.pin(old.id)
    loft.memories.edit(old.id, category="plan")
    new = loft.memories.show(loft.save("The staging port is 9090").id)
    assert (new.pinned, new.tags, new.category, new.confidence) == (True, ["infra"], "plan", 1.0)


def test_talk_never_hides_a_pinned_memory_but_the_model_hears_of_the_conflict(loft):
    loft.memories.pin(loft.save("The staging port is 8080").id)
    Conversation(loft, "a").turn("The staging port is 9090")
    recalled = loft.recall("What is the staging port?", session="b").text
    assert all(part in recalled for part in ("8080", "9090", "`replaces`"))


def test_when_unsure_both_are_recalled_newest_first_with_a_word_to_the_model(loft):
    old, new = loft.save("I work at Acme"), loft.save("I work at Initech")
    assert (new.outcome, [version.id for version in new.may_conflict]) == ("created", [old.id])
    recalled = loft.recall("Do I still work at Acme?", session="a")
    assert [hit.id for hit in recalled.hits] == [new.id, old.id]
    assert "`replaces`" in recalled.text
    settled = loft.save("I work at Initech", replaces=old.id)
    assert (settled.id, settled.outcome, texts(loft)) == (new.id, "replaced", ["I work at Initech"])


def test_two_speakers_do_not_correct_each_other(loft):
    for speaker, city in (("Ann", "Berlin"), ("Bob", "Paris")):
        loft.capture(f"I live in {city}", session="chat", role="user", speaker=speaker)
    assert len(texts(loft)) == 2


@pytest.mark.parametrize(
    ("said", "correction", "current"),
    rows("""
The port is 8080. | No wait, it's 9090. | The port is 9090.
测试服务器的端口是8080 | 不对，是9090 | 测试服务器的端口是9090
测试服务器的端口是8080 | 改成9090了 | 测试服务器的端口是9090
"""),
)
def test_a_bare_correction_means_what_was_just_said(loft, said, correction, current):
    talk = Conversation(loft)
    talk.turn(said, "OK")
    talk.turn(correction, "OK")
    assert texts(loft) == [current]


@pytest.mark.parametrize(
    ("said", "after"),
    rows("""
Server 1 has port 80 | No wait, it's 2
The port is 8080 | Is it 9090 now?
The port is 8080 | Now run 3 tests
The port is 8080 | Now 2
"""),
)
def test_another_number_is_no_bare_correction(loft, said, after):
    talk = Conversation(loft)
    talk.turn(said, "OK")
    talk.turn(after)
    assert texts(loft)[0] == said


def test_a_partial_change_is_recalled_with_a_warning(loft):
    Conversation(loft, "a").turn("周会是每周一上午10点", "好的。")
    Conversation(loft, "b").turn("周会改到周二了", "好的，周会改到周二。")
    assert "可能冲突" in loft.recall("我们的周会是每周一上午10点吗？", session="c").text


def test_a_long_list_is_compared_in_a_bounded_number_of_claims():
    assert len(claims_in("The port is 80, and my port is 81. " * 110)) == 24


@pytest.mark.parametrize(
    ("old", "reply"),
    rows("""
The staging database is on port 5433 | The staging database is now on port 6543 instead of 5433.
The staging database is on port 5433 | The staging database is on port 6543 rather than 5433, so I edited it.
The staging database is on port 5433 | I switched the staging database from port 5433 to 6543 in compose.yml.
测试库的端口是5433 | 测试库的端口从5433改成6543，配置在 compose.yml。
"""),
)
def test_a_reply_that_gives_the_old_value_as_past_agrees_with_the_new(loft, old, reply):
    new = old.replace("5433", "6543")
    first = loft.save(old)
    loft.capture(reply, session="a", role="assistant")
    assert [version.id for version in loft.save(new).replaced] == [first.id]
    assert texts(loft) == [reply, new]


@pytest.mark.parametrize("persona", ["data-engineer", "embedded-engineer", "game-developer"])
def test_no_memory_of_a_persona_hides_another(persona):
    corpus = Path(__file__).parents[1] / "bench" / "personas" / persona / "corpus.jsonl"
    memories = [json.loads(line)["text"] for line in corpus.read_text("utf-8").splitlines()]
    hiding = (Relation.DUPLICATE, Relation.CORRECTION)
    assert [pair for pair in permutations(memories, 2) if relate(*pair) in hiding] == []


@pytest.mark.parametrize("how", ["saved", "said"])
def test_a_clause_after_a_denial_is_corrected_alone(loft, how):
    new = "The staging database is on port 6543"
    for text in ("We use pnpm here, never npm, and the staging database is on port 5433.", new):
        loft.save(text) if how == "saved" else Conversation(loft, text).turn(text, "Got it.")
    assert texts(loft) == ["We use pnpm here, never npm.", new]


def test_an_episode_in_traditional_chinese_is_corrected_like_any_other(loft):
    talk = Conversation(loft)
    talk.turn("我住在北京，養了兩隻貓。", "北京有很多寵物醫院，建議每年體檢。")
    talk.turn("我搬到上海了")
    assert texts(loft) == ["養了兩隻貓。", "我搬到上海了"]
