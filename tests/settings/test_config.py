import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import Memloft
from memloft.errors import InputError
from support.inside import engine_of
from support.terminal import invoke

# The defaults of dsh-memory-search, as its users would paste them.
PASTED = {
    "roots": [],
    "exclude": ["**/.index/**", "**/node_modules/**"],
    "modelPath": "",
    "sessionMap": "",
    "ownerIds": [],
    "syncIntervalMs": 300000,
    "acceptSpecChange": None,
    "search": {"candidatePool": 40, "rrfK": 10},
    "recall": {"enabled": True, "limit": 4, "budgetChars": 1600, "order": 130},
    "embedding": {"enabled": True, "threads": 6, "contextSize": 1024, "batchSize": 256},
}


def values(loft):
    return {setting.key: setting.value for setting in loft.config.list()}


def test_the_defaults_are_those_of_dsh_memory_search(home, loft):
    with Memloft(home, settings=PASTED) as pasted:
        assert values(pasted) == values(loft)


def test_db_path_is_accepted_and_ignored_with_a_notice(home, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("memloft.messages._noticed", set())
    with Memloft(home, settings={"dbPath": str(tmp_path / "index.db")}) as loft:
        loft.search("anything")
    assert "dbPath is ignored" in caplog.text
    assert not (tmp_path / "index.db").exists()


def test_stored_beats_default_and_the_process_beats_stored(home, loft):
    with Memloft(home, settings={"recall": {"limit": 1}, "modelPath": ""}) as running:
        for key, value in {"recall.limit": 2, "recall.budgetChars": 900, "modelPath": "/m.gguf"}.items():
            loft.config.set(key, value)
        seen = {setting.key: (setting.value, setting.source) for setting in running.config.list()}
        assert seen["recall.limit"] == (1, "process")
        assert seen["recall.budgetChars"] == (900, "stored")
        assert seen["recall.enabled"] == (True, "default")
        assert seen["modelPath"][1] == "stored"
        loft.config.unset("recall.budgetChars")
        assert running.config.get("recall.budgetChars") == 1600


def test_a_relative_path_is_fixed_when_it_is_set(loft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loft.config.set("sessionMap", "map.json")
    loft.config.set("roots", Path("notes"))
    monkeypatch.chdir(tmp_path.parent)
    assert loft.config.get("sessionMap") == str(tmp_path / "map.json")
    assert loft.config.get("roots") == [str(tmp_path / "notes")]


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("recall.limit", " 2", 2),
        ("recall.eagerness", "0.75", 0.75),
        ("recall.order", "-5", -5),
        ("recall.enabled", "False", False),
        ("recall.enabled", "OFF", False),
        ("recall.mode", "classic", "classic"),
        ("ownerIds", "1001", ["1001"]),
        ("ownerIds", '["1001", "1002"]', ["1001", "1002"]),
        ("exclude", "草稿/**", ["草稿/**"]),
        ("exclude", "", []),
        ("embedding.queryInstruction", "", ""),
        ("search.folderWeights", '{"archive": 0.5}', {"archive": 0.5}),
        ("search.synonyms", '[["工位", "desk"]]', [["工位", "desk"]]),
    ],
)
def test_values_as_typed_in_a_terminal(home, key, typed, value):
    assert invoke(home, "config", "set", key, typed).stdout.startswith(f"{key} = ")
    assert json.loads(invoke(home, "config", "get", key, "--json").stdout) == value


@pytest.mark.parametrize(
    ("key", "typed", "advice"),
    [
        ("recall.limt", "2", "Did you mean recall.limit?"),
        ("budgetchars", "2", "Did you mean"),
        ("recall", "2", "recall is a group of settings: recall.enabled, recall.limit"),
        ("recall.limit", "many", "a whole number from 0 to 100"),
        ("recall.limit", "101", "a whole number from 0 to 100"),
        ("recall.order", "NaN", "a number"),
        ("recall.eagerness", "0,5", "a number from 0 to 1"),
        ("recall.mode", "fast", "hybrid or classic"),
        ("recall.enabled", "maybe", "true or false"),
        ("exclude", "[a, b]", 'a list, such as ["a", "b"]'),
        ("exclude", "\udcff", "not valid text"),
        ("search.synonyms", '["a", "b"]', "a list of lists"),
        ("search.synonyms", "[" * 100_000, "not JSON"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_setting_is_refused_with_advice(home, loft, key, typed, advice):
    before = values(loft)
    assert advice in invoke(home, "config", "set", key, typed, code=2).stderr
    assert values(loft) == before


def test_a_setting_that_has_no_effect_yet_says_why(home, tmp_path):
    assert "There is no file" in invoke(home, "config", "set", "sessionMap", tmp_path / "typo.json").stderr
    assert "acceptSpecChange" in invoke(home, "config", "set", "chunk.maxChars", 200).stderr


def test_bad_process_settings_are_refused_before_a_store_is_made(home):
    for bad in ({"recall": {"limt": 1}}, {"recall": 3}, {"chunk": {"maxChars": 200}}):
        with pytest.raises(InputError):
            Memloft(home, settings=bad)
    assert not home.exists()


def test_what_another_version_stored_does_not_lock_the_user_out(loft, caplog):
    with engine_of(loft).store.write() as db:
        db.execute("""INSERT INTO settings VALUES ('recall.mode', '"psychic"'), ('future.key', '1')""")
    assert loft.config.get("recall.mode") == "hybrid"
    assert "psychic" in caplog.text


def test_the_list_describes_every_setting_and_marks_the_stored_ones(home, loft):
    loft.config.set("recall.limit", 2)
    lines = invoke(home, "config", "list").stdout.splitlines()
    assert [line.split()[0] for line in lines] == list(values(loft))
    assert all(setting.description for setting in loft.config.list())
    assert [line.split()[0] for line in lines if line.endswith("(stored)")] == ["recall.limit"]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=150)
@given(st.data(), ANY_JSON)
def test_any_value_is_refused_or_can_be_read_back_and_set_again(loft, data, value):
    before = values(loft)
    key = data.draw(st.sampled_from(sorted(before)))
    try:
        loft.config.set(key, value)
    except InputError:
        assert values(loft) == before
    else:
        stored = loft.config.get(key)
        loft.config.set(key, stored)
        assert values(loft) == before | {key: stored}
