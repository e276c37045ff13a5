import random
import subprocess
import sys
import warnings

import pytest
import wordfreq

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


def test_english_words_have_the_shares_that_wordfreq_gives_them():
    shares = wordfreq.get_frequency_dict("en", "small")
    assert {word: dictionaries.english_share(word) for word in shares} == shares
    assert zipf("the") > 7 > zipf("peanut") > zipf("nginx") == 0


def test_no_package_is_imported_for_its_word_list():
    program = """import sys
from memloft.text.words import words, zipf
assert all(map(zipf, words("部署 the 服务器")))
assert not {"jieba", "wordfreq"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", program], check=True, encoding="utf-8")
