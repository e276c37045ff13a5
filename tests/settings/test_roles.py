import json
import os

import msgspec
import pytest

from memloft import Memloft
from memloft.doors.rpc.methods import call
from memloft.errors import InputError
from support.outside import write

QUESTION = "What is the code of the greenhouse padlock?"
NOTES = {
    "gate.public.md": "The code of the greenhouse padlock for visitors is 1111.",
    "diary.md": "The code of the greenhouse padlock for the family is 2222.",
    "safe.secret.md": "The code of the greenhouse padlock for the owner is 3333.",
}
MEMORY = "The number of my spare greenhouse padlock is 4444."
SESSIONS = {
    "dm:1001": {"sessionId": "owner"},
    "dm:2002": {"sessionId": "guest"},
    "group:1001": {"sessionId": "group"},
}


def ask(loft, method, **params):
    return msgspec.json.encode(call(loft, method, params)).decode()


@pytest.fixture
def session_map(tmp_path):
    return write(tmp_path, "sessions.json", json.dumps(SESSIONS))


@pytest.fixture
def mapped(home, vault, session_map):
    with Memloft(home, settings={"sessionMap": str(session_map), "ownerIds": ["1001"]}) as loft:
        yield loft


@pytest.fixture
def filled(mapped, vault):
    for name, text in NOTES.items():
        write(vault, name, text)
    mapped.notes.add(vault)
    mapped.memories.pin(mapped.save(MEMORY).id)
    mapped.config.set("recall.eagerness", 1)
    return mapped


def role(loft, session, parent=None):
    return loft.conversation(session, parent=parent).role


WAYS_OUT = {
    "search": ("search", {"query": QUESTION}),
    "recall": ("recall", {"prompt": QUESTION}),
    "explain": ("explain", {"query": QUESTION}),
    "memory_search": ("tool", {"name": "memory_search", "arguments": {"query": QUESTION}}),
    "memory": ("tool", {"name": "memory", "arguments": {"action": "search", "query": QUESTION}}),
}
OUTSIDERS = [
    {"session": "guest"},
    {"session": "group"},
    {"session": "unmapped"},
    {"session": ""},
    {"session": "child", "parent": "guest"},
    {"session": "owner", "parent": "group"},
]


@pytest.mark.parametrize("way", WAYS_OUT)
def test_every_way_out_applies_the_role(filled, way):
    method, params = WAYS_OUT[way]
    for caller in OUTSIDERS:
        answer = ask(filled, method, **params, **caller)
        assert not [word for word in ("is 2222", "is 3333", "is 4444", "diary", "safe.") if word in answer]
        assert way in ("memory", "recall") or "is 1111" in answer
    for caller in ({"session": "child-2", "parent": "owner"}, {"session": "owner-2", "parent": "owner"}):
        answer = ask(filled, method, **params, **caller)
        assert "is 4444" in answer
        assert way == "memory" or "is 2222" in answer
        assert way == "explain" or ("is 3333" in answer) == (way == "search")


def test_a_guest_is_reminded_of_public_notes(filled):
    assert [hit.text for hit in filled.recall(QUESTION, session="guest").hits] == [NOTES["gate.public.md"]]


def test_a_guests_answer_does_not_tell_whether_a_secret_matches(filled, vault):
    write(vault, "plans.secret.md", "The acquisition of Zanzibar Ltd closes in May.")
    filled.sync()
    for method in ("search", "explain"):
        for there, not_there in (("zanzibar", "kilimanj"), ("zanzibra", "kilimajn")):
            answers = [
                json.loads(ask(filled, method, query=word, session="guest").replace(word, "X"))
                for word in (there, not_there)
            ]
            assert "zanzibar" not in str(answers[0]).lower()
            assert answers[0]["notes"] == answers[1]["notes"]
            assert answers[0].get("hits") == answers[1].get("hits")


def test_the_memory_command_and_status_tell_a_guest_nothing(filled, vault):
    filled.recall(QUESTION, session="owner")
    assert "diary.md" in ask(filled, "command", session="owner")
    told = ask(filled, "command", session="guest")
    assert "Role: guest" in told
    assert not [word for word in ("Store", vault.name, "4444") if word in told]
    with pytest.raises(InputError):
        ask(filled, "status", session="guest")


def test_a_guest_changes_nothing(filled):
    before = filled.sql("SELECT * FROM memories").rows
    memory = before[0][0]
    for method, params in [
        ("save", {"text": "The owner likes durian."}),
        ("forget", {"id": memory}),
        ("command", {"input": "off"}),
        ("tool", {"name": "memory", "arguments": {"action": "save", "text": "The owner likes durian."}}),
        ("tool", {"name": "memory", "arguments": {"action": "forget", "id": memory}}),
        ("tool", {"name": "memory", "arguments": {"action": "feedback", "id": memory, "verdict": "useless"}}),
    ]:
        with pytest.raises(InputError, match="owner"):
            ask(filled, method, session="guest", **params)
    assert filled.capture("I am allergic to peanuts.", session="guest", role="user") is None
    assert filled.sql("SELECT * FROM memories").rows == before


