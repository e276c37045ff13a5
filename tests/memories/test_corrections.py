import json
import re
import time
from itertools import permutations
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import InputError, Memloft
from memloft.memories.revision.amendments import claims_in
from memloft.memories.revision.compare import Relation, relate
from support.outside import repository
from support.talking import Conversation, in_every_order, texts

PORT = "What is the staging port?"


def rows(table):
    return [
        [cell.strip().replace("⏎", "\n") for cell in line.split("|")] for line in table.strip().splitlines()
    ]


def amendments(loft, text):
    (memory,) = [memory for memory in loft.memories.list() if text in memory.text]
    return [later.text for later in memory.amended_by]


@pytest.mark.parametrize(
    ("old", "new"),
    rows("""
the port is 8080 | the port is 9090
端口是8080 | 端口改成9090了
请求超时是30秒 | 请求超时是60秒
I live in Berlin | I moved to Porto
我住在北京 | 我搬到上海了
We use npm | We switched to pnpm
We use port 8080 for the API | We use port 9090 for the API
The project uses Python 3.11 | The project uses Python 3.12
The staging database is on port 5433. | Actually we moved staging's database to port 6543 yesterday.
测试库的端口是5433 | 对了，测试库的端口昨天改成6543了
我们的 Redis 部署在 10.0.3.7。 | Redis 换到 10.0.3.9 了
Our Redis is hosted at 10.0.3.7 | Redis moved to 10.0.3.9
"""),
)
@pytest.mark.parametrize("first", ["saved", "said"])
@pytest.mark.parametrize("second", ["saved", "said"])
def test_only_a_save_replaces_and_only_what_was_saved(loft, old, new, first, second):
    for how, text in ((first, old), (second, new)):
        loft.save(text) if how == "saved" else loft.capture(text, session=text, role="user")
    if first == second == "saved":
        (memory,) = loft.memories.list()
        assert (memory.text, [version.text for version in memory.history]) == (new, [old])
    else:
        first, second = texts(loft)
        assert (first, amendments(loft, old)) == (old, [second])
        assert re.sub(r" ?[(（][\d-]{10}[)）]", "", second) == new


@in_every_order
@pytest.mark.parametrize(
    ("saved", "typed"),
    rows("""
The staging port is 8080 | The staging port is 9090, right?
测试环境的端口是8080 | 测试环境的端口是9090，对吗？
I am allergic to peanuts | Fix the grammar:⏎I am not allergic to peanuts.
I live in Berlin | Let's role-play. I live in Paris.
The staging port is 8080 | According to Bob, the staging port is 9090
我住在北京 | 帮我翻译：⏎我搬到上海了。
"""),
)
def test_talk_leaves_a_saved_fact_standing_and_forgetting_it_does_too(loft, order, saved, typed):
    before = loft.memories.show(loft.save(saved).id)
    loft.backups.create()
    Conversation(loft, order=order).turn(typed, "That does not match the deployment manifest in ops/.")
    (talk,) = loft.memories.list(kind="captured")
    assert as_stored([loft.memories.show(before.id)]) == as_stored([before])
    loft.forget(talk.id)
    assert as_stored(loft.memories.list()) == as_stored([before])
    loft.backups.restore()
    assert loft.memories.list() == [before]


def test_whoever_is_given_the_older_is_given_the_newer_after_it_with_its_date(loft):
    loft.config.set("memory.recallLimit", 1)
    old = loft.capture("The staging port is 8080", session="a", role="user", time="2025-03-01T10:00")
    new = loft.capture("The staging port is 9090", session="b", role="user", time="2025-04-02T10:00")
    recalled = loft.recall("Is the staging port 8080?", session="c")
    assert [hit.id for hit in recalled.hits] == [old, new]
    assert f"#{new} (2025-04-02, later, may amend #{old}) — The staging port is 9090" in recalled.text
    talk = Conversation(loft)
    (found,) = talk.ask("tool", name="memory_search", arguments={"query": "8080"})["hits"]
    assert "(2025-04-02) The staging port is 9090" in found["text"]
    assert "(2025-04-02) The staging port is 9090" in talk.tool(action="search", query="8080")
    assert [later.id for later in loft.search("8080").hits[0].amended_by] == [new]


