"""The panel's graph: the most important memories, joined where they share rare words, tags or a conversation."""

import json
import math
from collections import defaultdict
from itertools import count

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from memloft import Memloft
from memloft.doors.panel.listing import Wanted, condition_of
from memloft.store.connection import Row
from memloft.text.fold import fold
from memloft.text.placeholders import ENGLISH, SIMPLIFIED, TRADITIONAL
from memloft.text.stop_words import is_stop_term, straddles_words
from memloft.text.terms import terms

MAX_NODES = 2500
EDGES_A_NODE = 3
_READ_CHARS = 240
_LABEL_CHARS = 60
_TRAITS_A_NODE = 20
# Among the memories that share a trait, each is paired with only this many, so the work stays linear.
_REACH = 8
_WEAKEST_LIKENESS = 0.03
# By a trait's first character: a tag or a conversation says more than one word does.
_TRAIT_WEIGHTS = {"#": 2.0, "@": 2.0}

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


class Node(Struct, frozen=True, array_like=True):
    id: str
    category: str
    label: str
    weight: float
    """From 1 up: it grows with recalls, merges and pinning."""
    pinned: bool


class Graph(Struct, frozen=True):
    nodes: list[Node]
    edges: list[tuple[int, int, float]]
    """Two places in `nodes`, and a strength from 0 to 1."""
    total: int
    """How many memories there are, shown or not."""


def take_graph(loft: Memloft, limit: int = MAX_NODES, project: str = "") -> Graph:
    with loft.read_tables() as db:
        condition, values = condition_of(db, Wanted(project=project))
        (total,) = db.execute(f"SELECT count(*) FROM memory_items WHERE {condition}", values).fetchone()
        rows = db.execute(
            f"""SELECT uid, category, pinned, recalls, merges, importance, tags, session,
                      substr(coalesce(prompt, text), 1, {_READ_CHARS}) AS opening,
                      substr(text, 1, {_READ_CHARS}) AS text
               FROM memory_items WHERE id IN (
                   SELECT id FROM memory_items NOT INDEXED WHERE {condition}
                   ORDER BY pinned DESC, importance + 0.05 * min(recalls + merges, 10) DESC, time DESC
                   LIMIT ?)
               ORDER BY time""",
            [*values, limit],
        ).fetchall()
    return Graph([_node(row) for row in rows], relations([_traits(row) for row in rows]), total)


def _node(row: Row) -> Node:
    weight = 1 + row["importance"] + math.log1p(row["recalls"] + 2 * row["merges"]) + 2 * row["pinned"]
    label = " ".join(row["opening"].split())
    for labels in (ENGLISH, SIMPLIFIED, TRADITIONAL):
        label = label.removeprefix(labels.prompt)
    return Node(row["uid"], row["category"], label[:_LABEL_CHARS], round(weight, 2), bool(row["pinned"]))


def _traits(row: Row) -> set[str]:
    traits = set(terms(row["text"]))
    traits.update(f"#{fold(tag)}" for tag in json.loads(row["tags"]))
    if row["session"]:
        traits.add(f"@{row['session']}")
    return traits


def _trait_weight(trait: str) -> float:
    if trait[0] in _TRAIT_WEIGHTS:
        return _TRAIT_WEIGHTS[trait[0]]
    is_noise = len(trait) < 2 or trait.isdigit() or is_stop_term(trait) or straddles_words(trait)
    return 0.0 if is_noise else 1.0


def relations(traits: list[set[str]]) -> list[tuple[int, int, float]]:
    """Each node's strongest few relations, by the cosine of rarity-weighted traits."""
    nodes, shared, weights = _rarest_shared(traits)
    if not len(nodes):
        return []
    size = len(traits)
    by_trait = np.lexsort((nodes, shared))
    nodes, shared, squares = nodes[by_trait], shared[by_trait], weights[by_trait] ** 2
    keys, products = [], []
    for step in range(1, _REACH + 1):
        same = shared[:-step] == shared[step:]
        keys.append(nodes[:-step][same] * size + nodes[step:][same])
        products.append(squares[step:][same])
    pairs, places = np.unique(np.concatenate(keys), return_inverse=True)
    first, second = np.divmod(pairs, size)
    # The constant keeps two memories whose only trait is one shared word from counting as identical.
    lengths = np.sqrt(np.bincount(nodes, squares, size) + 2 * math.log(size) ** 2)
    likeness = np.bincount(places, np.concatenate(products)) / (lengths[first] * lengths[second])
    ends = _best_of_each(np.concatenate([first, second]), np.tile(likeness, 2), EDGES_A_NODE)
    kept = np.unique(ends % max(1, len(pairs)))
    kept = kept[likeness[kept] >= _WEAKEST_LIKENESS]
    strengths = np.sqrt(likeness[kept]).round(2)
    return list(zip(first[kept].tolist(), second[kept].tolist(), strengths.tolist(), strict=True))


def _rarest_shared(traits: list[set[str]]) -> tuple[Integers, Integers, Floats]:
    """Node, trait number and weight of each node's most telling traits that some other node has too."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    held = np.array([numbers[trait] for own in traits for trait in sorted(own)], dtype=np.int64)
    nodes = np.repeat(np.arange(len(traits)), [len(own) for own in traits])
    holders = np.bincount(held)
    # A trait that much of the store has, such as the "Q:" that opens an episode, relates nothing.
    is_telling = (holders > 1) & (holders <= max(_REACH, len(traits) // 8))
    names, worth = list(numbers), np.zeros(len(numbers))
    worth[is_telling] = [_trait_weight(names[number]) for number in np.flatnonzero(is_telling)]
    weights = (worth * np.log1p(len(traits) / holders))[held]
    nodes, held, weights = nodes[weights > 0], held[weights > 0], weights[weights > 0]
    best = _best_of_each(nodes, weights, _TRAITS_A_NODE)
    return nodes[best], held[best], weights[best]


def _best_of_each(groups: Integers, scores: Floats, most: int) -> Integers:
    """The places of each group's highest scores."""
    order = np.lexsort((-scores, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[ranks < most]
