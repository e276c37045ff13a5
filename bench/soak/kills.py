"""SIGKILL a process in the middle of each kind of work, then check the store against what it acknowledged."""

import os
import random
import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from children import Child, Tell, fill, sentence, texts_in, warm_up

from memloft import Memloft, MemloftError
from memloft.api.doctor import run_doctor
from memloft.backups.restore import restore
from memloft.store import migrate
from memloft.store.home import Home

KILLS, QUICK_KILLS = 1000, 9
# A store goes through this many kills in a row, and is then replaced to keep the checks quick.
KILLS_A_STORE = 45
NOTES = 8
_RELEASED = migrate.migrations()
# It adds 2 in two steps with work between them, so a half or a repeat shows.
_COUNT = "UPDATE conversations SET compacted_at = compacted_at + 1 WHERE session = 'migrations';"
_MIGRATION = f"{_COUNT} CREATE TABLE copied AS SELECT * FROM memory_items; DROP TABLE copied; {_COUNT}"


@dataclass
class Ledger:
    """What the store must hold, by what its processes were told."""

    folder: Path
    kept: set[str] = field(default_factory=set)
    gone: set[str] = field(default_factory=set)
    together: list[set[str]] = field(default_factory=list)
    migrations: int = 0
    synced: dict[str, str] = field(default_factory=dict)

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def notes(self) -> Path:
        return self.folder / "notes"

    def enter(self, event: str, value: "str | list[str]") -> None:
        if event == "kept":
            self.kept.add(str(value))
        elif event == "going":
            self.kept -= set(value)
            self.together.append(set(value))
        elif event == "gone":
            self.gone |= set(value)
        elif event == "migrating":
            self.migrations += 1
        elif event == "editing":
            self.synced.pop(str(value), None)
        elif event == "synced":
            self.synced[value[0]] = value[1]


def _use_migrations(extra: int) -> None:
    migrate.migrations = lambda: (*_RELEASED, *[_MIGRATION] * extra)  # type: ignore[assignment]


def _save(tell: Tell, loft: Memloft, chance: random.Random) -> None:
    loft.save(text := sentence(chance))
    tell(("kept", text))


def _forever(step: Callable[[Tell, Memloft, Ledger, random.Random], None]) -> Callable[..., None]:
    def work(tell: Tell, ledger: Ledger, chance: random.Random) -> None:
        loft = Memloft(ledger.home)
        _save(tell, loft, chance)
        while True:
            tell(("began", ""))
            step(tell, loft, ledger, chance)

    return work


def _syncing(tell: Tell, loft: Memloft, ledger: Ledger, chance: random.Random) -> None:
    edits = {f"{number}.md": sentence(chance) for number in chance.sample(range(NOTES), 3)}
    for name, text in edits.items():
        tell(("editing", name))
        (ledger.notes / name).write_text(f"{text}\n\n# More\n\n{sentence(chance, 30)}", encoding="utf-8")
    loft.sync()
    for edit in edits.items():
        tell(("synced", edit))


def _restoring(tell: Tell, loft: Memloft, ledger: Ledger, chance: random.Random) -> None:
    backup = loft.backups.create()
    later = [sentence(chance) for _ in range(3)]
    tell(("going", later))
    fill(loft, later)
    loft.backups.restore(backup.name)
    tell(("gone", later))


def _forgetting(tell: Tell, loft: Memloft, ledger: Ledger, chance: random.Random) -> None:
    tell(("going", [text := sentence(chance)]))
    loft.forget(loft.save(text).id)
    tell(("gone", [text]))


def _migrating(tell: Tell, ledger: Ledger, chance: random.Random) -> None:
    for extra in count(ledger.migrations + 1):
        tell(("migrating", ""))
        _use_migrations(extra)
        tell(("began", ""))
        with Memloft(ledger.home) as loft:
            _save(tell, loft, chance)


def _recovering(tell: Tell, ledger: Ledger, chance: random.Random) -> None:
    while True:
        with Memloft(ledger.home) as loft:
            _save(tell, loft, chance)
            loft.backups.create()
        os.truncate(ledger.home / "memloft.db", chance.choice([0, 5000, 4096 * 60]))
        tell(("began", ""))
        restore(Home.locate(ledger.home), None)


WORK: dict[str, Callable[..., None]] = {
    "save": _forever(lambda tell, loft, ledger, chance: _save(tell, loft, chance)),
    "sync": _forever(_syncing),
    "migration": _migrating,
    "backup": _forever(lambda tell, loft, ledger, chance: tell(("made", loft.backups.create().name))),
    "restore": _forever(_restoring),
    "restore of a damaged store": _recovering,
    "rotation": _forever(lambda tell, loft, ledger, chance: tell(("made", loft.key.rotate().backups))),
    "forget": _forever(_forgetting),
    "compact": _forever(lambda tell, loft, ledger, chance: tell(("made", loft.compact().bytes_after))),
}


