import os
import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "bench" / "soak"


@pytest.mark.skipif(os.name != "posix", reason="the soak forks and sends SIGKILL")
def test_kills_writers_disk_faults_limits_and_fuzzing_break_no_promise():
    command = [sys.executable, SOAK, "--quick", "kills", "writers", "disk", "limits", "fuzz"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "9 kills" in done.stdout
