import pytest

from memloft import Memloft
from memloft.api.loft import engine_of


@pytest.fixture
def engine(loft):
    return engine_of(loft)


@pytest.fixture
def other_loft(tmp_path):
    with Memloft(tmp_path / "other-home") as opened:
        yield opened


@pytest.fixture
def other(other_loft):
    return engine_of(other_loft)
