"""Who may use the panel's server and its methods. No browser is needed."""

import json
import socket
import subprocess
import threading
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from doors.panel.pages import plant
from memloft.doors.panel.desk import Desk
from memloft.doors.panel.methods import PANEL_METHODS
from memloft.doors.panel.web import PanelServer
from memloft.doors.rpc.methods import call
from memloft.errors import InputError, MemloftError
from support.outside import MEMLOFT, eventually, write

LIST = json.dumps({"id": 1, "method": "panel_list"})


def ask(url, path="", body=None, **headers):
    address = urlsplit(url)
    with closing(HTTPConnection(address.hostname, address.port, timeout=60)) as connection:
        target = path if path.startswith("/") else address.path + path
        connection.request("POST" if body else "GET", target, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def test_only_the_holder_of_the_address_is_answered(url, loft):
    plant(loft, ["A private matter."])
    own = f"http://{urlsplit(url).netloc}"
    assert "private" in ask(url, "rpc", LIST, Origin=own)[1]
    for path, headers in [
        ("/rpc", {}),
        ("/guess/rpc", {}),
        ("/%E4%B8%AD/rpc", {}),
        ("rpc", {"Origin": "http://elsewhere.invalid"}),
        ("rpc", {"Origin": "http://127.0.0.1"}),
        ("rpc", {"Origin": "null"}),
        ("rpc", {"Host": "rebound.invalid"}),
    ]:
        status, text, _ = ask(url, path, LIST, **headers)
        assert (status, "private" in text) == (403, False)
    assert ask(url, "/")[0] == 403


def test_only_the_pages_own_files_are_served_and_under_a_policy(url):
    status, _, headers = ask(url)
    assert status == 200
    assert "default-src 'none'; script-src 'self';" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"
    assert [ask(url, path)[0] for path in ("main.js", "../web.py", "%2e%2e/web.py", "rpc")] == [
        200,
        404,
        404,
        404,
    ]


def test_only_single_calls_of_the_panels_methods_pass(url, loft):
    save = {"id": 1, "method": "save", "params": {"text": "Planted."}}
    bodies = [
        json.dumps(save),
        json.dumps([save]),
        '{"method": []}',
        "nonsense",
        "[" * 100_000,
        " " * (2**23 + 1),
    ]
    assert [ask(url, "rpc", body)[0] for body in bodies] == [403, 400, 400, 400, 400, 413]
    assert loft.memories.list() == []
    assert all(name.startswith("panel_") for name in PANEL_METHODS)
    with pytest.raises(InputError, match="sessionMap"):
        call(loft, "panel_set", {"key": "sessionMap", "value": "map.json"}, PANEL_METHODS)


def test_every_method_refuses_a_guest(loft, tmp_path):
    loft.config.set("sessionMap", str(write(tmp_path, "map.json", '{"qq:7": {"sessionId": "guest"}}')))
    enough = {"id": "abcd", "on": True, "verdict": "useful", "key": "recall.mode", "value": "classic"}
    enough |= {"name": "x", "path": "x", "format": "jsonl", "data": "", "size": 0}
    enough |= {"ids": ["abcd"], "project": "*", "text": "x", "query": "x", "line": 1, "patterns": []}
    for name in PANEL_METHODS:
        with pytest.raises(InputError, match="Only the owner"):
            call(loft, name, {"session": "guest", **enough}, PANEL_METHODS)


def test_slow_work_does_not_hold_up_the_request_and_its_failure_is_reported():
    desk, release = Desk(), threading.Event()

    def fail():
        release.wait(60)
        raise MemloftError("The disk is full.")

    id = desk.start(fail)["id"]
    assert desk.poll(id) == {"done": False}
    release.set()
    with pytest.raises(MemloftError, match="disk is full"):
        eventually(lambda: desk.poll(id)["done"])
    with pytest.raises(InputError, match="no longer knows"):
        desk.poll(id)
    with pytest.raises(InputError, match="over the limit"):
        desk.receive(None, b"the first piece", 2**40)


def test_a_port_in_use_is_named(loft):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(MemloftError, match="Choose another"):
        PanelServer(loft, taken.getsockname()[1])


def test_the_command_prints_its_address_opens_a_browser_and_ends_cleanly(home, tmp_path, monkeypatch):
    opener = write(tmp_path, "browser", f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    opener.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(opener))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MEMLOFT, "panel", "--home", str(home)], **pipes) as process:
        try:
            url = process.stdout.readline()
            assert url.startswith("http://127.0.0.1:")
            assert json.loads(ask(url.strip(), "rpc", LIST)[1])["result"]["rows"] == []
            eventually(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text() == url)
        finally:
            process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 0
