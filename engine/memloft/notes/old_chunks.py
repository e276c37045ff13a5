"""Part the comments from chunks that format 1 stored, without the file, whose folder may be offline.

The chunks show less than the file did. Where they leave a doubt, the rest of the note stays hidden until it is read.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from memloft.notes.chunk import Chunk
from memloft.notes.comments import MARKER, Span, comment_spans, fence_around, without
from memloft.store.connection import Row

_PROPERTY = re.compile(r"[\w -]+:")


def parted(rows: Sequence[Row], labels: str) -> tuple[list[Chunk], str]:
    """Takes one file's rows by line and id. Returns its chunks and its labels."""
    text, places = _pieced_together(rows)
    spans = comment_spans(text)
    # A line of nothing but `-->` was in no chunk, so a later one may have been taken for it.
    overrun = (s for s, e in spans if text[s] == "<" and ("%%" in text[s:e] or _is_in_code(text[s:e])))
    doubt = min([*_doubtful(rows, places), *overrun], default=len(text))
    spans = [Span(start, min(end, doubt)) for start, end in spans if start < doubt]
    spans += [Span(doubt, len(text))] * (doubt < len(text))
    hidden_text = " ".join(" ".join(text[start:end] for start, end in spans).split())
    hidden_titles: set[str] = set()
    shown_titles: set[str] = set()
    chunks: list[Chunk] = []
    for row, (first, last) in zip(rows, places, strict=True):
        own = [Span(max(s, first) - first, min(e, last) - first) for s, e in spans if s < last and e > first]
        titles = row["heading"].split(" > ")
        if first >= doubt or any(start < first < end for start, end in spans):
            hidden_titles.update(set(titles) - shown_titles)
        # A lead-in or a table's header is repeated in the trail of later pieces.
        hidden_titles.update(t for t in titles if t not in shown_titles and t.rstrip("…") in hidden_text)
        marked = [title for title in titles if MARKER.search(title) or "-->" in title]
        new_titles = [title for title in marked if title not in hidden_titles]
        hidden_titles.update(marked)
        kept = [title for title in titles if title not in hidden_titles]
        shown_titles.update(kept)
        visible = without(row["text"], own)
        if visible.strip():
            line = row["line"] + visible[: -len(visible.lstrip())].count("\n")
            chunks.append(Chunk(line, " > ".join(kept), visible.strip() if own else visible))
        for start, end in own:
            line = row["line"] + row["text"].count("\n", 0, start)
            chunks.append(Chunk(line, row["heading"], row["text"][start:end], is_comment=True))
        chunks += (Chunk(row["line"], row["heading"], title, is_comment=True) for title in new_titles)
    if all(chunk.is_comment for chunk in chunks):
        chunks.append(Chunk(1, "", ""))
    names = labels.partition("\n")[2]
    if marker := MARKER.search(names):
        chunks.append(Chunk(1, "", names[marker.start() :], is_comment=True))
    return chunks, _visible_labels(labels, chunks)


def _pieced_together(rows: Sequence[Row]) -> tuple[str, list[Span]]:
    parts, places, length, line = [], [], 0, 1
    for row in rows:
        gap = "\n" * (row["line"] - line)
        parts += [gap, row["text"]]
        places.append(Span(length + len(gap), length + len(gap) + len(row["text"])))
        length, line = places[-1].end, row["line"] + row["text"].count("\n")
    return "".join(parts), places


def _doubtful(rows: Sequence[Row], places: list[Span]) -> list[int]:
    """The offsets past which it is not known what is inside a comment."""
    # After an edit, the ids of one line's pieces no longer give their order.
    shuffled = {a["line"] for a, b in pairwise(rows) if a["line"] == b["line"] and b["id"] != a["id"] + 1}
    shuffled &= {row["line"] for row in rows if MARKER.search(row["text"]) or "-->" in row["text"]}
    return [
        place.start
        for row, place in zip(rows, places, strict=True)
        if row["line"] in shuffled
        or any(map(_is_left_open, row["heading"].split(" > ")))
        # This may be front matter, whose comments end with it.
        or (
            row is rows[0] and row["line"] > 1 and _PROPERTY.match(row["text"]) and _is_left_open(row["text"])
        )
    ]


def _is_in_code(comment: str) -> bool:
    """Whether its end is."""
    return bool(fence_around(comment + "\n", len(comment))) or comment.rpartition("\n")[2].count("`") % 2 == 1


def _is_left_open(text: str) -> bool:
    return any(span.end > len(text) for span in comment_spans(text + "\n"))


def _visible_labels(labels: str, chunks: list[Chunk]) -> str:
    name, *others = labels.split("\n")
    texts = {
        is_comment: "\n".join(f"{c.heading}\n{c.text}" for c in chunks if c.is_comment is is_comment)
        for is_comment in (False, True)
    }
    kept = [
        label
        for label in MARKER.split("\n".join(others))[0].splitlines()
        if not label.startswith("#")
        or label not in texts[True]
        or re.search(rf"{re.escape(label)}(?![\w/-])", texts[False])
    ]
    return "\n".join([name, *kept])
