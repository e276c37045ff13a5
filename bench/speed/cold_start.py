"""What a hook pays on every prompt: a recall or a capture as a whole process, beside a one-shot search.

    python -m bench.speed.cold_start [--count 25000] [--runs 15] [--data FOLDER] [--yardstick PYTHON SCRIPT]

The search is in English, and is run by PYTHON, which may have another version of memloft. SCRIPT is that
version's memories.py, which fills its store with the same memories. The commands take turns, so that a busy
machine slows them alike.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import chain, islice
from pathlib import Path

import psutil

from .memories import generated_texts, public_texts
from .processes import ENVIRONMENT, REPOSITORY, BenchError, python, run_once

THIS_VERSION = (sys.executable, Path(__file__).with_name("memories.py"))
SEARCH = "Search in English"
PROMPT = "上次部署 staging 数据库的时候用的是哪个端口？"
# The process is set up as the command line sets it up, which recalls and captures only through a hook.
_ONE_CALL = """import sys
from memloft import Memloft
from memloft.doors.process import tune_process
tune_process()
with Memloft(sys.argv[1]) as loft:
    loft.conversation(sys.argv[2], cwd=".").{call}
"""
_FILL = """import json, pathlib, runpy, sys
script, home, texts = map(pathlib.Path, sys.argv[1:])
runpy.run_path(str(script))["fill"](home, json.loads(texts.read_bytes()))
"""


def commands(yardstick: str, folder: Path, run: int) -> dict[str, list[str]]:
    def one_call(call: str, text: str) -> list[str]:
        return [sys.executable, "-c", _ONE_CALL.format(call=call), str(folder / "own"), f"run {run}", text]

    search = ["-m", "memloft", "--home", str(folder / "yardstick"), "search", "staging database port"]
    return {
        SEARCH: [yardstick, *search],
        "Recall in Chinese": one_call("recall(sys.argv[3])", PROMPT),
        "Capture in Chinese": one_call(
            "capture(sys.argv[3], role='user')", f"第 {run} 号服务的 staging 数据库改用端口 {5400 + run}。"
        ),
    }


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock and of the processor. Windows does not report the second."""
    before = os.times()
    seconds = run_once(command).seconds
    after = os.times()
    return (
        seconds,
        after.children_user + after.children_system - before.children_user - before.children_system,
    )


def timed_hook(home: Path, run: int) -> tuple[float, float]:
    """Until the agent may go on. The worker outlives the hook, so its processor time is not known."""
    event = {"hook_event_name": "UserPromptSubmit", "session_id": f"hook {run}", "cwd": str(REPOSITORY)}
    command = python("memloft", "hook", "claude", "--home", home)
    sent = json.dumps(event | {"prompt": PROMPT}).encode()
    started = time.perf_counter()
    done = subprocess.run(command, input=sent, capture_output=True, env=ENVIRONMENT, check=True)
    seconds = time.perf_counter() - started
    if done.stderr:  # a hook always exits with 0
        raise BenchError(done.stderr.decode(errors="replace"))
    workers = [each for each in psutil.process_iter(["cmdline"]) if str(home) in (each.info["cmdline"] or ())]
    psutil.wait_procs(workers, timeout=60)
    return seconds, math.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=25_000, help="memories in the store")
    parser.add_argument("--runs", type=int, default=15, help="timed runs of each command")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--yardstick", nargs=2, default=THIS_VERSION, metavar=("PYTHON", "SCRIPT"))
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.runs < 1:
        parser.error("it takes at least one memory and one run")

    chance = random.Random(0)
    texts = islice(chain(public_texts(arguments.data, chance), generated_texts(chance)), arguments.count)
    times: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "texts.json").write_text(json.dumps(list(texts)), encoding="utf-8")
        versions = {"own": THIS_VERSION, "yardstick": arguments.yardstick}
        for home, (program, script) in versions.items():
            subprocess.run([program, "-c", _FILL, script, folder / home, folder / "texts.json"], check=True)
        for run in range(1 + arguments.runs):
            for label, command in commands(arguments.yardstick[0], folder, run).items():
                times.setdefault(label, []).append(timed(command))
            times.setdefault("Hook, in Chinese", []).append(timed_hook(folder / "own", run))

    # The first run compiles the bytecode and takes the store's first backup.
    medians = {
        label: [*map(statistics.median, zip(*taken[1:], strict=True))] for label, taken in times.items()
    }
    print(f"{arguments.count:,} memories, no model, medians of {arguments.runs} runs")
    print(f"{'':20}{'clock':>8}{'CPU':>9}{'times the search':>18}")
    for label, (clock, cpu) in medians.items():
        processor = "" if math.isnan(cpu) else f"{cpu:.2f} s"
        print(f"{label:20}{clock:6.2f} s{processor:>9}{clock / medians[SEARCH][0]:18.2f}")


if __name__ == "__main__":
    main()
