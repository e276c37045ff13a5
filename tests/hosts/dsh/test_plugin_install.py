"""`memloft plugin install` and `uninstall` on a profile's files, and what doctor is told of them."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import MemloftError
from memloft.doors.cli import main
from memloft.hosts.dsh import bundle
from memloft.hosts.dsh.install import install_plugin, plugin_findings, uninstall_plugin
from support.outside import write

REPOSITORY = Path(__file__).parents[3]
STOCK = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"]


def make_profile(name, bundles=STOCK, **fields):
    folder = Path(os.environ["DSH_HOME"], "profiles", name)
    manifest = {"name": name, "dependencies": {}, "dsh": {"profile": {"bundles": bundles}}, **fields}
    write(folder, "package.json", json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
    write(folder, "cordis.patch.yml", "# Mine.\n- id: other\n  disabled: !!js 1 + 1\n")
    return folder


def added_by_dsh(name):
    folder = make_profile(name, [*STOCK, "dsh-memloft"], dependencies={"dsh-memloft": "file:/src/memloft"})
    for path, content in bundle.shipped_files().items():
        write(copy_in(folder), path, content.decode(errors="replace"))
    return folder


def copy_in(profile):
    return profile / "node_modules" / "dsh-memloft"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def edit_json(path, change):
    value = json.loads(path.read_bytes())
    change(value)
    path.write_text(json.dumps(value))


def plugin(*arguments, code=0):
    result = CliRunner().invoke(main, ["plugin", *arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture
def web():
    return make_profile("web")


def test_the_bundle_is_copied_listed_and_pointed_at_this_engine(web):
    said = json.loads(plugin("install", "--profile", "web", "--json").stdout)
    assert said == {"outcome": "installed", "profile": "web", "folder": str(copy_in(web))}
    manifest = json.loads((web / "package.json").read_bytes())
    assert manifest["dsh"]["profile"]["bundles"] == [*STOCK, "dsh-memloft"]
    exported = json.loads((copy_in(web) / "package.json").read_bytes())["exports"].values()
    for name in [*exported, "cordis.patch.yml", "plugin/engine/locate.js"]:
        copied = copy_in(web) / name
        assert copied.read_bytes() == (REPOSITORY / name).read_bytes()
        assert not copied.samefile(REPOSITORY / name)
    assert json.loads((copy_in(web) / "engine.json").read_bytes())["command"][0] == sys.executable
    assert plugin_findings() == []


def test_installing_again_repairs_the_copy_and_otherwise_changes_nothing(web):
    plugin("install", "--profile", "web")
    installed = contents(web)
    assert "already" in plugin("install", "--profile", "web").stdout
    write(copy_in(web), "plugin/index.js", "an older version")
    write(copy_in(web), "plugin/retired.js", "")
    write(web, "node_modules/.dsh-memloft.new/plugin/half.js", "left by a killed install")
    assert "Updated" in plugin("install", "--profile", "web").stdout
    assert contents(web) == installed


def test_uninstalling_leaves_the_profile_as_it_was_and_keeps_the_store(web, tmp_path):
    write(web, "node_modules/another-plugin/index.js", "")
    write(tmp_path, "dsh-home/storages/memloft/memloft.db", "the store")
    before = contents(tmp_path)
    plugin("install", "--profile", "web")
    assert "Removed" in plugin("uninstall", "--profile", "web").stdout
    assert "does not have" in plugin("uninstall", "--profile", "web").stdout
    assert contents(tmp_path) == before


def test_the_reserve_stands_in_for_a_pruned_copy_and_goes_with_the_last_profile(web):
    make_profile("headless")
    before = contents(web.parent)
    for name in ("web", "headless"):
        install_plugin(name)
    shutil.rmtree(web / "node_modules")
    uninstall_plugin("headless")
    assert plugin_findings() == []
    shutil.rmtree(copy_in(web.parent))
    assert "missing" in plugin_findings()[0][0]
    assert install_plugin("web").outcome == "updated"
    uninstall_plugin("web")
    assert contents(web.parent) == before


@settings(max_examples=25)
@given(st.dictionaries(st.text().map("x".__add__), st.text() | st.integers() | st.lists(st.none())))
def test_a_manifests_other_fields_come_back_byte_for_byte(fields):
    profile = make_profile("web", **fields)
    before = contents(profile)
    install_plugin("web")
    uninstall_plugin("web")
    assert contents(profile) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_linked_private_manifest_saved_on_windows_stays_linked_and_private(web, tmp_path, encoding):
    real = tmp_path / "dotfiles.json"
    real.write_text((web / "package.json").read_text().replace('"web"', '"网页"'), encoding, newline="\r\n")
    real.chmod(0o600)
    (web / "package.json").unlink()
    (web / "package.json").symlink_to(real)
    install_plugin("web")
    assert (web / "package.json").is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert "网页" in real.read_text("utf-8") and "dsh-memloft" in real.read_text("utf-8")


@pytest.mark.parametrize("change", [install_plugin, uninstall_plugin])
def test_a_linked_checkout_is_unlinked_and_never_written_to(web, tmp_path, change):
    checkout = write(tmp_path, "checkout/plugin/index.js", "work in progress").parents[1]
    before = contents(checkout)
    copy_in(web).parent.mkdir()
    copy_in(web).symlink_to(checkout)
    change("web")
    assert not copy_in(web).is_symlink() and contents(checkout) == before


@pytest.mark.parametrize(
    ("name", "advice"),
    [("headless", "--dump-config"), ("desktop", "desktop app"), ("wbe", "It has: web"), ("../web", "web")],
)
def test_a_profile_that_does_not_exist_is_not_made(web, tmp_path, name, advice):
    before = contents(tmp_path)
    for action in ("install", "uninstall"):
        assert advice in plugin(action, "--profile", name, code=2).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("text", ["{", "[]", "{}", '{"dsh": {"profile": {"bundles": "all"}}}'])
def test_a_damaged_manifest_is_named_and_left_alone(web, text):
    write(web, "package.json", text)
    before = contents(web)
    assert str(web / "package.json") in plugin("install", "--profile", "web", code=1).stderr
    assert contents(web) == before


def test_a_copy_that_pnpm_keeps_is_left_to_dsh():
    profile = added_by_dsh("web")
    before = contents(profile)
    for action in ("install", "uninstall"):
        assert "dsh plugin --profile web remove" in plugin(action, "--profile", "web", code=2).stderr
    assert contents(profile) == before


def test_a_profile_that_dsh_is_changing_is_left_alone(web):
    write(web, "package.json.lock", f"{os.getpid()}\n")
    before = contents(web)
    assert "Another program" in plugin("install", "--profile", "web", code=1).stderr
    assert contents(web) == before


@pytest.mark.parametrize(("step", "failing_call"), [("write_bytes", 3), ("rename", 1), ("rename", 2)])
def test_a_failed_update_leaves_the_earlier_copy(web, monkeypatch, step, failing_call):
    install_plugin("web")
    write(copy_in(web), "plugin/index.js", "an older version")
    before, real, calls = contents(web), getattr(Path, step), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == failing_call:
            raise OSError("No space left on device")
        return real(*arguments)

    monkeypatch.setattr(Path, step, failing)
    assert "No space" in plugin("install", "--profile", "web", code=1).stderr
    assert contents(web) == before


def test_a_home_that_dsh_will_not_use_is_pointed_out(web, home):
    assert f"home: {home}" in plugin("install", "--profile", "web", "--home", str(home)).stderr


def test_the_plugins_own_environment_copies_the_bundle_it_was_built_from(web, tmp_path, monkeypatch):
    source = added_by_dsh("sdk")
    monkeypatch.setattr(bundle, "_PACKAGE_FOLDER", tmp_path / "site-packages" / "memloft")
    install_plugin("web")
    assert bundle.files_of(copy_in(web)) == bundle.files_of(copy_in(source))
    uninstall_plugin("web")
    edit_json(copy_in(source) / "package.json", lambda manifest: manifest.update(version="9.0.0"))
    with pytest.raises(MemloftError, match="without the plugin's files"):
        install_plugin("web")


def test_nothing_is_found_without_dsh_without_the_plugin_or_when_all_is_well():
    assert plugin_findings() == []
    make_profile("web", [*STOCK, "dsh-memory"])
    write(make_profile("broken"), "package.json", "{")
    assert plugin_findings() == []
    added_by_dsh("sdk")
    assert plugin_findings() == []


DAMAGE = {
    "missing or damaged": lambda profile: (copy_in(profile) / "plugin/index.js").unlink(),
    "not among the bundles": lambda profile: edit_json(
        profile / "package.json", lambda manifest: manifest["dsh"]["profile"]["bundles"].pop()
    ),
    "version 0.0.1": lambda profile: edit_json(
        copy_in(profile) / "package.json", lambda manifest: manifest.update(version="0.0.1")
    ),
}
DAMAGE_TO_OUR_COPY = {
    "is gone": lambda profile: write(copy_in(profile), "engine.json", '{"command": ["/gone/python"]}'),
    "no record": lambda profile: write(copy_in(profile), "engine.json", "{"),
    "differ": lambda profile: write(copy_in(profile), "plugin/tools.js", ""),
}


@pytest.mark.parametrize("words", [*DAMAGE, *DAMAGE_TO_OUR_COPY])
def test_damage_is_found_and_the_advice_repairs_it(web, words):
    install_plugin("web")
    (DAMAGE | DAMAGE_TO_OUR_COPY)[words](web)
    [(problem, next_step)] = plugin_findings()
    assert words in problem and "memloft plugin install --profile web" in next_step
    install_plugin("web")
    assert plugin_findings() == []


@pytest.mark.parametrize("words", DAMAGE)
def test_damage_to_what_dsh_added_is_sent_back_to_dsh(words):
    DAMAGE[words](added_by_dsh("web"))
    [(problem, next_step)] = plugin_findings()
    assert words in problem and "dsh plugin --profile web add file:/src/memloft" in next_step


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ("- insert:\n    - {id: memloft, name: dsh-memloft}", "a second time"),
        ("- {id: memloft, disabled: true}", "switches the plugin off"),
        ("- id: memloft\n config: [", "cannot be read"),
        ("- {id: memloft, config: {home: x, recall: {limt: 2}}}", "Did you mean recall.limit?"),
    ],
)
def test_a_mistake_in_the_shared_patch_file_is_found_once(web, patch, words):
    added_by_dsh("sdk")
    install_plugin("web")
    write(web.parents[1], "cordis.patch.yml", patch)
    [(problem, _)] = plugin_findings()
    assert words in problem


def test_a_later_layer_switches_the_plugin_on_again(web):
    install_plugin("web")
    write(web, "cordis.patch.yml", "- {id: memloft, disabled: true}")
    write(web.parents[1], "cordis.patch.yml", "- {id: memloft, disabled: false}")
    assert plugin_findings() == []


def test_installing_beside_a_plugin_with_the_same_tools_warns():
    make_profile("web", [*STOCK, "dsh-memory-search"])
    assert "remove dsh-memory-search" in plugin("install", "--profile", "web").stderr
