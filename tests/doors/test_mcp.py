"""`memloft mcp`, through the SDK's client."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import pytest
from click.testing import CliRunner

from memloft.doors.cli import main
from memloft.doors.mcp.toolbox import Toolbox
from memloft.settings.roles import Role
from support.outside import MEMLOFT, eventually, write

mcp = pytest.importorskip("mcp", reason="needs the extra 'mcp'")

FACT = "Our Kestrel staging server listens on port 48213."
PLUGIN_TOOLS = Path(__file__).parents[2] / "plugin" / "tools.js"


class Agent:
    """The SDK's client, callable without `await`."""

    def __init__(self, portal, client):
        self._portal = portal
        self.client = client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def result(self, name, **arguments):
        return self._portal.call(self.client.call_tool, name, arguments)

    def ask(self, name, **arguments):
        result = self.result(name, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def refusal(self, name, **arguments):
        result = self.result(name, **arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def connected(server, **options):
    from anyio.from_thread import start_blocking_portal

    client = mcp.Client(server, read_timeout_seconds=120, **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


def in_process(loft, role=Role.OWNER, cwd="/", read_only=False):
    from memloft.doors.mcp.server import build_server

    return connected(build_server(Toolbox(loft, role, str(cwd), read_only=read_only)))


def over_stdio(home, *flags, env=None, **options):
    arguments = [*MEMLOFT[1:], "mcp", "--home", str(home), *map(str, flags)]
    return connected(mcp.StdioServerParameters(command=sys.executable, args=arguments, env=env), **options)


def from_the_plugin(expression, given=None):
    if not shutil.which("node"):
        pytest.skip("needs Node")
    script = f"""const tools = (await import({json.dumps(PLUGIN_TOOLS.as_uri())})).createTools({{}});
                 const given = {json.dumps(given)};
                 console.log(JSON.stringify({expression}));"""
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script]))


def test_the_tools_are_described_as_the_plugin_describes_them(loft):
    with in_process(loft) as agent:
        tools = agent.tools()
    search, memory, read = from_the_plugin("tools")
    assert list(tools) == ["memory_search", "memory", "memory_read"]
    for theirs in (search, memory, read):
        ours = tools[theirs["name"]]
        assert (ours.description, ours.input_schema) == (theirs["description"], theirs["parameters"])
    assert tools["memory_search"].output_schema == search["output"]["schema"]
    assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == ["memory"]


def test_hits_are_shown_as_the_plugin_shows_them(loft, vault):
    write(vault, "a.md", f"{FACT}\n\n# Birds\n\nA kestrel hovers.\n\nThen it dives.")
    loft.notes.add(vault)
    with in_process(loft) as agent:
        results = [agent.result("memory_search", query="kestrel", limit=limit) for limit in (1, 2)]
        results.append(agent.result("memory_search", query=" "))
    found = [result.structured_content for result in results]
    assert [len(each["hits"]) for each in found] == [1, 2, 0]
    rendered = from_the_plugin("given.map((found) => tools[0].output.render({}, found)[0].text)", found)
    assert [result.content[0].text for result in results] == rendered


def test_a_memory_is_saved_corrected_rated_and_forgotten_in_the_shared_store(loft):
    with in_process(loft) as agent:
        said = agent.ask("memory", action="save", text=FACT, tags="servers, staging")
        [first] = loft.search("Kestrel port").hits
        assert f"#{first.id}" in said
        agent.ask("memory", action="save", text=FACT.replace("48213", "50111"), replaces=first.id)
        [second] = loft.search("Kestrel port").hits
        assert "50111" in agent.ask("memory", action="search", query="Kestrel port")
        assert "useful" in agent.ask("memory", action="feedback", id=second.id, verdict="useful")
        agent.ask("memory", action="forget", id=f"#{second.id}")
    assert loft.search("Kestrel port").hits == []


def test_a_memory_is_named_as_the_hits_showed_it(loft):
    loft.save(FACT)
    with in_process(loft) as agent:

        def shown():
            return agent.ask("memory_search", query="Kestrel port").splitlines()[2]

        assert "replaces" in agent.ask("memory", action="save", text="Kestrel has no port.", replaces=shown())
        agent.ask("memory", action="forget", id=shown())
    assert loft.memories.list() == []


