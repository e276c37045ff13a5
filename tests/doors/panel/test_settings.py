import re
import threading
from pathlib import Path

import pytest

from doors.panel.pages import confirm, expect, expect_done, expect_failure, plant, press, serving, take_pulse
from memloft import Memloft
from memloft.api.models import Models
from memloft.api.notes import Notes
from memloft.doors.panel import desk
from support.inside import engine_of
from support.outside import write

PORT = "The staging database listens on port 6543."
QUESTION = "Which port does the staging database listen on?"


def texts(loft):
    return sorted(memory.text for memory in loft.memories.list(limit=1000))


def test_recording_is_paused_and_projects_are_excluded_by_keyboard(visit, loft, alpha):
    page = visit()
    page.get_by_role("button", name="Settings").press("Enter")
    switch = page.get_by_role("switch", name="Remember conversations")
    for state in (False, True):
        expect(switch).to_be_checked(checked=not state)
        switch.press("Space")
        expect(switch).to_be_checked(checked=state)
        assert loft.config.get("memory.capture") is state
    page.keyboard.press("Tab")
    page.keyboard.type("client-*\n")
    expect(page.get_by_role("dialog")).to_contain_text("matches no project")
    confirm(page, "Exclude")
    expect(page.locator(".tag")).to_contain_text("matches no known project")
    remove = page.get_by_role("button", name="Remove client-*")
    expect(remove).to_be_visible()
    assert loft.config.get("memory.excludeProjects") == ["client-*"]
    remove.press("Enter")
    expect(remove).to_be_hidden()
    assert loft.config.get("memory.excludeProjects") == []
    loft.save(PORT, cwd=alpha)
    page.keyboard.type("alp*\n")
    expect(page.locator(".tag")).to_have_text("alp*alpha")


def test_recall_is_tuned_tested_and_accounted_for(visit, loft):
    id = loft.save(PORT).id
    loft.recall(QUESTION, session="monday")
    page = visit("settings/recall")
    expect(page.locator(".past")).to_contain_text(re.compile("automatic.*6543.*staging"))

    page.get_by_label("Prompt to test").fill(QUESTION)
    press(page, "Test")
    [best] = loft.explain(QUESTION).candidates
    expect(page.locator(".candidate")).to_contain_text(
        re.compile("Given.*6543.*Score.*BM25.*Vector.*Coverage")
    )
    shown = [float(text.rstrip("%")) for text in page.locator(".figures dd").all_text_contents()]
    assert shown[:2] == pytest.approx([best.hit.score, best.bm25], abs=0.01)
    assert shown[3] == pytest.approx(100 * best.coverage, abs=1)
    expect(page.locator(".candidate li")).to_have_text(best.reasons)
    page.get_by_label("Prompt to test").fill("thanks")
    press(page, "Test")
    expect(page.locator(".verdict")).to_contain_text("It would stay silent")
    assert loft.memories.show(id).recalls == 1

    press(page, "Classic")
    expect(page.get_by_role("button", name="Classic")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("slider").focus()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page.locator("output")).to_have_text("0.65")
    page.get_by_role("switch").click()
    expect(page.get_by_role("switch")).not_to_be_checked()
    stored = [loft.config.get(f"recall.{key}") for key in ("mode", "eagerness", "enabled")]
    assert stored == ["classic", 0.65, False]

    press(page.locator(".past"), "Open")
    expect(page.locator(".list-view .detail .text")).to_have_text(PORT)


def test_the_model_shows_its_state_and_progress_and_can_be_changed(visit, loft):
    plant(loft, [PORT, "Answer briefly."])
    loft.config.set("model", "nobody/nothing")
    page = visit("settings/recall")
    expect(page.get_by_text("Not working")).to_be_visible()
    expect(page.locator(".problems")).to_contain_text("is not installed")
    press(page, "Use the built-in one")
    expect(page.locator(".progress")).to_have_text("0 / 2")
    assert loft.config.get("model") == ""
    loft.sync()
    expect(page.get_by_text("Ready", exact=True)).to_be_visible()

    # A file in place of the models' folder fails the installation before anything is downloaded.
    engine_of(loft).store.home.models.write_text("")
    press(page, "Use the multilingual one")
    confirm(page, "Use it")
    expect(page.locator(".banner.failed")).to_contain_text(re.compile("multilingual|extra"))
    page.reload()
    press(page.locator(".banner.failed"), "Dismiss")
    expect(page.locator(".banner.failed")).to_be_hidden()
    assert loft.config.get("model") == ""


def test_a_value_from_the_plugins_configuration_cannot_be_changed(context, home):
    with Memloft(home, settings={"memory.capture": False}) as loft, serving(loft) as url:
        page = context.new_page()
        page.goto(f"{url}#settings")
        expect(page.get_by_role("switch")).to_be_disabled()
        expect(page.get_by_text("Set in the plugin’s configuration")).to_be_visible()
        page.close()


