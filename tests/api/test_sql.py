import csv
import io
import json
import re
from datetime import date

import pytest

from memloft import Memloft
from memloft.api import sql as debugging
from memloft.errors import InputError
from support.outside import write
from support.terminal import EXAMPLES, Terminal, invoke

DOCS = EXAMPLES.parent.parent / "docs"
RECIPES = [
    pytest.param(block, id=f"{page.name} {number}")
    for page in sorted(DOCS.glob("*.md"))
    for number, block in enumerate(re.findall(r"^```sql\n(.*?)^```", page.read_text("utf-8"), re.M | re.S), 1)
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    home, odd = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("odd")
    (odd / "photo.md").write_bytes(bytes(range(256)) * 8)
    write(odd, "drafts/plan.md", "Not yet.")
    write(odd, "errands.md", f"- [ ] Oil the [[bicycle]] 📅 {date.today()}")
    with Memloft(home) as loft:
        loft.notes.add(EXAMPLES)
        loft.notes.add(odd, exclude=["drafts"])
        old = loft.save("My editor is Vim.", tags=["tools"])
        loft.save("My editor is Helix.", replaces=old.id)
        loft.save("我对花生过敏。")
        loft.capture("We decided to bill in euros from June.", session="monday", role="user")
        loft.recall("Which port does our staging database use?", session="tuesday")
        loft.recall("thanks", session="tuesday")
    return home


def rows(store, statement):
    return json.loads(invoke(store, "sql", "--json", statement).stdout)


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_sql_in_the_docs_runs(store, recipe):
    done = invoke(store, "sql", input=recipe)
    assert done.stdout
    assert "No rows" not in done.stderr


def test_every_view_and_column_is_documented(store):
    page = (DOCS / "sql.md").read_text("utf-8")
    views = rows(store, ".tables")
    assert {"folders", "files", "chunks", "terms"} <= {view["view"] for view in views}
    for view in views:
        (line,) = re.findall(rf"^\| `{view['view']}` .*", page, re.M)
        assert [column for column in view["columns"].split(", ") if f"`{column}`" not in line] == []
        assert rows(store, f"SELECT * FROM {view['view']}")


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM note_chunks",
        "DELETE FROM chunks",
        "WITH x AS (SELECT 1) UPDATE memory_items SET text = '' RETURNING id",
        "INSERT INTO note_index (note_index) VALUES ('delete-all')",
        "DELETE FROM vector_index",
        "DROP TABLE settings",
        "CREATE TEMP TABLE t (n)",
        "PRAGMA query_only = OFF",
        "PRAGMA user_version = 9",
        "PRAGMA rekey = 'x'",
        "PRAGMA journal_mode = DELETE",
        "ATTACH 'copy.db' AS plain KEY ''",
        "VACUUM INTO 'copy.db'",
        "BEGIN IMMEDIATE",
    ],
)
def test_nothing_can_be_written(store, tmp_path, monkeypatch, statement):
    monkeypatch.chdir(tmp_path)
    before = (store / "memloft.db").read_bytes()
    assert "read-only" in invoke(store, "sql", statement, code=2).stderr
    assert (store / "memloft.db").read_bytes() == before
    assert not (tmp_path / "copy.db").exists()


def test_a_mistake_is_named(store):
    assert "no such column: readonly" in invoke(store, "sql", "SELECT readonly FROM files", code=2).stderr
    assert "syntax error" in invoke(store, "sql", "SELEC 1", code=2).stderr
    assert "unrecognized token" in invoke(store, "sql", "SELECT 'open", code=2).stderr
    assert "No such option" in invoke(store, "sql", "--jsno", code=2).stderr
    assert "Rename one" in invoke(store, "sql", "--json", "SELECT 1 AS a, 2 AS a", code=2).stderr


def test_an_endless_result_is_refused(loft, monkeypatch):
    monkeypatch.setattr(debugging, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="LIMIT"):
        loft.sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n")