def test_every_arm_filters_before_its_limit(mapped, vault):
    mapped.config.set("search.candidatePool", 2)
    mapped.config.set("search.synonyms", [["padlock", "zlock"]])
    write(vault, "2026-03-12.secret.md", "\n\n".join(f"padlock zlock {n}" for n in range(60)))
    public = (
        "---\nvisibility: public\n---\n"
        + "\n" * 200
        + "Behind the long wall by the pond hangs a padlock, or zlock."
    )
    write(vault, "gate/2026-03-12.md", public)
    mapped.notes.add(vault)
    query = "padlock 2026-03-12"
    assert "secret" in mapped.search(query, limit=1, session="owner").hits[0].path
    (only,) = mapped.explain(query, limit=1, session="guest").candidates
    assert only.hit.path == str(vault / "gate" / "2026-03-12.md")
    assert only.arms == {"keyword": 1, "synonym": 1, "date": 1, "vector": 1}


def test_levels_come_from_the_exact_name_or_front_matter_and_the_stricter_wins(mapped, vault):
    notes = {
        "public.md": ("", True),
        "x.public.md": ("", True),
        "Y.PUBLIC.MD": ("", True),
        "stated.md": ("public", True),
        "non-public.md": ("", False),
        "public/inside.md": ("", False),
        "public.md.md": ("", False),
        "overruled.public.md": ("secret", False),
        "overruled.secret.md": ("public", False),
    }
    for name, (stated, _) in notes.items():
        write(vault, name, f"---\nvisibility: {stated}\n---\npadlock" if stated else "padlock")
    (vault / "link.public.md").symlink_to("overruled.secret.md")
    mapped.notes.add(vault)
    seen = {hit.path for hit in mapped.search("padlock", session="guest").hits}
    assert seen == {str(vault / name) for name, (_, is_public) in notes.items() if is_public}


def test_a_note_made_secret_leaves_a_guests_view_at_once(filled, vault):
    write(vault, "gate.public.md", f"---\nvisibility: secret\n---\n{NOTES['gate.public.md']}")
    filled.sync()
    assert filled.explain(QUESTION, session="guest").candidates == []


def test_how_the_map_is_read(mapped, session_map):
    keys = {
        "dm:1001": "owner",
        "1001": "owner",
        "bot:anything": "owner",
        "dm:10011": "guest",
        "dm:x:1001": "guest",
        "2002": "guest",
        "group:1001": "group",
        "grp:7": "group",
    }
    entries = {key: {"sessionId": key, "other": 1} for key in keys}
    entries |= {"dm:5": {}, "dm:6": None, "bot:a": {"sessionId": "twice"}, "dm:b": {"sessionId": "twice"}}
    session_map.write_text(json.dumps(entries))
    assert {key: role(mapped, key) for key in keys} == keys
    assert [role(mapped, session) for session in ("twice", "dm:5", None)] == ["guest", "unknown", "owner"]
    assert role(mapped, None, parent="2002") == "guest"


def test_without_a_map_everyone_is_the_owner(loft):
    assert role(loft, "anyone") == "owner"


def test_a_numeric_owner_id_never_matches_and_a_notice_says_so(home, session_map, caplog):
    with Memloft(home, settings={"sessionMap": str(session_map), "ownerIds": [2002]}) as loft:
        assert role(loft, "guest") == "guest"
    assert 'Write it as "2002"' in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_map_as_windows_saves_it(mapped, session_map, encoding):
    session_map.write_bytes(json.dumps(SESSIONS, indent=2).replace("\n", "\r\n").encode(encoding))
    assert role(mapped, "owner") == "owner"


def test_a_role_is_taken_away_even_if_size_and_mtime_stay(mapped, session_map):
    assert role(mapped, "owner") == "owner"
    before = session_map.stat()
    session_map.write_text(session_map.read_text().replace("dm:1001", "dm:1002"))
    os.utime(session_map, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert role(mapped, "owner") == "guest"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b'{\n"dm:1001": ', "bad JSON on line 2"),
        (b"[]", "not a JSON object"),
        ('{"dm:张": {}}'.encode("gbk"), "not UTF-8"),
    ],
)
def test_a_broken_map_keeps_the_last_good_one_or_trusts_nobody(home, mapped, session_map, content, cause):
    assert role(mapped, "owner") == "owner"
    session_map.unlink() if content is None else session_map.write_bytes(content)
    assert (role(mapped, "owner"), role(mapped, "guest")) == ("owner", "guest")
    assert any(cause in problem for problem in mapped.status().problems)
    with Memloft(home, settings={"sessionMap": str(session_map), "ownerIds": ["1001"]}) as started_later:
        assert role(started_later, "owner") == "unknown"
