import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.errors import InputError
from memloft.memories.categories import CATEGORY_NAMES_ZH, MIN_CONFIDENCE, Category, classify, parse_category

EXAMPLES = {
    "preference": ["I prefer short answers", "我不喜欢太啰嗦的回答", "請一律用繁體中文回答"],
    "project": ["The billing API retries three times", "我们的后端改用微服务架构", "這個專案的資料庫要分表"],
    "environment": ["My laptop runs Ubuntu 24.04", "测试机在 192.168.1.20", "伺服器的連接埠是 8080"],
    "fact": ["I'm allergic to peanuts", "我对花生过敏", "我的血型是 O 型，老家在台南"],
    "plan": ["I'm going to renew the lease next month", "下周三之前要交年度总结", "我打算明年去日本"],
    "person": ["Priya is our designer", "我妹妹叫小雨", "陳經理是我的主管"],
    "conversation": ["Last time we discussed sorting", "上次聊到了排序", "剛才我們討論過排序"],
    "uncategorized": ["The sky is blue", "qwerty", "风和日丽", ""],
}


@pytest.mark.parametrize(
    ("text", "name"), [(text, name) for name, texts in EXAMPLES.items() for text in texts]
)
def test_plain_examples_get_their_category(text, name):
    assert classify(text).category == name


def test_reasons_name_the_cues_and_the_loser_is_a_runner_up():
    found = classify("My sister and her husband plan a party")
    assert found.category is Category.PERSON
    assert 'word "sister"' in found.reasons
    assert found.runners_up[0][0] is Category.PLAN


def test_one_weak_cue_is_not_enough_but_is_offered():
    found = classify("some tea")
    assert found.category is Category.UNCATEGORIZED
    assert found.runners_up[0][0] is Category.PREFERENCE


@pytest.mark.parametrize("tag", ["plan", "Plans", "#计划", "計畫", "todo", "待辦"])
def test_a_tag_outweighs_a_word(tag):
    assert classify("A new laptop").category is Category.ENVIRONMENT
    assert classify("A new laptop", [tag]).category is Category.PLAN


def test_captured_talk_is_conversation_unless_it_says_more():
    assert classify("The sky is blue", captured=True).category is Category.CONVERSATION
    assert classify("我对花生过敏", captured=True).category is Category.FACT


@pytest.mark.parametrize("category", Category)
def test_every_category_is_named_in_either_language(category):
    assert parse_category(f" {category.upper()} ") is parse_category(CATEGORY_NAMES_ZH[category]) is category


def test_traditional_names_are_understood_and_unknown_ones_list_the_choices():
    assert parse_category("環境") is Category.ENVIRONMENT
    with pytest.raises(InputError, match=r"'misc' is not a category.*preference \(偏好\)"):
        parse_category("misc")


phrases = st.sampled_from([text for texts in EXAMPLES.values() for text in texts]) | st.text(max_size=20)


@given(st.lists(phrases, max_size=4).map(" ".join), st.lists(phrases, max_size=2), st.booleans())
def test_confidence_is_a_share_and_a_reason_is_always_given(text, tags, captured):
    found = classify(text, tags, captured=captured)
    others = [share for _, share in found.runners_up]
    assert found.reasons
    assert 1 > found.confidence >= max(others, default=0)
    assert others == sorted(others, reverse=True)
    assert (found.category is Category.UNCATEGORIZED) == (found.confidence < MIN_CONFIDENCE)


@pytest.mark.parametrize(
    ("said", "category"),
    [
        ("以后注释都用中文写，提交信息用英文。", "preference"),
        ("今后提交信息一律写英文", "preference"),
        ("Going forward, write commit messages in English.", "preference"),
        ("Never push to main.", "preference"),
        ("Remember that my cat is called Mochi.", "fact"),
        ("My cat is called Mochi.", "fact"),
        ("记住，我的猫叫麻糬。", "fact"),
        ("我的猫叫麻糬。", "fact"),
        ("I think that looks odd", "conversation"),
        ("我觉得这样有点怪", "conversation"),
    ],
)
def test_a_captured_preference_or_fact_is_filed_as_one(loft, said, category):
    assert loft.memories.show(loft.capture(said, session="a", role="user")).category == category
