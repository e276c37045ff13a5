import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.embeddings import models
from memloft.errors import ModelError


def test_importing_loads_no_runtime():
    script = "import sys, memloft.embeddings.models; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub", "xllamacpp"} & set(loaded.split())


@pytest.mark.parametrize("name", ["multilingual", "acme/tiny"])
def test_a_missing_model_names_its_command_and_nothing_is_made(models_dir, name):
    with pytest.raises(ModelError, match=f"not installed. Run: memloft model use {name}$"):
        models.find(name, models_dir)
    assert models.installed(models_dir) == []
    assert not models_dir.exists()


def test_a_missing_gguf_file_names_its_whole_path_and_the_setting(tmp_path, models_dir, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError, match="modelPath") as raised:
        models.find("weights/qwen.gguf", models_dir)
    assert str(tmp_path / "weights/qwen.gguf") in str(raised.value)


@pytest.mark.parametrize("name", ["multilingal", "", "a/b/c", "x" * 100_000], ids=lambda name: name[:12])
def test_a_name_that_means_nothing_lists_what_can_be_given(models_dir, name):
    with pytest.raises(ModelError, match=r"multilingual, a hub name \(owner/model\), a folder or a \.gguf"):
        models.install(name, models_dir)
    assert not models_dir.exists()


@given(name=st.text(st.characters()))
def test_any_name_that_is_not_installed_is_a_model_error(models_dir, name):
    with pytest.raises(ModelError):
        models.find(name, models_dir)
