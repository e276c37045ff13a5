"""Every platform and Python that the README claims can install memloft without a compiler."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
PLATFORMS = {
    "Linux x86-64": "x86_64-manylinux_2_28",
    "Linux Arm64": "aarch64-manylinux_2_28",
    "Windows x64": "x86_64-pc-windows-msvc",
    "macOS, Apple silicon": "aarch64-apple-darwin",
    "macOS, Intel": "x86_64-apple-darwin",
}


def resolve(platform, python, extras):
    uv = shutil.which("uv", path=Path(sys.executable).parent) or pytest.skip("needs the extra 'test'")
    command = [uv, "pip", "compile", "pyproject.toml", "--only-binary=:all:", "--no-binary=jieba"]
    command += [f"--python={sys.executable}", f"--python-platform={platform}", f"--python-version={python}"]
    command += [f"--extra={extra}" for extra in extras]
    # The README asks for macOS 14 only where ONNX Runtime does.
    oldest = {"MACOSX_DEPLOYMENT_TARGET": "14.0" if python == "3.14" else "13.0"}
    done = subprocess.run(command, cwd=ROOT, env=os.environ | oldest, capture_output=True, encoding="utf-8")
    if "Failed to fetch" in done.stderr:
        pytest.skip("needs a package index")
    return done


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("platform", PLATFORMS.values())
def test_every_dependency_has_a_wheel(platform, python):
    lacks_onnx_runtime = (platform, python) == (PLATFORMS["macOS, Intel"], "3.14")  # The README says so.
    done = resolve(platform, python, ["gguf", "mcp", *([] if lacks_onnx_runtime else ["semantic"])])
    assert done.returncode == 0, done.stderr


def test_a_platform_without_wheels_is_noticed():
    assert "No solution found" in resolve("i686-pc-windows-msvc", "3.11", []).stderr


def test_the_readme_and_the_plugin_claim_what_is_checked():
    readme = (ROOT / "README.md").read_text("utf-8")
    rows = re.findall(r"^\| ((?:Linux|Windows|macOS)[^|]*) \|", readme, re.MULTILINE)
    assert sorted(rows) == sorted(PLATFORMS)
    assert f"Python {PYTHONS[0]} to {PYTHONS[-1]}" in readme
    taken = re.search(r"VERSIONS = \[(.*)\]", (ROOT / "plugin/engine/python.js").read_text("utf-8"))[1]
    assert tuple(sorted(re.findall(r"[\d.]+", taken))) == PYTHONS