def _new_store(folder: Path, chance: random.Random) -> Ledger:
    shutil.rmtree(folder, ignore_errors=True)
    ledger = Ledger(folder, kept={sentence(chance) for _ in range(40)})
    ledger.notes.mkdir(parents=True)
    _use_migrations(0)
    with Memloft(ledger.home) as loft:
        loft.config.set("backup.keep", 1)
        loft.notes.add(ledger.notes)
        fill(loft, ledger.kept)
        with loft._engine.store.write() as db:
            db.execute("INSERT INTO conversations (session) VALUES ('migrations')")
    return ledger


def _kill_during(
    kind: str, ledger: Ledger, chance: random.Random, seconds: dict[str, float]
) -> Iterator[str]:
    """At a random moment of the work. The first time, one whole round shows how long that is."""
    child = Child(WORK[kind], ledger, random.Random(chance.random()))
    begins: list[float] = []
    try:
        while len(begins) < (1 if kind in seconds else 2):
            event, value = child.hear()
            ledger.enter(event, value)
            begins += [time.monotonic()] if event == "began" else []
        time.sleep(chance.uniform(0, 1.3) * seconds.setdefault(kind, begins[-1] - begins[0]))
    except EOFError:
        pass
    child.process.kill()
    for event, value in child.rest():
        ledger.enter(event, value)
    if child.process.exitcode != -signal.SIGKILL:
        yield "the process failed by itself"


def _check(kind: str, ledger: Ledger, tally: Counter[str]) -> Iterator[str]:
    _use_migrations(ledger.migrations)
    home = Home.locate(ledger.home)
    tally["left a rotation to finish"] += home.next_key_file.exists()
    tally["left a forgetting to finish"] += home.unfinished_forgetting.exists()
    findings = run_doctor(home).findings
    if kind == "restore of a damaged store":
        if [finding.check for finding in findings] == ["store"]:
            tally["came before the damaged store was replaced, so restore was run again"] += 1
            restore(home, None)
            findings = run_doctor(home).findings
        ledger.synced.clear()  # the notes are indexed anew
        for folder in ledger.home.glob("damaged-*"):
            shutil.rmtree(folder)
    yield from (finding.problem for finding in findings)
    with Memloft(ledger.home) as loft, loft._engine.store.read() as db:
        held = texts_in(loft)
        chunks = {text for (text,) in db.execute("SELECT text FROM note_chunks")}
        (counted,) = db.execute(
            "SELECT compacted_at FROM conversations WHERE session = 'migrations'"
        ).fetchone()
    if lost := (ledger.kept - held) | {t for t in ledger.synced.values() if not any(t in c for c in chunks)}:
        yield f"{len(lost)} acknowledged writes were lost"
    if ledger.gone & held:
        yield "something that was removed is back"
    if any(group & held not in (group, set()) for group in ledger.together):
        yield "a change was only half made"
    if counted != 2 * ledger.migrations:
        yield f"{ledger.migrations} migrations counted to {counted}"


def run(folder: Path, chance: random.Random, quick: bool) -> Iterator[str]:
    warm_up(folder)
    kinds: Counter[str] = Counter()
    tally: Counter[str] = Counter()
    acknowledged, order = 0, list(WORK)
    seconds: dict[str, float] = {}
    try:
        for number in range(QUICK_KILLS if quick else KILLS):
            if number % KILLS_A_STORE == 0:
                ledger, seconds = _new_store(folder / "killed", chance), {}
            if number % len(order) == 0:
                chance.shuffle(order)
            kind, before = order[number % len(order)], len(ledger.kept)
            try:
                failures = [*_kill_during(kind, ledger, chance, seconds), *_check(kind, ledger, tally)]
            except MemloftError as error:
                failures = [str(error)]
            kinds[kind] += 1
            acknowledged += len(ledger.kept) - before
            yield from (f"kill {number}, during {kind}: {failure}" for failure in failures)
            if failures:
                ledger = _new_store(folder / "killed", chance)
    finally:
        _use_migrations(0)
    print(f"  {kinds.total():,} kills: {', '.join(f'{kinds[kind]} during {kind}' for kind in WORK)}")
    print(f"  {acknowledged:,} acknowledged saves checked")
    print("".join(f"  {number} kills {outcome}\n" for outcome, number in tally.items()), end="")
