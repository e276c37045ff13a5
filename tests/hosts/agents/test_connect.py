"""`memloft connect`, and what `doctor` then checks."""

import json
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from memloft.doors.cli import main
from memloft.hosts.agents.findings import agent_findings
from memloft.hosts.agents.names import AGENTS
from memloft.store.home import Home
from support.outside import write

OWN_HOOKS = {"Stop": [{"hooks": [{"type": "command", "command": "notify 'memloft hook claude'"}]}]}
OWN_SERVERS = {"other": {"command": "other", "env": {"TOKEN": "hunter2"}}, "last": {"command": "last"}}
OWN_TOML = (
    '# 我的设置\nmodel = "o9"  # fast\n\n[mcp_servers.other]\ncommand = "other"\n\n[tui]\ntheme = "dark"\n'
)


def as_json(value):
    return json.dumps(value, indent=4, ensure_ascii=False) + "\n"


OWN_FILES = {
    "claude": {
        "settings.json": as_json({"language": "中文", "hooks": OWN_HOOKS}),
        ".claude.json": as_json({"mcpServers": OWN_SERVERS, "cut": "X"}).replace('"X"', '"\\ud83d"'),
    },
    "codex": {"hooks.json": as_json({"hooks": OWN_HOOKS}), "config.toml": OWN_TOML},
    "gemini": {".gemini/settings.json": as_json({"mcpServers": OWN_SERVERS, "ui": {"theme": "dark"}})},
}


@pytest.fixture
def home(tmp_path):
    return tmp_path / "the user's 记忆"


@pytest.fixture
def connect(home):
    def connect(*arguments, code=0, home=home):
        done = CliRunner().invoke(main, ["connect", *arguments, "--home", str(home)], catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.output

    return connect


def contents(folder):
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def problems(home):
    return " ".join(problem for problem, _ in agent_findings(Home.locate(home)))


def edit(path, change):
    settings = json.loads(path.read_bytes())
    change(settings)
    path.write_bytes(as_json(settings).encode())


@pytest.mark.parametrize(
    "as_saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
@pytest.mark.parametrize("agent", AGENTS)
def test_it_can_be_previewed_repeated_and_undone_to_the_byte(connect, tmp_path, home, agent, as_saved):
    folder = tmp_path / f"{agent}-home"
    for name, text in OWN_FILES[agent].items():
        write(folder, name, as_saved(text))
    before = contents(folder)

    preview = connect(agent, "--dry-run")
    assert f"hook {agent}" in preview and "hunter2" not in preview
    assert contents(folder) == before and not home.exists()
    connect(agent)
    connected = contents(folder)
    assert all(connected[name] != before[name] for name in before)
    assert "already connected" in connect(agent)
    connect(agent, "--remove", "--dry-run")
    assert contents(folder) == connected
    connect(agent, "--remove")
    assert contents(folder) == before
    assert "not connected" in connect(agent, "--remove") and problems(home) == ""


def test_full_paths_are_registered_and_follow_a_move(connect, tmp_path, monkeypatch):
    connect("codex")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEMLOFT_KEY_FILE", "key")
    connect("codex", home="moved")

    (group,) = json.loads((tmp_path / "codex-home/hooks.json").read_bytes())["hooks"]["Stop"]
    words = shlex.split(group["hooks"][0]["command"].removeprefix("& "))
    store, key = (tmp_path / "moved").as_posix(), (tmp_path / "key").as_posix()
    assert Path(words[0]) == Path(sys.executable) and words[-4:] == ["--home", store, "--key-file", key]
    server = tomllib.loads((tmp_path / "codex-home/config.toml").read_text("utf-8"))["mcp_servers"]["memloft"]
    assert (server["command"], server["args"][-1], server["env"]) == (
        words[0],
        store,
        {"MEMLOFT_KEY_FILE": key},
    )


@pytest.mark.parametrize(
    "toml",
    [
        "",
        'mcp_servers = { a = { command = "a" } }\n',
        'mcp_servers.a.command = "a"\nmodel = "o9"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
def test_every_way_of_writing_a_toml_table_keeps_its_meaning(connect, tmp_path, toml):
    path = write(tmp_path, "codex-home/config.toml", toml)
    connect("codex")
    settings = tomllib.loads(path.read_text("utf-8"))
    assert "mcp" in settings["mcp_servers"].pop("memloft")["args"]
    assert settings == {"mcp_servers": {}} | tomllib.loads(toml)
    connect("codex", "--remove")
    assert tomllib.loads(path.read_text("utf-8")) == tomllib.loads(toml)


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude", ".claude.json", '{"a": 1,'),
        ("claude", ".claude.json", '{"mcpServers": []}'),
        ("claude", "settings.json", "[]"),
        ("claude", "settings.json", '{"hooks": {"Stop": "x"}}'),
        ("codex", "config.toml", "model = "),
        ("gemini", ".gemini/settings.json", "// mine\n{}"),
    ],
)
def test_a_file_that_is_not_understood_is_refused_and_neither_file_is_written(
    connect, tmp_path, agent, name, text
):
    path = write(tmp_path / f"{agent}-home", name, text)
    assert str(path) in connect(agent, code=2)
    assert contents(tmp_path / f"{agent}-home") == {str(path): text.encode()}


def test_the_users_own_memloft_server_keeps_its_limits(connect, tmp_path):
    own = as_json({"mcpServers": {"memloft": {"command": "memloft", "args": ["mcp", "--read-only"]}}})
    path = write(tmp_path, "claude-home/.claude.json", own)
    assert "left as it is" in connect("claude")
    connect("claude", "--remove")
    assert path.read_text("utf-8") == own


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links and modes")
def test_a_linked_file_stays_linked_and_keeps_its_mode(connect, tmp_path):
    real = write(tmp_path, "dotfiles/claude.json", "{}")
    real.chmod(0o640)
    (tmp_path / "claude-home").mkdir()
    (tmp_path / "claude-home/settings.json").symlink_to(real)
    connect("claude")
    assert "hook claude" in real.read_text("utf-8") and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda settings: settings["hooks"].pop("AfterAgent"), "no memloft hook for AfterAgent"),
        (lambda settings: settings.pop("mcpServers"), "no longer has memloft's MCP server"),
        (lambda settings: settings["mcpServers"]["memloft"].update(command="/gone/python"), "which is gone"),
    ],
)
def test_doctor_finds_what_connecting_again_mends(connect, tmp_path, home, change, problem):
    connect("gemini")
    assert problems(home) == ""
    edit(tmp_path / "gemini-home/.gemini/settings.json", change)
    assert problem in problems(home)
    connect("gemini")
    assert problems(home) == ""


def test_doctor_finds_hooks_that_are_off_untrusted_unreadable_or_another_stores(connect, tmp_path, home):
    assert "/hooks" in connect("codex")
    connect("claude")
    connect("gemini")
    connect("gemini", home=tmp_path / "elsewhere")
    edit(tmp_path / "claude-home/settings.json", lambda settings: settings.update(disableAllHooks=True))
    assert all(part in problems(home) for part in ("trust", "disableAllHooks", "another store"))
    write(tmp_path, "codex-home/hooks.json", "{")
    assert "Cannot check the connection to Codex" in problems(home)
