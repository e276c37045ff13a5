"""memloft on a real folder of notes, with or without a model. The folder is only read."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from . import driving
from .measuring import ONE_SHOTS, Figures
from .processes import REPOSITORY, BenchError, python, run_once
from .results import describe_machine
from .sources import texts_in
from .table import ROWS, comparison

MOST_QUERIES = 200
WARM_UP_QUERIES = 5
SHOWN = ("keywords", "vectors", "resync", "short", "one_shot", "indexing_memory", "serving_memory")


def queries_for(notes: Path) -> list[str]:
    """The questions in bench/data/questions for a folder of this name, or else its notes' names."""
    files = [
        path for path in (REPOSITORY / "bench/data/questions").iterdir() if path.stem.startswith(notes.name)
    ]
    texts = {text for path in files for text in texts_in(path)} or {path.stem for path in notes.rglob("*.md")}
    return random.Random("vault").sample(sorted(texts), min(len(texts), MOST_QUERIES))


def measure(home: Path, notes: Path, queries: list[str]) -> Figures:
    figures = driving.first_index(home, notes)
    with driving.serve(home, notes) as server:
        driving.await_start(server)
        driving.status_once(server, lambda status: status["model"]["state"] == "ready")
        figures["short"] = driving.searches(server, queries)[WARM_UP_QUERIES:]
        figures["resync"] = driving.unchanged_resyncs(server)
        figures["serving_memory"] = [server.peak_megabytes()]
    return figures | driving.one_shots(home, notes, queries[:ONE_SHOTS])


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.speed.vault", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=Path, help="a store's `models` folder: use its `multilingual`")
    arguments = parser.parse_args()
    notes = arguments.folder.resolve()
    if not notes.is_dir() or len(queries := queries_for(notes)) <= WARM_UP_QUERIES:
        parser.error(f"{notes} is not a folder with more than {WARM_UP_QUERIES} Markdown notes")
    with tempfile.TemporaryDirectory() as home:
        if arguments.models:
            Path(home, "models").symlink_to(arguments.models.resolve())
            run_once(python("memloft", "config", "set", "model", "multilingual", "--home", home))
        figures = measure(Path(home), notes, queries)
    title = f"{notes.name}: {figures['files'][0]:,} notes, {figures['chunks'][0]:,} chunks"
    print(comparison(title, [row for row in ROWS if row.figure in SHOWN], {"memloft": figures}))
    print(f"\n- Medians, with the 95th percentile in brackets; {len(figures['short'])} distinct queries.")
    print(f"- Machine: {describe_machine()}.")


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
