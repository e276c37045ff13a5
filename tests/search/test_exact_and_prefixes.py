"""Phrases in quotes, words with a mark, and words that were cut short."""

from pathlib import Path

import pytest

from support.outside import write

HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"
PADDING = "The rest of this long paragraph wanders over gardens, ferries, printers and the weather in spring."


def names(loft, query):
    return [Path(hit.path).stem if hit.path else hit.text for hit in loft.search(query).hits]


@pytest.mark.parametrize(
    ("query", "exact", "crowd"),
    [
        ('"right or wrong"', "Right, or\n**wrong**?", "wrong or right"),
        ("“to be or not”", "To be or not", "not to or be"),
        ('"deploy to github actions"', "deploy to GitHub Actions", "actions deploy to github"),
        ("「上海交通大学」", "上海交通大学", "大学 交通 上海 海交 通大"),
        ('"用 redis 做缓存"', "用Redis做缓存", "缓存 做 redis 用"),
        (".NET", "We ship on .NET 8.", "Net income"),
        (".net", "We ship on ASP.NET.", "Net income at example.net"),
        ("ls -la", "Run ls -la there.", "la ls"),
    ],
)
def test_the_exact_text_comes_before_any_number_of_looser_matches(loft, vault, query, exact, crowd):
    for n in range(60):
        write(vault, f"{n}.md", f"# {crowd}\n\n{crowd} ({n})")
    write(vault, "wanted.md", f"{exact} {PADDING}")
    loft.notes.add(vault)
    first, *others = names(loft, query)
    assert first == "wanted" and others


def test_a_memory_with_the_phrase_comes_first_too(loft, vault):
    write(vault, "wrong or right.md", "wrong or right")
    loft.notes.add(vault)
    saved = loft.save(f"Ask whether it is right or wrong. {PADDING}")
    assert names(loft, '"right or wrong"') == [saved.text, "wrong or right"]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("9fceb02", f"Reverted in {HASH}."),
        ("why did we have to revert commit 9FCEB02D last spring", f"See {HASH}."),
        ("1234567", "See 1234567d0ae598e95dc970b74767f19372d61af8."),
        (HASH, "Reverted in 9fceb02."),
        ("elastic", "We index logs in Elasticsearch."),
        ("kube", "Kubernetes restarts it."),
        ("authenticat", "Authentication is by token."),
        ("Kranken", "Die Krankenversicherung zahlt."),
    ],
)
def test_the_start_of_a_long_word_or_hash_finds_it(loft, vault, query, text):
    write(vault, "wanted.md", text)
    write(vault, "other.md", "Version 9, build 02, invoice 12345678.")
    loft.notes.add(vault)
    assert names(loft, query)[0] == "wanted"


def test_a_whole_word_comes_before_one_that_it_begins(loft, vault):
    write(vault, "long.md", "We index logs in Elasticsearch.")
    write(vault, "whole.md", f"Buy an elastic band. {PADDING}")
    write(vault, "number.md", "Invoice 48291377.")
    loft.notes.add(vault)
    assert names(loft, "elastic") == ["whole", "long"]
    assert names(loft, "482913") == []
