from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.errors import InputError
from memloft.text.fold import fold, fold_keeping_case, has_chinese
from memloft.text.synonyms import DATA_FILE, Thesaurus

THESAURUS = Thesaurus()
LINES = [line for line in DATA_FILE.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]
GROUPS = [line.split(", ") for line in LINES if line[0] != "!" and ">" not in line]
KINDS = [line.replace(" > ", ", ").split(", ") for line in LINES if ">" in line]
LOOKALIKES = [word for line in LINES if line[0] == "!" for word in line[2:].split(", ")]


def words(text, thesaurus=THESAURUS):
    return [match.word for match in thesaurus.matches(text)]


def only(text, thesaurus=THESAURUS):
    (match,) = thesaurus.matches(text)
    return match


@pytest.mark.parametrize(
    ("text", "synonym"),
    [
        ("暗色", "深色"),
        ("开会", "meeting"),
        ("Meetings", "会议"),
        ("記憶體", "内存"),
        ("RAM", "记忆体"),
        ("Ｋ８Ｓ", "kubernetes"),
        ("allergies", "过敏"),
        ("deploying", "部署"),
        ("Café", "咖啡馆"),
        ("C++", "cpp"),
        ("Node.js", "nodejs"),
        ("CI/CD", "持续集成"),
        ("pull requests", "pr"),
        ("pull-request", "pr"),
        ("pull_request", "pr"),
        ("driver’s license", "驾照"),
        ("U盘", "随身碟"),
        ("卡拉OK", "karaoke"),
    ],
)
def test_a_word_is_found_however_it_is_written(text, synonym):
    match = only(text)
    assert synonym in match.synonyms
    assert match.word not in match.synonyms
    assert (match.start, match.end) == (0, len(fold_keeping_case(text)))


def test_offsets_are_into_the_folded_text():
    text = "ﬃ ß\u200b İ 我的筆電 and Laptops"
    folded = fold_keeping_case(text)
    assert [folded[match.start : match.end] for match in THESAURUS.matches(text)] == ["笔电", "Laptops"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("数据库", ["数据库"]),
        ("a memory leak", ["memory leak"]),
        ("memory. Leak", ["memory", "leak"]),
        ("category", ["category"]),
        ("concatenate", []),
        ("my cat's vet", ["cat", "vet"]),
        ("用k8s部署", ["k8s", "部署"]),
        ("买T恤", ["买", "t恤"]),
        ("所有用户", ["用户"]),
        ("这个性能", ["性能"]),
        ("里面包含", []),
    ],
)
def test_the_longest_whole_entry_wins(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize("text", ["猫", "我的猫叫什么", "养了一只猫。", "猫生病了", "貓和狗"])
def test_one_character_matches_as_a_word(text):
    assert "猫" in words(text)


@pytest.mark.parametrize("text", ["熊猫", "猫头鹰", "天猫的", "狗血", "秘书", "车间", "哪怕", "积累", "汤姆"])
def test_one_character_does_not_match_inside_another_word(text):
    assert words(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("trains", ["train"]),
        ("training", ["training"]),
        ("containers", ["container"]),
        ("contained", []),
        ("universe", []),
        ("using", []),
        ("business", []),
    ],
)
def test_words_that_only_share_a_stem_stay_apart(text, expected):
    assert words(text) == expected


def test_a_kind_leads_to_its_instances_in_both_languages():
    assert {"vim", "neovim", "vs code"} <= set(only("编辑器").narrower)
    assert {"cat", "猫", "dog", "狗"} <= set(only("pets").narrower)


def test_an_instance_leads_to_its_kind_but_not_to_other_instances():
    match = only("猫咪")
    assert "pet" in match.broader
    assert "dog" not in match.synonyms + match.narrower + match.broader


def test_taiwanese_words_outside_the_file_get_the_mainland_spelling():
    text = "這個巨集的記憶體和暫存器"
    found = {match.word: match.synonyms for match in THESAURUS.matches(text)}
    assert found["巨集"] == ("宏",)
    assert found["暂存器"] == ("寄存器",)
    assert found["记忆体"].count("内存") == 1


@pytest.mark.parametrize("text", ["这个程序", "著名的程序", "繁體，这个程序"])
def test_simplified_text_is_not_read_as_taiwanese(text):
    assert "进程" not in THESAURUS.matches(text)[-1].synonyms


def test_a_users_groups_add_to_the_built_in_ones():
    thesaurus = Thesaurus([["Blue  Heron", "蒼鷺", "BH-2"], ["数据库", "the vault"], ["ねこ", "Straße"]])
    assert only("blue herons", thesaurus).synonyms == ("苍鹭", "bh-2")
    assert only("去看苍鹭", thesaurus).synonyms == ("blue heron", "bh-2")
    assert only("BH-2", thesaurus).word == "bh-2"
    assert {"the vault", "database"} <= set(only("数据库", thesaurus).synonyms)
    assert only("ネコ", thesaurus).synonyms == ("strasse",)
    assert only("Straße", thesaurus).synonyms == ("ねこ",)
    assert words("苍鹭") == []


@pytest.mark.parametrize("group", ["car", [], ["car"], ["car", "CAR"], ["car", " "], ["car", "--"]])
def test_a_malformed_group_is_refused(group):
    with pytest.raises(InputError, match="synonym group"):
        Thesaurus([group])


def test_the_file_is_folded_and_evenly_punctuated():
    entries = [word for line in [*GROUPS, *KINDS, LOOKALIKES] for word in line]
    assert [word for word in entries if not word or word != fold(word).strip() or {*word} & {*",>、"}] == []


def test_no_line_repeats_a_word_or_stands_alone():
    assert [
        line for line in [*GROUPS, *KINDS, LOOKALIKES] if len(set(line)) != len(line) or len(line) < 2
    ] == []


def test_no_word_is_in_more_than_two_groups():
    counts = Counter(word for group in GROUPS for word in group)
    assert [word for word, count in counts.items() if count > 2] == []


def test_no_lookalike_is_also_an_entry():
    assert set(LOOKALIKES) & {word for line in GROUPS + KINDS for word in line} == set()


def test_nearly_every_group_joins_the_two_languages():
    bilingual = [group for group in GROUPS if len({has_chinese(word) for word in group}) == 2]
    assert len(bilingual) > 0.97 * len(GROUPS) > 1500


def test_every_entry_finds_itself():
    entries = {word for line in GROUPS + KINDS for word in line}
    assert sorted(word for word in entries if words(word) != [word]) == []


FRAGMENTS = st.sampled_from(
    [*"的猫 -'.İßt恤體", "記憶體", "巨集", "程式", "dark", "mode", "c++", "\u200b", "\ud800"]
)


@given(st.lists(FRAGMENTS | st.text(max_size=4), max_size=20).map("".join))
def test_matches_in_any_text_are_ordered_and_inside_it(text):
    end = 0
    for match in THESAURUS.matches(text):
        assert end <= match.start < match.end <= len(fold_keeping_case(text))
        assert match.synonyms or match.narrower or match.broader
        end = match.end


@given(st.lists(FRAGMENTS | st.text(max_size=4), min_size=2, max_size=3))
def test_any_group_is_accepted_or_refused_with_a_reason(group):
    try:
        thesaurus = Thesaurus([group])
    except InputError as error:
        assert "synonym group" in str(error)
    else:
        assert "数据库" in "".join(words("数据库", thesaurus))
