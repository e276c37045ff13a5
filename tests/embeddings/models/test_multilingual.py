import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memloft.embeddings import models


@pytest.fixture(scope="module")
def embedder(multilingual_models_dir):
    return models.load(models.find("multilingual", multilingual_models_dir), models.Options())


@pytest.mark.parametrize(
    ("question", "answer"), [("我对什么食物过敏", 0), ("when is my flight", 1), ("資料庫用哪個連接埠", 2)]
)
def test_a_question_finds_a_note_in_the_other_language(embedder, question, answer):
    notes = [
        "I am allergic to peanuts",
        "我的航班是周五早上八点",
        "The database listens on port 5433",
        "我喜欢猫",
    ]
    assert (embedder.embed_passages(notes) @ embedder.embed_query(question)).argmax() == answer


def test_vectors_agree_with_those_that_sentence_transformers_gave(embedder):
    lines = Path(__file__).with_name("multilingual_reference.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    ours = embedder.embed_passages([row["text"] * row["repeat"] for row in rows])
    theirs = np.array([row["thousandths"] for row in rows]) / 1000
    assert (ours * theirs).sum(axis=1).min() > 0.985


@pytest.mark.parametrize(
    "name",
    [
        "multilingual",
        " Multilingual ",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "https://huggingface.co/sentence-transformers/paraphrase-multilingual-minilm-l12-v2/",
    ],
)
def test_every_spelling_is_one_model_with_one_identity_on_any_machine(multilingual_models_dir, name):
    model = models.find(name, multilingual_models_dir)
    assert (model.name, model.identity) == ("multilingual", "multilingual-b4a11ef27a58")


@settings(max_examples=25)
@given(st.lists(st.text(st.characters(), max_size=40), max_size=4))
@example(["", " \n", "\0", "\ud800", "</s><pad>", "长" * 100_000, "a" * 100_000])
def test_any_text_gets_a_unit_vector_that_its_batch_does_not_change(embedder, texts):
    vectors = embedder.embed_passages(texts)
    assert (vectors.shape, vectors.dtype) == ((len(texts), 384), np.float32)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert all(
        np.array_equal(row, embedder.embed_query(text)) for row, text in zip(vectors, texts, strict=True)
    )


def test_queries_are_answered_while_a_batch_runs(embedder):
    batch = threading.Thread(target=embedder.embed_passages, args=(["many words " * 100] * 60,))
    batch.start()
    answered = 0
    while batch.is_alive():
        embedder.embed_query("tea")
        answered += 1
    assert answered > 5


def test_a_loaded_model_is_quiet_small_and_idle(multilingual_models_dir, tmp_path):
    script = """
import pathlib, sys, time
from memloft.embeddings import models
embedder = models.load(models.find("multilingual", pathlib.Path(sys.argv[1])), models.Options())
embedder.embed_passages(["many words " * 100] * 4)
before = time.process_time()
time.sleep(0.3)
assert time.process_time() - before < 0.03
# The vocabulary would take 300 MB in `tokenizers`.
assert not {"tokenizers", "onnx", "huggingface_hub", "torch"} & set(sys.modules)
"""
    home = tmp_path / "home"
    home.mkdir()
    command = [sys.executable, "-c", script, multilingual_models_dir]
    done = subprocess.run(command, capture_output=True, env={"HOME": str(home)})
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    # With its telemetry on, ONNX Runtime would keep a device id and a queue of events here.
    assert list(home.iterdir()) == []
