import json
import subprocess

import pytest

from memloft import Memloft
from memloft.errors import InputError, StoreError
from support.inside import engine_of
from support.outside import write
from support.talking import Conversation, ask, in_every_order, texts

TOKEN = "ghp_" + "a1B2" * 9
LONG_REPLY = " ".join(
    f"The {part} service keeps its {thing} on volume {number}."
    for number, (part, thing) in enumerate(
        (part, thing)
        for part in ("billing", "search", "mailer", "ledger", "gateway")
        for thing in ("cache", "journal", "uploads", "reports")
    )
)


@in_every_order
def test_a_prompt_and_its_reply_are_one_episode(loft, order):
    Conversation(loft, order=order).turn("Why is the build slow?", "The linker runs twice because of LTO.")
    assert texts(loft) == ["Q: Why is the build slow?\nA: The linker runs twice because of LTO."]


@pytest.mark.parametrize(("minute", "count"), [(15, 1), (16, 2)])
def test_a_reply_joins_its_prompt_for_fifteen_minutes(loft, minute, count):
    loft.capture("我们的构建很慢", session="a", role="user", time="2025-03-01T10:00:00")
    loft.capture(
        "链接器因为 LTO 跑了两遍。", session="a", role="assistant", time=f"2025-03-01T10:{minute}:00"
    )
    assert len(texts(loft)) == count


def test_long_messages_are_cut_to_their_limits(loft):
    assert len(loft.memories.show(loft.capture(LONG_REPLY, session="a", role="user")).text) <= 420
    reply = LONG_REPLY.replace("keeps", "rotates").replace("volume", "day")
    episode = loft.memories.show(loft.capture(reply, session="a", role="assistant")).text
    assert ("keeps" in episode, "rotates" in episode, len(episode) <= 760) == (True, True, True)


@pytest.mark.parametrize(("prompt", "reply"), [("好的，谢谢", "不客气！"), ("Thanks!", "You're welcome!")])
def test_chatter_leaves_nothing(loft, prompt, reply):
    Conversation(loft).turn(prompt, reply)
    assert texts(loft) == []


def test_our_own_recall_is_not_captured(loft):
    loft.save("The staging port is 8080")
    recalled = loft.recall("What is the staging port?", session="a").text
    assert "8080" in recalled
    assert loft.capture(recalled, session="b", role="user") is None


def test_a_subagents_task_is_not_captured(loft):
    assert ask(loft, "capture", session="child", parent="a", role="user", text="Audit the repo") == {
        "id": None
    }


ENGLISH_TURNS = [
    ("What is the staging port?", "The staging port is 8080."),
    ("Which port does staging use?", "Staging uses port 8080."),
    ("Remind me, what's the staging port?", "8080."),
    ("The staging port is 8080", "Yes, the staging port is 8080."),
    ("Is the staging port 8080?", "Yes."),
    ("staging port?", "According to my memory, it is 8080. Anything else?"),
]
CHINESE_TURNS = [
    ("我对什么过敏？", "你对花生过敏。"),
    ("我是不是对花生过敏", "是的，你之前提到过你对花生过敏。"),
    ("我对花生过敏", "好的，我记住了。"),
    ("你还记得我对什么过敏吗", "花生。"),
    ("我對什麼過敏？", "根據我的記憶，您對花生過敏。"),
]


@pytest.mark.parametrize("order", ["named-turns", "prompt-first", "no-recall"])
@pytest.mark.parametrize("conversations", [1, 10])
@pytest.mark.parametrize(
    ("fact", "turns"), [("The staging port is 8080", ENGLISH_TURNS), ("我对花生过敏", CHINESE_TURNS)]
)
def test_ten_turns_about_one_fact_leave_the_count_flat(loft, order, conversations, fact, turns):
    Conversation(loft, "first", order).turn(fact)
    talks = [Conversation(loft, f"talk {number}", order) for number in range(conversations)]
    for number in range(10):
        talks[number % conversations].turn(*turns[number % len(turns)])
    assert texts(loft) == [fact]


@pytest.mark.parametrize("was_recalled", [False, True])
def test_a_short_answer_to_another_question_is_kept(loft, was_recalled):
    loft.save("The staging port is 8080")
    talk = Conversation(loft)
    if was_recalled:
        assert talk.turn("What is the staging port?", "8080.")
    talk.turn("Which port does Jenkins use by default?", "8080.")
    assert texts(loft)[1:] == ["Q: Which port does Jenkins use by default?\nA: 8080."]


