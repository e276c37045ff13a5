"""Runs the plugin's node:test files, so that pytest is the only test command."""

import shutil
import subprocess
from pathlib import Path

import pytest

FILES = sorted(Path(__file__).parent.glob("*.test.js"))


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node 20 or newer")
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_node_tests_pass(file):
    run = subprocess.run(
        ["node", "--test", "--test-reporter=tap", file], capture_output=True, encoding="utf-8", timeout=300
    )
    assert run.returncode == 0, run.stdout + run.stderr
