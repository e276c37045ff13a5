import os
import random
import shutil
import signal
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embeddings.models.gguf_writing import exact_qwen3_vector, gguf, write_bert, write_qwen3
from memloft.embeddings import models
from memloft.embeddings.models.gguf_embedder import QWEN3_INSTRUCTION
from memloft.embeddings.models.gguf_file import read_settings
from memloft.errors import ModelError

on_linux = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="reads Linux's /proc")


@pytest.fixture(scope="module")
def qwen3(tmp_path_factory):
    return write_qwen3(tmp_path_factory.mktemp("模型 files") / "Tiny.GGUF")


def embedder_of(path, **options):
    return models.load(models.find(str(path), path.parent / "unused"), models.Options(**options))


def workers():
    """The ids of this process's llama.cpp children."""
    found = set()
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_ours = f"PPid:\t{os.getpid()}\n" in (entry / "status").read_text()
            if is_ours and b"gguf_worker" in (entry / "cmdline").read_bytes():
                found.add(int(entry.name))
    return found


def test_a_published_model_gives_the_same_vectors_as_gguf_and_as_onnx(tmp_path, models_dir):
    hub = pytest.importorskip("huggingface_hub", reason="needs the semantic extra")
    try:
        folder = hub.snapshot_download(
            "sentence-transformers/all-MiniLM-L6-v2", allow_patterns=["*.json", "model.safetensors"]
        )
    except OSError as error:
        pytest.skip(f"cannot download the model: {error}")
    as_gguf = models.install(str(write_bert(Path(folder), tmp_path / "minilm.gguf")), models_dir)
    notes = ["The database listens on port 5433", "I am allergic to peanuts", "Water the ferns. " * 40]
    embedder = models.load(as_gguf, models.Options(batch_size=32))
    vectors = embedder.embed_passages(notes)
    expected = models.load(models.install(folder, models_dir), models.Options()).embed_passages(notes)
    assert (vectors * expected).sum(axis=1).min() > 0.98
    assert (vectors @ embedder.embed_query("what food makes me ill")).argmax() == 1
    assert embedder.embed_query("word " * 20_000).shape == (384,)


@pytest.mark.parametrize("traits", [{}, {"pooling": None, "adds_end": False}], ids=["current", "early"])
def test_qwen3_pools_its_end_token_and_only_queries_get_the_instruction(tmp_path, traits):
    path = write_qwen3(tmp_path / "qwen.gguf", **traits)
    embedder = embedder_of(path, batch_size=32)
    passage = "我对花生过敏, so no satay. " * 4
    assert embedder.embed_passages([passage])[0] @ exact_qwen3_vector(path, passage.strip()) > 0.999
    assert embedder.embed_query("tea") @ exact_qwen3_vector(path, QWEN3_INSTRUCTION + "tea") > 0.999


@pytest.mark.parametrize("instruction", ["", "Find: "])
def test_the_query_instruction_can_be_replaced_or_turned_off(qwen3, instruction):
    vector = embedder_of(qwen3, query_instruction=instruction).embed_query("tea")
    assert vector @ exact_qwen3_vector(qwen3, instruction + "tea") > 0.999


@pytest.mark.parametrize("context_size", [100, 256])
def test_a_long_passage_is_cut_near_the_context_size_and_keeps_its_end_token(qwen3, context_size):
    text = "".join(random.Random(0).choices("abcdefgh", k=100_000))
    (vector,) = embedder_of(qwen3, context_size=context_size).embed_passages([text])
    cuts = range(int(context_size * 0.95), context_size)
    assert max(vector @ exact_qwen3_vector(qwen3, text[:cut]) for cut in cuts) > 0.9999


def test_odd_texts_get_unit_vectors_and_nothing_is_printed(qwen3, capfd):
    embedder = embedder_of(qwen3, threads=10_000, context_size=0, batch_size=0)
    vectors = embedder.embed_passages(["", "\0", "\ud800", "a\nb\u2028", "<|endoftext|>", "长" * 100_000])
    assert np.allclose(np.linalg.norm(vectors, axis=1), [1] * 6)
    assert embedder.embed_passages([]).shape == (0, 64)
    assert capfd.readouterr() == ("", "")


