import io
import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import Memloft
from memloft.doors.rpc import methods
from memloft.doors.rpc.server import MAX_BATCH, MAX_LINE_BYTES, Code, Server
from support.outside import MEMLOFT, RpcError, Served, eventually, run, write

PING = b'{"jsonrpc": "2.0", "id": "ping", "method": "search", "params": {"query": "ping"}}'


def request(method, params=None, **fields):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params, **fields}).encode()


def exchange(home, *lines):
    """The answers to the lines, from a server that must still answer after them."""
    sink = io.BytesIO()
    Server(lambda: Memloft(home)).serve(io.BytesIO(b"\n".join([*lines, PING])), sink)
    *answers, last = map(json.loads, sink.getvalue().splitlines())
    assert (last["id"], "result" in last) == ("ping", True)
    return answers


def test_every_method_of_the_contract_over_a_real_pipe(home, vault):
    write(vault, "ops.md", "# Ops\n\nOur staging database uses port 5433.")
    with Served(home, {"roots": [str(vault)], "recall": {"eagerness": 1}}) as served:
        (hit,) = served.call("search", query="staging")["hits"]  # waits for the first index
        assert (hit["kind"], hit["path"], hit["line"]) == ("note", str(vault / "ops.md"), 3)
        assert {"id", "text", "score"} <= hit.keys()
        recall = served.call("recall", prompt="Which port does our staging database use?", session="s")
        assert recall["hits"][0]["text"] in recall["text"]
        saved = served.call("save", text="我对花生过敏", tags=["健康"])
        assert (saved["outcome"], bool(saved["category"])) == ("created", True)
        (hit,) = served.call("search", query="花生", limit=1)["hits"]
        assert (hit["id"], hit["kind"], "time" in hit) == (saved["id"], "memory", True)
        assert served.call("capture", session="s", role="user", text="ok") == {"id": None}
        assert served.call("forget", id=saved["id"])["id"] == saved["id"]
        write(vault, "new.md", "The hose leaks.")
        assert served.call("sync")["folders"] == 1
        assert served.call("search", query="hose")["hits"]
        assert {"counts", "folders", "model", "backups", "problems"} <= served.call("status").keys()
        write(vault, "watched.md", "The shed is locked.")
        eventually(lambda: served.call("search", query="shed")["hits"])
    assert served.process.returncode == 0


def test_it_answers_what_was_sent_and_exits_when_its_input_closes(home):
    done = subprocess.run([*MEMLOFT, "serve", "--home", home], input=PING, capture_output=True, timeout=120)
    assert done.returncode == 0
    assert json.loads(done.stdout)["result"]["hits"] == []
    assert b"Traceback" not in done.stderr


def test_a_store_that_cannot_be_opened_is_reported_and_tried_again(home):
    Memloft(home).close()
    away = (home / "key.bin").rename(home / "away.bin")
    with Served(home, stderr=subprocess.DEVNULL) as served:
        with pytest.raises(RpcError, match=r"key\.bin is missing") as raised:
            served.call("search", query="x")
        assert raised.value.code == Code.UNAVAILABLE
        away.rename(home / "key.bin")
        assert served.call("search", query="x")["hits"] == []


BAD_LINES = {
    "not JSON": (b"hello", Code.PARSE_ERROR),
    "cut short": (PING[:-3], Code.PARSE_ERROR),
    "not UTF-8": ('{"method": "搜索"}'.encode("gbk"), Code.PARSE_ERROR),
    "deep lists": (b"[" * 200_000, Code.PARSE_ERROR),
    "deep objects": (b'{"a":' * 150_000 + b"1" + b"}" * 150_000, Code.PARSE_ERROR),
    "endless number": (b"9" * 100_000, Code.PARSE_ERROR),
    "over-long": (b" " * (2 * MAX_LINE_BYTES) + PING, Code.INVALID_REQUEST),
    "a number": (b"42", Code.INVALID_REQUEST),
    "an empty batch": (b"[]", Code.INVALID_REQUEST),
    "a huge batch": (json.dumps([1] * (MAX_BATCH + 1)).encode(), Code.INVALID_REQUEST),
    "no method": (b'{"id": 1}', Code.INVALID_REQUEST),
    "a list for an id": (request("status", id=[1]), Code.INVALID_REQUEST),
    "unknown method": (request("__init__"), Code.NO_SUCH_METHOD),
    "missing parameter": (request("search", {}), Code.BAD_INPUT),
    "wrong type": (request("search", {"query": 5}), Code.BAD_INPUT),
    "positional parameters": (request("search", ["x"]), Code.BAD_INPUT),
    "false for parameters": (request("status", False), Code.BAD_INPUT),
    "over-long query": (request("search", {"query": "x" * 100_001}), Code.BAD_INPUT),
}