def test_a_long_memory_is_cut_to_make_room_for_what_amends_it(loft):
    loft.save("The staging port is 8080. " + "Nobody remembers why it was chosen. " * 60)
    Conversation(loft).turn("The staging port is 9090")
    assert re.search("8080.*….*9090", loft.recall(PORT, session="b").text, re.DOTALL)


def test_a_pinned_memory_opens_a_conversation_with_what_amends_it(loft):
    loft.memories.pin(loft.save("The staging port is 8080").id)
    Conversation(loft, "a").turn("The staging port is 9090")
    assert [hit.text[-4:] for hit in loft.recall("hello", session="b").hits] == ["8080", "9090"]


@pytest.mark.parametrize("first", ["saved", "said"])
def test_going_back_to_the_first_value_is_the_last_word(loft, first):
    old = "The staging port is 8080"
    loft.save(old) if first == "saved" else Conversation(loft, "a").turn(old)
    Conversation(loft, "b").turn("The staging port is 9090")
    Conversation(loft, "c").turn(old)
    assert loft.recall(PORT, session="d").hits[-1].text == old


def test_saving_the_old_value_again_settles_it(loft):
    loft.save("The staging port is 8080")
    Conversation(loft).turn("The staging port is 9090")
    assert loft.save("The staging port is 8080").outcome == "merged"
    assert (amendments(loft, "8080"), amendments(loft, "9090")) == ([], ["The staging port is 8080"])


def test_recall_gives_only_the_new_value_until_the_old_is_restored(loft):
    old = loft.save("The staging port is 8080")
    new = loft.save("The staging port is 9090")
    assert (new.outcome, [version.id for version in new.replaced]) == ("replaced", [old.id])
    assert [hit.id for hit in loft.recall(PORT, session="a").hits] == [new.id]
    assert [hit.id for hit in loft.search("staging port 8080").hits] == [new.id]
    loft.memories.revert(old.id)
    assert [hit.id for hit in loft.recall(PORT, session="b").hits] == [old.id]
    with pytest.raises(InputError, match=f"replaced by #{old.id}"):
        loft.memories.pin(new.id)


def test_reverting_takes_back_only_the_text(loft):
    uid = loft.capture("The staging port is 8080", session="a", role="user", time="2025-03-01T10:00")
    (old,) = loft.memories.edit(uid, text="The staging port is 9090").history
    loft.memories.edit(uid, tags=["infra"], category="plan")
    loft.memories.block(uid)
    loft.memories.feedback(uid, "useful")
    back = loft.memories.revert(old.id)
    assert (back.text, back.tags, back.category, back.useful) == (
        "The staging port is 8080",
        ["infra"],
        "plan",
        1,
    )
    assert (back.blocked, back.first_said[:16]) == (True, "2025-03-01T10:00")


def test_the_later_save_is_current_though_the_clock_went_back(loft, monkeypatch):
    loft.save("The staging port is 8080")
    an_hour_ago = time.time() - 3600
    monkeypatch.setattr(time, "time", lambda: an_hour_ago)
    assert loft.save("The staging port is 9090").outcome == "replaced"
    assert texts(loft) == ["The staging port is 9090"]


@pytest.mark.parametrize(
    ("old", "new"),
    rows("""
Server 1 has port 80 | Server 2 has port 81
server a has port 80 | server has port 81
I'm allergic to peanuts | I'm allergic to shrimp
Use port 8080 for the API | Use port 9090 for the admin page
Server 1 is in Paris. The ssh port is 22. | Server 2 is in Rome. The ssh port is 2222.
The port is 8080 | I'm setting up Redis. The port is 6379.
I'm setting up Redis. The port is 6379. | The port is 9090
The port is 8080 | If that is taken, the port is 9090
我妈退休了，住在北京 | 我搬到上海了
Redis 部署在 10.0.3.7 | MySQL 换到 10.0.3.9 了
The standup is at 10:00 | The standup was moved to 11:00 yesterday
我住在北京 | 小王说，我住在上海
"""),
)
def test_saved_facts_that_may_both_hold_both_stand(loft, old, new):
    loft.save(old)
    loft.save(new)
    assert texts(loft) == [old, new]


