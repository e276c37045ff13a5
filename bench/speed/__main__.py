"""memloft beside the plain SQLCipher recipe and LanceDB. Needs `pip install -r bench/requirements.txt`."""

import argparse
import sys
import tempfile
from pathlib import Path

from .baselines import measure_baseline
from .corpus import CHUNKS_PER_NOTE, Corpus
from .measuring import announce
from .memloft_side import measure_memloft
from .processes import REPOSITORY, BenchError
from .results import SYSTEMS, load_results, save_result
from .sources import fingerprint, load_sources
from .table import report
from .workload import make_workload

FEWEST_CHUNKS = 50 * CHUNKS_PER_NOTE


def _systems(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    if unknown := set(names) - SYSTEMS.keys():
        raise argparse.ArgumentTypeError(f"{', '.join(unknown)} is not one of {', '.join(SYSTEMS)}")
    return names


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.speed", description=__doc__)
    add = parser.add_argument
    add("--sizes", type=int, nargs="+", default=[10_000, 100_000], metavar="CHUNKS")
    add("--only", type=_systems, default=list(SYSTEMS), help=f"of {','.join(SYSTEMS)}; `none` only prints")
    add("--work", type=Path, default=Path(tempfile.gettempdir(), "memloft-speed"), help="corpora and results")
    add("--data", type=Path, help="real text; without this folder, text is generated")
    add(
        "--skip-build",
        action="store_true",
        help="reuse memloft's store and its indexing and compacting figures",
    )
    add(
        "--plot",
        type=Path,
        nargs="?",
        const=REPOSITORY / "docs/images/speed.svg",
        help="an .svg or .png to draw",
    )
    arguments = parser.parse_args()
    if min(arguments.sizes) < FEWEST_CHUNKS:
        parser.error(f"a size is at least {FEWEST_CHUNKS} chunks")
    return arguments


def _measure(corpus: Corpus, system: str, *, skip_build: bool) -> None:
    workload = make_workload(corpus.sources, corpus.chunks)
    if system != "memloft":
        save_result(corpus.folder, system, measure_baseline(system, corpus, workload))
        return
    earlier = load_results(corpus.folder).get(system) if skip_build else None
    figures = earlier.figures if earlier else {}
    for stage in measure_memloft(corpus, workload, build=not skip_build):
        figures |= stage
        save_result(corpus.folder, system, figures)


def main() -> None:
    arguments = _arguments()
    sources, results = load_sources(arguments.data), {}
    for size in arguments.sizes:
        corpus = Corpus(arguments.work.resolve(), sources, size)
        announce(f"{size:,} chunks, in {corpus.folder}")
        for system in arguments.only:
            _measure(corpus, system, skip_build=arguments.skip_build)
        results[size] = load_results(corpus.folder)
    if not any(results.values()):
        raise BenchError(f"There are no results for these sizes in {arguments.work}.")
    print(report(results, fingerprint(sources).partition("-")[0]))
    if arguments.plot:
        from .plot import draw

        draw(results, arguments.plot)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
