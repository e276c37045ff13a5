"""How long an agent waits for `memloft hook`, as a whole process, in a full store with a folder of notes.

    python -m bench.speed.hook --notes FOLDER [--count 25000] [--turns 15] [--data FOLDER]

Each turn is the first of a new conversation, whose prompt quotes half a memory. The store is filled as in
memories.py, and has no model. A hook's worker may outlive it, so the next hook waits until it has ended.
"""

import argparse
import json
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

from memloft import Memloft
from memloft.text.fold import has_chinese

from .memories import fill, generated_texts, public_texts
from .processes import ENVIRONMENT


def timed(home: Path, cwd: Path, **event: str) -> tuple[float, bool]:
    """The seconds until the hook has ended and closed its output, and whether it added context."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "memloft",
        "hook",
        "claude",
        "--home",
        str(home),
        "--deadline",
        "120",
    ]
    started = time.perf_counter()
    done = subprocess.run(
        command, input=json.dumps({"cwd": str(cwd), **event}).encode(), capture_output=True, env=ENVIRONMENT
    )
    seconds = time.perf_counter() - started
    if done.stderr:
        sys.exit(os.fsdecode(done.stderr))
    while any(str(home) in (process.info["cmdline"] or []) for process in psutil.process_iter(["cmdline"])):
        time.sleep(0.05)
    return seconds, bool(done.stdout)


def measure(home: Path, cwd: Path, language: str, texts: list[str]) -> None:
    prompts, stops = [], []
    for number, (known, reply) in enumerate(zip(texts[::2], texts[1::2], strict=True)):
        turn = {"session_id": f"{language} {number}", "prompt_id": "1"}
        prompt = known[: len(known) // 2 + 1]
        prompts.append(timed(home, cwd, hook_event_name="UserPromptSubmit", prompt=prompt, **turn))
        stops.append(timed(home, cwd, hook_event_name="Stop", last_assistant_message=reply, **turn))
    for step, results in (("prompt", prompts[1:]), ("stop", stops[1:])):  # the first warms the disk's cache
        seconds = [taken for taken, _ in results]
        median, given = statistics.median(seconds), sum(added for _, added in results)
        remark = f"  {given} were given context" if step == "prompt" else ""
        print(f"{f'{step}, {language}':18}{median:8.2f}{max(seconds):8.2f}{remark}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=25_000, help="memories in the store")
    parser.add_argument("--turns", type=int, default=15, help="timed turns in each language")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--notes", type=Path, required=True, help="a folder of notes, which is only read")
    arguments = parser.parse_args()
    if not any(arguments.notes.rglob("*.md")):
        parser.error(f"{arguments.notes} has no notes")
    if arguments.turns < 1 or arguments.count < 20 * (arguments.turns + 1):
        parser.error("it takes at least one turn, and twenty memories for each")

    chance = random.Random(0)
    stored = list(
        islice(chain(public_texts(arguments.data, chance), generated_texts(chance)), arguments.count)
    )
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "store")
        fill(home, stored)
        with Memloft(home) as loft:
            loft.notes.add(arguments.notes)
            files = loft.status().counts.files
        print(
            f"{len(stored):,} memories, {files:,} notes, {arguments.turns} turns in each language, no model"
        )
        print(f"{'seconds':18}{'median':>8}{'most':>8}")
        for language in ("English", "Chinese"):
            texts = [text for text in stored if has_chinese(text) == (language == "Chinese")]
            measure(home, Path(folder), language, chance.sample(texts, 2 * (arguments.turns + 1)))


if __name__ == "__main__":
    main()