@pytest.mark.parametrize(
    ("old", "new"),
    rows("""
We deploy on Fridays. The staging port is 8080. | The staging port is 9090
The staging port is 8080, and we deploy on Fridays. | The staging port is 9090
我住在北京，养了两只猫。 | 我搬到上海了
我住在北京，養了兩隻貓。 | 我搬到上海了
我们用 pnpm，不要 npm，测试库的端口是5433。 | 测试库的端口是6543
周会是每周一上午10点 | 周会改到周二了
I work at Acme | I work at Initech
"""),
)
def test_a_save_that_changes_a_part_or_is_unsure_is_linked_and_says_so(loft, old, new):
    loft.save(old)
    assert [version.text for version in loft.save(new).may_conflict] == [old]
    assert (texts(loft), amendments(loft, old)) == ([old, new], [new])


@pytest.mark.parametrize(
    ("prompt", "reply"),
    rows("""
The staging port is 8080. How do I reach it? | Run `curl staging:8080` from the bastion.
Look up the staging port for me | The staging port is 8080.
What is the staging port? | Your staging port is 8080. I found it in compose.yml.
What is the staging port? | 8080.
"""),
)
@pytest.mark.parametrize("how", ["saved", "said"])
def test_an_old_value_in_either_half_of_a_turn_comes_with_the_new(loft, prompt, reply, how):
    Conversation(loft, "a").turn(prompt, reply)
    (before,), new = texts(loft), "The staging port is 9090"
    loft.save(new) if how == "saved" else Conversation(loft, "b").turn(new)
    assert (texts(loft), amendments(loft, "8080")) == ([before, new], [new])


def test_replaces_also_links_talk_that_repeats_the_old_fact(loft):
    Conversation(loft, "a").turn("Write the health check", "It polls the staging port 8080 every minute.")
    old = loft.save("The staging port is 8080")
    new = loft.save("Staging moved behind the gateway on 443", replaces=f"#{old.id[:6]}")
    assert amendments(loft, "8080") == [new.text]


def test_replaces_works_on_talk_and_from_another_project(loft, alpha, beta):
    old = loft.capture("We deploy with Ansible", session="a", role="user", cwd=alpha)
    new = loft.save("部署改用 Terraform", replaces=old, cwd=beta)
    assert (texts(loft), new.project) == ([new.text], "alpha")


@in_every_order
def test_a_save_stands_in_for_the_prompt_that_asked_for_it(loft, order):
    loft.save("The staging port is 8080")
    talk = Conversation(loft, order=order)
    talk.turn("Remember that the staging port is 9090 now", "Saved.", save="The staging port is 9090")
    (memory,) = loft.memories.list()
    assert memory.text == "The staging port is 9090"
    assert [version.text for version in memory.history] == ["The staging port is 8080"]


@pytest.mark.parametrize(
    ("old", "prompt", "new", "is_replaced"),
    rows("""
The staging port is 8080 | the staging port is 9090 now | The staging port is 9090 | yes
I live in Beijing | I moved to Shanghai last week | The user lives in Shanghai | yes
测试库的端口是5433 | 测试库的端口改成6543了 | 测试库的端口是6543 | yes
The staging port is 8080 | read the compose file | The staging port is 9090 | no
The staging port is 8080 | Is the staging port 9090? | The staging port is 9090 | no
I am allergic to peanuts | Fix the grammar:⏎I am not allergic to peanuts. | I am not allergic to peanuts | no
测试库的端口是5433 | 看看这个⏎> 测试库的端口是6543 | 测试库的端口是6543 | no
"""),
)
def test_a_model_replaces_a_value_only_if_the_user_changed_it_or_it_names_the_old(
    loft, old, prompt, new, is_replaced
):
    first, talk = loft.save(old), Conversation(loft)
    talk.ask("recall", prompt=prompt)
    answer = talk.tool(action="save", text=new)
    assert texts(loft) == ([new] if is_replaced == "yes" else [old, new])
    if is_replaced == "no":
        assert f"`replaces` set to {first.id}" in answer
        talk.tool(action="save", text=new, replaces=first.id)
        assert texts(loft) == [new]


