import pytest

from memloft.api.loft import engine_of
from talking import texts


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


def test_neither_a_pinned_memory_nor_the_one_just_saved_is_evicted(loft):
    loft.config.set("memory.maxCount", 1)
    loft.memories.pin(say(loft, "I am vegan", time="2020-01-01T10:00"))
    loft.save("Lunch is at noon")
    loft.save("We deploy on Fridays")
    assert texts(loft) == ["I am vegan", "We deploy on Fridays"]


def test_history_does_not_count_and_a_lower_cap_applies_at_the_next_write(loft):
    loft.config.set("memory.maxCount", 3)
    for text in ("I am vegan", "The port is 80", "The port is 81", "The port is 82", "Lunch is at noon"):
        loft.save(text)
    assert texts(loft) == ["I am vegan", "The port is 82", "Lunch is at noon"]
    loft.config.set("memory.maxCount", 1)
    loft.save("We deploy on Fridays")
    assert texts(loft) == ["We deploy on Fridays"]
    assert loft.sql("SELECT * FROM history").rows == []
