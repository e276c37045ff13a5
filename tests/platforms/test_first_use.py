"""A first day, as processes, in a home folder with spaces and Chinese. test_wine.py runs it on the Windows build."""

import json
import os
import shutil
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.outside import MEMLOFT, Served, eventually, write

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    folder = tmp_path / "Users" / "李 明 O'Neil"
    write(folder, "notes/工作 笔记/数据库.md", "测试环境数据库的端口是 6543。\r\n")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("DSH_HOME", "PYTHONIOENCODING", "PYTHONUTF8"):
        monkeypatch.delenv(name, raising=False)
    return folder


def memloft(*arguments, cwd=CHECKOUT, stdin=""):
    """The notices and the output, which must both be UTF-8."""
    done = subprocess.run(
        [*MEMLOFT, *arguments], cwd=cwd, input=stdin.encode(), capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return (done.stderr + done.stdout).decode()


@contextmanager
def running(*arguments):
    with subprocess.Popen([*MEMLOFT, *arguments], stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_first_commands_of_the_readme(user):
    first = memloft("search", "报销 发票", "--notes", "examples/notes")
    assert "发票" in first
    assert str(user / ".dsh/storages/memloft/key.bin") in first
    memloft("notes", "add", "~/notes")
    assert "端口是 6543" in memloft("search", "数据库端口")
    write(user, ".dsh/profiles/web/package.json", '{"dsh": {"profile": {"bundles": []}}}')
    memloft("plugin", "install", "--profile", "web")
    assert (user / ".dsh/profiles/web/node_modules/dsh-memloft/plugin/index.js").exists()
    assert memloft("key", "export").strip()


def test_a_model_is_built_and_used(user):
    from embeddings.models.tiny_bert import write_model  # It skips without the semantic extra.

    write_model(user / "小 模型")
    memloft("model", "use", "~/小 模型")
    memloft("notes", "add", "~/notes")
    memloft("sync")
    assert "by-a-model" in memloft(
        "sql",
        "SELECT 'by-a-' || 'model' FROM embeddings JOIN vector_models m ON m.id = model_id "
        "WHERE m.identity NOT LIKE 'hashed-%'",
    )


def test_arguments_and_piped_text_arrive_as_typed(user, monkeypatch):
    monkeypatch.setenv("MY_NAME", "a value")
    memloft("save", text := "脚本读取 %MY_NAME% 和 $MY_NAME")
    assert text in memloft("sql", stdin="SELECT text FROM memories WHERE text LIKE '脚本%'")
    write(user, "notes/archive/old.md", "The walrus is old.")
    memloft("notes", "add", ".", "--exclude", f"archive{os.sep}**", cwd=user / "notes")
    write(user, "notes/archive/new.md", "The walrus is new.")
    assert json.loads(memloft("search", "walrus", "--json"))["hits"] == []


def test_serve_recalls_and_its_watcher_follows_the_notes(user):
    def found(query):
        return server.call("search", query=query)["hits"]

    with Served(user / "记忆 库", {"roots": ["~/notes"], "syncIntervalMs": 0}) as server:
        eventually(lambda: found("数据库"))
        assert "6543" in server.call("recall", prompt="测试环境数据库的端口是多少？", session="a")["text"]
        write(user, "notes/猫.md", "猫粮在阳台的柜子里。")
        eventually(lambda: found("猫粮"))
        shutil.move(user / "notes/工作 笔记", user / "别处")
        eventually(lambda: not found("数据库"))


def test_the_panel_answers_while_another_process_restores_and_rotates_the_key():
    def ask(path="", body=None):
        with closing(HTTPConnection(address.hostname, address.port, timeout=120)) as connection:
            connection.request("POST" if body else "GET", address.path + path, body)
            response = connection.getresponse()
            return response.headers.get_content_type(), response.read().decode()

    memloft("save", "我对花生过敏")
    memloft("backup")
    with running("panel", "--no-open") as panel:
        address = urlsplit(panel.stdout.readline().strip())
        assert [ask(path)[0] for path in ("", "main.js")] == ["text/html", "text/javascript"]
        memloft("restore")
        memloft("key", "rotate")
        answer = json.loads(ask("rpc", json.dumps({"id": 1, "method": "panel_list"}))[1])
        assert "我对花生过敏" in str(answer["result"])


def test_a_hook_keeps_a_turn_and_recalls_it_in_the_next_conversation(user):
    def hook(name, session, **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(user), **fields}
        return memloft("hook", "claude", "--deadline", "240", stdin=json.dumps(event, ensure_ascii=False))

    hook("UserPromptSubmit", "a", prompt="记住：预发布环境的网关端口是 48213。", prompt_id="1")
    hook("Stop", "a", last_assistant_message="好的，记下了。", prompt_id="1")
    answer = json.loads(hook("UserPromptSubmit", "b", prompt="预发布环境的网关端口是多少？", prompt_id="2"))
    assert "网关端口是 48213" in answer["hookSpecificOutput"]["additionalContext"]
