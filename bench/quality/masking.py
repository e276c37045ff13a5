"""Misses and false alarms of masking and the guard: `python bench/quality/masking.py [--cases] FOLDER...`.

The folders hold Markdown notes, or JSON Lines with `user` and `assistant` texts, that contain no secrets.
Every change to them is printed, to be read.
"""

import argparse
import json
import re
from collections.abc import Iterator
from difflib import ndiff
from pathlib import Path

from memloft.notes.chunk import chunk_markdown
from memloft.text.guard.guard import for_model
from memloft.text.secrets.masking import mask_secrets

MARKED = re.compile("«(.*?)»")


def score_cases(*, show: bool) -> None:
    lines = (Path(__file__).parents[1] / "data" / "masking_cases.txt").read_text("utf-8").splitlines()
    cases = [line.replace("⏎", "\n") for line in lines if not line.startswith("# ")]
    masked = {case: mask_secrets(MARKED.sub(r"\1", case)) for case in cases}
    secret = [case for case in cases if MARKED.search(case)]
    missed = [case for case in secret if any(value in masked[case] for value in MARKED.findall(case))]
    damaged = [case for case in cases if case not in secret and masked[case] != case]
    print(f"missed {len(missed)} of {len(secret)}; damaged {len(damaged)} of {len(cases) - len(secret)}")
    for case in missed + damaged if show else ():
        print(f"  {masked[case]!r}")


def texts(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*.md")):
        yield from ((chunk.text, chunk.heading) for chunk in chunk_markdown(path.read_text("utf-8")))
    for path in sorted(folder.rglob("*.jsonl")):
        for turn in map(json.loads, path.read_text("utf-8").splitlines()):
            yield from ((turn[role], "") for role in ("user", "assistant") if turn.get(role))


def report_alarms(folder: Path) -> None:
    total = masked = guarded = 0
    for text, trail in texts(folder):
        cleaned = for_model(text, trail)
        total += 1
        masked += cleaned.text.count("[redacted]") > text.count("[redacted]")
        guarded += cleaned.was_guarded
        if cleaned.text != text:
            for line in ndiff(text.splitlines(), cleaned.text.splitlines()):
                if line[0] in "+-":
                    print(f"  {line[:200]!r}")
    print(f"{folder.name}: of {total} texts, {masked} masked and {guarded} guarded")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--cases", action="store_true", help="also print the cases that fail")
    arguments = parser.parse_args()
    score_cases(show=arguments.cases)
    for given in arguments.folders:
        report_alarms(given)
