"""The manual keeps up with the product."""

import json
import re
import shlex
from datetime import datetime, timedelta
from pathlib import Path

import click
import pytest

from memloft.doors.cli import main
from support.outside import run

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def commands(group=main, path="memloft"):
    for name, command in group.commands.items():
        yield f"{path} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_command_is_documented():
    page = (ROOT / "docs/commands.md").read_text("utf-8")
    leaves = [name for name, command in commands() if not isinstance(command, click.Group)]
    assert [name for name in leaves if not re.search(rf"`{name.removeprefix('memloft ')}[ `]", page)] == []


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_every_command_has_help_with_an_example(name, command):
    assert re.search(rf"Examples?:.*{name}\b", command.help, re.DOTALL)


def test_every_setting_is_documented_with_its_default(loft):
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    documented = dict(re.findall(r"^\| `([\w.]+)` \| `(.*?)` \|", page, re.MULTILINE))
    assert {key: json.loads(default) for key, default in documented.items()} == {
        setting.key: setting.value for setting in loft.config.list()
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    sections = re.findall(r"\]\(([\w./]+\.md)?#([^)]+)\)", prose)
    assert [(to, name) for to, name in sections if name not in anchors(page.parent / (to or page.name))] == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page_and_its_first_search_finds_an_example(home, readme):
    text = (ROOT / readme).read_text("utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in text] == []
    arguments = shlex.split(
        re.search(r"^memloft (search .*examples.*)$", text, re.MULTILINE)[1], comments=True
    )
    assert re.match(r"examples/notes/.*\.md:\d+", run(home, *arguments, cwd=ROOT).stdout)


@pytest.mark.parametrize(("readme", "prompt"), [("README.md", "continue"), ("README.zh.md", "继续")])
def test_the_readmes_briefing_is_what_the_engine_gives(loft, alpha, readme, prompt):
    shown = re.search(r"<memloft-recall>.*</memloft-recall>", (ROOT / readme).read_text("utf-8"), re.S)[0]
    rule, asked, answered = re.findall(r"(?: — |^[QA]: |^[问答]：)(.+)", shown, re.MULTILINE)
    for days_ago, role, text in [(7, "user", rule), (1, "user", asked), (1, "assistant", answered)]:
        when = datetime.now() - timedelta(days_ago)
        loft.capture(text, role=role, session=f"day {days_ago}", cwd=alpha, time=when)
    given = loft.recall(prompt, session="today", cwd=alpha).text
    id_and_date = re.compile(r"#\w+ \([-\d]+\)")
    assert id_and_date.sub("", given) == id_and_date.sub("", shown)


def test_the_list_of_commands_cuts_no_sentence_short(home):
    assert "..." not in run(home, "--help").stdout.partition("Commands:")[2]


def test_the_manuals_command_says_why_a_turn_got_nothing(home, loft):
    loft.recall("What is the kestrel's port?", session="s1")
    command = re.search(r"^memloft (sql .*why_silent.*)$", (ROOT / "docs/sql.md").read_text("utf-8"), re.M)[1]
    assert "why_silent: nothing matches" in run(home, *shlex.split(command)).stdout