@pytest.mark.parametrize("case", BAD_LINES)
def test_a_bad_line_gets_a_short_error_and_the_server_goes_on(home, case):
    line, code = BAD_LINES[case]
    (answer,) = exchange(home, line)
    assert answer["error"]["code"] == code
    assert 0 < len(answer["error"]["message"]) < 300


def test_lines_as_other_programs_write_them(home):
    half_an_emoji = request("search", {"query": "cut \ud83d"}, id="\ud83d")
    answers = exchange(
        home, b"\xef\xbb\xbf" + PING + b"\r", b"", b" \r", half_an_emoji, request("status", id=0)
    )
    assert [(answer["id"], "result" in answer) for answer in answers] == [
        ("ping", True),
        ("\ufffd", True),
        (0, True),
    ]


def test_a_notification_is_run_but_not_answered_and_a_batch_is_answered_in_order(home):
    notification = b'{"jsonrpc": "2.0", "method": "save", "params": {"text": "My editor is Helix."}}'
    batch = b"[%s, %s, 7]" % (notification, request("search", {"query": "helix"}))
    ((found, refused),) = exchange(home, notification, batch)
    assert found["result"]["hits"][0]["text"] == "My editor is Helix."
    assert refused["error"]["code"] == Code.INVALID_REQUEST


@pytest.mark.parametrize("fault", [lambda *_: 1 / 0, lambda *_: object()], ids=["raises", "is not JSON"])
def test_a_fault_in_a_method_fails_only_its_request(home, monkeypatch, fault):
    monkeypatch.setitem(methods.METHODS, "faulty", (methods.Params, fault))
    (answer,) = exchange(home, request("faulty"))
    assert (answer["id"], answer["error"]["code"]) == (1, Code.INTERNAL)


TEXT = st.text(st.characters(), max_size=12) | st.sampled_from(
    [
        "user",
        "memory",
        "memory_search",
        "save",
        "off",
        "my cat",
        "\0",
        "~x",
        "9999-12-31T23:59:59",
        "0001-01-01",
    ]
)
VALUE = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["query", "limit", "action", "text", "id"]), inner, max_size=3)
    ),
    max_leaves=4,
)
REQUIRED = {
    "search": ["query"],
    "explain": ["query"],
    "recall": ["prompt", "session"],
    "save": ["text"],
    "capture": ["session", "text"],
    "forget": ["id"],
    "retract": [],
    "compacted": ["session"],
    "tool": ["name"],
    "command": ["session", "input"],
}
OPTIONAL = [
    "cwd",
    "turn",
    "parent",
    "waitMs",
    "limit",
    "tags",
    "replaces",
    "time",
    "speaker",
    "arguments",
    "id",
]


@st.composite
def requests(draw):
    method = draw(st.sampled_from(sorted(REQUIRED)))
    params = {"role": "user"} | {name: draw(TEXT) for name in REQUIRED[method]}
    return request(
        method, params | draw(st.dictionaries(st.sampled_from(OPTIONAL), TEXT | VALUE, max_size=2))
    )


@settings(max_examples=300)
@given(
    requests() | requests().flatmap(lambda line: st.binary(max_size=3).map(line[: len(line) // 2].__add__))
)
def test_no_request_is_an_internal_error(loft, line):
    answer = Server(lambda: loft).answer(line)
    assert "result" in answer or answer["error"]["code"] in (Code.BAD_INPUT, Code.PARSE_ERROR), answer


def test_one_root_given_as_text_is_searched_beside_the_notes_option(home, tmp_path):
    write(tmp_path, "ab/one.md", "The kestrel nests on the tower.")
    write(tmp_path, "c/two.md", "The kestrel hunts at dawn.")
    line = request("search", {"query": "kestrel"}).decode()
    done = run(home, "serve", "--settings", '{"roots": "ab"}', "--notes", "c", input=line, cwd=tmp_path)
    assert len(json.loads(done.stdout)["result"]["hits"]) == 2
