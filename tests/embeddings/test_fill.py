import logging
import subprocess
import sys
import threading

import pytest

from embeddings.models.tiny_bert import write_model
from memloft import Memloft, messages
from memloft.embeddings import fill, models
from memloft.embeddings.models.onnx_embedder import OnnxEmbedder
from support.inside import engine_of
from support.outside import Served, eventually, write

KILLED_IN_ITS_THIRD_BATCH = """
import os, sys
from memloft import Memloft
from memloft.embeddings import fill

fill.MODEL_BATCH = 10
Memloft(sys.argv[1], progress=lambda task, done, _: task == "Embedding" and done >= 20 and os._exit(9)).sync()
"""


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Two models of one dimension."""
    return [str(write_model(tmp_path_factory.mktemp("model"), seed)) for seed in (0, 1)]


@pytest.fixture
def notes(loft, vault):
    for number in range(30):
        write(vault, f"{number}.md", f"tea {'leaf ' * (number * 7 % 30)}{chr(97 + number % 26)} {number}")
    loft.notes.add(vault)


@pytest.fixture
def warnings(monkeypatch, caplog):
    monkeypatch.setattr(messages, "_noticed", set())
    monkeypatch.setattr(logging.getLogger("memloft"), "handlers", [])
    return caplog


def watch_batches(monkeypatch, before):
    embed = OnnxEmbedder.embed_passages
    monkeypatch.setattr(
        OnnxEmbedder, "embed_passages", lambda self, texts: (before(texts), embed(self, texts))[1]
    )


def space_of(loft):
    engine = engine_of(loft)
    return engine.model.state(engine.settings, wait=None).space


def vectors(loft, model_id):
    with engine_of(loft).store.read() as db:
        return [
            db.execute(f"SELECT count(*) FROM {table} WHERE model_id = ?", (model_id,)).fetchone()[0]
            for table in ("embeddings", "vector_index")
        ]


def test_memories_come_first_and_batches_are_sorted_by_length(loft, notes, tiny, monkeypatch):
    loft.save("I am vegan")
    loft.model.use(tiny[0])
    space_of(loft)
    embedded = []
    watch_batches(monkeypatch, embedded.extend)
    assert loft.sync().embedded == 31
    assert embedded == ["I am vegan", *sorted(embedded[1:], key=len)]


def test_fill_resumes_after_a_kill(loft, home, notes, tiny):
    loft.model.use(tiny[0])
    assert subprocess.run([sys.executable, "-c", KILLED_IN_ITS_THIRD_BATCH, home]).returncode == 9
    assert loft.status().model.waiting == 10
    assert loft.sync().embedded == 10
    assert vectors(loft, space_of(loft).model_id) == [30, 30]


def test_touching_moving_and_renaming_embed_nothing(loft, vault, notes, tiny):
    loft.model.use(tiny[0])
    loft.sync()
    (vault / "archive").mkdir()
    (vault / "1.md").rename(vault / "archive" / "renamed.md")
    (vault / "2.md").touch()
    assert loft.sync().embedded == 0
    assert vectors(loft, space_of(loft).model_id) == [30, 30]


def test_no_orphan_survives_100_edits(loft, vault, tiny):
    loft.model.use(tiny[0])
    loft.notes.add(vault)
    uid = loft.save("I am vegan").id
    for number in range(100):
        write(vault, "note.md", f"draft {'x' * number}")
        loft.memories.edit(uid, text=f"I own {number} books")
        assert loft.sync().embedded
    assert vectors(loft, space_of(loft).model_id) == [2, 2]


def test_two_models_of_one_dimension_are_never_mixed(loft, notes, tiny):
    loft.save("i like tea")
    spaces = []
    for model, embedded in zip([*tiny, tiny[0]], (31, 31, 0), strict=True):
        loft.model.use(model)
        assert loft.sync().embedded == embedded
        spaces.append(space_of(loft).model_id)
        (same,) = (found for found in loft.explain("i like tea").candidates if found.hit.kind == "memory")
        assert same.cosine > 0.99
    assert spaces[0] == spaces[2] != spaces[1]


def test_a_query_is_answered_in_the_middle_of_a_batch_and_says_it_is_partial(loft, notes, tiny, monkeypatch):
    loft.model.use(tiny[0])
    space_of(loft)
    batches, held, released = [], threading.Event(), threading.Event()

    def hold_the_second(texts):
        batches.append(texts)
        if len(batches) == 2:
            held.set()
            released.wait(60)

    monkeypatch.setattr(fill, "MODEL_BATCH", 10)
    monkeypatch.setattr("memloft.runtime.background.STARTING_SECONDS", 0)
    watch_batches(monkeypatch, hold_the_second)
    loft.watch()
    try:
        assert held.wait(60)
        result, model = loft.search("tea"), loft.status().model
    finally:
        released.set()
    assert result.hits
    assert "partial" in result.notes[0]
    assert (model.state, model.waiting, model.seconds_left is None) == ("embedding", 20, False)
    eventually(lambda: loft.search("tea").notes == [])


def test_a_loading_model_leaves_keywords_and_delays_nothing(home, tiny, monkeypatch):
    released, load = threading.Event(), models.load
    with Memloft(home) as loft:
        uid = loft.save("The staging port is 8080").id
        loft.model.use(tiny[0])
        monkeypatch.setattr(models, "load", lambda *arguments: (released.wait(60), load(*arguments))[1])
        monkeypatch.setattr("memloft.runtime.background.STARTING_SECONDS", 0)
        loft.watch()
        try:
            assert [hit.id for hit in loft.recall("What is the staging port?", session="a").hits] == [uid]
            assert loft.search("staging port").notes == ["Keywords only: the model is still loading."]
        finally:
            released.set()
        eventually(lambda: loft.search("staging port").notes == [])


@pytest.mark.parametrize("fault", ["missing", "damaged", "crashing"])
def test_a_broken_model_leaves_keywords_with_one_notice(loft, home, tiny, warnings, monkeypatch, fault):
    loft.model.use(tiny[0])
    if fault == "missing":
        loft.config.set("modelPath", str(home / "gone.gguf"))
    elif fault == "damaged":
        next((home / "models").rglob("*.onnx")).write_bytes(b"not a graph")
    else:
        monkeypatch.setattr(models, "load", lambda *_: 1 / 0)
    uid = loft.save("The staging port is 8080").id
    for session in "abc":
        result = loft.search("staging port")
        assert ([hit.id for hit in result.hits], result.notes[0][:14]) == ([uid], "Keywords only.")
        assert "8080" in loft.recall("What is the staging port?", session=session).text
    assert [message[:26] for message in warnings.messages] == ["Searching by keywords only"]


def test_a_running_server_follows_model_use_and_model_off(loft, home, tiny):
    with Served(home) as served:
        served.call("save", text="i like tea")
        name = loft.model.use(tiny[0])
        eventually(lambda: served.call("status")["model"]["state"] == "ready")
        assert served.call("explain", query="tea")["model"] == name
        loft.model.off()
        assert served.call("explain", query="tea")["model"] == "built-in"


@pytest.mark.parametrize(("chunks", "is_partial"), [(20, False), (250, True)])
def test_a_one_shot_search_first_embeds_only_a_small_backlog(loft, home, vault, tiny, chunks, is_partial):
    write(vault, "a.md", "\n".join(f"# Part {n}\n\nA line about pears, number {n}." for n in range(chunks)))
    loft.notes.add(vault)
    loft.model.use(tiny[0])
    with Memloft(home) as one_shot:
        result = one_shot.search("pears")
        assert one_shot.status().model.waiting == (chunks if is_partial else 0)
    assert result.hits and any("partial" in note for note in result.notes) is is_partial
