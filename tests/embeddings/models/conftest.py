import pytest

from embeddings.models.fixtures import multilingual_models_dir  # noqa: F401


@pytest.fixture
def models_dir(tmp_path):
    return tmp_path / "models"
