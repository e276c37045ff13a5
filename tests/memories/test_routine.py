import pytest

from support.talking import Conversation, in_every_order, texts


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


ROUTINE = rows("""
ok commit it | Committed as `3f2a9c1`
run the tests again | All 15 tests pass.
Can you push it? | Pushed to origin/main.
fix the typo in README.md | Fixed the typo in README.md.
rename `load` to `read` | Done. Renamed it in 3 files, and the tests still pass.
Add a docstring to this function | I've added the docstring. Let me know if you need more.
looks good, ship it | Committed: `3f2a9c1`
跑一下测试 | 测试全部通过（15 个）。
把剩下的也改了 | 已提交：`3f2a9c1`
go on | Finished the remaining two files.
给这个函数加上注释 | 已添加注释
再跑一遍测试 | 15 个测试全部通过。
好的，提交吧 | 已提交，提交号 3f2a9c1。
把这个文件删了 | 删掉了。
幫我格式化一下 | 格式化完成。
继续 | 已完成剩余两个文件的修改。
""")


@in_every_order
def test_routine_orders_and_their_reports_leave_nothing(loft, order):
    talk = Conversation(loft, order=order)
    for turn in ROUTINE:
        talk.turn(*turn)
        assert texts(loft) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "From now on run the tests first",
        "Run the linter before you commit",
        "Run the tests with make check",
        "Commit messages are in English",
        "Push notifications go through FCM",
        "Add Ann as reviewer, she owns billing",
        "Update the staging port to 9090",
        "Write the comments in Chinese",
        "以后给函数都加上注释",
        "Rename the project to Falcon",
        "Move the meeting to 3pm",
        "Fix for the crash landed in 2.3",
        "给小王加了权限",
        "提交信息用英文",
        "把端口改成9090",
        "测试环境在杭州",
        "把日志库换掉，我们决定上 loguru",
    ],
)
def test_an_order_that_says_something_lasting_is_kept(loft, prompt):
    Conversation(loft).turn(prompt, "Done.")
    assert texts(loft) == [prompt]


@pytest.mark.parametrize(
    ("prompt", "reply"),
    rows("""
run the tests again | Two tests fail because the fixture assumes UTC.
fix the bug | Fixed the race between token refresh and logout.
fix it | Added a lock. The cache was shared between threads.
fix it | Updated the port to `9090`.
run the build | The build needs Node 20.
修一下这个报错 | 已修复，原因是连接池没有释放。
再跑一遍测试 | 有两个测试失败，时区写死成了 UTC。
"""),
)
def test_a_reply_with_a_cause_or_a_finding_is_kept_with_its_order(loft, prompt, reply):
    Conversation(loft).turn(prompt, reply)
    (text,) = texts(loft)
    assert prompt in text
    assert reply in text


def test_a_named_speakers_words_are_never_routine(loft):
    loft.capture("run the tests again", session="a", role="user", speaker="Ann")
    loft.capture("All 15 tests pass.", session="b", role="assistant", speaker="Bob")
    assert texts(loft) == ["run the tests again", "All 15 tests pass."]
