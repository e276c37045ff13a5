"""`memloft eval`, and the floors under the set that ships with it."""

import json
import math

import pytest

from embeddings.models.fixtures import multilingual_models_dir  # noqa: F401
from memloft import InputError
from memloft.embeddings.models.onnx_embedder import OnnxEmbedder
from memloft.evaluation.metrics import Answer, figures
from memloft.evaluation.run import answer_set
from memloft.evaluation.sets import SELF_CHECK, read_set
from memloft.store.home import Home
from support.outside import run, write

CORPUS = [
    {"_id": "note", "title": "Kiln", "text": "Fire the glaze at cone six.", "scope": "a"},
    {"_id": "fact", "text": "我的陶艺课在周四晚上", "category": "plan", "scope": "a"},
    {"_id": "turn", "text": "The wheel wobbles badly.", "session": 1, "speaker": "Host", "scope": "a"},
    {"_id": "other", "text": "The glaze at cone six, in the kiln.", "scope": "b"},
]
QUERIES = [
    {"_id": "1", "text": "which cone for my glaze?", "scope": "a", "category": "x"},
    {"_id": "2", "text": "我的陶艺课是周几", "scope": "a", "category": "x"},
    {"_id": "3", "text": "why does my wheel wobble", "scope": "a", "category": "y"},
    {"_id": "4", "text": "kumquat", "scope": "a", "category": "y"},
    {"_id": "5", "text": "thanks", "scope": "a", "category": "none"},
]
LABELS = "query-id\tcorpus-id\tscore\n1\tnote\t1\n2\tfact\t1\n3\tturn\t1\n4\tnote\t1\n"


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.fixture
def small_set(tmp_path):
    for name, text in (
        ("corpus.jsonl", lines(CORPUS)),
        ("queries.jsonl", lines(QUERIES)),
        ("qrels.tsv", LABELS),
    ):
        write(tmp_path / "pottery", name, text)
    return tmp_path / "pottery"


def test_the_figures_are_the_textbook_ones():
    scored = figures(
        [
            Answer("1", "", None, {"a": 2, "b": 1}, ["x", "a"], ["a"]),
            Answer("2", "", None, {"c": 1}, ["c"], ["x"]),
            Answer("3", "", None, {}, ["x"], ["x"]),
            *(Answer(name, "", None, {}, [], []) for name in "456"),
        ]
    )
    first = (2 / math.log2(3)) / (2 + 1 / math.log2(3))
    assert (scored.hit_1, scored.hit_2, scored.mrr, scored.recall_10) == (0.5, 1.0, 0.75, 0.75)
    assert scored.ndcg_10 == pytest.approx((first + 1) / 2, abs=1e-4)
    assert (scored.hit_rate, scored.false_recall) == (0.5, 0.25)


def test_a_set_is_scored_by_category_within_its_scopes_and_leaves_the_store_alone(home, loft, small_set):
    hybrid, classic = json.loads(
        run(home, "eval", small_set, "--compare", "recall.mode=classic", "--json").stdout
    )
    assert (hybrid["overall"]["hit@1"], hybrid["overall"]["falseRecall"]) == (0.75, 0.0)
    assert (hybrid["categories"]["x"]["mrr"], hybrid["categories"]["y"]["mrr"]) == (1.0, 0.5)
    assert [miss["id"] for miss in hybrid["misses"]] == ["4"]
    assert classic["name"] == "pottery recall.mode=classic"
    assert (loft.status().counts.memories, loft.status().folders) == (0, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_set_saved_on_windows_reads_the_same(small_set, encoding):
    clean = read_set(small_set)
    for path in small_set.iterdir():
        path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert read_set(small_set) == clean


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("queries.jsonl", '{"_id": "1"}', "line 1.*text"),
        ("queries.jsonl", lines(QUERIES * 2), "same _id"),
        ("corpus.jsonl", "", "empty"),
        ("qrels.tsv", "1,note,1", "with tabs"),
        ("qrels.tsv", "1\tnone\t1", "no document none"),
    ],
)
def test_a_faulty_set_is_refused_with_the_cause(small_set, name, text, message):
    write(small_set, name, text)
    with pytest.raises(InputError, match=message):
        read_set(small_set)


def test_a_users_own_questions_record_no_recall(home, loft, vault, tmp_path):
    write(vault, "craft/Kiln.md", "Fire the glaze at cone six.")
    loft.notes.add(vault)
    questions = [{"text": "which cone for my glaze?", "notes": ["craft\\kiln"]}, {"text": "write a haiku"}]
    printed = run(home, "eval", write(tmp_path, "mine.jsonl", lines(questions))).stdout
    assert printed.splitlines()[2].split() == ["all", "2", *["1.000"] * 6, "0.000"]
    assert loft.sql("SELECT * FROM recall_events").rows == []
    mistyped = write(tmp_path, "mine.jsonl", lines([{"text": "glaze", "notes": "klin.md"}]))
    assert "klin.md, which is not among the indexed notes" in run(home, "eval", mistyped, code=2).stderr


@pytest.mark.parametrize(("mode", "mrr", "hit_rate"), [("hybrid", 0.80, 0.6), ("classic", 0.80, 0.55)])
def test_the_self_check_has_not_got_worse(home, mode, mrr, hit_rate):
    scored = figures(answer_set(read_set(SELF_CHECK), Home.locate(home), {"recall.mode": mode}))
    assert scored.mrr >= mrr and scored.hit_rate >= hit_rate and scored.false_recall <= 0.09


def test_nor_with_the_model_whose_vectors_are_kept_between_runs(home, multilingual_models_dir, monkeypatch):  # noqa: F811
    home.mkdir()
    (home / "models").symlink_to(multilingual_models_dir)
    labelled, settings = read_set(SELF_CHECK), {"model": "multilingual"}
    scored = figures(answer_set(labelled, Home.locate(home), settings))
    assert scored.mrr >= 0.92 and scored.hit_rate >= 0.77 and scored.false_recall <= 0.12

    embedded, embed = [], OnnxEmbedder.embed_passages
    monkeypatch.setattr(
        OnnxEmbedder, "embed_passages", lambda self, texts: embedded.extend(texts) or embed(self, texts)
    )
    assert figures(answer_set(labelled, Home.locate(home), settings)) == scored
    assert not {document.text for document in labelled.documents}.intersection(embedded)


def test_a_rule_that_is_taken_from_a_turn_counts_as_that_turn(tmp_path, home):
    turn = {
        "_id": "t",
        "text": "The kiln is new. From now on always fire the glaze at cone six.",
        "session": 1,
    }
    write(tmp_path / "set", "corpus.jsonl", lines([turn]))
    write(tmp_path / "set", "queries.jsonl", lines([{"_id": "1", "text": "which cone for the glaze?"}]))
    write(tmp_path / "set", "qrels.tsv", "query-id\tcorpus-id\tscore\n1\tt\t1\n")
    (answer,) = answer_set(read_set(tmp_path / "set"), Home.locate(home), {})
    assert answer.found == ["t"]
