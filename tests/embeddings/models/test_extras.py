"""A real environment whose memloft declares one small requirement, served from a folder."""

import importlib.util
import os
import site
import subprocess
import venv
import zipfile

import pytest

ENSURE = """
import sys
from memloft.embeddings.models import ensure_extra
from memloft.errors import ModelError
try:
    ensure_extra("onnx")
except ModelError as error:
    sys.exit(str(error))
import tiny_runtime
"""
REQUIREMENTS = """Requires-Dist: tiny-runtime>=2,<3; extra == "semantic"
Requires-Dist: other-runtime; extra == "gguf"
"""


def metadata(name, version):
    return f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"


class Environment:
    def __init__(self, root):
        self.root, self.wheels = root / "an env", root / "wheels"
        self.wheels.mkdir()
        venv.create(self.root, symlinks=True, with_pip=not importlib.util.find_spec("pip"))
        (self.packages,) = self.root.glob("lib/*/site-packages")
        outer = "".join(f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
        (self.packages / "outer.pth").write_text(outer)
        self.pretend_installed("memloft", "0.1", REQUIREMENTS)

    def pretend_installed(self, name, version, more=""):
        (record := self.packages / f"{name}-{version}.dist-info").mkdir()
        (record / "METADATA").write_text(metadata(name, version) + more)

    def publish_runtime(self):
        with zipfile.ZipFile(self.wheels / "tiny_runtime-2.0-py3-none-any.whl", "w") as wheel:
            wheel.writestr("tiny_runtime.py", "")
            wheel.writestr("tiny_runtime-2.0.dist-info/METADATA", metadata("tiny-runtime", "2.0"))
            wheel.writestr("tiny_runtime-2.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr("tiny_runtime-2.0.dist-info/RECORD", "")

    def run(self, command, **options):
        offline = {**os.environ, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(self.wheels)}
        return subprocess.run(command, env=offline, cwd=self.root, capture_output=True, text=True, **options)

    def ensure(self):
        return self.run([self.root / "bin/python", "-c", ENSURE])


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)


def test_a_managed_environment_installs_the_extra_once_and_keeps_stdout_clean(environment):
    (environment.root / "memloft-managed").touch()
    environment.publish_runtime()
    first, second = environment.ensure(), environment.ensure()
    assert (first.returncode, first.stdout, first.stderr) == (0, "", "Installing tiny-runtime<3,>=2\n")
    assert (second.returncode, second.stderr) == (0, "")


def test_a_failed_installation_gives_its_cause_and_the_command(environment):
    (environment.root / "memloft-managed").touch()
    errors = environment.ensure().stderr
    assert "No matching distribution" in errors
    assert "-m pip install" in errors


def test_elsewhere_the_error_gives_a_command_that_works_when_pasted(environment):
    environment.publish_runtime()
    _, _, command = environment.ensure().stderr.partition("semantic extra. Install it with: ")
    assert command.endswith("an env/bin/python' -m pip install --only-binary=:all: 'tiny-runtime<3,>=2'\n")
    environment.run(command, shell=True, check=True)
    assert environment.ensure().returncode == 0


def test_a_version_that_does_not_fit_counts_as_missing(environment):
    environment.pretend_installed("tiny_runtime", "1.0")
    assert "install --only-binary=:all: 'tiny-runtime<3,>=2'" in environment.ensure().stderr
