"""The plugin's installer with the real pip and uv, behind a package mirror and a proxy on loopback."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.outside import write
from support.proxies import proxy_to, serving, without_proxies

INSTALLER = Path(__file__).parents[2] / "plugin/engine/install.py"
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import os, shutil
def build_wheel(folder, config_settings=None, metadata_directory=None):
    return os.path.basename(shutil.copy("memloft-1-py3-none-any.whl", folder))
"""
# The newest release has only sources, as some have for an Intel Mac.
RELEASES = ("part-1-py3-none-any.whl", "part-2.tar.gz")


def wheel(name, requirements=""):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        record = f"{name}-1.dist-info"
        archive.writestr(
            f"{record}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{requirements}"
        )
        archive.writestr(f"{record}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{record}/RECORD", "")
    return content.getvalue()


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.headers["User-Agent"].split("/")[0], self.path.rpartition("/")[2]))
        is_page = self.path.endswith("/")
        body = (
            "".join(f'<a href="{name}">{name}</a>' for name in RELEASES).encode()
            if is_page
            else wheel("part")
        )
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if is_page else "application/zip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror():
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Index)) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/simple"
        yield server


@pytest.fixture
def uv():
    return shutil.which("uv", path=Path(sys.executable).parent) or pytest.skip("needs the extra 'test'")


def install(folder, uv, requirements="Requires-Dist: part\n", **variables):
    """Gives the environment's folder."""
    bundle, root = folder / "bundle", folder / "李 明" / "engine"
    for name, text in {"README.md": "", "pyproject.toml": PYPROJECT, "backend.py": BACKEND}.items():
        write(bundle, name, text)
    (bundle / "memloft-1-py3-none-any.whl").write_bytes(wheel("memloft", requirements))
    job = {"root": str(root), "bundle": str(bundle), "sources": os.listdir(bundle), "digest": "1", "uv": uv}  # noqa: PTH208
    inherited = {
        name: value for name, value in without_proxies().items() if not name.startswith(("PIP_", "UV_"))
    }
    isolated = {"PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1", "UV_NO_CONFIG": "1"}
    environment = inherited | isolated | {"PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"} | variables
    done = subprocess.run(
        [sys.executable, INSTALLER], input=json.dumps(job), env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return root


def test_uv_installs_a_wheel_from_its_mirror_through_a_socks_proxy(tmp_path, mirror, uv):
    with proxy_to(mirror.server_port) as proxy:
        root = install(tmp_path, uv, UV_DEFAULT_INDEX=mirror.url, ALL_PROXY=f"socks5://{proxy.address}")
    assert proxy.connections
    assert set(mirror.asked) == {("uv", ""), ("uv", RELEASES[0])}
    assert (root / "memloft-managed").read_text("utf-8") == uv


def test_a_mirror_that_only_pip_knows_is_used_through_a_proxy_although_uv_is_there(tmp_path, mirror, uv):
    settings = write(tmp_path, "pip.conf", f"[global]\nindex-url = {mirror.url}\n")
    with proxy_to(mirror.server_port) as proxy:
        root = install(tmp_path, uv, PIP_CONFIG_FILE=str(settings), HTTP_PROXY=f"http://{proxy.address}")
    assert proxy.connections
    assert set(mirror.asked) == {("pip", ""), ("pip", RELEASES[0])}
    assert list(root.rglob("part-1.dist-info"))


def test_pip_takes_over_when_uv_fails(tmp_path, uv):
    root = install(tmp_path, uv, requirements="", UV_LINK_MODE="no such mode")
    assert "no such mode" in root.with_name("engine-install.log").read_text("utf-8")
    assert list(root.rglob("memloft-1.dist-info"))
    assert (root / "memloft-managed").read_text() == ""
