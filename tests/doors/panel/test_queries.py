"""What the engine gives the page."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doors.panel.pages import plant
from memloft.doors.panel import graph, queries
from memloft.errors import InputError


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("postg", [0]),
        ("gres", [0]),
        ("ＰＯＳＴＧＲＥＳＱＬ runs", [0]),
        ("postgresql 花生", []),
        ("過敏", [1]),
        ("生过", [1]),
        ("敏过", []),
        ("health", [1]),
        ("Facts 花生", [1]),
        ("未分類", [0, 2]),
        ("%", [2]),
        ("_", []),
        ('" OR *', []),
    ],
)
def test_every_word_must_match(loft, query, expected):
    ids = plant(loft, ["PostgreSQL is running here."])
    ids += plant(loft, ["我对花生过敏。"], tags=["healthcare"], category="fact")
    ids += plant(loft, ["Keep 20% free."])
    assert set(queries.matching_ids(loft, query)) == {ids[place] for place in expected}


def test_a_memory_is_found_by_its_id_and_its_history_is_not_listed(loft):
    [id] = plant(loft, ["Port 1111."])
    loft.memories.edit(id, text="Port 2222.")
    assert queries.matching_ids(loft, f"#{id[:6]}") == [id]
    assert queries.matching_ids(loft, "1111") == []
    with pytest.raises(InputError, match="limit is 200"):
        queries.page(loft, "a" * 201)


@settings(max_examples=60)
@given(query=st.text(max_size=30))
def test_no_query_is_syntax(loft, query):
    page = queries.page(loft, query)
    assert (page.rows, page.counts) == ([], {})


def test_paging_neither_skips_nor_repeats_while_memories_come_and_go(loft):
    ids = plant(loft, [f"Entry {number}" for number in range(240)], time=1.7e9)
    first = queries.page(loft)
    loft.forget(first.rows[0].id)
    plant(loft, ["A newer one", "And another"])
    second = queries.page(loft, after=first.next)
    assert [row.id for row in first.rows + second.rows] == ids[::-1]
    assert (len(first.rows), first.counts, second.next) == (120, {"uncategorized": 240}, None)


def test_a_summary_begins_near_its_match(loft):
    plant(loft, ["filler " * 100 + "the 😀 needle"])
    [row] = queries.page(loft, "needle").rows
    assert [row.summary[start:end] for start, end in row.highlights] == ["needle"]


def test_rare_words_tags_and_conversations_join_memories_and_common_words_do_not(loft):
    plant(loft, ["Lantern uses Godot shaders.", "Godot shaders slow Lantern.", "Godot is free."])
    plant(loft, ["红茶", "Oolong"], tags=["Drinks"])
    plant(loft, ["Alpha", "Beta"], session="monday")
    plant(loft, ["It is in the shed.", "It is in the attic."])
    strengths = {(a, b): strength for a, b, strength in graph.take_graph(loft).edges}
    assert strengths.keys() == {(0, 1), (0, 2), (1, 2), (3, 4), (5, 6)}
    assert strengths[0, 1] > strengths[0, 2]


def test_recalls_merges_and_pinning_make_a_node_larger_and_keep_it_in(loft):
    for fields in ({"recalls": 3}, {"merges": 2}, {"pinned": True}, {}):
        plant(loft, ["Some text"], **fields)
    *larger, plain = graph.take_graph(loft).nodes
    assert all(node.weight > plain.weight for node in larger)
    limited = graph.take_graph(loft, limit=3)
    assert (limited.nodes, limited.total) == (larger, 4)


@given(st.lists(st.sets(st.sampled_from(["ant", "bee", "cat", "dog", "#tag", "@talk", "the"])), max_size=30))
def test_edges_are_few_distinct_and_only_between_nodes_that_share_something(traits):
    edges = graph.relations(traits)
    assert len({(a, b) for a, b, _ in edges}) == len(edges) <= graph.EDGES_A_NODE * len(traits)
    for a, b, strength in edges:
        assert a < b and 0 < strength <= 1
        assert traits[a] & traits[b] - {"the"}


def test_a_silent_recall_is_counted_but_not_listed(loft):
    id = loft.save("The staging database listens on port 6543.").id
    loft.recall("Which port does the staging database listen on?", session="a")
    loft.recall("thanks", session="b")
    [recall] = queries.latest_recalls(loft)
    assert (recall.session, [item.id for item in recall.items]) == ("a", [id])
    quality = queries.quality(loft)
    assert (quality.prompts, quality.prompts_with_recall) == (2, 1)
