"""Accuracy and speed of memory classification.

python bench/quality/categories.py FOLDER [--misses]

FOLDER holds a corpus.jsonl whose rows have `text`, `category` and perhaps `tags`.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path

from memloft.memories.categories import Category, classify, parse_category
from memloft.text.fold import has_chinese


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the wrongly classified memories")
    arguments = parser.parse_args()
    corpus = arguments.folder / "corpus.jsonl"
    if not corpus.is_file():
        parser.error(f"{corpus} does not exist")
    rows = [json.loads(line) for line in corpus.read_text("utf-8").splitlines() if line.strip()]

    classify("load the dictionaries 加载词典")
    total: Counter[str] = Counter()
    right: Counter[str] = Counter()
    milliseconds, undecided = [], 0
    for row in rows:
        started = time.perf_counter()
        found = classify(row["text"], row.get("tags", ()))
        milliseconds.append(1000 * (time.perf_counter() - started))
        wanted = parse_category(row["category"])
        groups = ("all", "Chinese" if has_chinese(row["text"]) else "English", wanted.value)
        total.update(groups)
        undecided += found.category is Category.UNCATEGORIZED
        if found.category is wanted:
            right.update(groups)
        elif arguments.misses:
            print(f"{wanted} -> {found.category}: {row['text']} ({'; '.join(found.reasons)})")

    for group in filter(total.get, ("all", "Chinese", "English", *Category)):
        print(f"{group:14}{right[group] / total[group]:7.1%}  {right[group]}/{total[group]}")
    print(f"left uncategorized: {undecided}")
    print(f"ms a call: median {statistics.median(milliseconds):.2f}, slowest {max(milliseconds):.2f}")


if __name__ == "__main__":
    main()
