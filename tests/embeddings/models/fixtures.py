"""Real models for tests, fetched once and kept in the user's cache folder between runs."""

import os
from pathlib import Path

import pytest

from memloft.embeddings import models
from memloft.errors import ModelError

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memloft-tests"


@pytest.fixture(scope="session")
def multilingual_models_dir():
    """A models folder with `multilingual` installed. Every test shares it: link to it, never change it."""
    folder = CACHE / "models"
    try:
        models.install("multilingual", folder)  # its lock makes parallel workers take turns
    except ModelError as error:
        if not str(error).startswith(("This model needs", "Cannot get")):
            raise
        pytest.skip(str(error))
    return folder
