import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft.errors import InputError
from memloft.notes.chunk import MAX_HEADING_CHARS, chunk_markdown
from memloft.notes.note import MAX_NOTE_LINES, Chunk, parse_note
from memloft.notes.read import SkippedNote


def chunks(text, max_chars=600):
    return [(chunk.line, chunk.heading, chunk.text) for chunk in parse_note(text, "n.md", max_chars).chunks]


def texts(text, max_chars=600):
    return [text for _, _, text in chunks(text, max_chars)]


def test_each_paragraph_has_its_line_and_heading_trail():
    note = "Intro.\n\n# Home\n\n## Network\nThe router is upstairs.\n\nIt hums.\n\n"
    note += "## 厨房 ##\n\n烤箱坏了。\n\nWork\n====\nBusy."
    assert chunks(note) == [
        (1, "", "Intro."),
        (6, "Home > Network", "The router is upstairs."),
        (8, "Home > Network", "It hums."),
        (12, "Home > 厨房", "烤箱坏了。"),
        (16, "Work", "Busy."),
    ]


def test_lines_count_the_front_matter():
    assert chunks("---\ntitle: T\n---\n\nText.") == [(5, "", "Text.")]


def test_list_items_that_state_facts_stand_alone_with_their_children():
    note = (
        "- Tom is allergic to peanuts\n  - even traces\n- 我对花生过敏\n1. The car is due in May\nor June\n"
    )
    assert chunks(note) == [
        (1, "", "- Tom is allergic to peanuts\n  - even traces"),
        (3, "", "- 我对花生过敏"),
        (4, "", "1. The car is due in May\nor June"),
    ]


def test_bare_entries_stay_together():
    note = "- milk\n- [ ] brown eggs\n- 酱油\n- [[A page with a long name]]"
    assert texts(note) == [note]


@pytest.mark.parametrize(
    "note",
    [
        "Never feed the dog:\n\n- grapes of any kind\n- chocolate, even a little",
        "**出门要带：**\n\n- 护照和身份证原件\n- 充电器和转换插头",
        "**Packing**\n\n- a warm coat for the evenings",
        "Restart it like this.\n\n```sh\n# not a heading\n\nsystemctl restart app\n```",
        "- List the files:\n\n`ls -l`",
        "The servers:\n| name | port |\n|---|---|\n| db | 5432 |",
    ],
)
def test_a_lead_in_stays_with_what_it_introduces(note):
    assert texts(f"Before.\n\n{note}\n\nAfter.") == ["Before.", note, "After."]


def test_each_command_keeps_its_own_description():
    assert texts("- 列出文件：\n\n`ls`\n\n- 显示路径：\n\n`pwd`") == [
        "- 列出文件：\n\n`ls`",
        "- 显示路径：\n\n`pwd`",
    ]


def test_later_items_of_a_long_list_carry_the_lead_in_in_their_trail():
    note = "# Dog\nNever feed:\n- grapes of any kind\n- chocolate, even a little\n- onions, raw or cooked"
    assert chunks(note, 50) == [
        (2, "Dog", "Never feed:\n- grapes of any kind"),
        (4, "Dog > Never feed", "- chocolate, even a little"),
        (5, "Dog > Never feed", "- onions, raw or cooked"),
    ]


@pytest.mark.parametrize(
    "sentence", ["Dr. Wu measured 3.{} metres, then left. ", "第{}次测量之后，他离开了。"]
)
def test_a_long_paragraph_is_cut_at_sentence_ends(sentence):
    pieces = texts("".join(sentence.format(number) for number in range(100)), 200)
    assert len(pieces) > 5
    assert all(piece.startswith(sentence[0]) and piece.endswith(("left.", "了。")) for piece in pieces)


def test_a_hard_wrapped_paragraph_is_cut_at_sentence_ends_not_line_ends():
    pieces = texts("".join(f"Sentence {number} runs\nover two lines. " for number in range(50)), 200)
    assert all(piece.endswith("lines.") for piece in pieces)


def test_long_code_is_cut_between_functions():
    code = "\n\n".join(f"def f{number}():\n    a = 1\n\n    return a" for number in range(30))
    pieces = texts(f"Helpers:\n```python\n{code}\n```", 150)
    assert pieces[0].startswith("Helpers:\n```python\ndef f0")
    assert all(piece.startswith("def ") for piece in pieces[1:])
    assert pieces[-1].endswith("return a\n```")


