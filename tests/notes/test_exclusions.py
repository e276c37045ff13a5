import pytest

from memloft.notes.exclusions import exclusion_test


@pytest.mark.parametrize(
    ("glob", "left_out", "kept"),
    [
        ("archive/**", "archive/2020/a.md", "work/archive/a.md"),
        ("./archive", "archive/a.md", "work/archive/a.md"),
        ("/archive", "archive/a.md", "work/archive/a.md"),
        ("templates", "work/Templates/a.md", "my-templates/a.md"),
        ("templates/", "work/templates/a.md", "templates.md"),
        ("*.excalidraw.md", "art/plan.excalidraw.md", "art/plan.md"),
        ("work/*.md", "work/a.md", "work/old/a.md"),
        ("**/node_modules/**", "node_modules/a.md", "node_modules.md"),
        ("work\\old\\**", "work/old/a.md", "work/a.md"),
        ("[draft] ?.md", "[draft] ?.md", "d a.md"),
        ("~draft.md", "~draft.md", "draft.md"),
        ("/data/memory/private/**", "private/a.md", "a.md"),
        ("./memory/private/**", "private/a.md", "a.md"),
        ("data/memory/private", "private/a.md", "a.md"),
        ("memory/**", "memory/a.md", "a.md"),
        ("memory", "old/memory/a.md", "a.md"),
    ],
)
def test_globs_as_people_write_them(glob, left_out, kept):
    is_excluded = exclusion_test("/data/memory", [glob])
    assert is_excluded(left_out)
    assert not is_excluded(kept)


@pytest.mark.parametrize("globs", [[], [""], [" "], ["/"]])
def test_an_empty_glob_excludes_nothing(globs):
    assert not exclusion_test("/data/memory", globs)("a.md")


def test_a_glob_may_reach_the_folder_through_a_link_or_the_home_folder(vault, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(vault)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    is_excluded = exclusion_test(str(vault), ["~/link/private/**"])
    assert is_excluded("private/a.md")
    assert not is_excluded("a.md")