def test_a_reply_is_not_restated_by_pieces_of_several_memories(loft):
    loft.save("The mail server has port 2525")
    loft.save("The proxy server has port 3128")
    assert loft.capture("The mail server has port 3128.", session="a", role="assistant")


def test_an_unanswered_question_is_never_recalled_and_goes_after_a_week(loft):
    Conversation(loft, "a").turn("What is the staging port?")
    assert loft.recall("What is the staging port?", session="b").text == ""
    loft.save("Lunch is at noon")
    engine = engine_of(loft)
    engine.keep_house()
    assert len(texts(loft)) == 2
    with engine.store.write() as db:
        db.execute("UPDATE memory_items SET stored_at = stored_at - 8 * 86400")
    engine.keep_house()
    assert texts(loft) == ["Lunch is at noon"]


def test_of_a_pasted_log_only_the_trouble_is_kept(loft):
    log = "\n".join(f"2026-03-01 10:00:{second:02} INFO heartbeat {second} ok" for second in range(40))
    assert loft.capture(log, session="a", role="user") is None
    Conversation(loft).turn(f"The worker died.\n{log}\n2026-03-01 10:01:00 ERROR disk full\n{log}")
    assert texts(loft) == ["The worker died.\n2026-03-01 10:01:00 ERROR disk full"]


def test_a_pasted_configuration_corrects_nothing(loft):
    loft.save("The port is 8080")
    Conversation(loft).turn("Why does this fail?\nserver:\n  port: 9090\n  host: example")
    assert "The port is 8080" in texts(loft)


def test_secrets_are_masked_before_the_text_is_cut(loft):
    commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    Conversation(loft).turn(f"Push {commit} with {TOKEN}", f"{LONG_REPLY[:400]} 数据库密码是 hunter2X9")
    (text,) = texts(loft)
    assert commit in text
    assert "ghp_a1" not in text
    assert "hunter2" not in text


@in_every_order
@pytest.mark.parametrize(
    ("prompt", "saved"),
    [
        ("Please remember that I am allergic to peanuts", "The user is allergic to peanuts"),
        ("记住，我对花生过敏", "用户对花生过敏"),
        ("记住，我对花生过敏", "The user is allergic to peanuts"),
    ],
)
def test_a_turn_that_saved_is_not_stored_again(loft, order, prompt, saved):
    talk = Conversation(loft, order=order)
    talk.turn(prompt, "I will steer clear of satay and similar sauces.", save=saved)
    assert texts(loft) == [saved]
    talk.turn("We deploy on Fridays")
    assert texts(loft) == [saved, "We deploy on Fridays"]


@pytest.mark.parametrize("reply", [None, "Good to know."])
@pytest.mark.parametrize(
    ("said", "saved"),
    [
        ("Server 1 has port 80", "Server 2 has port 81"),
        ("I'm allergic to peanuts", "I'm allergic to shrimp"),
        ("The staging database runs Postgres 15", "The staging database is backed up at 3am"),
    ],
)
def test_a_look_alike_save_does_not_take_the_turn_before_with_it(loft, said, saved, reply):
    talk = Conversation(loft, order="no-recall")
    talk.turn(said, reply)
    talk.ask("save", text=saved)
    assert texts(loft) == [said, saved]


@in_every_order
@pytest.mark.parametrize("prompt", ["Forget that I live in Berlin", "忘掉我住在柏林这件事"])
def test_a_turn_that_asks_to_forget_is_not_captured(loft, order, prompt):
    Conversation(loft, order=order).turn(prompt, "I no longer know that your home is Berlin.")
    assert texts(loft) == []


@pytest.mark.parametrize("order", ["named-turns", "recall-first", "prompt-first", "captured-at-the-end"])
def test_a_turn_that_was_shown_a_secret_note_is_not_captured(loft, vault, order):
    write(vault, "secret.md", "The wine cellar combination is 7391.")
    loft.config.set("shareSecretNotes", True)
    loft.notes.add(vault)
    talk = Conversation(loft, order=order)
    assert "7391" in talk.turn(
        "What is my wine cellar combination?", "Turn the dial to seven three nine one."
    )
    assert texts(loft) == []
    talk.turn("We deploy on Fridays")
    assert texts(loft) == ["We deploy on Fridays"]


