"""The short cuts of the vector arm lose little."""

import json
import random

import numpy as np
import pytest

from memloft import Memloft
from memloft.embeddings import bit_cache, fill
from memloft.embeddings.embedder import DIMENSIONS, HashedEmbedder
from memloft.embeddings.vectors import BITS, to_bits, to_int8
from memloft.search.searcher import find
from memloft.settings.levels import Level
from memloft.settings.roles import Caller
from support.inside import engine_of
from support.outside import write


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


def write_sentences(vault, name, count, seed):
    write(vault, name, "\n\n".join(f"# {n}\n\n{text}" for n, text in enumerate(sentences(count, 10, seed))))


@pytest.mark.parametrize("clearance", list(Level))
def test_the_bits_in_memory_are_as_near_as_those_that_vec0_finds(loft, vault, clearance):
    for seed, name in enumerate(["a.public.md", "b.md", "c.secret.md", "gone.md"]):
        write_sentences(vault, name, 400, seed)
    loft.notes.add(vault)
    engine = engine_of(loft)
    situation = engine.situation(Caller(), engine.get_current())
    space, folder = situation.model.space, situation.folders[0].id

    def compare(wanted):
        for query in sentences(5, 4, 5):
            bits = space.query(query).bits
            with engine.store.read() as db:
                rows = db.execute(
                    """SELECT (rowid - (?1 << 40)) / 2, distance FROM vector_index WHERE bits MATCH vec_bit(?2)
                       AND k = 4096 AND model_id = ?1 AND folder_id = ?3 AND level <= ?4""",
                    (space.model_id, bits, folder, int(clearance)),
                )
                distances = dict(rows)
                nearest = space.bit_cache.nearest(db, [folder], bits, clearance, wanted)
            assert [distances[chunk] for _, chunk in nearest] == sorted(distances.values())[:wanted]

    compare(60)
    compare(5)
    (vault / "gone.md").unlink()
    loft.sync()
    compare(4096)
    write_sentences(vault, "new.public.md", 50, 9)  # into slots that the deleted note left
    loft.sync()
    compare(4096)
    loft.compact()
    compare(60)


def test_a_process_with_the_bits_in_memory_finds_what_another_has_indexed(loft, vault, monkeypatch):
    monkeypatch.setattr(bit_cache, "WORTH_CACHING", 0)
    write_sentences(vault, "a.md", 100, 4)
    loft.notes.add(vault)
    engine = engine_of(loft)

    def nearest(query):
        found = find(engine.store, engine.situation(Caller(), engine.get_current()), query, 10)
        best = next(e.candidate.text for e in found.pool if e.candidate.arms.get("vector") == 1)
        return best, len(json.loads(found.values["nearest"] or "[]"))

    known = sentences(1, 10, 4)[0]
    assert [nearest(known), nearest(known)] == [(known, 0), (known, 60)]
    write(vault, "b.md", "Quillwort grows under water.")
    with Memloft(engine.store.home.folder) as other:
        other.sync()
    assert nearest("quillwort under water") == ("Quillwort grows under water.", 60)


def test_a_long_queue_is_embedded_whole_with_true_progress_and_few_counts(home, vault, monkeypatch):
    write(vault, "long.md", "\n\n".join(sentences(1000, 10, 4)))
    reports, whole_counts = [], []
    count_waiting = fill.count_waiting

    def counting(db, model_id, folders, at_most=-1):
        whole_counts.append(at_most < 0)
        return count_waiting(db, model_id, folders, at_most)

    monkeypatch.setattr(fill, "count_waiting", counting)
    monkeypatch.setattr(fill, "HASHED_BATCH", 5)
    with Memloft(home, progress=lambda *report: reports.append(report)) as loft:
        loft.notes.add(vault)
        assert loft.status().model.state == "ready"
    told = [(done, total) for task, done, total in reports if task == "Embedding"]
    assert list(dict.fromkeys(told)) == [(done, 1000) for done in range(0, 1001, 5)]
    assert sum(whole_counts) < 50


def test_the_memories_bits_follow_each_save_and_forgetting(loft, monkeypatch):
    monkeypatch.setattr(bit_cache, "WORTH_CACHING", 1)
    engine = engine_of(loft)

    def survivors():
        found = find(engine.store, engine.situation(Caller(), engine.get_current()), "quillwort", 10)
        return len(json.loads(found.values["nearest_memories"] or "[]"))

    first = loft.save("Quillwort grows under water.")
    assert [survivors(), survivors()] == [0, 1]
    loft.save("The ferry leaves at seven.")
    assert survivors() == 2
    loft.forget(first.id)
    assert survivors() == 1
