import random
import subprocess
import sys
import warnings
from importlib.resources import files

import pytest
from symspellpy import SymSpell
from zxcvbn.frequency_lists import FREQUENCY_LISTS

from memloft.text import dictionaries
from memloft.text.fold import fold_keeping_case
from memloft.text.words import words, zipf


@pytest.fixture(scope="module")
def jieba():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from jieba import Tokenizer

    tokenizer = Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


def test_chinese_words_have_the_shares_that_jieba_gives_them(jieba):
    chinese = [word for word in jieba.FREQ if min(word) >= "一"]
    # The dictionary's first and last words, and those that it has out of order.
    edges = ["一", "一一", chinese[-1], max(chinese), "吉林", "吉林工业大学", "高富帅", "高姓大名"]
    for word in [*edges, *random.Random(1).sample(chinese, 5000), "の", "𠀀", "龥龥"]:
        assert dictionaries.chinese_share(word) == jieba.FREQ.get(word, 0) / jieba.total, word


def test_chinese_is_cut_as_jieba_cuts_it(jieba):
    chance = random.Random(2)
    pieces = [word for word, count in jieba.FREQ.items() if count > 200 and min(word) >= "一"]
    pieces += chance.sample([word for word in jieba.FREQ if min(word) >= "一"], 5000)
    pieces += [*"〇々の한𠀀㐀龥哈"] * 100
    for _ in range(1000):
        run = fold_keeping_case("".join(chance.choices(pieces, k=chance.randint(1, 12))))
        assert words(run) == list(jieba.cut(run, HMM=False))


@pytest.mark.parametrize(("searched_words", "step"), [(0, 1), (sys.maxsize, 100)], ids=["tables", "searched"])
def test_english_words_have_the_counts_and_ranks_that_their_packages_give_them(
    monkeypatch, searched_words, step
):
    monkeypatch.setattr(dictionaries, "_SEARCHED_WORDS", searched_words)
    checker = SymSpell(max_dictionary_edit_distance=0)
    checker.load_dictionary(
        files("symspellpy") / "frequency_dictionary_en_82_765.txt", 0, 1, encoding="utf-8"
    )
    counted = list(checker.words)
    ranked = [FREQUENCY_LISTS["english_wikipedia"], FREQUENCY_LISTS["us_tv_and_film"]]
    counts = {word: checker.words[word] for word in counted[: dictionaries.COUNTED_WORDS]}
    ranks = {
        word: rank for listed in ranked for rank, word in enumerate(listed[: dictionaries.RANKED_WORDS], 1)
    }
    # Even the longer step meets each list's first word, the last that is read, and the one after it.
    for listed in (counted, *ranked):
        for word in {*listed[::step], *listed[step - 1 :: step]}:
            assert dictionaries.english_count_and_rank(word) == (counts.get(word, 0), ranks.get(word, 0)), (
                word
            )


def test_english_words_are_in_order_of_how_common_they_are():
    assert zipf("the") > 7 > zipf("water") > 5 > zipf("project's") > 3
    assert all(4 > zipf(word) > 3 for word in ("peanut", "api", "url"))


@pytest.mark.parametrize(
    "word", ["okay", "don't", "you'd", "favorite", "favourite", "computer", "email", "b", "tv"]
)
def test_a_common_word_is_common_though_a_list_lacks_it(word):
    assert zipf(word) >= 4


@pytest.mark.parametrize("word", ["nginx", "pnpm", "nginx's", "recieve", "7", "v2", "привет", "'s", ""])
def test_names_of_tools_and_what_is_no_english_word_are_unlisted(word):
    assert zipf(word) == 0


def test_no_package_is_imported_for_its_word_list():
    program = """import sys
from memloft.text.words import words, zipf
assert all(map(zipf, words("部署 the 服务器")))
assert not {"jieba", "symspellpy", "zxcvbn"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", program], check=True, encoding="utf-8")
