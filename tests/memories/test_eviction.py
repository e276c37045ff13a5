import pytest

from memloft import InputError, Memloft
from support.inside import engine_of
from support.stores import fill, filler
from support.talking import texts


def say(loft, text, **params):
    return loft.capture(text, session=text, role="user", **params)


def test_the_default_cap_is_25000(loft):
    assert engine_of(loft).settings.memory.max_count == 25_000


@pytest.mark.parametrize("worse", ["talk", "old", "useless"])
def test_the_least_valuable_memory_goes_though_another_came_first(loft, worse):
    loft.config.set("memory.maxCount", 2)
    loft.save("I am vegan") if worse == "talk" else say(loft, "I am vegan")
    uid = say(loft, "Lunch is at noon", time="2020-01-01T10:00" if worse == "old" else None)
    if worse == "useless":
        loft.memories.feedback(uid, "useless")
    say(loft, "We deploy on Fridays")
    assert texts(loft) == ["I am vegan", "We deploy on Fridays"]
    assert loft.search("lunch").hits == []


def test_talk_never_evicts_a_saved_memory(loft):
    loft.config.set("memory.maxCount", 600)
    fill(loft, filler(600))
    for text in ("Lunch is at noon", "We deploy on Fridays", "我们周三开例会"):
        say(loft, text)
    status = loft.status()
    assert (status.counts.saved, status.counts.captured, status.problems) == (600, 1, [])


def test_a_save_evicts_a_saved_memory_only_after_a_backup_and_status_says_so(loft):
    loft.config.set("memory.maxCount", 2)
    loft.memories.pin(say(loft, "I am vegan", time="2020-01-01T10:00"))
    for text in ("Lunch is at noon", "We deploy on Fridays", "Reviews need two approvals"):
        loft.save(text)
    assert texts(loft) == ["I am vegan", "We deploy on Fridays", "Reviews need two approvals"]
    (backup,), (problem,) = loft.backups.list(), loft.status().problems
    assert backup.name in problem
    loft.backups.restore(backup.name)
    assert "Lunch is at noon" in texts(loft)


def test_a_cap_below_the_saved_memories_is_refused(loft, home):
    fill(loft, filler(300))
    with pytest.raises(InputError, match="300 saved"):
        loft.config.set("memory.maxCount", 100)
    with (
        Memloft(home, settings={"memory.maxCount": 100}) as other,
        pytest.raises(InputError, match="300 saved"),
    ):
        other.save("We deploy on Fridays")
    assert len(texts(loft)) == 300


def test_a_lower_cap_evicts_talk_at_the_next_write_after_a_backup(loft):
    fill(loft, filler(30), kind="captured")
    loft.config.set("memory.maxCount", 10)
    for text in ("The port is 80", "The port is 81"):
        loft.save(text)
    assert len(texts(loft)) == 10
    assert "0 saved and 21 captured" in loft.status().problems[0]