def test_folders_are_added_and_removed_and_skipped_files_explained(visit, loft, vault):
    write(vault, "good.md", "Restart the database on Sundays.")
    (vault / "photo.md").write_bytes(bytes(range(256)) * 8)
    page = visit("settings/notes")
    box = page.get_by_label("Folder to add")
    for wrong, cause in [("notes", "whole path"), (f"{vault}-gone", "does not exist")]:
        box.fill(wrong)
        press(page, "Add")
        expect_failure(page, cause)
    box.fill(str(vault))
    press(page, "Add")
    expect(page.locator(".folder")).to_contain_text(f"{vault}Up to date1 file · 1 passage")
    page.get_by_text("1 skipped file").click()
    expect(page.locator(".skipped li")).to_have_text("photo.mdbinary, not text")
    assert loft.search("Sundays").hits

    press(page, "Remove")
    confirm(page, "Remove")
    expect_done(page, "Folder removed")
    assert loft.notes.list() == []


def test_a_backup_is_taken_verified_and_restored(visit, loft):
    plant(loft, [PORT])
    page = visit("settings/safety")
    expect(page.locator(".tiles")).to_contain_text("StoreWritablePending writes0")
    press(page, "Back up now")
    expect_done(page, "Backed up")
    expect(page.locator(".backups")).to_contain_text("1 memory · On request")
    press(page, "Verify")
    expect_done(page, "1 backup is sound")

    plant(loft, ["Added after the backup."])
    loft.config.set("memory.capture", False)
    press(page, "Restore")
    expect(page.get_by_role("dialog")).to_contain_text("Settings, folders of notes and blocks stay")
    confirm(page, "Restore")
    expect_done(page, "Restored. 1 newer memory was dropped")
    assert texts(loft) == [PORT]
    assert loft.config.get("memory.capture") is False

    file = Path(loft.backups.list()[-1].path)
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    engine_of(loft).failed_captures.add(1, OSError("the disk is full"))
    press(page, "Verify")
    expect_failure(page, "1 backup is damaged")
    expect(page.locator(".backups .pill")).to_have_text(["Sound", "Damaged"])
    expect(page.get_by_role("button", name="Restore")).to_have_count(1)
    expect(page.locator(".tiles")).to_contain_text("Pending writes1")


def test_an_export_in_several_pieces_is_imported_from_a_file_over_the_line_limit(
    visit, loft, tmp_path, monkeypatch
):
    monkeypatch.setattr(desk, "PIECE_BYTES", 301)  # which also cuts characters in two
    plant(loft, [PORT, "我对花生过敏。" * 50])
    page = visit("settings/safety")
    with page.expect_download() as markdown:
        press(page, "Markdown")
    assert markdown.value.suggested_filename.endswith(".md")
    assert "listens on port 6543" in markdown.value.path().read_text("utf-8")
    with page.expect_download() as lines:
        press(page, "JSON Lines")
    large = tmp_path / "large.jsonl"
    large.write_bytes((b" " * 1023 + b"\n") * 9000 + lines.value.path().read_bytes())

    with Memloft(tmp_path / "other") as other, serving(other) as url:
        second = page.context.new_page()
        second.goto(f"{url}#settings/safety")
        second.locator("input[type=file]").set_input_files(write(tmp_path, "bad.jsonl", "nonsense"))
        expect_failure(second, "line 1 is not JSON")
        second.locator("input[type=file]").set_input_files(loft.backups.create().path)
        expect_failure(second, "If it is a backup, restore it")
        with second.expect_file_chooser() as chooser:
            press(second, "Choose a file")
        chooser.value.set_files(large)
        expect_done(second, "Imported 2 memories")
        assert texts(other) == texts(loft)
        second.close()


def test_statistics_are_shown_and_clearing_asks_first(visit, loft):
    plant(loft, [PORT], pinned=True, category="environment", confidence=0.9, recalls=2)
    plant(loft, ["Answer briefly."], useless=3, useless_in_a_row=3)
    page = visit("settings/maintenance")
    expect(page.locator(".tiles dd")).to_have_text(["2", "2", "1", "1", "1", "1", "0", "0 / 3"])
    press(page, "Clear…")
    page.keyboard.press("Enter")  # the focus is on Cancel
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert len(texts(loft)) == 2
    press(page, "Clear…")
    confirm(page, "Clear")
    expect_done(page, "A safety backup was kept")
    assert texts(loft) == []
    assert [backup.reason for backup in loft.backups.list()] == ["clear"]

    press(page, "Clear…")
    confirm(page, "Clear")
    expect_done(page, "There was nothing to clear")


def test_the_engines_reasons_read_as_chinese(visit, loft):
    loft.save("测试库的端口是六五四三。")
    page = visit("settings/recall", "lang=zh")
    page.get_by_label("要测试的提问").fill("测试库的端口是多少？")
    press(page, "测试")
    expect(page.locator(".candidate")).to_contain_text("正文包含")
    assert set(re.findall("[A-Za-z]+", page.locator("body").inner_text())) == set()


