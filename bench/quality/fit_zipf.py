"""Fit the coefficients in text/words.py that turn an English word's count and rank into its Zipf frequency.

    python bench/quality/fit_zipf.py MORE.jsonl ...

The yardstick is wordfreq, which is too large for every user to install. Half the weight goes to its own words, and half
to those of the personas, bench/data/stories/fit and the stories or real logs that are given. No label is read.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import numpy as np
import wordfreq
from fit_gate import HERE

from memloft.evaluation.sets import read_set
from memloft.evaluation.stories import read_story
from memloft.text.dictionaries import english_count_and_rank
from memloft.text.words import words, zipf

# To the gate, all words from here down are equally rare.
FLOOR = 2.7
LEVELS = (3.0, 3.7, 4.0, 4.4, 5.7)
ENGLISH = re.compile(r"[a-z][a-z']*")


def words_at_work(stories: list[Path]) -> Counter[str]:
    personas = [read_set(folder) for folder in sorted((HERE / "personas").iterdir()) if folder.is_dir()]
    texts = [item.text for persona in personas for item in (*persona.documents, *persona.questions)]
    texts += [
        text for path in stories for turn in read_story(path) for text in (turn.user, turn.assistant or "")
    ]
    return Counter(word for text in texts for word in set(words(text)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stories", nargs="*", type=Path)
    stories = [*sorted((HERE / "stories" / "fit").glob("*.jsonl")), *parser.parse_args().stories]
    shares = wordfreq.get_frequency_dict("en", "small")
    vocabularies = {"Ordinary words": shares, "Words at work": words_at_work(stories)}
    english = sorted({word for uses in vocabularies.values() for word in uses if ENGLISH.fullmatch(word)})
    wanted = np.array([np.log10(shares[word] * 1e9) if word in shares else FLOOR for word in english])
    given = np.array([max(FLOOR, zipf(word)) for word in english])

    weights = np.zeros(len(english))
    for name, uses in vocabularies.items():
        # The root keeps a few very common words from deciding everything.
        own = np.sqrt([uses.get(word, 0) for word in english])
        own /= own.sum()
        weights += own
        print(f"{name}: the engine is off by {own @ abs(given - wanted):.2f} on average.")
        for level in LEVELS:
            ours, theirs = given >= level, wanted >= level - 1e-9
            print(
                f"  At {level} or above: {own @ ours:.1%}, and {own @ theirs:.1%} by wordfreq; "
                f"they differ on {own @ (ours != theirs):.1%}."
            )

    listed = np.array([english_count_and_rank(word) for word in english])
    for name, columns in {
        "count and rank": [True, True],
        "count": [True, False],
        "rank": [False, True],
    }.items():
        rows = ((listed > 0) == columns).all(axis=1)
        inputs = np.c_[np.ones(rows.sum()), np.log10(listed[rows][:, columns])]
        root = np.sqrt(weights[rows])
        print(f"From {name}:", np.linalg.lstsq(inputs * root[:, None], wanted[rows] * root)[0].round(2))


if __name__ == "__main__":
    main()
