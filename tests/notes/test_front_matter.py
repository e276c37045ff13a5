import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft.notes.front_matter import MAX_NAMES
from memloft.notes.note import level_of_name, parse_note
from memloft.settings.levels import Level

BOMB = (
    "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)) + "tags: *a59"
)


def note(properties, name="n.md"):
    return parse_note(f"---\n{properties}\n---\nThe body.\n", name, 600)


@pytest.mark.parametrize(
    ("properties", "title"),
    [
        ("title: Trip", "Trip"),
        ("Title: '旅行: 京都'", "旅行: 京都"),
        ("title: 1.10", "1.10"),
        ("title: 2024-02-30", "2024-02-30"),
        ("title: Trip: Kyoto", "Trip: Kyoto"),
        ("標題：京都", "京都"),
        ("title:", "n"),
    ],
)
def test_the_title_is_read_as_written_or_is_the_file_name(properties, title):
    assert note(properties).title == title


@pytest.mark.parametrize(
    "properties",
    [
        "tags: [work, 旅行]",
        "tags:\n  - work\n  - 旅行\n  -",
        "tags:\n\t- work\n\t- 旅行",
        "Tags: work, 旅行",
        "TAG: work 旅行",
        "tags: work，旅行",
        "tags: #work #旅行",
        "tags: [#work, #旅行]",
        "tags: ['#work', 旅行, Work]",
        "tags: [work, 旅行",
        "标签: work、旅行",
    ],
)
def test_tags_are_read_as_people_write_them(properties):
    assert note(properties).tags == ("work", "旅行")


@pytest.mark.parametrize(
    "properties", ["aliases: [New York, 纽约]", "Alias: New York, 纽约", "aliases:\n- New York\n- 纽约"]
)
def test_aliases_keep_their_spaces(properties):
    assert note(properties).aliases == ("New York", "纽约")


def test_inline_tags_count_but_code_links_numbers_and_colours_do_not():
    text = "# Head\n#todo/soon 好。#待办 a.com/#part #12 #ff8800 `a #b`\n```c\n#include <a>\n```\n#last"
    assert parse_note(text, "n.md", 600).tags == ("todo/soon", "待办", "last")


def test_the_number_of_names_is_bounded():
    assert len(note("tags: " + " ".join(f"t{n}" for n in range(500))).tags) == MAX_NAMES


def test_other_properties_are_searchable_but_dates_and_switches_are_not():
    parsed = note(
        "date created: 2024-01-02\nsummary: Why we left\ndraft: true\ntags:\n  - a\nwith:\n  - Ann\nn: 3"
    )
    assert [(chunk.line, chunk.text) for chunk in parsed.chunks] == [
        (3, "summary: Why we left"),
        (7, "with:\n  - Ann\nn: 3"),
        (11, "The body."),
    ]


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("public.md", Level.PUBLIC),
        ("x.public.md", Level.PUBLIC),
        ("Personal.MD", Level.PERSONAL),
        ("a/日记.SECRET.markdown", Level.SECRET),
        *(
            (name, None)
            for name in ("non-public.md", "republic.md", "not public.md", "public.md.md", "public/a.md")
        ),
    ],
)
def test_only_the_exact_name_gives_a_level(name, level):
    assert level_of_name(name) is level


@pytest.mark.parametrize(
    ("properties", "level"),
    [
        ("visibility: public", Level.PUBLIC),
        ("visibility:\xa0public", Level.PUBLIC),
        ("Level: 'Public' # not secret", Level.PUBLIC),
        ("visibility:\n  - 公開", Level.PUBLIC),
        ("{visibility: public, title: x}", Level.PUBLIC),
        ("visibility: private", Level.PERSONAL),
        ("level: 不公开", Level.PERSONAL),
        ("visibility: pubilc", Level.PERSONAL),
        ("visibility: not public", Level.PERSONAL),
        ("LEVEL: 機密", Level.SECRET),
        ("visibility: secret\nvisibility: public", Level.SECRET),
        ("visibility: public\nlevel: secret", Level.SECRET),
        ("visibility: [public, secret]", Level.SECRET),
        ("x: &x secret\nlevel: *x", Level.SECRET),
        ("meta:\n  visibility: secret", Level.SECRET),
        ("meta:\n  visibility: public", None),
        ("quote: |\n  visibility: public", None),
        ("level: beginner", None),
        ("title: A secret garden", None),
        ("visibility:", None),
    ],
)
def test_front_matter_states_a_level(properties, level):
    assert note(properties).level is level


def test_the_stricter_of_name_and_front_matter_wins():
    assert note("visibility: secret", "public.md").level is Level.SECRET
    assert note("visibility: public", "secret.md").level is Level.SECRET
    assert note("visibility: secrte", "public.md").level is Level.PERSONAL


@pytest.mark.parametrize(
    "head",
    [
        "---\ntitle: [oops\nvisibility: secret\n---",
        "---\ntitle: 'oops\nvisibility:\n\t- secret\n---",
        "---\nvisibility:secret\n---",
        "---\nvisibility：机密\n---",
        "---\nvisibility secret\n---",
        "---\nvisibility: #secret\n---",
        "---\nvisibility: secret",
        "\n\n--- \nvisibility: secret\n...",
        "--\nvisibility: secret\n--",
        "visibility: secret\n---",
        "# Title\n---\nvisibility: secret\n---",
        "---\ntitle: a\n---\n\n---\nvisibility: secret\n---",
        '+++\nvisibility = "secret"\n+++',
    ],
)
def test_broken_front_matter_that_says_secret_is_secret_and_keeps_the_text(head):
    parsed = parse_note(f"{head}\n\nThe body.", "public.md", 600)
    assert parsed.level is Level.SECRET
    assert (parsed.chunks[-1].line, parsed.chunks[-1].text) == (head.count("\n") + 3, "The body.")


@pytest.mark.parametrize(
    "text", ["---\na: [\nvisibility: public\n---\n", "---\nvisibility: public\n", "visibility: public"]
)
def test_broken_front_matter_never_publishes(text):
    assert parse_note(text, "n.md", 600).level is None


def test_text_between_two_rules_is_not_front_matter():
    assert [chunk.text for chunk in parse_note("---\nA thought.\n\n---\nMore.", "n.md", 600).chunks] == [
        "A thought.",
        "More.",
    ]


@pytest.mark.parametrize(
    "excess",
    [
        BOMB,
        "tags: &a [*a]",
        "a: " + "[" * 20_000 + "]" * 20_000,
        "a:\n" + "- " * 20_000 + "x",
        "a: " + "x" * 70_000,
    ],
    ids=["alias bomb", "cycle", "deep flow", "deep block", "long"],
)
def test_yaml_past_a_limit_is_read_as_broken(excess):
    assert note(f"visibility: public\n{excess}").level is None
    parsed = note(f"title: T\n{excess}\nvisibility: secret")
    assert (parsed.title, parsed.level, parsed.chunks[-1].text) == ("T", Level.SECRET, "The body.")


JUNK = st.lists(
    st.sampled_from(
        [
            *"\n\n\t :,[]{}'\"#|>?!\0\x85\ufeff",
            "- ",
            ": ",
            "&a ",
            "*a",
            "tags",
            "title",
            "level",
            "public",
            "中",
        ]
    )
).map("".join)


@settings(max_examples=400)
@given(JUNK, JUNK)
def test_nothing_around_a_secret_line_lowers_the_level_or_loses_the_body(before, after):
    parsed = note(f"{before}\nvisibility: secret\n{after}", "public.md")
    assert parsed.level is Level.SECRET
    assert "The body." in parsed.chunks[-1].text
