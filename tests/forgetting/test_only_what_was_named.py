import pytest

from memloft import InputError
from support.outside import write
from support.stores import everything_readable, texts
from support.talking import Conversation

SALARIES = pytest.mark.parametrize(
    ("fact", "rest", "word"),
    [
        ("My salary is 91000 euros.", "The release is on 14 March.", "91000"),
        ("我的工资是三万二，", "发布日期定在五月三日", "三万二"),
    ],
)


def say(loft, text, session="talk", cwd=None):
    return loft.capture(text, session=session, role="user", cwd=cwd)


@pytest.mark.parametrize(
    ("named", "other"),
    [
        ("Restart the billing worker", "Do not restart the billing worker during an invoice run."),
        ("Restart the billing worker", "Never restart the billing worker."),
        ("Restart the billing worker", "If the queue is stuck, restart the billing worker."),
        ("Use exponential backoff", "Use exponential backoff with jitter for the mailer."),
        ("重启支付服务", "对账期间千万不要重启支付服务。"),
        ("重启支付服务", "队列卡住的时候，重启支付服务。"),
        ("我喜欢喝咖啡", "我喜欢喝咖啡的那个同事叫王磊。"),
    ],
)
def test_a_sentence_that_only_contains_the_words_stays_and_is_named(loft, named, other):
    saved, turn = loft.save(named), say(loft, other)
    backup = loft.backups.create()
    forgot = loft.forget(saved.id)
    assert (forgot.copies, forgot.trimmed, [echo.id for echo in forgot.still_said]) == ([], [], [turn])
    loft.backups.restore(backup.name)
    assert texts(loft) == {other}


@pytest.mark.parametrize(
    ("named", "other", "left"),
    [
        ("Check the nightly backup job", "Check the nightly backup job, and the audit is on 9 May.",
         "and the audit is on 9 May."),
        ("Check the nightly backup job", "Ann is off, check the nightly backup job", "Ann is off"),
        ("I live in Berlin, with two cats", "Lunch is at noon; I live in Berlin, with two cats.", "Lunch is at noon"),
        ("The wiki is at wiki.example", "Remember, the wiki is at wiki.example. Lunch is at one.", "Lunch is at one."),
        ("检查夜间备份任务", "记住：检查夜间备份任务，我姓牛", "我姓牛"),
    ],
)  # fmt: skip
def test_a_clause_about_something_else_stays_however_short(loft, named, other, left):
    saved = loft.save(named)
    say(loft, other)
    loft.forget(saved.id)
    assert texts(loft) == {left}


@pytest.mark.parametrize("fact", ["My cat is called Miso", "我对花生过敏"])
def test_forgetting_a_project_spares_and_names_what_was_saved_for_all(loft, home, alpha, fact):
    saved = loft.save(fact, cwd=alpha)
    loft.save("The API port is 8080", cwd=alpha)
    backup = loft.backups.create()
    (kept,) = loft.memories.forget_project("alpha").kept
    assert f"#{saved.id} stays, since it belongs to all projects" in kept.describe()
    assert b"/alpha" not in everything_readable(home)
    loft.backups.restore(backup.name)
    assert texts(loft) == {fact}


@pytest.mark.parametrize("secret", ["The client is Initech", "客户是宏图公司"])
@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.parametrize("whole", ["project", "conversation"])
def test_a_project_or_conversation_that_only_a_backup_holds_is_reached(
    loft, home, alpha, beta, secret, goes_on, whole
):
    say(loft, secret, cwd=alpha)
    say(loft, "Lunch is at noon", "other", beta)
    backup = loft.backups.create()
    loft.memories.clear()
    if goes_on:
        say(loft, "We deploy on Fridays", cwd=alpha)
    with pytest.raises(InputError):
        loft.memories.forget_project("gamma")
    loft.memories.forget_project("alpha") if whole == "project" else loft.memories.forget_conversation("talk")
    assert secret.encode() not in everything_readable(home)
    loft.backups.restore(backup.name)
    assert texts(loft) == {"Lunch is at noon"}