def test_pausing_stops_every_conversation_but_not_recall(loft):
    loft.save("The staging port is 8080")
    loft.config.set("memory.capture", False)
    assert "8080" in Conversation(loft).turn("What is the staging port?", "Try the bastion host first.")
    assert len(texts(loft)) == 1


def test_memory_off_stops_one_conversation(loft):
    quiet, other = Conversation(loft, "quiet"), Conversation(loft, "other")
    quiet.ask("command", input="off")
    quiet.turn("I am job hunting", "Start with your CV.")
    other.turn("We deploy on Fridays")
    quiet.ask("command", input=" ON ")
    quiet.turn("I am vegan")
    assert texts(loft) == ["We deploy on Fridays", "I am vegan"]


def test_an_excluded_project_is_not_captured(home, tmp_path):
    for name in ("client-x", "blog"):
        (tmp_path / name).mkdir()
    with Memloft(home, settings={"memory.excludeProjects": ["client-*"]}) as loft:
        Conversation(loft, "a", cwd=tmp_path / "client-x").turn("The merger closes in May")
        Conversation(loft, "b", cwd=tmp_path / "blog").turn("We deploy on Fridays")
        assert texts(loft) == ["We deploy on Fridays"]


def test_only_the_owners_conversations_write(home, tmp_path):
    sessions = {
        "qq:1": {"sessionId": "owner"},
        "qq:2": {"sessionId": "guest"},
        "group:3": {"sessionId": "group"},
    }
    session_map = write(tmp_path, "map.json", json.dumps(sessions))
    with Memloft(home, settings={"sessionMap": str(session_map), "ownerIds": ["1"]}) as loft:
        for session in ("owner", "guest", "group", "stranger"):
            Conversation(loft, session).turn(f"The {session} likes tea")
        assert texts(loft) == ["The owner likes tea"]


