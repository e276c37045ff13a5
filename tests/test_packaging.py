"""The wheel, built from the sdist, holds every file and works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import click
import pytest

from support.outside import write

REPOSITORY = Path(__file__).parents[1]
IN_THE_WHEEL = {
    "engine/memloft": "memloft",
    "schema": "memloft/schema",
    "migrations": "memloft/migrations",
    "plugin": "memloft/bundle/plugin",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy of the sources and its wheel. Building writes beside the sources."""
    pytest.importorskip("build", reason="needs the extra 'test'")
    sources = tmp_path_factory.mktemp("sources")
    for folder in IN_THE_WHEEL:
        shutil.copytree(REPOSITORY / folder, sources / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for path in REPOSITORY.iterdir():
        if path.is_file():
            shutil.copy(path, sources)
    done = subprocess.run([sys.executable, "-m", "build"], cwd=sources, capture_output=True, text=True)
    if "No matching distribution found for setuptools" in done.stdout + done.stderr:
        pytest.skip("needs a package index")
    assert done.returncode == 0, done.stdout + done.stderr
    return sources, next(sources.glob("dist/*.whl"))


def test_the_wheel_holds_every_source_and_data_file_and_nothing_else(built):
    sources, wheel = built
    expected = {"memloft/bundle/package.json", "memloft/bundle/cordis.patch.yml"} | {
        f"{target}/{path.relative_to(sources / folder).as_posix()}"
        for folder, target in IN_THE_WHEEL.items()
        for path in (sources / folder).rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_wheel_searches_and_installs_its_plugin_in_a_fresh_environment(built, tmp_path, vault):
    sources, wheel = built
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": tmp_path / "env"})
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(paths["purelib"])
    # This lends the dependencies. The lender's own .pth files, which lead to the checkout, are not read.
    write(Path(paths["purelib"]), "dependencies.pth", str(Path(click.__file__).parents[1]))
    python = shutil.which("python", path=paths["scripts"])

    def memloft(*arguments):
        return subprocess.check_output([python, "-m", "memloft", *arguments], cwd=tmp_path, text=True)

    write(vault, "a.md", "Our Kestrel staging server listens on port 48213.")
    assert "48213" in memloft("search", "Kestrel", "--notes", vault)
    write(tmp_path, "dsh-home/profiles/web/package.json", '{"dsh": {"profile": {"bundles": []}}}')
    copy = Path(json.loads(memloft("plugin", "install", "--profile", "web", "--json"))["folder"])
    assert json.loads((copy / "engine.json").read_bytes())["command"][0] == python
    assert {path.relative_to(copy) for path in copy.glob("plugin/**/*")} == {
        path.relative_to(sources) for path in sources.glob("plugin/**/*")
    }


def test_the_plugin_and_the_engine_have_one_version():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    assert json.loads((REPOSITORY / "package.json").read_bytes())["version"] == project["version"]
