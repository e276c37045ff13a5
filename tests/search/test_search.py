from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memloft import Memloft
from memloft.errors import InputError
from support.inside import engine_of
from support.outside import write
from support.terminal import EXAMPLES

NOTES = {
    "cat.md": "邻居家的猫又跳上了窗台。",
    "unspaced.md": "我们下周把订单服务迁移到新机房。",
    "glued.md": "用Redis做缓存，再配上Nginx反向代理。",
    "kana.md": "明日はラーメンを食べます。ありがとう。",
    "wide.md": "型号是ＸＰＳ１３，保修两年。",
    "forms.md": "She was running the migrations while the children slept.",
    "code.md": "Call `getUserProfile` after `retry_count` is reset, or see ERR_CONN_RESET. It is in C++.",
    "numbers.md": "The gateway is 10.20.30.40, port 8443, firmware v2.14.1.",
    "traditional.md": "這臺電腦的硬碟壞了，資料還沒備份。",
    "simplified.md": "图书馆周一闭馆。",
    "Zanzibar.md": "Pack light.",
    "trail.md": "# Greenhouse\n\n## Irrigation\n\nTwice daily in summer.\n",
    "front.md": "---\ntitle: Marathon plan\naliases: [长跑计划]\ntags: [fitness]\n---\nStart slowly.\n",
    "Quetzal.md": "",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    vault = tmp_path_factory.mktemp("vault")
    for name, text in NOTES.items():
        write(vault, name, text)
    with Memloft(tmp_path_factory.mktemp("home")) as loft:
        loft.notes.add(vault)
        yield loft


@pytest.mark.parametrize(
    ("name", "queries"),
    [
        ("cat.md", ["猫", "貓", "窗台"]),
        ("unspaced.md", ["订单", "迁移", "订单服务迁移", "機房"]),
        ("glued.md", ["redis", "NGINX", "Redis缓存", "ｒｅｄｉｓ"]),
        ("kana.md", ["ラーメン", "ﾗｰﾒﾝ", "ありがとう"]),
        ("wide.md", ["xps13", "XPS", "ＸＰＳ１３"]),
        ("forms.md", ["run", "runs", "child", "sleep"]),
        ("code.md", ["getUserProfile", "user profile", "retry_count", "err_conn_reset", "c++"]),
        ("numbers.md", ["10.20.30.40", "8443", "８４４３", "v2.14.1", "2.14.1"]),
        ("traditional.md", ["电脑", "备份"]),
        ("simplified.md", ["圖書館", "閉館"]),
        ("Zanzibar.md", ["zanzibar"]),
        ("trail.md", ["greenhouse", "irrigation"]),
        ("front.md", ["marathon", "长跑计划", "fitness", "#fitness"]),
        ("Quetzal.md", ["quetzal"]),
    ],
)
def test_what_must_be_found(library, name, queries):
    first = {query: [Path(hit.path).name for hit in library.search(query, limit=1).hits] for query in queries}
    assert first == {query: [name] for query in queries}


def test_a_hit_has_its_place_heading_and_highlights(library):
    (hit,) = library.search("summers").hits
    assert (hit.kind, Path(hit.path).name, hit.line) == ("note", "trail.md", 5)
    assert hit.heading == "Greenhouse > Irrigation"
    assert [hit.text[start:end] for start, end in hit.highlights] == ["summer"]


def test_highlights_are_in_the_text_as_written(library):
    hit = library.search("电脑").hits[0]
    assert [hit.text[start:end] for start, end in hit.highlights] == ["電腦"]


SYNTAX = st.sampled_from(
    [
        *"\"'*^():-+{},;%_\\\0 ",
        "AND",
        "OR",
        "NOT",
        "NEAR(",
        "body:",
        "--",
        ":pool",
        "猫",
        "redis",
        "\ud83d",
        "昨天",
    ]
)


@settings(max_examples=150)
@given(st.one_of(st.text(), st.lists(SYNTAX).map("".join)))
@example("9999年12月31日 0000-00-00 99999999999999999999 days ago")
def test_any_text_is_a_valid_query(library, query):
    result = library.search(query, limit=5)
    assert result.state in (("ok",) if result.hits else ("no-match", "empty-query"))
    assert [hit.score for hit in result.hits] == sorted((hit.score for hit in result.hits), reverse=True)
    assert all(0 <= start < end <= len(hit.text) for hit in result.hits for start, end in hit.highlights)


@pytest.mark.parametrize(
    "query", ['"redis', "NOT redis", "-redis", "body:redis*", "redis'); DROP TABLE x;--"]
)
def test_query_syntax_is_only_text(library, query):
    assert "glued.md" in [Path(hit.path).name for hit in library.search(query).hits]


def test_limits(library):
    assert len(library.search("猫 redis zanzibar", limit=2).hits) == 2
    assert library.search("redis " * 16_000).hits
    with pytest.raises(InputError, match="100,000"):
        library.search("x" * 100_001)
    with pytest.raises(InputError, match="from 1 to"):
        library.search("redis", limit=0)


def test_the_keyword_and_vector_arms_are_fused_by_reciprocal_rank(library):
    explanation = library.explain("反向代理")
    best = explanation.candidates[0]
    assert Path(best.hit.path).name == "glued.md"
    assert (best.arms["keyword"], best.arms["vector"], best.rrf_rank) == (1, 1, 1)
    assert best.cosine > 0


def test_each_way_of_finding_nothing_reads_differently(home, loft, vault, tmp_path):
    results = [loft.search("zebra"), loft.search(" ?! ")]
    write(vault, "a.md", "apple")
    during = []

    def search_meanwhile(task, done, total):
        if task == "Reading notes" and not during:
            during.append(loft.search("zebra", all_folders=True))

    loft.watch()  # so that its search does not index the folder itself
    with Memloft(home, settings={"roots": [vault]}, progress=search_meanwhile) as indexing:
        indexing.sync()
        results += [*during, indexing.search("zebra")]
        indexing.config.set("sessionMap", str(write(tmp_path, "map.json", "{}")))
        results.append(indexing.search("apple", session="stranger"))
    states = ["empty-index", "empty-query", "indexing", "no-match", "restricted"]
    assert [result.state for result in results] == states
    assert len({result.notes[0] for result in results}) == len(states)


def test_a_chinese_query_is_answered_in_chinese(library):
    assert library.search("鳄鱼").notes == ["没有找到匹配的内容。"]


@pytest.mark.parametrize(
    ("name", "setting", "weight"),
    [
        ("b.public.md", {}, 1.5),
        ("b.secret.md", {}, 1.5),
        ("non-public.md", {}, 1),
        ("carryover/b.md", {}, 0.6),
        ("my-carryover/b.md", {}, 1),
        ("b.public.md", {"search.levelFileWeight": 3}, 3),
        ("old/b.md", {"search.folderWeights": {"old": 0.25}}, 0.25),
    ],
)
def test_source_weights(home, vault, name, setting, weight):
    for path in ("a.md", name):
        write(vault, path, "The compost is turned on Sundays.")
    with Memloft(home, settings={"roots": [vault], "recall.mode": "classic", **setting}) as loft:
        scores = {hit.path: hit.score for hit in loft.search("compost").hits}
    assert scores[str(vault / name)] / scores[str(vault / "a.md")] == pytest.approx(weight, rel=0.05)


def test_the_examples_answer_in_both_languages(home):
    expected = {
        "staging database port": "deploying.md",
        "how do I roll back a release": "deploying.md",
        "ERR_POOL_EXHAUSTED": "checkout-outage.md",
        "猫粮": "养猫.md",
        "高铁": "台南旅行.md",
        "出差住宿上限": "报销.md",
    }
    with Memloft(home, settings={"roots": [EXAMPLES]}) as loft:
        assert {query: Path(loft.search(query).hits[0].path).name for query in expected} == expected


def test_a_warm_search_takes_three_transactions(loft, vault):
    write(vault, "a.md", "The kestrel nests on the tower.")
    loft.notes.add(vault)
    loft.search("kestrel")
    statements = []
    with engine_of(loft).store.read() as db:
        pass
    db.set_trace_callback(statements.append)
    assert loft.search("kestrel").hits
    assert sum(statement.startswith("BEGIN") for statement in statements) == 3


def test_highlights_keep_their_place_where_folding_shortens_one_word_and_lengthens_another(loft, vault):
    write(vault, "a.md", "The cafe\u0301 ferry is \ufb01ne.")
    loft.notes.add(vault)
    (hit,) = loft.search("ferry").hits
    assert [hit.text[start:end] for start, end in hit.highlights] == ["ferry"]
