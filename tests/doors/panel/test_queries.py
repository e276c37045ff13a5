"""What the engine gives the page."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doors.panel.pages import plant
from memloft import Memloft
from memloft.doors.panel import graph, listing, queries
from memloft.doors.panel.listing import Wanted
from memloft.errors import InputError


def found(loft, query, **filters):
    return listing.matching_ids(loft, Wanted(query, **filters))


@pytest.mark.parametrize(
    "query", ["数据库端口", "postgresql", "過敏", "healthcare", "tag:healthcare", "zebra"]
)
def test_the_list_finds_what_the_engine_finds_in_its_order(loft, query):
    plant(loft, ["PostgreSQL is running here.", "测试环境数据库的端口是 6543", "端口已经满了"])
    plant(loft, ["我对花生过敏。"], tags=["healthcare"], category="fact")
    assert found(loft, query) == [hit.id for hit in loft.search(query).hits]
    assert bool(found(loft, query)) == (query != "zebra")


def test_a_memory_is_found_by_its_id_or_its_project_and_its_history_is_not_listed(loft):
    [id] = plant(loft, ["Port 1111."], project="Shop")
    [outside] = plant(loft, ["The shop opens at nine."])
    loft.memories.edit(id, text="Port 2222.")
    assert found(loft, f"#{id[:6]}") == found(loft, id.upper()) == [id]
    assert found(loft, "shop") == [outside, id]
    assert found(loft, "1111") == []
    with pytest.raises(InputError, match="limit is 200"):
        found(loft, "a" * 201)


@pytest.mark.parametrize("query", ["", "tea"])
def test_each_filter_holds_with_and_without_a_search(loft, query):
    kinds = [
        ({"pinned": True}, {"pinned": True}),
        ({"blocked": True}, {"blocked": True}),
        ({"kind": "captured"}, {"kind": "captured"}),
        ({"session": "monday"}, {"conversation": "monday"}),
        ({"category": "plan"}, {"category": "plan"}),
        ({"time": 1.6e9}, {"until": "2021-01-01"}),
        ({"time": 1.75e9}, {"since": "2025-01-01"}),
        ({"project": "shop"}, {"project": "shop"}),
        ({"project": None}, {"project": "*"}),
    ]
    ids = [plant(loft, [f"Tea {n}."], **{"project": "cafe"} | own)[0] for n, (own, _) in enumerate(kinds)]
    assert [found(loft, query, **filters) for _, filters in kinds] == [[id] for id in ids]


def test_the_stamps_change_with_any_connections_write_and_only_then(loft, home):
    [id] = plant(loft, ["Some text"])
    first = queries.stamps(loft)
    listing.page(loft, Wanted())
    assert queries.stamps(loft) == first
    loft.memories.pin(id)
    second = queries.stamps(loft)
    with Memloft(home) as other:
        other.memories.edit(id, text="Other text")
    third = queries.stamps(loft)
    assert len({stamps["store"] for stamps in (first, second, third)}) == 3
    assert first["memories"] == second["memories"] != third["memories"]


@settings(max_examples=40)
@given(query=st.text(max_size=30))
def test_no_query_is_syntax(loft, query):
    page = listing.page(loft, Wanted(query))
    assert (page.rows, page.counts) == ([], {})


def test_paging_neither_skips_nor_repeats_while_memories_come_and_go(loft):
    ids = plant(loft, [f"Entry {number}" for number in range(240)], time=1.7e9)
    first = listing.page(loft, Wanted())
    loft.forget(first.rows[0].id)
    plant(loft, ["A newer one", "And another"])
    second = listing.page(loft, Wanted(), after=first.next)
    assert [row.id for row in first.rows + second.rows] == ids[::-1]
    assert (len(first.rows), first.counts, second.next) == (120, {"uncategorized": 240}, None)


def test_a_summary_begins_near_its_match(loft):
    plant(loft, ["filler " * 100 + "the 😀 needle"])
    [row] = listing.page(loft, Wanted("needle")).rows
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
