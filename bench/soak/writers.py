"""Eight processes write at once, while a ninth backs up, forgets, rotates the key and compacts."""

import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

from children import Child, Tell, sentence, texts_in, warm_up

from memloft import Memloft, MemloftError

WRITERS = 8
SECONDS, QUICK_SECONDS = 60, 1


def _write(tell: Tell, home: Path, number: int, chance: random.Random, deadline: float) -> None:
    kept, errors = [], []
    waits: list[float] = []
    with Memloft(home) as loft:
        while time.monotonic() < deadline or not waits:
            text, started = sentence(chance), time.monotonic()
            try:
                if len(waits) % 3 < 2:
                    loft.save(text)
                    kept.append(text)
                elif loft.capture(text, session=f"talk {number}", role="user"):
                    kept.append(text)
                waits.append(time.monotonic() - started)
                if len(waits) % 10 == 0:
                    loft.recall(text, session=f"asking {number}")
            except MemloftError as error:
                errors.append(str(error))
                waits.append(time.monotonic() - started)
    tell((kept, waits, errors))


def _maintain(tell: Tell, home: Path, chance: random.Random, deadline: float) -> None:
    with Memloft(home) as loft:
        chores: dict[str, Callable[[], object]] = {
            "rotations": loft.key.rotate,
            "backups": loft.backups.create,
            "forgets": lambda: loft.forget(loft.save(sentence(chance)).id),
            "compactions": loft.compact,
        }
        for name in cycle(chores):
            chores[name]()
            tell(name)
            if time.monotonic() > deadline:
                return
            time.sleep(0.2)


def run(folder: Path, chance: random.Random, quick: bool) -> Iterator[str]:
    warm_up(folder)
    home, seconds = folder / "crowded", QUICK_SECONDS if quick else SECONDS
    deadline = time.monotonic() + seconds
    writers = [Child(_write, home, n, random.Random(chance.random()), deadline) for n in range(WRITERS)]
    keeper = Child(_maintain, home, random.Random(chance.random()), deadline)
    reports = [report for writer in writers for report in writer.rest()]
    chores = Counter(keeper.rest())
    if any(child.process.exitcode for child in (*writers, keeper)):
        yield "a process failed"
    kept, waits, errors = ([item for report in reports for item in report[part]] for part in range(3))
    yield from set(errors)
    with Memloft(home) as loft:
        if lost := set(kept) - texts_in(loft):
            yield f"{len(lost)} acknowledged writes were lost"
        yield from (finding.problem for finding in loft.doctor().findings)
    print(f"  {WRITERS} processes, {seconds} s: {len(kept):,} writes, {len(errors)} errors")
    print(
        f"  a write took {statistics.median(waits) * 1000:.0f} ms at the median and {max(waits):.1f} s at most"
    )
    print(f"  meanwhile: {', '.join(f'{number} {name}' for name, number in chores.items())}")
