import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from memloft import Memloft
from memloft.hosts.agents.names import AGENTS
from support.inside import engine_of
from support.outside import repository

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts background jobs with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Or each of the many processes that the tests start would compile the engine again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def _away_from_the_users_store(tmp_path, monkeypatch):
    monkeypatch.delenv("MEMLOFT_HOME", raising=False)
    monkeypatch.delenv("MEMLOFT_KEY_FILE", raising=False)
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh-home"))
    for agent in AGENTS.values():
        monkeypatch.setenv(agent.folder_variable, str(tmp_path / f"{agent.name}-home"))


def _failed_if_skipped_in_ci(report):
    """A skip is for a user's machine; CI has everything, so there it is a failure."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def loft(home):
    with Memloft(home) as opened:
        yield opened


@pytest.fixture
def vault(tmp_path):
    (tmp_path / "vault").mkdir()
    return (tmp_path / "vault").resolve()


@pytest.fixture
def alpha(tmp_path):
    return repository(tmp_path / "alpha")


@pytest.fixture
def beta(tmp_path):
    return repository(tmp_path / "beta")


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