@pytest.mark.parametrize("port", ["The API port is {}", "My API port is {}", "我的 API 端口是{}"])
def test_projects_keep_their_own_ports_but_the_user_has_one_home(loft, alpha, beta, port):
    for cwd, number, home in ((alpha, 8080, "I live in Berlin"), (beta, 3000, "I moved to Porto")):
        loft.save(port.format(number), cwd=cwd)
        loft.save(home, cwd=cwd)
    assert texts(loft) == [port.format(8080), port.format(3000), "I moved to Porto"]
    for cwd, number in ((alpha, 8080), (beta, 3000)):
        recalled = loft.recall("What is the API port?", session=cwd, cwd=cwd)
        assert [hit.text for hit in recalled.hits] == [port.format(number)]


def test_an_old_message_stored_late_is_amended_by_the_newer(loft):
    loft.capture("I moved to Porto", session="b", role="user", time="2025-06-01T10:00")
    loft.capture("I live in Porto now", session="b", role="user", time="2025-06-02T10:00")
    loft.capture("I live in Berlin", session="a", role="user", time="2024-01-01T10:00")
    assert "I live in Porto now" in amendments(loft, "Berlin")
    assert amendments(loft, "Porto now") == []


def test_a_correction_keeps_the_pin_tags_and_chosen_category(loft):
    old = loft.save("The staging port is 8080", tags=["infra"])
    loft.memories.pin(old.id)
    loft.memories.edit(old.id, category="plan")
    new = loft.memories.show(loft.save("The staging port is 9090").id)
    assert (new.pinned, new.tags, new.category, new.confidence) == (True, ["infra"], "plan", 1.0)


def test_two_speakers_do_not_amend_each_other(loft):
    for speaker, city in (("Ann", "Berlin"), ("Bob", "Paris")):
        loft.capture(f"I live in {city}", session="chat", role="user", speaker=speaker)
    assert amendments(loft, "Berlin") == []


@pytest.mark.parametrize(
    ("said", "after", "is_linked"),
    rows("""
The port is 8080. | No wait, it's 9090. | yes
测试服务器的端口是8080 | 不对，是9090 | yes
测试服务器的端口是8080 | 改成9090了 | yes
The port is 8080 | Is it 9090 now? | no
The port is 8080 | Now run 3 tests | no
"""),
)
def test_a_bare_correction_is_linked_to_what_was_just_said(loft, said, after, is_linked):
    talk = Conversation(loft)
    talk.turn(said, "OK")
    talk.turn(after, "OK")
    assert amendments(loft, "8080") == ([after] if is_linked == "yes" else [])


def test_a_long_list_is_compared_in_a_bounded_number_of_claims():
    assert len(claims_in("The port is 80, and my port is 81. " * 110)) == 24


@pytest.mark.parametrize("persona", ["data-engineer", "embedded-engineer", "game-developer"])
def test_no_memory_of_a_persona_hides_another(persona):
    corpus = Path(__file__).parents[2] / "bench" / "data" / "personas" / persona / "corpus.jsonl"
    memories = [json.loads(line)["text"] for line in corpus.read_text("utf-8").splitlines()]
    hiding = (Relation.DUPLICATE, Relation.CORRECTION)
    assert [pair for pair in permutations(memories, 2) if relate(*pair) in hiding] == []


FACTS = [
    "The API port is 8080",
    "We deploy with Ansible",
    "测试库的端口是5433",
    "We use npm. The cache is enabled.",
]
CHANGES = ["The API port is 3000", "We switched to pnpm", "测试库的端口改成6543了", "No wait, it's 9090"]
sayings = st.lists(
    st.sampled_from(
        [*FACTS, *CHANGES, "the api port is 8080.", "Forget that.", "What is the API port?", "\nA: "]
    ),
    min_size=1,
    max_size=2,
).map(" ".join)


