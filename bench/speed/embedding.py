"""An embedding model's speed and memory in memloft, and its agreement with sentence-transformers.

    python bench/speed/embedding.py NOTES --reference-python OTHER_VENV/bin/python

NOTES is a folder of Markdown. sentence-transformers needs an environment of its own, because it wants an
older `tokenizers`; this file runs there too. Both sides get the same chunks and threads, one after the other.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

QUERIES = [
    "我对什么食物过敏",
    "上次部署失败是什么原因，后来怎么解决的？",
    "怎麼把資料夾壓縮成一個檔案",
    "which port does the staging database use",
    "What did we decide about the release schedule last week?",
    "how do I link two notes",
]
QUERY_ROUNDS = 10
WARM_UP_CHUNKS = 8
LOWEST_COSINE = 0.98


def sample_chunks(notes: Path, count: int) -> list[str]:
    from memloft.notes.chunk import chunk_markdown

    paths = sorted(path for path in notes.rglob("*.md") if path.is_file())
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in paths)
    chunks = [chunk.text.strip() for text in texts for chunk in chunk_markdown(text)]
    if not chunks:
        sys.exit(f"There is no Markdown text in {notes}.")
    return random.Random(0).sample(chunks, min(count, len(chunks)))


def timed(call: Callable[[Any], Any], argument: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(argument), time.perf_counter() - start


def query_milliseconds(embed_query: Callable[[str], Any]) -> float:
    return 1000 * statistics.median(timed(embed_query, query)[1] for query in QUERIES * QUERY_ROUNDS)


def peak_megabytes(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(passages: Callable[[list[str]], Any], query: Callable[[str], Any], job: Any) -> dict[str, Any]:
    passages(job["chunks"][:WARM_UP_CHUNKS])
    runs = [timed(passages, job["chunks"]) for _ in range(job["rounds"])]
    return {
        "chunks a second": len(job["chunks"]) / statistics.median(seconds for _, seconds in runs),
        "query, ms": query_milliseconds(query),
        "peak memory, MB": peak_megabytes(),
        "vectors": [*runs[0][0].tolist(), *(query(text).tolist() for text in QUERIES)],
    }


def measure_memloft(job: dict[str, Any]) -> dict[str, Any]:
    from memloft.embeddings import models

    model = models.find(job["model"], Path(job["models_dir"]))
    options = models.Options(threads=job["threads"], context_size=job["context_size"])
    embedder, seconds = timed(lambda model: models.load(model, options), model)
    figures = {"load, s": seconds, "memory after load, MB": peak_megabytes()}
    figures |= measure(embedder.embed_passages, embedder.embed_query, job)

    fill = threading.Thread(target=embedder.embed_passages, args=(job["chunks"],))
    fill.start()
    waits: list[float] = []
    while not waits or fill.is_alive():
        waits.append(timed(embedder.embed_query, QUERIES[len(waits) % len(QUERIES)])[1])
        time.sleep(0.02)
    figures["query during a batch, ms"] = 1000 * statistics.median(waits)
    if model.runtime is models.Runtime.GGUF:
        del embedder  # a child's use is reported once it has ended
        figures["peak of the larger child, MB"] = peak_megabytes(resource.RUSAGE_CHILDREN)
    return figures


def measure_reference(job: dict[str, Any]) -> dict[str, Any]:
    start = time.perf_counter()
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(job["threads"])
    model = SentenceTransformer(job["reference_model"], device="cpu").float()
    figures = {"load, s": time.perf_counter() - start, "memory after load, MB": peak_megabytes()}
    return figures | measure(
        lambda texts: model.encode(texts, prompt=job["passage_prefix"], normalize_embeddings=True),
        lambda text: model.encode(text, prompt=job["query_prefix"], normalize_embeddings=True),
        job,
    )


def measured_by(python: str, side: str, job: dict[str, Any]) -> dict[str, Any]:
    """Each side gets a fresh process, so that its memory is its own."""
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.json")
        exchange.write_text(json.dumps(job))
        subprocess.run([python, "-P", __file__, side, exchange], check=True, stdout=sys.stderr)
        return dict(json.loads(exchange.read_text()))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("notes", type=Path, help="a folder of Markdown")
    parser.add_argument("--model", default="multilingual")
    parser.add_argument("--models-dir", default=str(Path.home() / ".cache/memloft-bench/models"))
    parser.add_argument("--chunks", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=6)
    parser.add_argument("--context-size", type=int, default=1024, help="for a GGUF model")
    parser.add_argument("--reference-python", help="an interpreter that has sentence-transformers")
    parser.add_argument("--reference-model", help="the original of an ONNX export or a GGUF file")
    parser.add_argument("--query-prefix", default="", help="for sentence-transformers")
    parser.add_argument("--passage-prefix", default="", help="for sentence-transformers")
    return parser.parse_args()


def main() -> None:
    from memloft.embeddings import models
    from memloft.embeddings.models.model import MULTILINGUAL_ON_HUB

    given = parse_arguments()
    # Linux starts a child's peak memory at its parent's, so the parent loads no model.
    model = measured_by(sys.executable, "--install", {"model": given.model, "models_dir": given.models_dir})
    original = MULTILINGUAL_ON_HUB if model["name"] == models.MULTILINGUAL else model["name"]
    chunks = sample_chunks(given.notes, given.chunks)
    job = vars(given) | {
        "notes": None,
        "model": model["name"],
        "chunks": chunks,
        "threads": models.Options(threads=given.threads).usable_threads,
        "reference_model": given.reference_model or original,
    }
    print(f"{model['name']}: {len(chunks)} chunks, {np.mean([*map(len, chunks)]):.0f} characters on average")
    print(f"{job['threads']} threads, medians, load average {os.getloadavg()[0]:.1f}\n", flush=True)
    ours = measured_by(sys.executable, "--memloft", job)
    theirs = measured_by(given.reference_python, "--reference", job) if given.reference_python else {}

    print("| | memloft | sentence-transformers |\n| --- | --- | --- |")
    for name, figure in ours.items():
        if name != "vectors":
            print(f"| {name} | {figure:.1f} | {f'{theirs[name]:.1f}' if name in theirs else ''} |")
    if theirs:
        cosines = (np.array(ours["vectors"]) * np.array(theirs["vectors"])).sum(axis=1)
        print(f"\n{ours['chunks a second'] / theirs['chunks a second']:.1f} times as many chunks a second")
        print(f"cosine: mean {cosines.mean():.4f}, lowest {cosines.min():.4f}")
        if below := int((cosines < LOWEST_COSINE).sum()):
            sys.exit(f"{below} of {len(cosines)} texts are below {LOWEST_COSINE}.")


def install(job: dict[str, Any]) -> dict[str, Any]:
    from memloft.embeddings import models

    return {"name": models.install(job["model"], Path(job["models_dir"])).name}


STEPS = {"--install": install, "--memloft": measure_memloft, "--reference": measure_reference}

if __name__ == "__main__":
    if len(sys.argv) == 3 and sys.argv[1] in STEPS:
        exchange = Path(sys.argv[2])
        exchange.write_text(json.dumps(STEPS[sys.argv[1]](json.loads(exchange.read_text()))))
    else:
        main()
