"""How long save, capture, recall and a briefing take over the protocol, in a full store.

    python bench/speed/memories.py [--count 25000] [--calls 200] [--data FOLDER]

The store holds sentences of the BEIR-style sets in FOLDER, in Chinese and English,
and generated ones where those run out. Times are a client's, from writing a request to reading its answer.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from memloft import Memloft
from memloft.memories import rows
from memloft.memories.draft import draft, place
from memloft.settings.roles import Caller
from memloft.text.sentences import sentences

SETS = ("locomo", "lifebench-zh", "capretrieval-zh", "capretrieval-en", "agent-recall", "scifact", "drcd")
WARM_UP_CALLS = 10
RULES = 8
CONVERSATION_LENGTH = 20


def public_texts(folder: Path | None, chance: random.Random) -> list[str]:
    if folder is None:
        return []
    found: set[str] = set()
    for corpus in (folder / name / "corpus.jsonl" for name in SETS):
        for line in corpus.read_bytes().splitlines():
            text = json.loads(line)["text"]
            found.update([text] if len(text) <= 420 else (s for s in sentences(text) if 20 <= len(s) <= 420))
    return chance.sample(sorted(found), len(found))


def generated_texts(chance: random.Random) -> Iterator[str]:
    """Words as frequent as in the language, so that some terms have long lists."""
    import wordfreq

    english = wordfreq.top_n_list("en", 8000)
    chinese = [word for word in wordfreq.top_n_list("zh", 8000) if not word.isascii()]
    while True:
        words, space = (english, " ") if chance.random() < 0.5 else (chinese, "")
        yield space.join(words[int(len(words) ** chance.random()) - 1] for _ in range(chance.randint(8, 40)))


def fill(home: Path, texts: list[str]) -> None:
    """Straight into the rows and indexes, without comparing or classifying."""
    with Memloft(home) as loft:
        with loft._engine.store.write(durable=False) as db:
            for number, text in enumerate(texts):
                said_at = time.time() - 1200 * (len(texts) - number)
                memory = draft("captured" if number % 4 else "saved", text, said_at)
                memory.uid = rows.new_uid(db)
                place(db, memory, Caller(str(number // CONVERSATION_LENGTH)), None)
                if memory.kind == "captured":
                    memory.prompt, memory.prompt_states = text, True
                rows.put(db, memory)
        loft.sync()


def measure(home: Path, stored: list[str], fresh: Iterator[str], calls: int) -> dict[str, list[float]]:
    settings = json.dumps({"memory.maxCount": len(stored)})  # full, so that eviction is paid for too
    command = [sys.executable, "-m", "memloft", "serve", "--home", str(home), "--settings", settings]
    times: dict[str, list[float]] = {}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=-1) as server:

        def call(label: str, method: str, **params: Any) -> None:
            assert server.stdin and server.stdout
            started = time.perf_counter()
            server.stdin.write(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
            )
            server.stdin.write(b"\n")
            server.stdin.flush()
            answer = json.loads(server.stdout.readline())
            times.setdefault(label, []).append(1000 * (time.perf_counter() - started))
            if "error" in answer:
                sys.exit(f"{method} failed: {answer['error']['message']}")

        for number in range(WARM_UP_CALLS + calls):
            session, known = f"new {number}", stored[number * 7919 % len(stored)]
            # Half the prompts quote a part of a memory, and half are new text.
            prompt = known[: len(known) // 2 + 1] if number % 2 else next(fresh)
            call("recall", "recall", prompt=prompt, session=session)
            call("capture, prompt", "capture", session=session, role="user", text=prompt)
            call("capture, reply", "capture", session=session, role="assistant", text=next(fresh))
            call("save", "save", text=next(fresh))

        project = home / "project"
        subprocess.run(["git", "init", "--quiet", project], check=True)
        here = {"cwd": str(project), "session": "last time"}
        for known in stored[:RULES]:
            call("", "save", text=f"From now on, mind that {known[:80]}", rule="project", **here)
        call("", "capture", role="user", text=f"Look into this: {stored[-1]}", **here)
        for number in range(WARM_UP_CALLS + calls):
            call("briefing", "briefing", **here | {"session": f"opening {number}"})
    del times[""]
    return {label: taken[WARM_UP_CALLS:] for label, taken in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=25_000, help="memories in the store")
    parser.add_argument("--calls", type=int, default=200, help="timed calls of each kind")
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.calls < 2:
        parser.error("it takes at least one memory and two calls")

    chance = random.Random(0)
    public = public_texts(arguments.data, chance)
    texts = chain(public, generated_texts(chance))
    fresh = list(islice(texts, 3 * (WARM_UP_CALLS + arguments.calls)))
    stored = list(islice(texts, arguments.count))
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder), stored)
        times = measure(Path(folder), stored, iter(fresh), arguments.calls)

    generated = min(len(stored), max(0, len(fresh) + len(stored) - len(public)))
    print(f"{len(stored):,} memories ({generated:,} generated), {arguments.calls} calls each, no model")
    print(f"{'ms':16}{'median':>8}{'95th':>8}")
    for label, taken in times.items():
        median, slow = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
        print(f"{label:16}{median:8.1f}{slow:8.1f}")


if __name__ == "__main__":
    main()
