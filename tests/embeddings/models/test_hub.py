"""Installing from a hub, played by a mirror on loopback that the real client talks to."""

import hashlib
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from embeddings.models.gguf_writing import write_qwen3
from embeddings.models.tiny_bert import write_json, write_lookup_graph, write_model
from memloft.embeddings import models
from memloft.errors import ModelError
from support.proxies import proxy_to, without_proxies

REVISION = "a" * 40
INSTALL = """
import pathlib, sys
from memloft.embeddings import models
from memloft.errors import ModelError
try:
    models.install(sys.argv[1], pathlib.Path(sys.argv[2]))
except ModelError as error:
    sys.exit(str(error))
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror, path = self.server, urlsplit(self.path).path
        name, _, file = path.removeprefix("/api/models").strip("/").partition(f"/resolve/{REVISION}/")
        folder = mirror.root / name
        if not folder.is_dir():
            return self.send_error(404)
        if file:
            body = (folder / file).read_bytes()
        else:
            files = [{"rfilename": p.relative_to(folder).as_posix()} for p in folder.rglob("*.*")]
            body = json.dumps(
                {"id": name, "sha": REVISION, "siblings": files, "cardData": mirror.card}
            ).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", REVISION)
        if file == "model.safetensors":  # A mirror passes on the hub's offer to send it by Xet.
            self.send_header("X-Xet-Hash", "b" * 64)
            self.send_header("X-Xet-Refresh-Route", f"http://127.0.0.1:{mirror.server_port}/xet-token")
        self.end_headers()
        if self.command == "GET":
            mirror.sent.append(file)
            if file == "model.safetensors":
                mirror.asked_for_weights.set()
                mirror.may_send_weights.wait()
            self.wfile.write(body)
        return None

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Mirror(ThreadingHTTPServer):
    def __init__(self, root, models_dir):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.models_dir, self.sent, self.card = root, models_dir, [], {}
        self.asked_for_weights, self.may_send_weights = threading.Event(), threading.Event()
        self.may_send_weights.set()

    def handle_error(self, *_):
        """A killed client breaks its connection."""

    def start_install(self, name, script=INSTALL, **variables):
        address = {"HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}", **variables}
        inherited = {name: value for name, value in without_proxies().items() if "XET" not in name}
        return subprocess.Popen(
            [sys.executable, "-c", script, name, self.models_dir],
            env={**inherited, **address, "HF_HOME": str(self.root / ".client")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def install(self, name, status=0):
        return finish(self.start_install(name), status)


def finish(process, status=0):
    out, errors = process.communicate(timeout=120)
    assert (process.returncode, out) == (status, ""), errors
    return errors


@pytest.fixture
def mirror(tmp_path, models_dir):
    with Mirror(tmp_path / "hub", models_dir) as server:
        write_model(server.root / "acme/tiny")
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.may_send_weights.set()
        server.shutdown()


def test_only_the_needed_files_are_fetched_once_and_none_is_kept_twice(mirror, models_dir, tmp_path):
    (mirror.root / "acme/tiny/pytorch_model.bin").write_text("unused")
    assert "Downloading acme/tiny" in mirror.install("acme/tiny")
    assert models.install("acme/tiny", models_dir).name == "acme/tiny"
    assert sorted(filter(None, mirror.sent)) == ["config.json", "model.safetensors", "tokenizer.json"]
    assert not list(models_dir.rglob("*.safetensors"))
    from_folder = models.install(str(mirror.root / "acme/tiny"), tmp_path / "other")
    assert models.find("ACME/Tiny", models_dir).identity == from_folder.identity


@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5")])
def test_a_model_comes_through_a_proxy(mirror, models_dir, variable, scheme):
    pytest.importorskip("socksio", reason="needs memloft's dependencies to be up to date")
    with proxy_to(mirror.server_port) as proxy:
        finish(mirror.start_install("acme/tiny", **{variable: f"{scheme}://{proxy.address}"}))
    assert proxy.connections >= len(mirror.sent)
    assert models.find("acme/tiny", models_dir)


def test_a_killed_download_leaves_no_model_and_the_next_try_finishes(mirror, models_dir):
    mirror.may_send_weights.clear()
    process = mirror.start_install("acme/tiny")
    assert mirror.asked_for_weights.wait(60)
    process.kill()
    process.communicate()
    assert models.installed(models_dir) == []
    with pytest.raises(ModelError, match="not installed"):
        models.find("acme/tiny", models_dir)
    (folder,) = models_dir.glob("*/")
    (folder / "build-killed").mkdir()

    mirror.may_send_weights.set()
    mirror.install("acme/tiny")
    assert set(folder.iterdir()) == {folder / "model.json", models.find("acme/tiny", models_dir).path.parent}


def test_two_processes_at_once_download_once(mirror, models_dir):
    mirror.may_send_weights.clear()
    first = mirror.start_install("acme/tiny")
    assert mirror.asked_for_weights.wait(60)
    second = mirror.start_install("acme/tiny")
    assert "Waiting for another process" in second.stderr.readline()
    mirror.may_send_weights.set()
    finish(first)
    finish(second)
    assert mirror.sent.count("model.safetensors") == len(models.installed(models_dir)) == 1


def test_an_unsupported_architecture_is_named_before_its_weights_are_fetched(mirror):
    write_model(mirror.root / "acme/tiny", model_type="mpnet")
    assert "architecture, mpnet" in mirror.install("acme/tiny", status=1)
    assert "model.safetensors" not in mirror.sent


def test_an_unknown_name_says_where_it_was_looked_for_and_what_to_try(mirror):
    errors = mirror.install("acme/typo", status=1)
    assert "Cannot get acme/typo from http://127.0.0.1" in errors
    assert "HF_ENDPOINT" in errors


def test_a_bare_export_takes_its_length_from_the_model_its_card_names(mirror, models_dir):
    export = write_model(mirror.root / "acme/export")
    (export / "model.safetensors").unlink()
    write_lookup_graph(export / "onnx/model.onnx")
    write_json(mirror.root / "acme/tiny/sentence_bert_config.json", {"max_seq_length": 4})
    mirror.card = {"base_model": ["acme/tiny"]}
    mirror.install("acme/export")
    embedder = models.load(models.find("acme/export", models_dir), models.Options())
    assert (embedder.embed_query("a b c d") == embedder.embed_query("a b")).all()


def test_a_repository_of_gguf_files_gives_its_8_bit_one(mirror, models_dir):
    (folder := mirror.root / "acme/tiny-GGUF").mkdir()
    write_qwen3(folder / "tiny-f16.gguf", seed=1)
    wanted = write_qwen3(folder / "tiny-Q8_0.gguf")
    mirror.install("acme/tiny-GGUF")
    model = models.find("acme/tiny-GGUF", models_dir)
    assert model.identity == models.find(str(wanted), models_dir).identity
    assert models.load(model, models.Options()).embed_query("tea").shape == (64,)
    assert "tiny-f16.gguf" not in mirror.sent


def test_a_download_reports_its_bytes_and_stops_when_the_report_raises(mirror, models_dir):
    reporting = """
def progress(task, done, total):
    print(task, done, total, file=sys.stderr)
    if task.endswith("safetensors") and done:
        raise ValueError("cancelled")
try:
"""
    script = INSTALL.replace("\ntry:\n", reporting).replace("argv[2]))", "argv[2]), progress)")
    errors = finish(mirror.start_install("acme/tiny", script), 1)
    size = (mirror.root / "acme/tiny/model.safetensors").stat().st_size
    assert f"Downloading model.safetensors 0 {size}\nDownloading model.safetensors {size} {size}" in errors
    assert "cancelled" in errors
    assert models.installed(models_dir) == []