def test_a_memory_records_its_repository(loft, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    (tmp_path / "shop" / "src").mkdir()
    Conversation(loft, cwd=tmp_path / "shop" / "src").turn("We deploy on Fridays")
    assert [memory.project for memory in loft.memories.list(project="shop")] == ["shop"]


@pytest.mark.parametrize("named", [{}, {"turn": "1"}, {"time": "2025-03-01T10:00:00"}])
def test_a_retried_capture_is_stored_once(loft, named):
    for role, text in (("user", "Map the storage of our services"), ("assistant", LONG_REPLY)):
        for _ in range(3):
            ask(loft, "capture", session="a", role=role, text=text, **named)
    (memory,) = loft.memories.list()
    assert memory.merges == 0
    assert memory.text.startswith("Q: Map the storage of our services\nA: The billing")


def test_a_failed_capture_is_an_error_and_shows_in_status_until_it_succeeds(loft):
    store = engine_of(loft).store
    with store.read() as db:
        db.execute("PRAGMA query_only = 1")
    with pytest.raises(StoreError):
        loft.capture("We deploy on Fridays", session="a", role="user")
    with store.read() as db:
        db.execute("PRAGMA query_only = 0")
    assert loft.status().counts.pending_captures == 1
    loft.capture("We deploy on Fridays", session="a", role="user")
    assert (loft.status().counts.pending_captures, texts(loft)) == (0, ["We deploy on Fridays"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": "x" * 100_001}, "limit is 100,000"),
        ({"role": "tool"}, "'user' or"),
        ({"time": "noon"}, "ISO"),
    ],
)
def test_bad_input_is_refused(loft, change, message):
    with pytest.raises(InputError, match=message):
        loft.capture(**{"text": "We deploy on Fridays", "session": "a", "role": "user"} | change)


@pytest.mark.parametrize(
    ("prompt", "reply", "is_kept"),
    [
        ("What's my cat's name?", "I don't have any information about your cat. Could you tell me?", False),
        ("我的车牌号是多少？", "抱歉，我没有关于你车牌号的记录。你可以告诉我，我会记住的。", False),
        ("Why did it crash?", "I don't know yet, but the heap dump points at the image cache.", True),
        ("为什么崩溃了？", "我不知道具体原因。堆转储指向图片缓存。", True),
    ],
)
def test_a_reply_that_only_does_not_know_is_not_kept(loft, prompt, reply, is_kept):
    Conversation(loft).turn(prompt, reply)
    assert len(texts(loft)) == is_kept


@pytest.mark.parametrize("order", ["named-turns", "prompt-first", "captured-at-the-end"])
@pytest.mark.parametrize("conversations", [1, 5])
@pytest.mark.parametrize("fact", ["用户对花生过敏", "The user is allergic to peanuts"])
def test_answers_from_a_memory_leave_no_copy_to_outlive_it(loft, order, conversations, fact):
    saved = loft.save(fact)
    talks = [Conversation(loft, f"talk {number}", order) for number in range(conversations)]
    turns = [
        ("What am I allergic to?", "Peanuts."),
        ("我对什么过敏？", "花生。"),
        ("What am I allergic to?", "You're allergic to **peanuts**."),
        ("我对什么过敏？", "你对花生过敏，吃东西要小心。"),
        ("Do I have any allergies?", "Yes, peanuts."),
    ]
    for number, turn in enumerate(turns):
        talks[number % conversations].turn(*turn)
        assert texts(loft) == [fact]
    loft.forget(saved.id)
    assert Conversation(loft, "later").turn("What am I allergic to?") == ""


def test_a_translated_answer_from_a_note_leaves_no_copy(loft, vault):
    write(vault, "health.md", "我对荞麦过敏。")
    loft.notes.add(vault)
    talk = Conversation(loft)
    assert "荞麦" in talk.turn("我对什么过敏？", "荞麦。")
    talk.turn("What am I allergic to?", "Buckwheat.")
    assert texts(loft) == []


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which linker does the build use?", "Mold."),
        ("What is Ann allergic to?", "Shellfish."),
        ("How many people are allergic?", "About 2%."),
    ],
)
def test_a_short_answer_that_the_shown_memory_does_not_give_is_kept(loft, question, answer):
    loft.save("用户对花生过敏")
    talk = Conversation(loft)
    assert talk.turn("我对什么过敏？", "花生。")
    talk.turn(question, answer)
    assert texts(loft)[1:] == [f"Q: {question}\nA: {answer}"]


@in_every_order
@pytest.mark.parametrize(
    ("prompt", "saved", "cause"),
    [
        ("always run ruff. why is /orders failing?", "Always run ruff", "The serializer drops null totals."),
        ("以后都先跑 ruff，另外 /orders 为什么报错", "以后都先跑 ruff", "序列化器丢掉了为空的金额字段。"),
    ],
)
def test_a_turn_that_saved_one_thing_keeps_the_other(loft, order, prompt, saved, cause):
    Conversation(loft, order=order).turn(prompt, cause, save=saved)
    assert [memory.text for memory in loft.memories.list(kind="saved")] == [saved]
    assert [(memory.prompt, memory.reply) for memory in loft.memories.list(kind="captured")] == [
        (prompt, cause)
    ]


@pytest.mark.parametrize(
    "prompt", ["Pick one of these\nA: Redis\nB: Memcached", "选一个方案\n答：Redis 做缓存"]
)
def test_a_prompt_that_looks_like_an_answer_stays_a_prompt(loft, prompt):
    Conversation(loft).turn(prompt, "Valkey suits the licence policy better.")
    (memory,) = loft.memories.list()
    assert (memory.prompt, memory.reply) == (prompt, "Valkey suits the licence policy better.")


@in_every_order
@pytest.mark.parametrize("prompt", ["The staging password is Zq8vT3mKp9Xw", "测试库的密码是 Zq8vT3mKp9Xw"])
def test_a_masked_secret_is_masked_again_wherever_the_conversation_repeats_it(loft, order, prompt):
    talk = Conversation(loft, order=order)
    talk.turn(prompt, "I logged in with Zq8vT3mKp9Xw and listed the tables.")
    talk.turn("Now vacuum the orders table with Zq8vT3mKp9Xw", "用 `Zq8vT3mKp9Xw` 连上后清理了两万行。")
    talk.ask("save", text="Zq8vT3mKp9Xw opens staging")
    assert len(texts(loft)) == 3
    assert "Zq8v" not in repr(loft.memories.list())
