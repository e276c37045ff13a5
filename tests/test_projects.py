import os
import shutil
import subprocess

import pytest

from memloft.memories.project import Project, is_excluded, project_of


def git(folder, *arguments):
    settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
    options = [part for setting in settings for part in ("-c", setting)]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *options, *map(str, arguments)]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def repository(folder):
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def worktree(main, folder):
    git(main, "worktree", "add", "--detach", folder)
    return folder


def project_at(folder):
    return Project(key=str(folder.resolve()), name=folder.name)


@pytest.fixture
def app(tmp_path):
    return repository(tmp_path / "clients" / "app")


def test_subfolders_and_worktrees_are_one_project(app, tmp_path):
    other = worktree(app, tmp_path / "修复 branch")
    folders = [app, app / "src", app / ".git" / "refs", other, other / "not" / "there"]
    assert {project_of(str(folder)) for folder in folders} == {project_at(app)}


def test_two_folders_of_one_name_are_two_projects(app, tmp_path):
    first, second = project_of(str(app)), project_of(str(repository(tmp_path / "own" / "app")))
    assert first.name == second.name
    assert first.key != second.key


def test_worktrees_of_a_bare_repository_share_it(app, tmp_path):
    bare = tmp_path / "app.git"
    git(tmp_path, "clone", "--bare", app, bare)
    folders = [bare, worktree(bare, tmp_path / "one"), worktree(bare, tmp_path / "two")]
    assert {project_of(str(folder)) for folder in folders} == {project_at(bare)}
    assert is_excluded(str(tmp_path / "one"), ["app"])


def test_a_submodule_is_its_own_project_but_is_excluded_with_its_parent(app, tmp_path):
    git(app, "submodule", "add", repository(tmp_path / "library"), "vendor")
    other = worktree(app / "vendor", tmp_path / "vendor-fix")
    assert project_of(str(app / "vendor")) == project_of(str(other)) == project_at(app / "vendor")
    assert is_excluded(str(app / "vendor"), ["app"])
    assert not is_excluded(str(app), ["vendor"])


def test_a_worktree_keeps_its_project_when_the_main_tree_is_gone(app, tmp_path):
    other = worktree(app, tmp_path / "fix")
    shutil.rmtree(app)
    assert project_of(str(other)) == project_at(app)


def test_a_symlink_leads_to_the_same_project(app, tmp_path):
    (tmp_path / "link").symlink_to(app / "src")
    assert project_of(str(tmp_path / "link")) == project_at(app)


def test_missing_and_damaged_folders_are_their_own_project(tmp_path):
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / ".git").write_bytes(b"\xff\x00 not a pointer")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    for name in ("missing", "damaged", "loop", "nul\0", "x" * 5000):
        assert project_of(str(tmp_path / name)).name == name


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
