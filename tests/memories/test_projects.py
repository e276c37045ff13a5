import shutil
import unicodedata
from pathlib import Path

import pytest

from memloft import InputError
from memloft.memories.repository import is_excluded, normalised_remote, repository_around
from support import outside
from support.outside import git
from support.stores import everything_readable


def repository(folder):
    return Path(outside.repository(folder, committed=True))


def worktree(main, folder):
    git(main, "worktree", "add", "--detach", folder)
    return folder


def root_of(folder):
    found = repository_around(str(folder))
    return found and Path(found.folder)


def is_one_project(loft, first, change):
    """Whether a value saved in the first folder is replaced from the one that the change gives."""
    loft.save("The API port is 8080", cwd=str(first))
    return loft.save("The API port is 3000", cwd=str(change() or first)).outcome == "replaced"


@pytest.fixture
def app(tmp_path):
    return repository(tmp_path / "clients" / "app").resolve()


def test_subfolders_and_worktrees_are_one_project(app, tmp_path):
    other = worktree(app, tmp_path / "修复 branch")
    folders = [app, app / "src", app / ".git" / "refs", other, other / "not" / "there"]
    assert {root_of(folder) for folder in folders} == {app}


def test_two_folders_of_one_name_are_two_projects(loft, app, tmp_path):
    assert not is_one_project(loft, app, lambda: repository(tmp_path / "own" / "app"))
    with pytest.raises(InputError, match="Several projects"):
        loft.memories.list(project="app")
    assert [memory.text for memory in loft.memories.list(project=str(app / "src"))] == [
        "The API port is 8080"
    ]


@pytest.mark.parametrize("has_remote", [False, True])
def test_a_project_survives_a_move(loft, app, tmp_path, has_remote):
    if has_remote:
        git(app, "remote", "add", "origin", "git@git.example:team/app.git")
    assert is_one_project(loft, app, lambda: app.rename(tmp_path / "商店"))
    assert [memory.project for memory in loft.memories.list()] == ["商店"]


@pytest.mark.parametrize(
    ("remote", "is_the_same"),
    [(None, True), ("https://Git.example/Team/app", True), ("https://git.example/someone/fork.git", False)],
)
def test_a_second_clone_is_the_same_project_and_a_fork_is_not(loft, app, tmp_path, remote, is_the_same):
    git(app, "remote", "add", "origin", "git@git.example:team/app.git")
    git(tmp_path, "clone", app, "second")
    if remote:
        git(tmp_path / "second", "remote", "set-url", "origin", remote)
    assert is_one_project(loft, app, lambda: tmp_path / "second") is is_the_same


@pytest.mark.parametrize(
    "change",
    [
        ("commit", "--amend", "--allow-empty", "-m", "Reworded"),
        ("remote", "set-url", "origin", "https://other.example/app.git"),
        ("remote", "remove", "origin"),
        ("checkout", "--orphan", "pages"),
    ],
)
def test_a_project_survives_changes_to_its_repository(loft, app, change):
    git(app, "remote", "add", "origin", "git@git.example:team/app.git")
    assert is_one_project(loft, app, lambda: git(app, *change))


def test_gaining_a_first_commit_keeps_the_project(loft, alpha):
    assert is_one_project(loft, alpha, lambda: git(alpha, "commit", "--allow-empty", "-m", "Start"))


def test_another_repository_in_the_same_folder_is_another_project(loft, app, tmp_path):
    def replace():
        shutil.rmtree(app)
        repository(tmp_path / "other").rename(app)

    assert not is_one_project(loft, app, replace)


def test_two_projects_that_turn_out_to_be_clones_become_one(loft, alpha, beta):
    for folder, text in ((alpha, "We deploy on Fridays"), (beta, "Reviews need two approvals")):
        loft.save(text, cwd=folder)
        git(folder, "remote", "add", "origin", "https://git.example/team/app")
    loft.save("The API port is 8080", cwd=alpha)
    loft.save("Logs are kept for a week", cwd=beta)
    assert len(loft.memories.list(project=alpha)) == 4


@pytest.mark.parametrize(
    "url",
    [
        "git@git.example:team/app.git",
        "ssh://git@git.example:2222/team/app",
        "https://bot:hunter2X9@git.example/team/app.git/",
        "https://bot:hun/ter@2X9@git.example/Team/App?token=hunter2X9",
    ],
)
def test_a_remote_is_known_by_its_host_and_path_and_its_credentials_are_not_stored(loft, home, alpha, url):
    assert normalised_remote(url) == "git.example/team/app"
    git(alpha, "remote", "add", "upstream", url)
    loft.save("We deploy on Fridays", cwd=alpha)
    stored = everything_readable(home).lower()
    assert (b"git.example/team/app" in stored, b"ter2x9" in stored or b"ter@2x9" in stored) == (True, False)


@pytest.mark.parametrize(
    "url", ["/srv/git/app.git", "../app", "file:///srv/app", r"C:\code\app", "C:/code/app"]
)
def test_a_local_remote_identifies_nothing(url):
    assert normalised_remote(url) is None


def test_talk_outside_a_repository_belongs_to_all(loft, tmp_path):
    uid = loft.capture("We deploy on Fridays", session="a", role="user", cwd=str(tmp_path))
    assert loft.memories.show(uid).project is None