def test_data_safety_speaks_chinese(visit, loft):
    plant(loft, [PORT])
    file = Path(loft.backups.create().path)
    file.write_bytes(file.read_bytes()[:9000])
    page = visit("settings/safety", "lang=zh")
    expect(page.locator(".backups")).to_contain_text("已损坏")
    page.locator("input[type=file]").set_input_files(file)
    expect_failure(page, "不是文本")
    shown = page.locator("body").inner_text().replace(str(file), "").replace(loft.status().home, "")
    assert not re.search("[a-z]+ [a-z]+ [a-z]+", shown)


def test_pinned_memories_are_not_passed_off_as_a_doubtful_recall(visit, loft):
    plant(loft, ["Answer briefly."], pinned=True)
    loft.recall("thanks", session="monday")
    page = visit("settings/recall")
    expect(page.locator(".past")).to_contain_text("the briefing only")
    expect(page.locator(".past")).not_to_contain_text("% sure")


def test_the_test_box_says_what_decided_each_row_and_follows_the_settings(visit, loft, alpha, beta):
    loft.save(PORT, cwd=alpha)
    loft.memories.block(loft.save("Port 1111 is where the staging database listens at night.", cwd=alpha).id)
    loft.save("Our staging database listens on port 2222 here.", cwd=beta)
    page = visit("settings/recall")
    page.get_by_label("Project to ask in").select_option(label="alpha")
    page.get_by_label("Prompt to test").fill(QUESTION)
    press(page, "Test")
    for port, outcome in [("6543", "Given"), ("1111", "Blocked"), ("2222", "Another project’s")]:
        expect(page.locator(".candidate", has_text=port).locator(".pill")).to_have_text(outcome)
    assert not re.search(r"than usual|[+-]\d\.\d", page.locator(".trial").inner_text())
    page.get_by_role("switch").click()
    expect(page.locator(".why").first).to_have_text("Automatic recall is turned off.")


def test_the_key_is_asked_for_until_it_has_been_shown_and_again_after_a_rotation(visit, loft):
    page = visit()
    banner = page.locator(".banner.key")
    press(banner, "Save the key")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    assert "memloft-" not in page.locator("body").inner_text().replace(loft.status().home, "")
    press(page, "Show the key")
    shown = page.get_by_role("dialog").locator("code").inner_text()
    expect(banner).to_be_hidden()
    assert shown == loft.key.export()
    loft.key.rotate()
    take_pulse(page)
    expect(banner).to_be_visible()


def test_a_download_shows_its_progress_in_every_view_outlasts_a_reload_and_is_cancelled(visit, monkeypatch):
    ended = threading.Event()

    def stalled(self, name, *, progress):  # tests/embeddings/models/test_hub.py has the real download's side
        try:
            while not ended.wait(0.02):
                progress("Downloading weights", 120_000_000, 470_000_000)
        finally:
            ended.set()

    monkeypatch.setattr(Models, "use", stalled)
    page = visit("settings/recall")
    press(page, "Use the multilingual one")
    expect(page.get_by_role("dialog")).to_contain_text("480 MB")
    confirm(page, "Use it")
    banner = page.locator(".banner.work")
    expect(banner).to_be_visible()
    press(page, "List")
    page.reload()
    expect(banner).to_contain_text("120.0 MB / 470.0 MB")
    press(banner, "Cancel")
    assert ended.wait(30)
    take_pulse(page)
    expect(banner).to_be_hidden()


def test_a_folders_exclusions_are_shown_added_and_lifted(visit, loft, vault):
    write(vault, "private/pay.md", "My salary is modest.")
    write(vault, "drafts/poem.md", "A limerick about herons.")
    loft.notes.add(vault, exclude=["private"])
    page = visit("settings/notes")
    tags = page.locator(".exclusions .tag")
    expect(tags).to_have_text(["private"])
    page.get_by_label(f"Leave out of {vault}").fill("drafts")
    press(page, "Leave out")
    expect_done(page, "Saved")
    press(page, "Stop leaving out private")
    confirm(page, "Index it")
    expect(page.get_by_label(f"Leave out of {vault}")).to_be_focused()
    expect(tags).to_have_text(["drafts"])
    assert (len(loft.search("salary").hits), loft.search("herons").hits) == (1, [])


def test_a_folder_that_is_removed_while_it_is_indexed_is_not_called_added(visit, vault, monkeypatch):
    add, may_end = Notes.add, threading.Event()
    monkeypatch.setattr(Notes, "add", lambda *given, **named: (add(*given, **named), may_end.wait(60)))
    page = visit("settings/notes")
    page.get_by_label("Folder to add").fill(str(vault))
    press(page, "Add")
    press(page, "Remove")
    confirm(page, "Remove")
    expect_done(page, "Folder removed")
    may_end.set()
    expect(page.get_by_label("Folder to add")).to_have_value("")
    expect(page.get_by_text("Folder added")).to_have_count(0, timeout=1000)
