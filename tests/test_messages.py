"""The tables of messages agree with each other and with the source."""

import ast
import copy
import json
import pickle
import re
import string
import tomllib
from pathlib import Path

import msgspec
import pytest

import memloft
from memloft import InputError, messages
from memloft.memories.categories import Category
from memloft.messages import from_data, say, to_data, worded
from memloft.recall.gate_reasons import WORTH_MISSING

PACKAGE = Path(memloft.__file__).parent


def table(language):
    sections = tomllib.loads((PACKAGE / "messages" / f"{language}.toml").read_text("utf-8"))
    return {f"{section}.{name}": text for section, lines in sections.items() for name, text in lines.items()}


def placeholders(wording):
    return {name for _, name, _, _ in string.Formatter().parse(wording) if name is not None}


ENGLISH, CHINESE = table("en"), table("zh")


@pytest.fixture(scope="module")
def calls():
    """Each `say` in the source: its place, the codes that it can stand for, and the arguments given."""
    found = []
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text("utf-8")
        # The command line has a `say` of its own, which prints.
        name = "say" if re.search(r"from memloft.messages import .*\bsay\b", source) else "messages.say"
        found += [
            (f"{path}:{node.lineno}", codes(node.args[0]), {keyword.arg for keyword in node.keywords})
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.Call) and ast.unparse(node.func) == name
        ]
    return found


def codes(node):
    if isinstance(node, ast.IfExp):
        return codes(node.body) + codes(node.orelse)
    if isinstance(node, ast.JoinedStr):  # A family of codes, such as f"category.{name}".
        pattern = "".join(re.escape(p.value) if isinstance(p, ast.Constant) else ".+" for p in node.values)
        return [code for code in ENGLISH if re.fullmatch(pattern, code)] or [pattern]
    return [node.value]


def test_both_languages_have_the_same_codes_and_placeholders():
    assert {code: placeholders(text) for code, text in CHINESE.items()} == {
        code: placeholders(text) for code, text in ENGLISH.items()
    }


def test_every_code_in_the_source_exists_and_is_given_exactly_its_arguments(calls):
    wrong = [
        (place, code)
        for place, named, given in calls
        for code in named
        if code not in ENGLISH or placeholders(ENGLISH[code]) != given
    ]
    assert wrong == []


def test_no_code_is_unused(calls):
    assert set(ENGLISH) - {code for _, named, _ in calls for code in named} == set()


def test_every_gate_feature_cue_and_category_has_a_wording():
    fits = json.loads((PACKAGE / "recall" / "gate_weights.json").read_bytes())
    features = {
        re.sub(r"\W+", "_", name)
        for fit in fits.values()
        for name in fit["features"] | fit["talk"]["features"]
    }
    cues = tomllib.loads((PACKAGE / "memories" / "category_cues.toml").read_text("utf-8"))
    named = {f"feature.{name}" for name in features} | {f"category_name.{name}" for name in Category}
    named |= {f"cue.{name}" for category in cues.values() for name in category["patterns"]}
    named |= {"lacking." + re.sub(r"\W+", "_", name) for name in WORTH_MISSING}
    families = ("feature.", "lacking.", "cue.", "category_name.")
    assert {code for code in ENGLISH if code.startswith(families)} == named


@pytest.fixture
def nested(monkeypatch):
    wordings = {
        "en": {"outer": "Cannot read {path}: {causes:; }.", "inner": "over {limit:,}"},
        "zh": {"outer": "无法读取 {path}：{causes:；}。", "inner": "超过 {limit:,}"},
    }
    monkeypatch.setattr(messages, "_section", lambda language, _: wordings[language])
    return say("a.outer", path=Path("{x}.md"), causes=[ValueError(say("a.inner", limit=1000)), "EIO"])


def test_a_message_is_english_text_that_can_be_worded_in_chinese(nested):
    assert nested == "Cannot read {x}.md: over 1,000; EIO."
    assert worded(nested, "zh") == "无法读取 {x}.md：超过 1,000；EIO。"


def test_a_message_survives_being_stored_copied_and_pickled(nested):
    stored = from_data(json.loads(json.dumps(to_data(nested))))
    for again in (stored, copy.deepcopy(nested), pickle.loads(pickle.dumps(nested))):
        assert (again, worded(again, "zh")) == (nested, worded(nested, "zh"))


def test_stored_english_and_a_code_that_has_gone_are_shown_as_they_were_stored():
    gone = {"code": "search.gone", "arguments": {}, "text": "as it was"}
    assert worded(from_data(["the text has tea", gone]), "zh") == ["the text has tea", "as it was"]


def test_an_error_has_its_messages_code_and_arguments(nested):
    error = InputError(nested)
    assert (str(error), error.code, error.arguments["path"]) == (nested, "a.outer", "{x}.md")


def test_a_message_is_encoded_and_shown_as_any_string_is(nested):
    text = str(nested)
    assert msgspec.json.encode([nested]) == msgspec.json.encode([text])
    assert msgspec.to_builtins(worded([nested], "en")) == [text]
    assert (json.dumps(nested), repr(nested), hash(nested)) == (json.dumps(text), repr(text), hash(text))
