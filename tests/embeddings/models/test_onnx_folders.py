import json
import os
import shutil

import numpy as np
import pytest

from embeddings.models.tiny_bert import WORDS, exact_states, write_json, write_lookup_graph, write_model
from memloft.embeddings import models
from memloft.errors import ModelError

POOLING = "1_Pooling/config.json"
ENCODER = "sentence_bert_config.json"
PROMPTS = "config_sentence_transformers.json"


@pytest.fixture
def source(tmp_path):
    return write_model(tmp_path / "我的 model")


def embedder_of(source, models_dir, **options):
    return models.load(models.install(str(source), models_dir), models.Options(**options))


def cosine(vector, exact):
    return vector @ exact / np.linalg.norm(exact)


def words_in(vector):
    """What a lookup graph was given."""
    return {WORDS[number] for number in vector.nonzero()[0]} - {"[CLS]", "[SEP]"}


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({}, lambda states: states.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ({"pooling_mode_max_tokens": True}, lambda states: states.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda states: states[-1]),
    ],
)
def test_the_built_graph_computes_bert_with_the_models_own_pooling(source, models_dir, config, pool):
    write_json(source / POOLING, config)
    vector = embedder_of(source, models_dir).embed_query("t e a")
    assert cosine(vector, pool(exact_states("t e a"))) > 0.999


def test_roberta_positions_start_after_the_padding_id_and_a_task_prefix_is_skipped(tmp_path, models_dir):
    source = write_model(tmp_path / "m", prefix="roberta.", model_type="xlm-roberta", pad_token_id=1)
    vector = embedder_of(source, models_dir).embed_query("a " * 500)
    assert cosine(vector, exact_states("a " * 60, first_position=2).mean(0)) > 0.999


def test_a_models_own_onnx_file_is_used_with_its_length_and_case(source, models_dir):
    write_lookup_graph(source / "onnx/model.onnx")
    write_json(source / ENCODER, {"max_seq_length": 5, "do_lower_case": True})
    assert words_in(embedder_of(source, models_dir).embed_query("A B C D E")) == set("abc")


@pytest.mark.parametrize(("instruction", "expected"), [(None, "qa"), ("", "a"), ("z ", "za")])
def test_prefixes_are_the_models_own_unless_an_instruction_is_set(source, models_dir, instruction, expected):
    write_lookup_graph(source / "model.onnx")
    write_json(source / PROMPTS, {"prompts": {"query": "q ", "document": "d "}})
    embedder = embedder_of(source, models_dir, query_instruction=instruction)
    assert words_in(embedder.embed_query("a")) == set(expected)
    assert words_in(embedder.embed_passages(["a"])[0]) == set("da")


def test_e5_prefixes_are_read_from_the_model_card(source, models_dir):
    write_lookup_graph(source / "model.onnx")
    (source / "README.md").write_text('Begin with "query: " or with "passage: ".')
    embedder = embedder_of(source, models_dir)
    assert {"q", ":"} < words_in(embedder.embed_query("x"))
    assert {"p", ":"} < words_in(embedder.embed_passages(["x"])[0])


@pytest.mark.parametrize(
    "change",
    [
        lambda source: write_model(source, seed=1),
        lambda source: write_model(source, num_attention_heads=4),
        lambda source: write_json(source / POOLING, {"pooling_mode": "cls"}),
        lambda source: write_json(source / ENCODER, {"max_seq_length": 16}),
        lambda source: write_json(source / PROMPTS, {"prompts": {"passage": "p "}}),
    ],
)
def test_whatever_changes_passage_vectors_changes_the_identity(source, models_dir, change):
    before = models.install(str(source), models_dir)
    change(source)
    after = models.install(str(source), models_dir)
    assert after.identity != before.identity
    assert models.installed(models_dir) == [after]
    assert not before.path.exists()


def test_a_copy_elsewhere_or_a_new_query_prefix_keeps_the_identity(source, models_dir, tmp_path):
    copy = shutil.copytree(source, tmp_path / "copy")
    write_json(copy / PROMPTS, {"prompts": {"query": "q "}})
    assert models.install(str(copy), tmp_path).identity == models.install(str(source), models_dir).identity


def test_a_relative_folder_is_stored_whole_built_once_and_outlives_its_source(
    source, models_dir, monkeypatch
):
    monkeypatch.chdir(source.parent)
    model = models.install(f"./{source.name}/", models_dir)
    assert model.name == str(source)
    assert model.size == sum(path.stat().st_size for path in model.path.parent.iterdir())
    assert models.install(str(source), models_dir) == model
    shutil.rmtree(source)
    assert models.install(model.name, models_dir) == models.find(model.name, models_dir) == model


def test_settings_saved_by_a_windows_editor_give_the_same_model(source, models_dir):
    write_json(source / POOLING, {"pooling_mode": "cls"})
    clean = models.install(str(source), models_dir)
    for name, encoding in ((POOLING, "utf-8-sig"), ("config.json", "utf-16")):
        (source / name).write_text(json.dumps(json.loads((source / name).read_text())), encoding=encoding)
    assert models.install(str(source), models_dir) == clean


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda source: write_model(source, model_type="mpnet"), "architecture, mpnet"),
        (lambda source: write_model(source, hidden_act="relu"), "activation, relu"),
        (lambda source: write_json(source / "modules.json", [{"type": "models.Dense"}]), "Dense module"),
        (lambda source: write_json(source / POOLING, {"pooling_mode": "weightedmean"}), "weightedmean"),
        (lambda source: write_lookup_graph(source / "model.onnx", ("input_ids", "pixels")), "pixels"),
        (lambda source: (source / "tokenizer.json").unlink(), "needs tokenizer.json"),
        (lambda source: (source / "config.json").write_text("{"), "config.json is not valid JSON"),
        (lambda source: os.truncate(source / "model.safetensors", 9000), "model.safetensors"),
        (lambda source: (source / "model.onnx").write_text("version 1\noid sha256:0"), "model.onnx"),
    ],
)
def test_an_unusable_folder_is_refused_by_name_and_the_last_good_build_stays(
    source, models_dir, spoil, cause
):
    good = models.install(str(source), models_dir)
    spoil(source)
    with pytest.raises(ModelError, match=cause):
        models.install(str(source), models_dir)
    assert models.installed(models_dir) == [good]
    assert list(models_dir.glob("*/build-*")) == [good.path.parent]


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        lambda graph: graph.unlink(),
        lambda graph: os.truncate(graph.with_suffix(".data"), 5000),
        lambda graph: flip_a_bit(graph.with_suffix(".data")),
        lambda graph: (graph.parent.parent / "model.json").write_text("{"),
        lambda graph: (graph.parent.parent / "model.json").write_text("[]"),
    ],
)
def test_a_damaged_model_names_the_command_that_repairs_it(source, models_dir, damage):
    model = models.install(str(source), models_dir)
    damage(model.path)
    models.installed(models_dir)
    with pytest.raises(ModelError, match=r"damaged .* memloft model use .*我的 model"):
        models.load(models.find(model.name, models_dir), models.Options())
    assert embedder_of(source, models_dir).embed_query("a").shape == (32,)