def test_calls_do_not_pass_for_one_long_conversation(loft):
    with in_process(loft) as agent:
        agent.ask("memory", action="save", text=FACT)
        agent.ask("memory", action="save", text="My cat Biscuit is allergic to chicken.")
        assert all("48213" in agent.ask("memory_search", query="Kestrel port") for _ in range(2))
    sessions = {session for (session,) in loft.sql("SELECT session FROM memory_items").rows}
    assert len(sessions) == 2 and all(session.startswith("mcp-") for session in sessions)


def test_a_session_map_does_not_demote_the_owner(loft, tmp_path):
    loft.config.set("sessionMap", str(write(tmp_path, "sessions.json", "{}")))
    with in_process(loft) as agent:
        agent.ask("memory", action="save", text=FACT)
        assert "48213" in agent.ask("memory_search", query="Kestrel port")


def test_a_pause_and_an_excluded_project_stop_a_save(loft, tmp_path):
    (tmp_path / "client-work").mkdir()
    with in_process(loft, cwd=tmp_path / "client-work") as agent:
        loft.config.set("memory.excludeProjects", ["client-work"])
        assert "excludeProjects" in agent.refusal("memory", action="save", text=FACT)
        loft.config.set("memory.excludeProjects", [])
        loft.config.set("memory.capture", False)
        assert "paused" in agent.refusal("memory", action="save", text=FACT)
    assert loft.status().counts.saved == 0


@pytest.mark.parametrize(("is_repository", "project"), [(True, "shop"), (False, None)])
def test_only_a_repository_counts_as_the_project(loft, tmp_path, is_repository, project):
    (tmp_path / "shop").mkdir()
    if is_repository:
        subprocess.run(["git", "init", "--quiet", tmp_path / "shop"], check=True)
    with in_process(loft, cwd=tmp_path / "shop") as agent:
        agent.ask("memory", action="save", text=FACT)
    assert [row[0] for row in loft.sql("SELECT project FROM memories").rows] == [project]


@pytest.mark.parametrize(
    "limits",
    [{"read_only": True}, *({"role": role} for role in Role if role is not Role.OWNER)],
    ids=lambda limits: str(limits.get("role", "read-only")),
)
def test_writing_is_neither_offered_nor_done(loft, limits):
    saved = loft.save(FACT)
    before = [tuple(row) for row in loft.sql("SELECT * FROM memory_items").rows]
    with in_process(loft, **limits) as agent:
        tools = agent.tools()
        digging = ["rules", "timeline", "read"] if "read_only" in limits else []
        assert tools["memory"].input_schema["properties"]["action"]["enum"] == ["search", *digging]
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert "save" not in agent.client.instructions
        for action in ("save", " SAVE ", "forget", "feedback"):
            arguments = {"text": "I drink tea.", "id": saved.id, "verdict": "useless"}
            assert "Nothing was changed" in agent.refusal("memory", action=action, **arguments)
        sees_it = "48213" in agent.ask("memory", action="search", query="Kestrel port")
    assert sees_it == ("read_only" in limits)
    assert [tuple(row) for row in loft.sql("SELECT * FROM memory_items").rows] == before


def test_bad_calls_are_explained_and_the_server_goes_on(loft):
    with in_process(loft) as agent:
        assert "query" in agent.refusal("memory_search")
        assert "limit" in agent.refusal("memory_search", query="x" * 100_001)
        assert "save with `text`" in agent.refusal("memory", action="remember")
        assert "field `path`" in agent.refusal("memory_read", line=3)
        assert "$.line" in agent.refusal("memory_read", path="a.md", line="third")
        assert "`around`" in agent.refusal("memory_read", path="a.md", start_line=40)
        with pytest.raises(mcp.MCPError, match="memory_search"):
            agent.result("recall")
        assert agent.ask("memory_search", query="anything").startswith("No hits.")


def test_a_hit_is_read_by_its_fields_or_as_it_was_shown(loft, vault):
    path = write(vault, "a.md", f"# Servers\n\nSome words.\n\n## Staging\n{FACT}\nAsk Mo.\n\nThe end.\n")
    loft.notes.add(vault)
    with in_process(loft) as agent:
        hit = agent.result("memory_search", query="Kestrel").structured_content["hits"][0]
        expected = f"{path}, lines 5-7 of 9\n\n## Staging\n{FACT}\nAsk Mo."
        assert agent.ask("memory_read", path=hit["path"], line=hit["line"], around=1) == expected
        assert agent.ask("memory_read", path=f"{hit['path']}:{hit['line']}", around="1") == expected
        assert agent.ask("memory_read", path=hit["path"]).startswith(f"{path}, lines 1-9 of 9")


