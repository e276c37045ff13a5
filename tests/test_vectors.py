"""The short cuts of the vector arm lose little."""

import random

import numpy as np
import pytest

from doors import write
from memloft.api.loft import engine_of
from memloft.embeddings import sample
from memloft.embeddings.hashed import DIMENSIONS, HashedEmbedder
from memloft.embeddings.quantise import BITS, to_bits, to_int8
from memloft.search.searcher import find
from memloft.store.roles import Caller


def sentences(count, length, seed):
    chance = random.Random(seed)
    words = ["".join(random.Random(n).choices("bcdfgklmnprstvz", k=7)) for n in range(1500)]
    return [" ".join(chance.sample(words, length)) for _ in range(count)]


def share_of_the_exact_top_ten(vectors, queries, centre, survivors):
    def signs(rows):
        return np.unpackbits(np.frombuffer(b"".join(to_bits(to_int8(rows), centre)), np.uint8)).reshape(
            -1, BITS
        )

    agreement = (2.0 * signs(queries) - 1) @ (2.0 * signs(vectors) - 1).T
    exact, kept = np.argsort(-queries @ vectors.T)[:, :10], np.argsort(-agreement)[:, :survivors]
    return np.mean([np.isin(best, near).mean() for best, near in zip(exact, kept, strict=True)])


def test_the_bits_of_sparse_hashed_vectors_keep_most_neighbours():
    embed = HashedEmbedder().embed_passages
    vectors, queries = embed(sentences(3000, 10, 1)), embed(sentences(40, 4, 2))
    assert share_of_the_exact_top_ten(vectors, queries, np.zeros(DIMENSIONS, np.float32), 60) > 0.8


@pytest.mark.parametrize("dimensions", [384, 1024])
def test_taking_off_the_centre_saves_a_model_whose_vectors_all_point_one_way(dimensions):
    chance = np.random.default_rng(3)
    topics, shared = chance.normal(size=(24, dimensions)), 16 * chance.normal(size=dimensions)
    vectors = (chance.normal(size=(2040, 24)) @ topics + shared).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    centred, plain = (
        share_of_the_exact_top_ten(vectors[40:], vectors[:40], centre, 100)
        for centre in (vectors[-24:].mean(axis=0), np.zeros(dimensions, np.float32))
    )
    assert centred > 0.95 > plain


def test_stored_bits_never_change():
    """Stores hold them, so another rotation or hash would need a new identity."""
    vector = to_int8(HashedEmbedder().embed_passages(["记忆 memory"]))
    assert to_bits(vector, np.zeros(DIMENSIONS, np.float32))[0][:8].hex() == "b3ac453d1ed7b05f"


def test_the_sampled_cutoff_changes_no_result(loft, vault, monkeypatch):
    write(vault, "a.md", "\n\n".join(f"# {n}\n\n{text}" for n, text in enumerate(sentences(2500, 10, 4))))
    loft.notes.add(vault)
    engine = engine_of(loft)

    def search(query):
        found = find(engine.store, engine.situation(Caller()), query, 10)
        nearest = sorted(
            (e.candidate.cosine for e in found.pool if "vector" in e.candidate.arms), reverse=True
        )
        return found.values["farthest"], nearest[:5]

    queries = sentences(10, 4, 5)
    unlimited = [search(query) for query in queries]
    monkeypatch.setattr(sample, "WORTH_SAMPLING", 0)
    limited = [search(query) for query in queries]
    assert all(cutoff < BITS / 2 for cutoff, _ in limited)
    assert [nearest for _, nearest in limited] == [nearest for _, nearest in unlimited]
