"""Print the table of search and recall quality, beside plain BM25.

    python bench/quality/retrieval.py DATA --garden FOLDER [--models "" multilingual] [--only locomo drcd]

DATA holds the evaluation sets, and FOLDER is the unpacked knowledge-garden vault.
"""

import argparse
import math
import re
import sys
import tempfile
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from msgspec import structs

from memloft.evaluation.metrics import DEPTH, Answer, Figures, figures
from memloft.evaluation.run import answer_own_questions, answer_set
from memloft.evaluation.scratch import scratch_store
from memloft.evaluation.sets import LabelledSet, read_set
from memloft.search import keyword_budget
from memloft.store.home import Home

GARDEN_QUESTIONS = Path(__file__).parents[1] / "data" / "questions" / "knowledge-garden.jsonl"
NEEDLESS_IN_THE_GARDEN = ("own-work", "chatter", "long-negative")
_GATE, _TOP = ("hit_rate", "false_recall"), ("hit_1", "hit_2", "mrr", "false_recall")
# The set, the mode, and the figures that are shown.
ROWS = [
    ("agent-recall", "hybrid", _GATE),
    ("knowledge-garden", "hybrid", _GATE),
    ("locomo", "hybrid", ("recall_10",)),
    *((name, "hybrid", ("ndcg_10",)) for name in ("lifebench-zh", "capretrieval-zh", "drcd")),
    ("dsh-memory-70", "hybrid", _TOP),
    ("dsh-memory-70", "classic", _TOP),
    *((name, "hybrid", ("ndcg_10",)) for name in ("scifact", "capretrieval-en", "cmrc2018", "dureader-demo")),
]
NAMES = {"hit_1": "Hit@1", "hit_2": "Hit@2", "mrr": "MRR", "ndcg_10": "nDCG@10", "recall_10": "recall@10"}


def plain_terms(text: str) -> list[str]:
    found = []
    for han, word in re.findall(
        r"([\u3400-\u9fff]+)|([^\W\u3400-\u9fff]+)", unicodedata.normalize("NFKC", text).lower()
    ):
        found += [word] if word else [han[i : i + 2] for i in range(max(1, len(han) - 1))]
    return found


def plain_bm25(labelled: LabelledSet, k1: float = 1.2, b: float = 0.75) -> list[Answer]:
    """Over bigrams and whole words, with no gate: it injects its best two whenever a term matches."""
    answers = []
    for scope in dict.fromkeys(question.scope for question in labelled.questions):
        documents = [document for document in labelled.documents if scope in (None, document.scope)]
        postings, lengths = defaultdict(dict), {}
        for document in documents:
            counts = Counter(
                plain_terms(" ".join([document.title or "", document.text, *(document.tags or ())]))
            )
            lengths[document.id] = counts.total()
            for term, count in counts.items():
                postings[term][document.id] = count
        mean = sum(lengths.values()) / len(lengths)
        for question in (question for question in labelled.questions if question.scope == scope):
            scores = Counter()
            for term in dict.fromkeys(plain_terms(question.text)):
                rarity = math.log(
                    1 + (len(documents) - len(postings[term]) + 0.5) / (len(postings[term]) + 0.5)
                )
                for document, count in postings[term].items():
                    scores[document] += (
                        rarity * count * (k1 + 1) / (count + k1 * (1 - b + b * lengths[document] / mean))
                    )
            found = [document for document, _ in scores.most_common(DEPTH)]
            answers.append(
                Answer(
                    question.id, question.text, None, labelled.relevant.get(question.id, {}), found, found[:2]
                )
            )
    return answers


def garden_answers(data: Path, garden: Path, settings: dict) -> list[Answer]:
    asked = read_set(GARDEN_QUESTIONS)
    needless = [q for q in read_set(data / "agent-recall").questions if q.category in NEEDLESS_IN_THE_GARDEN]
    questions = [*asked.questions, *(structs.replace(q, id=f"needless {q.id}") for q in needless)]
    with (
        tempfile.TemporaryDirectory() as work,
        scratch_store(Path(work), Home.locate(), [], settings, vault=garden) as made,
    ):
        return answer_own_questions(LabelledSet(asked.name, [], questions, asked.relevant), made.engine)


def cell(scored: Figures, shown: tuple[str, ...]) -> str:
    values = ((name, getattr(scored, name)) for name in shown)
    return " / ".join(
        f"{v:.1%}" if name.startswith(("hit", "false")) else f"{v:.3f}".lstrip("0") for name, v in values
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--garden", type=Path, required=True)
    parser.add_argument("--models", nargs="+", default=["", "multilingual"])
    parser.add_argument("--only", nargs="+", default=[name for name, _, _ in ROWS])
    parser.add_argument(
        "--exhaustive", action="store_true", help="rank every row that holds a term, however slow"
    )
    arguments = parser.parse_args()
    if arguments.exhaustive:
        keyword_budget.NOTE_ROWS = keyword_budget.MEMORY_ROWS = keyword_budget.SYNONYM_ROWS = sys.maxsize
    columns = ["Set", "Figure", "Plain BM25", *(f"With `{m}`" if m else "No model" for m in arguments.models)]
    print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    for name, mode, shown in (row for row in ROWS if row[0] in arguments.only):
        labelled = None if name == "knowledge-garden" else read_set(arguments.data / name)
        cells = [cell(figures(plain_bm25(labelled)), shown) if labelled else ""]
        for model in arguments.models:
            settings = {"model": model, "recall.mode": mode}
            answers = (
                answer_set(labelled, Home.locate(), settings)
                if labelled
                else garden_answers(arguments.data, arguments.garden, settings)
            )
            cells.append(cell(figures(answers), shown))
        label = name if mode == "hybrid" else f"{name}, {mode}"
        figure = " / ".join(NAMES.get(key, key.replace("_", " ")) for key in shown)
        print(f"| {' | '.join([label, figure, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
