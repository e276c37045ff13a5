import json
import os
import re
import shlex
import subprocess
import sys

import click
import pytest

from memloft.doors.cli import main, output
from support.outside import MEMLOFT, run, write
from support.terminal import EXAMPLES, invoke


def commands(group=main, words=()):
    for name, command in group.commands.items():
        yield (*words, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))


def test_every_command_has_an_example_whose_options_exist_and_takes_home():
    faults = []
    for words, command in commands():
        name = " ".join(words)
        examples = re.findall(rf"memloft {name}\b(.*)", (command.help or "").partition("Example")[2])
        if not examples:
            faults.append(f"{name} has no example")
        if isinstance(command, click.Group):
            continue
        options = {
            option for parameter in command.params for option in parameter.opts + parameter.secondary_opts
        }
        used = {
            word for example in examples for word in shlex.split(example) if re.fullmatch(r"--[\w-]+", word)
        }
        faults += [f"{name} lacks {option}" for option in (used | {"--home"}) - options]
    assert faults == []


def test_help_makes_no_store(home):
    assert "search" in invoke(home, "--help").stdout
    assert "--explain" in invoke(home, "search", "-h").stdout
    assert not home.exists()


def test_one_command_searches_a_folder_on_a_fresh_machine_without_loading_what_recall_needs(home):
    script = """import sys; from memloft.doors.cli import main; main(standalone_mode=False)
assert not {'jieba', 'memloft.recall.selection', 'memloft.text.secrets.masking'} & sys.modules.keys()"""
    done = subprocess.run(
        [sys.executable, "-c", script, "search", "猫粮", "--notes", "notes", "-n", "1", "--home", home],
        cwd=EXAMPLES.parent,
        env={**os.environ, "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(f"{os.path.join('notes', '生活', '养猫.md')}:3  养猫\n    年糕是一只")  # noqa: PTH118
    assert "the store is lost" in done.stderr


def test_the_home_comes_from_the_flag_then_the_environment(tmp_path, monkeypatch):
    def made(*arguments):
        before = set(tmp_path.rglob("memloft.db"))
        main(["config", "set", "recall.limit", "2", *arguments], standalone_mode=False)
        return {path.parent for path in set(tmp_path.rglob("memloft.db")) - before}

    assert made() == {tmp_path / "dsh-home" / "storages" / "memloft"}
    monkeypatch.setenv("MEMLOFT_HOME", str(tmp_path / "variable"))
    assert made("--home", str(tmp_path / "flag")) == {tmp_path / "flag"}
    assert made() == {tmp_path / "variable"}


def test_add_list_sync_and_remove(home, vault):
    write(vault, "a.md", "apple")
    write(vault, "drafts/b.md", "banana")
    (vault / "photo.md").write_bytes(bytes(range(256)) * 8)
    added = invoke(home, "notes", "add", vault, "--exclude", "drafts")
    assert added.stdout == "Notes: 1 read, 1 skipped. Chunks: 1 added.\n"
    assert "photo.md: binary, not text" in added.stderr
    assert invoke(home, "notes", "list").stdout.splitlines() == [
        f"{vault}: ready, 1 note, 1 chunk",
        "    excludes drafts",
        "    skipped photo.md: binary, not text",
    ]
    assert invoke(home, "sync").stdout == "Notes: 1 unchanged, 1 skipped.\n"
    assert json.loads(invoke(home, "sync", "--json").stdout)["filesUnchanged"] == 1
    assert json.loads(invoke(home, "notes", "list", "--json").stdout)[0]["files"] == 1
    assert "1 file could not be indexed" in invoke(home, "search", "banana").stderr
    invoke(home, "notes", "remove", vault)
    assert "no folder of notes yet" in invoke(home, "notes", "list").stderr


def test_a_folder_without_notes_says_so(home, vault):
    write(vault, "a.txt", "apple")
    assert invoke(home, "notes", "add", vault).stdout == "Notes: 1 not read.\n"


def test_a_mistyped_folder_is_an_error_but_one_that_went_away_is_offline(home, vault):
    assert "does not exist" in invoke(home, "search", "apple", "--notes", vault / "typo", code=2).stderr
    assert invoke(home, "notes", "list", "--json").stdout.strip() == "[]"
    write(vault, "a.md", "apple")
    invoke(home, "sync", "--notes", vault)
    vault.rename(vault.with_name("away"))
    assert "offline" in invoke(home, "sync", "--notes", vault).stderr
    assert "offline" in invoke(home, "status").stdout
    assert "apple" in invoke(home, "search", "apple", "--notes", vault).stdout


def test_hits_show_place_heading_and_highlighted_text(home, vault, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    write(vault, "two  spaces.md", "# Garden\n\nTurn the compost.  \nThen rest.")
    write(vault, "plain.md", "A heap of compost is here, behind the shed, by the pond.")
    monkeypatch.chdir(vault)
    printed = invoke(home, "search", "compost", "--notes", ".").stdout
    assert sorted(printed.rstrip("\n").split("\n\n")) == [
        "plain.md:1\n    A heap of compost is here, behind the shed, by the pond.",
        "two  spaces.md:3  Garden\n    Turn the compost.\n    Then rest.",
    ]
    coloured = invoke(home, "search", "compost", "--notes", ".", color=True).stdout
    assert click.style("compost", "yellow", bold=True) in coloured
    monkeypatch.setenv("NO_COLOR", "1")
    assert invoke(home, "search", "compost", "--notes", ".", color=True).stdout == printed


@pytest.mark.parametrize("filler", ["word " * 80, "      x\n" * 40], ids=["long line", "many lines"])
def test_a_long_chunk_is_shown_where_it_matches_best(home, vault, filler):
    write(vault, "a.md", f"```\ncompost\n{filler}compost heap\n{filler[:100]}\n```")
    lines = invoke(home, "search", "compost heap", "--notes", vault).stdout.splitlines()[1:]
    assert len(lines) <= 6
    assert lines[0].lstrip().startswith("…")
    assert any("compost heap" in line for line in lines)


def test_finding_nothing_leaves_stdout_empty_and_json_says_why(home):
    done = invoke(home, "search", "--notes", EXAMPLES, "xylophone")
    assert done.stdout == ""
    assert "Nothing matches." in done.stderr
    result = json.loads(invoke(home, "search", "--notes", EXAMPLES, "--json", "xylophone").stdout)
    assert (result["hits"], result["state"]) == ([], "no-match")


def test_explain(home):
    arguments = ["search", "--notes", EXAMPLES, "--explain", "--", "--timeout kubectl"]
    printed = invoke(home, *arguments).stdout
    assert all(part in printed for part in ("1. ", "deploying.md", "BM25", "keyword #1", "Gate: "))
    assert json.loads(invoke(home, "search", "--json", *arguments[1:]).stdout)["candidates"][0]["rank"] == 1


def test_a_note_cannot_steer_the_terminal(home, vault):
    write(vault, "a\u202e.md", "# Title \x1b]0;owned\x07\n\napple \x1b[2J\x9b \u202e and more ordinary words")
    for flags in ([], ["--explain"], ["--json"]):
        printed = invoke(home, "search", "apple", "--notes", vault, *flags, color=True).stdout
        assert "ordinary" in printed
        assert not re.search("\x1b\\]|\x1b\\[2J|[\x07\x9b\u202e]", printed)


def test_a_gbk_terminal_gets_what_it_can_show(home, vault):
    write(vault, "a.md", "猫粮 🐈")
    command = [*MEMLOFT, "search", "猫粮", "--notes", vault, "--home", home]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "gbk"})
    assert "猫粮 ?" in done.stdout.decode("gbk")


def test_a_store_that_cannot_be_opened_is_one_line_and_exit_code_1(home):
    invoke(home, "sync")
    (home / "key.bin").write_bytes(bytes(32))
    done = run(home, "search", "apple", code=1)
    assert re.fullmatch(r"Error: Wrong key: .*\n", done.stderr)


def test_progress_goes_to_stderr(home, vault, monkeypatch):
    monkeypatch.setattr(output, "LOG_EVERY_SECONDS", -1)
    for n in range(3):
        write(vault, f"{n}.md", "apple")
    done = invoke(home, "sync", "--notes", vault, "--json")
    assert "Reading notes: 2 of 3" in done.stderr
    assert json.loads(done.stdout)["filesRead"] == 3


def test_a_progress_bar_left_unfinished_does_not_swallow_the_results(capsys, monkeypatch):
    monkeypatch.setattr(output, "QUIET_SECONDS", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with output.ProgressDisplay() as progress:
        progress("Embedding", 1, 3)
        output.say("a hit")
    printed = capsys.readouterr()
    assert printed.out == "a hit\n"
    assert "Embedding" in printed.err


def test_a_name_that_begins_with_a_tilde_and_is_no_user_is_an_ordinary_name(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invoke(home, "save", "My bicycle is a green Brompton")
    invoke(home, "export", "~draft.jsonl")
    assert "Imported 1 memory" in invoke("~store", "import", "~draft.jsonl").stdout
    assert (tmp_path / "~store" / "memloft.db").exists()
    assert "No memory belongs" in invoke(home, "forget", "--project", "~draft", code=2).stderr
    assert "is not a folder" in invoke(home, "backfill", "~draft", code=2).stderr


def test_a_model_that_is_not_installed_is_named_once_when_set_and_once_in_a_search(tmp_path):
    assert "memloft model use" in run(tmp_path, "config", "set", "model", "multilingual").stderr
    for options in ([], ["--explain"]):
        assert run(tmp_path, "search", "port", *options).stderr.count("is not installed") == 1