def test_the_identity_follows_the_weights_and_the_context_size_but_not_the_path(qwen3, tmp_path, models_dir):
    (link := tmp_path / "link.gguf").symlink_to(shutil.copy(qwen3, tmp_path / "blob"))
    model, linked = (models.find(str(path), models_dir) for path in (qwen3, link))
    other = models.find(str(write_qwen3(tmp_path / "other.gguf", seed=1)), models_dir)
    assert models.find(linked.name, models_dir).identity == model.identity != other.identity
    usual = models.identity_with(model, models.Options())
    assert (
        models.identity_with(model, models.Options(threads=1, batch_size=64, query_instruction="")) == usual
    )
    assert models.identity_with(model, models.Options(context_size=512)) != usual


def test_a_file_replaced_while_loaded_never_gives_vectors_under_the_old_identity(qwen3, tmp_path):
    embedder = embedder_of(path := shutil.copy(qwen3, tmp_path / "model.gguf"))
    write_qwen3(tmp_path / "new.gguf", seed=1).replace(path)
    with pytest.raises(ModelError, match="has been replaced"):
        embedder.embed_passages(["tea"])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: b"", "not a GGUF file"),
        (lambda content: b"<html>Not found</html>", "not a GGUF file"),
        (lambda content: content[:100], "header is damaged"),
        (lambda content: content[: len(content) // 2], "corrupted or incomplete"),
        (lambda content: content.replace(b"qwen3", b"novel"), "architecture: 'novel'"),
        (lambda content: content[:-60_000] + b"\xff" * 60_000, "not a number"),
        # Two tokens with one spelling fail an assertion, which aborts llama.cpp.
        (lambda content: content.replace(b"\1\0\0\0\0\0\0\0b", b"\1\0\0\0\0\0\0\0a"), "llama.cpp stopped"),
    ],
)
def test_a_damaged_file_is_an_error_that_names_it_and_not_a_crash(qwen3, tmp_path, models_dir, spoil, cause):
    (path := tmp_path / "bad.gguf").write_bytes(spoil(qwen3.read_bytes()))
    with pytest.raises(ModelError, match=rf"bad\.gguf.*{cause}"):
        models.install(str(path), models_dir)


def test_a_reranker_is_refused(tmp_path):
    with pytest.raises(ModelError, match="reranker"):
        embedder_of(write_qwen3(tmp_path / "rank.gguf", pooling=gguf.PoolingType.RANK))


@given(place=st.integers(4, 4000), noise=st.binary(min_size=1, max_size=8))
def test_a_garbled_header_reads_or_is_refused(qwen3, place, noise):
    head = qwen3.read_bytes()[:8000]
    (path := qwen3.with_name("garbled")).write_bytes(head[:place] + noise + head[place + len(noise) :])
    try:
        assert len(read_settings(path)) < 100
    except ValueError as error:
        assert "damaged" in str(error) or "version" in str(error)


@on_linux
def test_a_query_is_answered_while_the_passage_worker_is_stuck(qwen3):
    embedder = embedder_of(qwen3)
    before = workers()
    embedder.embed_passages(["tea"])
    (passage_worker,) = workers() - before
    os.kill(passage_worker, signal.SIGSTOP)
    batch = threading.Thread(target=embedder.embed_passages, args=(["tea"],))
    batch.start()
    try:
        assert embedder.embed_query("tea").shape == (64,)
        assert batch.is_alive()
    finally:
        os.kill(passage_worker, signal.SIGCONT)
        batch.join()


@on_linux
def test_a_killed_worker_is_replaced_and_workers_end_with_their_embedder(qwen3):
    before = workers()
    embedder = embedder_of(qwen3)
    vector = embedder.embed_query("tea")
    (worker,) = workers() - before
    os.kill(worker, signal.SIGKILL)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert np.allclose(embedder.embed_query("tea"), vector)
    del embedder
    assert workers() <= before


@on_linux
def test_a_worker_has_no_port_and_leaves_no_socket_file(qwen3, tmp_path, monkeypatch):
    (temporary := tmp_path / ("deep" * 40)).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    before = workers()
    embedder = embedder_of(qwen3)
    (worker,) = workers() - before
    links = [str(path.readlink()) for path in Path(f"/proc/{worker}/fd").iterdir()]
    sockets = {link.removeprefix("socket:[").rstrip("]") for link in links if link.startswith("socket:")}
    assert sockets <= {line.split()[6] for line in Path("/proc/net/unix").read_text().splitlines()}
    assert list(temporary.iterdir()) == []
    assert embedder.embed_query("tea").shape == (64,)