def test_a_long_table_is_cut_between_rows_that_keep_their_column_names():
    rows = [f"| host{number} | {8000 + number} |" for number in range(40)]
    first, *later = chunks("# Hosts\n| name | port |\n| --- | --- |\n" + "\n".join(rows), 120)
    assert first[2].startswith("| name | port |\n| --- | --- |\n| host0 ")
    assert {heading for _, heading, _ in later} == {"Hosts > name | port"}
    assert [row for _, _, text in (first, *later) for row in text.split("\n")][2:] == rows


@pytest.mark.parametrize("above", ["> a quote", "two lines\nof text", "| a |\n|---|\n| b |"])
def test_a_rule_under_a_block_does_not_make_it_a_heading(above):
    assert chunks(f"{above}\n---\nAfter.")[-1][1:] == ("", "After.")


def test_a_heading_with_nothing_under_it_is_a_chunk():
    assert chunks("# Plans\n## Kyoto\n## Oslo\n") == [
        (2, "Plans > Kyoto", "## Kyoto"),
        (3, "Plans > Oslo", "## Oslo"),
    ]


def test_a_very_long_heading_is_clipped_in_trails_and_kept_as_text():
    heading = "# " + "word " * 50 + "last"
    whole, below = chunks(heading + "\n\nText.")
    assert whole[2] == heading
    assert len(below[1]) <= MAX_HEADING_CHARS + 1


@pytest.mark.parametrize("note", ["", " \n\n", "---\ntitle: T\n---\n", "- \n\n***\n"])
def test_an_empty_note_has_one_empty_chunk(note):
    assert parse_note(note, "n.md", 600).chunks == (Chunk(1, "", ""),)


@pytest.mark.parametrize("opening", ["> " * 5000, "- " * 5000, "[" * 10_000])
def test_no_depth_of_nesting_loses_text(opening):
    found = texts(f"{opening}deep\n\n# Next\n\nAfter.")
    assert "deep" in found[-2]
    assert found[-1] == "After."


def test_limits_are_refused_by_name():
    with pytest.raises(SkippedNote, match="200,000 lines"):
        chunks("a\n" * (MAX_NOTE_LINES + 1))
    with pytest.raises(InputError, match="at least 20"):
        chunks("text", 0)


@pytest.mark.parametrize(
    "unit",
    [
        "Paragraph {} is short.\n\n",
        "- Item {} states a fact\n",
        "- e{}\n",
        "Sentence {} is one of many. ",
        "    x = {}\n",
    ],
)
def test_an_insertion_changes_only_the_chunks_beside_it(unit):
    units = [unit.format(number) for number in range(400)]
    before = set(texts("".join(units), 200))
    for place in range(0, 400, 20):
        after = set(texts("".join([*units[:place], unit.format("new"), *units[place:]]), 200))
        assert 1 <= len(after - before) <= 4


FRAGMENTS = [
    *[
        "\n",
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "- ",
        "1. ",
        "> ",
        "# ",
        "## ",
        "```",
        "---",
        "===",
        "|",
        "|-|",
        "<div>",
    ],
    *[":", ". ", "。", "word", "中文", "x" * 45, "[a]: b", " " * 50, "\u2028", "\u3000", "\0"],
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join), st.sampled_from([20, 50, 600]))
def test_chunks_fit_stand_at_their_line_and_lose_no_word(note, max_chars):
    lines = note.split("\n")
    found = chunk_markdown(note, max_chars)
    assert [chunk.line for chunk in found] == sorted(chunk.line for chunk in found)
    for chunk in found:
        assert 0 < len(chunk.text) <= max_chars
        assert 0 <= "\n".join(lines[chunk.line - 1 :]).find(chunk.text) < len(lines[chunk.line - 1])
    for letter in "wx中b":
        assert sum((chunk.heading + chunk.text).count(letter) for chunk in found) >= note.count(letter)
        assert sum(chunk.text.count(letter) for chunk in found) <= note.count(letter)


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_wide_space_after_a_marker_still_makes_a_heading_or_an_item(space):
    note = f"#{space}健康\n-{space}我对花生过敏\n-{space}每天早上吃药"
    assert chunks(note) == [(2, "健康", f"-{space}我对花生过敏"), (3, "健康", f"-{space}每天早上吃药")]


@pytest.mark.parametrize("unit", ["x", "some words ", "一句话。"])
def test_one_enormous_line_is_cut_to_size_with_nothing_lost(unit):
    note = unit * (120_000 // len(unit))
    pieces = texts(note)
    assert max(map(len, pieces)) <= 600
    assert "".join(pieces).replace(" ", "") == note.replace(" ", "")
