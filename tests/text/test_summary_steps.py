import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.text.placeholders import code_blocks
from memloft.text.summary import summarise, summarise_turn

ASIDES = " ".join(f"Nothing stood out while reading through part {n} of the service." for n in range(20))
ASIDES_ZH = "".join(f"接着大致翻看了第 {n} 个模块，看起来一切正常，没有发现别的问题。" for n in range(30))
URL = "https://api.example.com/v2/accounts/12345/exports?format=csv&since=2025-01-01"


def captured(reply):
    """A reply is summarised once alone, and again when it joins its prompt."""
    return summarise_turn(summarise(ASIDES), summarise(reply))[1]


def fenced(summary):
    return "\n".join(block.code.strip("\n") for block in code_blocks(summary))


@pytest.mark.parametrize("prose", ["Reset it.", "这样重置：", ASIDES, ASIDES_ZH], ids=range(4))
@pytest.mark.parametrize(
    ("language", "code", "kept"),
    [
        ("", "make down\nmake up\nmake seed", None),
        ("bash", "make down\nmake up\nmake seed", None),
        ("", "zorp sync --all\nFOO=1 ./bin/frob 'a  b' **/*.ts\nquux", None),
        ("sh", "# Stop it first.\nmake down\n\nmake up", "make down\nmake up"),
        ("", f"curl -sS '{URL}' \\\n  -H 'Accept: text/csv' \\\n  -o out.csv", None),
        ("console", "$ make down\nStopping db ... done\n$ make up\nok", "make down\nmake up"),
        ("", "me@box:~/app$ git pull\nAlready up to date.", "git pull"),
        ("bash", "npm ci\nadded: 40 packages\nnpm test", "npm ci\nnpm test"),
        ("bash", 'git commit -m "Fix it\n\n# 12 was wrong"', None),
        ("bash", 'for f in *.png; do\n  shrink "$f"\ndone', None),
        ("bash", "cat > a.ini <<EOF\n# note\n[a]\nEOF", None),
        ("powershell", "$env:MODE = 'dev'\nGet-Item . `\n  -Force\n.\\run.ps1", None),
        ("", "PS C:\\app> Stop-Service db\nStopped\nPS C:\\app> cd ..\\web", "Stop-Service db\ncd ..\\web"),
        ("powershell", "cd C:\\app\\\n# Then build.\ndotnet build", "cd C:\\app\\\ndotnet build"),
        ("bash", "grep -r '超时' 文档/\nmake 部署", None),
        ("toml", '[db]\nport = 5544\nhost = "a"', None),
        ("", "SELECT id\nFROM jobs\nWHERE state = 'stuck';", None),
    ],
)
def test_commands_are_kept_exactly(prose, language, code, kept):
    assert fenced(captured(f"{prose}\n```{language}\n{code}\n```\n{prose}")) == (kept or code)


@pytest.mark.parametrize(
    "code",
    [
        "import os\nimport sys\nimport re",
        "x = load()\ny = x + 1\nprint(y)",
        "job       count\nfastp        72\nall           1",
        "12:00:01 started\n12:00:02 ready\n12:00:03 stopped",
        "error: no such file\nhint: check the path\nexit 1",
        "src/a.py\nsrc/b.py\nsrc/c.py",
        "the build is slow\nand the cache is cold\nso wait",
        "正在 构建\n构建 完成\n共 3 个",
        "#!/bin/sh\nmake down\nmake up\nmake seed",
    ],
)
def test_source_code_logs_and_output_become_a_placeholder(code):
    assert summarise(f"See:\n```\n{code}\n```") == "See:\n[code]"


@given(st.lists(st.integers(1, 70), min_size=1, max_size=8), st.integers(1, 600))
def test_a_command_is_whole_or_left_out_and_the_gap_is_marked(sizes, limit):
    commands = [f"tool{n} run" + " --flag=1" * size for n, size in enumerate(sizes)]
    summary = summarise("Run these.\n```sh\n" + "\n".join(commands) + "\n```", limit)
    kept = fenced(summary).splitlines()
    assert kept == [command for command in commands if command in kept]
    assert summary.count("tool") == len(kept)
    assert kept == commands or "…" in summary or "[code]" in summary or limit < 12


def test_a_command_inside_a_sentence_is_not_clipped():
    command = f"`curl -H 'A:  b' {URL}" + " --retry 3" * 20 + "`"
    assert command in summarise(f"Fetch it with {command} first. {ASIDES}")
    assert "curl" not in summarise(f"Fetch it with {command} first. {ASIDES}", 100)


@pytest.mark.parametrize("mark", ["{}. ", "{}) ", "### {}. ", "{}、", "Step {}: "])
@pytest.mark.parametrize(
    "step",
    [
        "Move table t{} to the new cluster, "
        + "then compare its rows with the old one, " * 3
        + "and rest. Be calm.",
        "迁移 t{} 表到新集群，" + "然后逐行对比新旧两边的数据是否一致，" * 5 + "最后休息。不要着急。",
    ],
    ids=["English", "Chinese"],
)
def test_every_step_of_a_plan_keeps_its_number(mark, step):
    plan = "\n".join(mark.format(n) + step.format(n) for n in range(1, 9))
    summary = captured(f"The plan has eight steps.\n{plan}\nI'd start with 3.")
    assert re.findall(r"^(?:Step )?(\d)\D+t\1", summary, re.MULTILINE) == list("12345678")
    assert summary.endswith("I'd start with 3.")


def test_a_list_too_long_to_keep_shows_that_it_goes_on():
    summary = summarise("\n".join(f"{n}. Move table t{n} to the new cluster." for n in range(1, 41)))
    numbers = [int(line.partition(".")[0]) for line in summary.splitlines()]
    assert numbers[:10] == list(range(1, 11))
    assert numbers[-1] == 40
    assert summary.splitlines()[-2].endswith("…")
