"""The tests that differ most on Windows, run on the Windows wheels under Wine."""

import os
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SUBSET = [
    "tests/platforms/test_first_use.py",
    "--deselect=tests/platforms/test_first_use.py::test_a_model_is_built_and_used",  # It hangs under Wine.
    "tests/store/test_drives.py",
    "tests/doors/cli/test_cli.py::test_a_name_that_begins_with_a_tilde_and_is_no_user_is_an_ordinary_name",
    "tests/repair/test_damage.py::test_a_process_whose_store_is_destroyed_under_it_refuses_writes_and_can_restore",
    "tests/repair/test_keys.py::test_a_serving_process_carries_on_through_rotation_and_both_kinds_of_restore",
]


@pytest.mark.skipif(
    os.name == "nt" or not (CHECKOUT / ".venv/wine/prefix").exists(), reason="needs Wine: see .ci/wine"
)
def test_the_windows_build_passes():
    done = subprocess.run(
        [CHECKOUT / ".ci/wine", "-m", "pytest", "-q", "-p", "no:cacheprovider", *SUBSET],
        cwd=CHECKOUT,
        env={name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")},
        input=b"",
        capture_output=True,
        timeout=1200,
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