def test_functions(store):
    (row,) = rows(
        store,
        """SELECT fold('ＡＢ電腦') AS folded, tokenize('Running 猫粮') AS terms, fold(NULL) AS blank,
                  cosine(embed('猫粮'), '猫粮') AS same, cosine('猫粮', 'kubectl') AS apart,
                  excluded('/notes', '["drafts"]', 'drafts/a.md') AS left_out""",
    )
    assert (row["folded"], row["blank"], row["left_out"]) == ("ab电脑", None, 1)
    assert {"run", "猫粮"} <= set(json.loads(row["terms"]))
    assert row["same"] == pytest.approx(1, abs=0.001)
    assert row["apart"] < 0.3


CELLS = "SELECT '猫' AS name, 'a' || char(10) || 'b,\"c\"' AS text, NULL AS n UNION ALL SELECT '=1+1', x'00ff', -2"


def test_a_table_has_one_line_a_row_and_lines_up_chinese(store):
    assert invoke(store, "sql", CELLS).stdout.splitlines() == [
        "name  text     n",
        "----  -------  ----",
        '猫    a↵b,"c"  NULL',
        "=1+1  x'00ff'  -2",
    ]


def test_lines_show_values_whole(store):
    printed = invoke(store, "sql", "--lines", CELLS).stdout
    assert printed == "name: 猫\ntext: a\n      b,\"c\"\n   n: NULL\n\nname: =1+1\ntext: x'00ff'\n   n: -2\n"


def test_json(store):
    assert rows(store, CELLS) == [
        {"name": "猫", "text": 'a\nb,"c"', "n": None},
        {"name": "=1+1", "text": "00ff", "n": -2},
    ]


def test_csv_cannot_become_a_formula(store):
    printed = invoke(store, "sql", "--csv", CELLS).stdout
    assert list(csv.reader(io.StringIO(printed))) == [
        ["name", "text", "n"],
        ["猫", 'a\nb,"c"', ""],
        ["'=1+1", "00ff", "-2"],
    ]


@pytest.mark.parametrize("style", [[], ["--lines"], ["--json"], ["--csv"]])
def test_a_value_cannot_steer_the_terminal(store, style):
    assert "\x1b" not in invoke(store, "sql", *style, "SELECT char(27) || ']0;title'", color=True).stdout


def test_a_script_with_comments_and_quoted_semicolons(store):
    script = "\ufeff-- it's; first\r\nSELECT ';' AS a; /* ; */;\r\n.mode csv\r\nSELECT 1.5 AS [b;] -- last"
    assert invoke(store, "sql", input=script).stdout == "a\n-\n;\nb;\n1.5\n"
    assert rows(store, f"SELECT length('{';' * 100_000}') AS n") == [{"n": 100_000}]


@pytest.mark.parametrize("query", ["staging database port", 'it\'s "猫" :pool; --', "昨天的过敏", "?"])
def test_the_statement_of_a_search_runs_unchanged(store, query):
    statement = invoke(store, "search", "--sql", query).stdout
    pool = rows(store, statement)
    assert json.loads(invoke(store, "sql", "--json", input=statement).stdout) == pool
    hits = json.loads(invoke(store, "search", "--json", query).stdout)["hits"]
    assert bool(hits) == (query != "?")
    assert all(any(row["text"] in hit["text"] for row in pool) for hit in hits)


def test_the_prompt_in_a_terminal(store):
    with Terminal(store, "sql", columns=60) as terminal:
        terminal.until("memloft>")
        terminal.type("SELECT 6 * 7\r")
        terminal.until("...>")
        terminal.type("AS answer;\r")
        terminal.until("answer\n------\n42\n")
        for typed, shown in [
            ("DELETE FROM settings;", "read-only"),
            ("SELECT hex(zeroblob(99)) AS wide;", f"\n{'0' * 59}…\nSome cells are clipped"),
            (".mode json\rSELECT 2 + 3 AS n;", '"n": 5'),
        ]:
            terminal.until("memloft>")
            terminal.type(f"{typed}\r")
            terminal.until(shown)
        terminal.until("memloft>")
        terminal.type("\x04")
        assert terminal.process.wait(60) == 0
