import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.text.fold import fold
from memloft.text.terms import MAX_WORD_CHARS, terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("猫", "我家的猫很胖"),
        ("𠮷", "去𠮷野家"),
        ("数据库", "迁移数据库之前先备份"),
        ("docker", "用Docker部署"),
        ("部署", "用Docker部署"),
        ("ラーメン", "東京でラーメンを食べた"),
        ("らーめん", "ﾗｰﾒﾝ"),
        ("ガイド", "カ\u3099イト\u3099"),
        ("서울", "서울에서"),
        ("api 2", "ＡＰＩ　２"),
        ("cafe", "Café"),
        ("deploying", "It was deployed"),
        ("policy", "policies"),
        ("tom", "Tom’s car"),
        ("user", "getUserName()"),
        ("getUserName", "get_user_name"),
        ("get_user_name", "getUserName"),
        ("server", "HTTPServer"),
        ("wifi", "Wi-Fi"),
        ("config", "src/config.py"),
        ("c++", "学习C++和C#"),
        ("c#", "学习C++和C#"),
        ("5432", "端口5432被占用"),
        ("3.11", "Python3.11"),
        ("1200", "$1,200"),
        ("192.168.1.10", "ssh 192.168.1.10:22"),
        ("软件开发", "軟件開發"),
        ("軟件開發", "软件开发"),
        ("台湾", "臺灣"),
        ("头发", "頭髮"),
        ("看着", "看著"),
        ("password", "pass\u00adword"),
    ],
)
def test_every_term_of_the_query_is_among_those_of_the_text(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


@pytest.mark.parametrize(
    ("query", "text"), [("c++", "c#"), ("cat", "category"), ("543", "5432"), ("上海", "海上"), ("が", "か")]
)
def test_different_words_stay_different(query, text):
    assert not set(terms(query)) <= set(terms(text))


def test_punctuation_parts_chinese_pairs():
    assert terms("你好，世界") == ["你", "好", "你好", "世", "界", "世界"]


def test_a_very_long_word_is_known_by_its_beginning():
    assert terms("q" * 100_000) == ["q" * MAX_WORD_CHARS]


def test_folding_joins_width_case_and_script():
    assert fold("ＡＢｃ 記憶 カナ É") == "abc 记忆 かな e"


@given(st.text() | st.text("aZs1 '’\"＂-_.,+#中ア\n\u3000ŉ"))
def test_no_term_is_empty_or_holds_a_space_or_a_quote(text):
    for term in terms(text):
        assert term
        assert not any(char.isspace() or char in "'\"" for char in term)


def test_tables_in_the_working_directory_are_not_read(tmp_path):
    for name in ("t2s.json", "tw2sp.json", "TSCharacters.ocd2", "TSPhrases.ocd2", "TWPhrasesRev.ocd2"):
        (tmp_path / name).write_text("unrelated")
    script = (
        "from memloft.text.synonyms import mainland_spellings as spell;"
        f"assert spell({'記憶體'!a}) == { {'记忆体': '内存'}!a}"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