def test_save_and_edit_can_say_which_project(loft, alpha, beta):
    saved = loft.save("We deploy on Fridays", cwd=alpha, project=beta)
    assert (saved.project, loft.save("Reviews need two approvals", cwd=alpha, project="*").project) == (
        "beta",
        None,
    )
    assert [loft.memories.edit(saved.id, project=name).project for name in ("ALPHA", "*")] == ["alpha", None]
    with pytest.raises(InputError, match="gamma"):
        loft.save("Lunch is at noon", project="gamma")


def test_worktrees_of_a_bare_repository_share_it(app, tmp_path):
    bare = tmp_path.resolve() / "app.git"
    git(tmp_path, "clone", "--bare", app, bare)
    folders = [bare, worktree(bare, tmp_path / "one"), worktree(bare, tmp_path / "two")]
    assert {root_of(folder) for folder in folders} == {bare}
    assert is_excluded(str(tmp_path / "one"), ["app"])


def test_a_submodule_is_its_own_project_but_is_excluded_with_its_parent(app, tmp_path):
    git(app, "submodule", "add", repository(tmp_path / "library"), "vendor")
    other = worktree(app / "vendor", tmp_path / "vendor-fix")
    assert root_of(app / "vendor") == root_of(other) == app / "vendor"
    assert is_excluded(str(app / "vendor"), ["app"])
    assert not is_excluded(str(app), ["vendor"])


def test_a_worktree_keeps_its_project_when_the_main_tree_is_gone(app, tmp_path):
    other = worktree(app, tmp_path / "fix")
    shutil.rmtree(app)
    assert root_of(other) == app


def test_a_symlink_leads_to_the_same_project(app, tmp_path):
    (tmp_path / "link").symlink_to(app / "src")
    assert root_of(tmp_path / "link") == app


def test_missing_and_damaged_folders_are_no_project(tmp_path):
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / ".git").write_bytes(b"\xff\x00 not a pointer")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    for name in ("missing", "damaged", "loop", "nul\0", "x" * 5000):
        assert root_of(tmp_path / name) is None


@pytest.mark.parametrize("pattern", ["privé", "PRIVÉ", "priv*", "{}/PRIVÉ"])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_plain_folder_is_excluded_with_all_below_it_however_it_is_spelt(tmp_path, pattern, form):
    below = tmp_path / unicodedata.normalize(form, "Privé") / "sub" / "深"
    assert is_excluded(str(below), [pattern.format(tmp_path)])
    assert not is_excluded(str(tmp_path / "public"), [pattern.format(tmp_path)])


def test_a_second_clone_is_excluded_with_the_first(app, beta):
    for folder in (app, beta):
        git(folder, "remote", "add", "origin", "https://git.example/team/app")
    assert is_excluded(beta, ["app"])
    assert is_excluded(beta, [str(app)])


@pytest.mark.parametrize(
    "pattern",
    [
        "~/clients/app",
        "~/clients/",
        "~/fix",
        "app",
        "APP",
        "a*",
        "~/clients/*",
        "*/clients/**",
        "clients/app",
    ],
)
def test_a_pattern_covers_every_worktree_and_subfolder(app, tmp_path, monkeypatch, pattern):
    monkeypatch.setenv("HOME", str(tmp_path))
    other = worktree(app, tmp_path / "fix")
    assert all(is_excluded(str(folder), ["unrelated", pattern]) for folder in (app, app / "src", other))
    assert not is_excluded(str(repository(tmp_path / "clients-old" / "blog")), [pattern])


def test_excluding_a_subfolder_leaves_the_rest_of_the_repository(app):
    assert is_excluded(str(app / "src" / "deep"), [str(app / "src")])
    assert not is_excluded(str(app), [str(app / "src"), "", " "])


@pytest.mark.parametrize("original", [None, "https://git.example/team/starter"])
@pytest.mark.parametrize("talked_first", [False, True])
def test_a_clone_that_gets_its_own_remote_becomes_its_own_project(
    loft, app, tmp_path, original, talked_first
):
    if original:
        git(app, "remote", "add", "origin", original)
    loft.save("The API port is 7000", cwd=str(app))
    git(tmp_path, "clone", app, "商店")
    shop = str(tmp_path / "商店")
    if talked_first:
        loft.capture("We deploy on Fridays", session="a", role="user", cwd=shop)
    git(shop, "remote", "set-url", "origin", "https://git.example/team/shop")
    saved = loft.save("The API port is 1111", cwd=shop)
    assert (saved.outcome, saved.project) == ("created", "商店")
    assert [old.text for old in loft.save("The API port is 7001", cwd=str(app)).replaced] == [
        "The API port is 7000"
    ]


@pytest.mark.parametrize("text", ["The merger with Acme closes in May.", "并购五月完成。"])
@pytest.mark.parametrize("pattern", ["clients/app", "clients/*"])
@pytest.mark.parametrize("has_memories", [False, True])
def test_an_exclusion_by_folder_follows_a_move(loft, app, tmp_path, text, pattern, has_memories):
    if has_memories:
        loft.save("We deploy on Fridays", cwd=str(app))
    loft.config.set("memory.excludeProjects", [str(tmp_path / pattern)])
    if "*" in pattern and not has_memories:
        loft.capture(text, session="a", role="user", cwd=str(app))
    moved = str(app.rename(tmp_path / "app-2024"))
    assert loft.capture(text, session="b", role="user", cwd=moved) is None
    assert loft.capture(text, session="c", role="user", cwd=str(repository(tmp_path / "blog")))
    loft.config.unset("memory.excludeProjects")
    assert loft.capture(text, session="d", role="user", cwd=moved)