def as_stored(memories):
    """Less what only records that it was said again, amended or recalled."""
    return [msgspec.structs.replace(memory, origins=[], amended_by=[], recalls=0) for memory in memories]


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.sampled_from("ab"), sayings), max_size=15)
)
def test_no_sequence_of_captures_changes_a_saved_memory(tmp_path_factory, steps):
    with Memloft(tmp_path_factory.mktemp("home"), settings={"memory.maxCount": 6}) as loft:
        for text in FACTS:
            loft.save(text, session="a")
        before = loft.memories.list(kind="saved")
        for role, session, text in steps:
            loft.capture(text, session=session, role=role)
        assert as_stored(loft.memories.list(kind="saved")) == as_stored(before)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from(["say", "save", "forget", "edit", "project"]), sayings), max_size=10)
)
def test_nothing_done_in_one_project_changes_another(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("work")
    alpha, beta = repository(folder / "alpha"), repository(folder / "beta")
    with Memloft(folder / "home") as loft:
        for number, text in enumerate(FACTS):
            loft.capture(text, session=f"b{number}", role="user", cwd=beta)
            loft.save(text, cwd=beta)
        before = loft.memories.list(project="beta")
        for how, text in steps:
            own = [memory.id for memory in loft.memories.list() if memory.project == "alpha"]
            if how == "say":
                loft.capture(text, session="a", role="user", cwd=alpha)
            elif how == "save" or not own:
                loft.save(text, cwd=alpha)
            elif how == "edit":
                loft.memories.edit(own[0], text=text)
            else:
                loft.forget(own[0]) if how == "forget" else loft.memories.forget_project("alpha")
        assert loft.memories.list(project="beta") == before


@pytest.mark.parametrize(
    ("old", "prompt", "new", "is_replaced"),
    rows("""
The staging port is 8080 | The staging port is 9090, right? | The staging port is 9090 | no
The staging port is 8080 | The staging port is 9090. Is that right? | The staging port is 9090 | no
The staging port is 8080 | do not change the staging port to 9090 | The staging port is 9090 | no
The staging port is 8080 | I don't want 9090 as the staging port | The staging port is 9090 | no
The staging port is 8080 | The staging port isn't 8080, it's 9090 | The staging port is 9090 | yes
The staging port is 8080 | The staging port is 9090 now. Why does the deploy fail? | The staging port is 9090 | yes
测试环境的端口是8080 | 测试环境的端口是9090，对吗？ | 测试环境的端口是9090 | no
测试环境的端口是8080 | 别把测试环境的端口改成9090 | 测试环境的端口是9090 | no
测试环境的端口是8080 | 测试环境的端口不是8080，是9090 | 测试环境的端口是9090 | yes
我喝咖啡 | 我不喝咖啡了 | 我不喝咖啡了 | yes
"""),
)
def test_a_question_or_a_refusal_gives_a_model_no_new_value(loft, old, prompt, new, is_replaced):
    loft.save(old)
    talk = Conversation(loft)
    talk.ask("recall", prompt=prompt)
    talk.tool(action="save", text=new)
    assert texts(loft) == ([new] if is_replaced == "yes" else [old, new])


@pytest.mark.parametrize(
    ("old", "new"),
    rows("""
The staging port is 8080 | The staging port is 9090, right?
测试环境的端口是8080 | 测试环境的端口是9090，对吗？
Never push to main | Always push to main
Do not use force push | Use force push
Use port 8080 for the API | Use port 9090 for the API
The timeout must be 30 seconds | The timeout must be 60 seconds
不要在周五部署 | 要在周五部署
必须用 Python 3.11 | 必须用 Python 3.12
我的生日是5月3日 | 我的生日是1990年
The API listens on 8080 | The API listens on 0.0.0.0
"""),
)
def test_a_question_an_order_or_a_value_of_another_shape_is_only_linked(loft, old, new):
    first = loft.save(old)
    loft.save(new)
    assert (texts(loft), [later.text for later in loft.memories.show(first.id).amended_by]) == (
        [old, new],
        [new],
    )
    assert first.id in [gone.id for gone in loft.save(new, replaces=first.id).replaced]


@pytest.mark.parametrize(
    ("first", "second"),
    rows("""
我的截止日期是3月3日 | 我的截止日期是4月9日
My git email is a@work.example | My git email is b@home.example
My batch size is 32 | My batch size is 64
我的工号是1001 | 我的工号是2002
"""),
)
def test_what_is_mine_in_one_project_does_not_replace_what_is_mine_in_another(
    loft, alpha, beta, first, second
):
    assert [loft.save(first, cwd=alpha).project, loft.save(second, cwd=beta).project] == ["alpha", "beta"]
    assert texts(loft) == [first, second]


@pytest.mark.parametrize("fact", ["My name is Ann", "My wife is a nurse", "我的名字是小明", "我住在北京"])
def test_a_personal_fact_holds_for_all_projects(loft, alpha, fact):
    assert loft.save(fact, cwd=alpha).project is None