def test_an_older_client_with_a_guests_flags_sees_only_public_notes(loft, home, vault):
    loft.save(FACT)
    private = write(vault, "plans.md", "The Kestrel budget is 91000.")
    write(vault, "faq.public.md", "Kestrel opens at nine.")
    with over_stdio(home, "--role", "Guest", "--notes", vault, mode="legacy") as agent:
        eventually(lambda: "nine" in agent.ask("memory_search", query="Kestrel"))
        assert agent.ask("memory_search", query="Kestrel budget port").startswith("1 hit.")
        assert "No note" in agent.refusal("memory_read", path=str(private))
        assert "role guest" in agent.refusal("memory", action="save", text="I drink tea.")


def test_a_read_only_server_follows_its_folder_and_other_writers(loft, home, vault):
    with over_stdio(home, "--read-only", "--notes", vault) as agent:
        assert "read-only" in agent.refusal("memory", action="save", text=FACT)
        assert agent.ask("memory_search", query="Petrel").startswith("No hits.")
        write(vault, "new.md", "The Petrel build machine is anvil-62.")
        eventually(lambda: "anvil-62" in agent.ask("memory_search", query="Petrel"))
        loft.save(FACT)
        assert "48213" in agent.ask("memory_search", query="Kestrel port")


@pytest.fixture
def gbk_locale(tmp_path):
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/zh_CN").exists():
        pytest.skip("needs glibc's locale sources: the package `locales` on Debian")
    subprocess.run(["localedef", "-f", "GBK", "-i", "zh_CN", tmp_path / "zh_CN.GBK"], check=True)
    env = {"LOCPATH": str(tmp_path), "LC_ALL": "zh_CN.GBK"}
    probe = "import sys; print(sys.stdout.encoding, sys.getfilesystemencoding())"
    assert subprocess.check_output([sys.executable, "-c", probe], env=env).split() == [b"gbk", b"gbk"]
    return env


def test_chinese_and_emoji_survive_a_gbk_locale(loft, home, vault, gbk_locale):
    name = os.fsdecode("养猫.md".encode("gbk"))
    write(vault, name, "# 团子\n\n团子对鸡肉过敏 🐈，只能吃𩽾𩾌鱼。\n")
    with over_stdio(home, "--notes", vault, env=gbk_locale) as agent:
        assert "记住……" in agent.tools()["memory"].description
        agent.ask("memory", action="save", text="我的编辑器是 Helix 🦀，主题用墨绿色。")
        assert "Helix 🦀，主题用墨绿色" in agent.ask("memory", action="search", query="编辑器主题")
        hits = eventually(lambda: agent.result("memory_search", query="团子过敏").structured_content["hits"])
        assert hits[0]["path"] == str(vault / "养猫.md")
        assert "🐈，只能吃𩽾𩾌鱼" in agent.ask("memory_read", path=hits[0]["path"], line=hits[0]["line"])
        assert "No note" in agent.refusal("memory_read", path=str(vault / "🐈.md"))
    assert "🦀" in loft.search("编辑器主题").hits[0].text


@pytest.mark.parametrize(("ending", "code"), [("input closes", 0), ("Ctrl-C", -signal.SIGINT)])
def test_the_server_ends_quietly(loft, home, ending, code):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*MEMLOFT, "mcp", "--home", home, "--read-only"], bufsize=0, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(server.stdout.readline())["id"] == 1
        if ending == "Ctrl-C":
            server.send_signal(signal.SIGINT)
            server.wait(60)
        output, errors = server.communicate(timeout=60)
    assert (server.returncode, output) == (code, b"")
    assert b"Traceback" not in errors


def test_a_mistyped_folder_stops_the_server_at_once(home, tmp_path):
    result = CliRunner().invoke(main, ["mcp", "--home", str(home), "--notes", str(tmp_path / "ntoes")])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "ntoes does not exist" in result.stderr


@pytest.mark.parametrize("version", [None, "1.9.0"])
def test_a_missing_or_old_sdk_is_named_with_its_install_command(home, tmp_path, monkeypatch, version):
    write(tmp_path, "mcp.dist-info/METADATA", f"Name: mcp\nVersion: {version}\n")
    present = [metadata.Distribution.at(tmp_path / "mcp.dist-info")] if version else []
    monkeypatch.setattr(metadata, "distributions", lambda name: present)
    result = CliRunner().invoke(main, ["mcp", "--home", str(home)])
    assert result.exit_code == 1
    assert "pip install" in result.stderr and "'mcp<3,>=2.4'" in result.stderr
    assert not home.exists()