@SALARIES
def test_a_sentence_that_only_a_backup_holds_is_reached(loft, home, fact, rest, word):
    say(loft, f"{fact} {rest}")
    backup = loft.backups.create()
    loft.memories.clear()
    loft.forget(loft.save(fact.rstrip(".，")).id)
    assert word.encode() not in everything_readable(home)
    loft.backups.restore(backup.name)
    assert texts(loft) == {rest}
    assert loft.doctor().findings == []


def test_another_projects_talk_in_a_backup_keeps_the_sentence(loft, alpha, beta):
    for cwd, day in ((alpha, "Monday"), (beta, "Friday")):
        say(loft, f"We deploy with Ansible. The standup is on {day}.", day, cwd)
    backup = loft.backups.create()
    loft.memories.clear()
    loft.forget(loft.save("We deploy with Ansible", cwd=alpha).id)
    loft.backups.restore(backup.name)
    assert texts(loft) == {"The standup is on Monday.", "We deploy with Ansible. The standup is on Friday."}


@SALARIES
def test_an_import_brings_a_turn_without_its_forgotten_sentence(loft, home, tmp_path, fact, rest, word):
    saved = loft.save(fact.rstrip(".，"))
    say(loft, f"{fact} {rest}")
    export = write(tmp_path, "earlier.jsonl", "".join(loft.export()))
    loft.forget(saved.id)
    assert loft.import_(export).added == 0
    loft.memories.clear()
    report = loft.import_(export)
    assert (report.added, report.forgotten, texts(loft)) == (1, 1, {rest})
    assert loft.import_(export).added == 0
    assert word.encode() not in everything_readable(home)
    loft.forget(loft.memories.list()[0].id)
    assert loft.import_(export).added == 0


@pytest.mark.parametrize("captured_first", [False, True])
@pytest.mark.parametrize(
    ("fact", "asked", "rest"),
    [
        ("The logo colour is teal", "forget the logo colour. ", "The release moved to 14 March."),
        ("图标的颜色是青色", "忘掉图标的颜色。", "发布日期改到五月三日了。"),
    ],
)
def test_a_turn_that_forgets_keeps_its_unrelated_sentences(loft, captured_first, fact, asked, rest):
    saved, talk = loft.save(fact), Conversation(loft)
    steps = [
        lambda: talk.tool(action="forget", id=saved.id),
        lambda: talk.ask("capture", role="user", text=asked + rest),
    ]
    for step in steps[:: -1 if captured_first else 1]:
        step()
    talk.ask("capture", role="assistant", text=f"I no longer know this: {fact}")
    assert texts(loft) == {rest}


@pytest.mark.parametrize(
    "prompt",
    [
        "The merger with Acme closes in May. Forget what I just said.",
        "The merger with Acme closes in May. Please forget that.",
        "Forget my address. I live at 12 Elm Street.",
        "Forget the logo colour. It was a deep ocean teal.",
        "Forget the logo colour. The logo was ocean teal.",
        "Don't save this. The merger with Acme closes in May.",
        "公司下个月要裁员。当我没说。",
        "忘掉我的地址。我住在朝阳区幸福路。",
        "不要记住。公司下个月要裁员。",
    ],
)
def test_a_sentence_that_the_request_may_mean_is_not_kept(loft, prompt):
    say(loft, prompt)
    assert texts(loft) == set()


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        (
            "Off the record: I am leaving Acme in May.",
            "Since you are leaving Acme in May, hand over billing.",
        ),
        ("我不想让你记住这个：我五月离职", "既然你五月离职，先把账单系统交接出去。"),
    ],
)
def test_replies_are_not_kept_after_a_prompt_off_the_record_until_compaction(loft, prompt, reply):
    talk = Conversation(loft)
    talk.turn(prompt, "Understood.")
    talk.turn("What should I do first?", reply)
    talk.turn("We deploy on Fridays")
    assert texts(loft) == {"We deploy on Fridays"}
    loft.conversation("talk").compacted()
    talk.turn("Why does the build fail?", "Its linker needs the flag -mno-outline-atomics.")
    assert len(texts(loft)) == 2
