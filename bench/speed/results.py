"""Each system's figures, kept as JSON beside its corpus so that one side can be measured again alone."""

import json
import os
import platform
import re
import time
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from .measuring import Figures

SYSTEMS = {"memloft": "memloft", "plain": "Plain", "lancedb": "LanceDB"}
_PACKAGES = {"memloft": ["memloft"], "plain": ["sqlcipher3", "sqlite-vec"], "lancedb": ["lancedb"]}


@dataclass(frozen=True)
class Result:
    figures: Figures
    machine: str
    versions: str
    measured_at: str
    """With the load average, because other work on the machine spoils the ratios."""


Results = dict[int, dict[str, Result]]
"""By the number of chunks, then by system."""


def describe_machine() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def save_result(folder: Path, system: str, figures: Figures) -> None:
    versions = ", ".join(f"{package} {version(package)}" for package in _PACKAGES[system])
    measured_at = f"{time.strftime('%Y-%m-%d %H:%M')}, load {psutil.getloadavg()[0]:.1f}"
    result = Result(figures, describe_machine(), versions, measured_at)
    (folder / f"{system}.json").write_text(json.dumps(asdict(result)), "utf-8")


def load_results(folder: Path) -> dict[str, Result]:
    paths = {system: folder / f"{system}.json" for system in SYSTEMS}
    return {
        system: Result(**json.loads(path.read_bytes())) for system, path in paths.items() if path.exists()
    }
