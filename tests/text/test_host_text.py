import pytest

from memloft.text.host_text import without_host_text


@pytest.mark.parametrize("said", ["Use port 8080.", "端口用 8080。"])
@pytest.mark.parametrize(
    "layout",
    [
        "<system-reminder>\nThe todo list is empty.\n</system-reminder>\n{}",
        "{} <system-reminder>Be brief.</system-reminder>",
        "{}\n<system-reminder>\nThis was cut off",
        "<ide_opened_file>a.py</ide_opened_file><ide_selection>```x</ide_selection>{}",
        "<command-name>/plan</command-name>\n<command-args>{}</command-args>",
        "<environment_context>\n<cwd>/a</cwd>\n</environment_context>\n<user_query>\n{}\n</user_query>",
        "<think>Perhaps 80?\n```\nno</think>{}",
        "<thinking>也许是 80</thinking>\n\n{}",
        "Perhaps 80, or <b>81</b>.\n</think>\n\n{}",
        "也许是 80。</think>{}",
    ],
)
def test_only_what_was_said_is_left(layout, said):
    assert without_host_text(layout.format(said)) == said


def test_reasoning_that_was_cut_off_leaves_nothing():
    assert without_host_text("<think>\nPerhaps 80, or") == ""


@pytest.mark.parametrize(
    "text",
    [
        " <div><p>Hello</p></div>\n",
        "Fix this:\n<prompt>\n<think>step by step</think>\n<system-reminder>a</system-reminder>\n</prompt>",
        "```xml\n<system-reminder>a</system-reminder>\n</think>\n```",
        "Strip `<think>a</think>` and `</think>` from replies",
        "Why does </think> show up, with no <think> before it?",
        "<think> tags leak into the output",
        "把<think>和</think>之间的内容去掉",
        "Leave out <system-reminder>…</system-reminder> too",
        "Our schema has\n<reasoning>why</reasoning>",
    ],
)
def test_pasted_markup_code_and_talk_of_tags_stay(text):
    assert without_host_text(text) == text
