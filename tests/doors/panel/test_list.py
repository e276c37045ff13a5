import re

from doors.panel.pages import confirm, expect, expect_done, expect_failure, plant, press, take_pulse
from support.outside import write

PORT = "The staging database listens on port 6543."


def opened(visit, query=""):
    page = visit("list", query)
    page.locator(".row").first.click()
    expect(page.locator(".detail.open .actions")).to_be_visible()
    return page, page.locator(".list-view .detail")


def test_searching_and_filtering_cover_text_tags_categories_and_notes(visit, loft, vault):
    plant(loft, [PORT], category="environment", tags=["infra"], project="shop")
    plant(loft, ["我对花生过敏。"], category="fact")
    plant(loft, ["Answer briefly."], category="preference")
    note = write(
        vault, "ops.md", "# Operations\n\nOne line.\n\n## Restarts\n\nRestart the database on Sundays.\n"
    )
    loft.notes.add(vault)
    page = visit()
    rows, search = page.locator(".row"), page.get_by_role("searchbox")
    expect(rows).to_contain_text(["Answer briefly", "花生", re.compile(r"Environment.*shop.*2023.*6543")])

    for query, text in [("infra", "6543"), ("過敏", "花生")]:
        search.fill(query)
        expect(rows).to_have_text([re.compile(text)])
    search.fill("zebra")
    expect(page.get_by_text("Nothing matches")).to_be_visible()

    search.fill("database")
    line = next(hit.line for hit in loft.search("Sundays").hits if hit.kind == "note")
    expect(rows).to_have_count(2)
    expect(rows.locator("mark")).to_have_text(["database", "database"])
    press(page, "Notes 1")
    expect(rows).to_have_count(1)
    rows.click()
    expect(page.locator(".list-view .detail code")).to_have_text(f"{note}:{line}")

    search.fill("")
    expect(rows).to_have_count(3)
    press(page, "Fact 1")
    expect(rows).to_have_text([re.compile("花生")])


def test_rows_come_120_at_a_time_and_only_those_in_sight_are_in_the_page(visit, loft):
    plant(loft, [f"Entry {number}" for number in range(300)])
    page = visit()
    last = page.locator(".row").last
    for loaded in ("120", "240", "300"):
        expect(last).to_have_attribute("aria-setsize", loaded)
        page.get_by_role("listbox").press("End")
    expect(last).to_contain_text("Entry 0")
    assert page.locator(".row").count() < 30


def test_each_correction_is_stored(visit, loft, alpha):
    id = loft.save(PORT, tags=["infra"], cwd=alpha).id
    loft.recall("Which port does the staging database listen on?", session="s")
    page, detail = opened(visit)
    expect(detail).to_contain_text(re.compile(r"6543.*#infra.*Projectalpha.*Recalled1 time"))

    for name, done, field, value in [
        ("Pin", "Pinned", "pinned", True),
        ("Block", "Blocked", "blocked", True),
        ("Useful", "Marked useful", "useful", 1),
        ("Not useful", "Marked not useful", "useless", 1),
        ("Block", "Unblocked", "blocked", False),
    ]:
        press(detail, name)
        expect_done(page, done)
        assert getattr(loft.memories.show(id), field) == value
    expect(page.locator(".row .flag")).to_have_attribute("title", "Pinned")

    detail.get_by_label("Category", exact=True).select_option("plan")
    expect(page.locator(".row .badge")).to_have_text("Plan")
    assert loft.memories.show(id).category == "plan"

    press(detail, "Edit")
    detail.get_by_label("Text").fill("The staging database listens on port 7000.")
    detail.get_by_label("Tags").fill("infra, 数据库")
    press(detail, "Save")
    expect(detail.locator(".history")).to_contain_text("6543")
    expect(page.locator(".row")).to_contain_text("7000")
    assert loft.memories.show(id).tags == ["infra", "数据库"]

    press(detail, "Bring back")
    expect(page.locator(".row")).to_contain_text("6543")
    assert [memory.text for memory in loft.memories.list()] == [PORT]

    press(detail, "Delete")
    confirm(page, "Cancel")
    assert loft.memories.list()
    press(detail, "Delete")
    confirm(page, "Delete")
    expect(page.get_by_text("No memories yet")).to_be_visible()
    assert loft.memories.list() == []


def test_deleting_names_a_note_that_still_says_the_same(visit, loft, vault):
    plant(loft, [PORT])
    note = write(vault, "ops.md", PORT)
    loft.notes.add(vault)
    page, detail = opened(visit)
    press(detail, "Delete")
    confirm(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text(f"{note}:1")


def test_a_runner_up_can_be_chosen(visit, loft):
    [id] = plant(
        loft, [PORT], category="project", confidence=0.55, runners_up=[("environment", 0.3), ("fact", 0.1)]
    )
    page, detail = opened(visit)
    expect(detail).to_contain_text("55% sure")
    detail.get_by_text("+2").click()
    press(detail, "Environment 30%")
    expect_done(page, "Category changed")
    assert loft.memories.show(id).category == "environment"


def test_a_change_shows_only_once_stored_and_a_failure_says_why(visit, loft):
    [id] = plant(loft, [PORT])
    page, detail = opened(visit)
    pin, held = detail.get_by_role("button", name="Pin"), []
    expect(pin).to_be_visible()
    page.route(
        "**/rpc",
        lambda route: held.append(route) if "panel_pin" in route.request.post_data else route.continue_(),
    )
    pin.click()
    expect(pin).to_have_attribute("aria-busy", "true")
    expect(pin).to_have_attribute("aria-pressed", "false")
    while not held:
        page.wait_for_timeout(20)
    held[0].abort()
    expect_failure(page, "does not answer")
    expect(pin).to_have_attribute("aria-pressed", "false")

    press(detail, "Edit")
    detail.get_by_label("Text").fill("long " * 1000)
    press(detail, "Save")
    expect_failure(page, "the limit is 4,000")
    expect(detail.get_by_label("Text")).to_have_value("long " * 1000)
    assert (loft.memories.show(id).text, loft.memories.show(id).pinned) == (PORT, False)


def test_markup_in_a_memory_is_shown_as_text(visit, loft):
    markup = '😀 <img src=x onerror="document.title=1"><b>bold</b>'
    plant(loft, [markup], tags=["<i>tag</i>"], project="<u>project</u>")
    page, detail = opened(visit)
    expect(detail.locator(".text")).to_have_text(markup)
    page.get_by_role("searchbox").fill("bold")
    expect(page.locator(".row mark")).to_have_text("bold")
    expect(page.locator(".row .summary")).to_have_text(markup)
    assert page.locator("main :is(img, b, i, u)").count() == 0


def test_the_keyboard_alone_finds_pins_and_edits(visit, loft):
    older, _, _ = plant(loft, ["Tea in the morning.", "Tea at night.", "Coffee never."])
    page = visit()
    expect(page.locator(".row")).to_have_count(3)
    keys = page.keyboard
    keys.type("/tea")
    expect(page.locator(".row")).to_have_count(2)
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        keys.press(key)
    expect(page.locator(".list-view .detail")).to_be_focused()
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        keys.press(key)
    expect_done(page, "Pinned")
    for key in ("Shift+Tab", "Enter", "Control+a", "x", "Control+Enter"):
        keys.press(key)
    expect_done(page, "Saved")
    assert (loft.memories.show(older).text, loft.memories.show(older).pinned) == ("x", True)
    keys.press("Escape")
    expect(page.get_by_role("listbox")).to_be_focused()


def test_a_narrow_dark_chinese_panel(visit, loft):
    id = loft.save("我喜欢简短的回答。").id
    page = visit("list", "lang=zh&theme=dark")
    page.set_viewport_size({"width": 360, "height": 640})
    page.locator(".row").click()
    detail = page.locator(".list-view .detail")
    expect(detail).to_contain_text("置信度")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 21, 23)")
    assert detail.bounding_box()["width"] == 360
    assert not re.search("[A-Za-z]{2}", detail.inner_text().replace(id, ""))
    loft.forget(id)
    take_pulse(page)
    expect(detail).to_contain_text("可能已被删除")


def test_escape_closes_a_clicked_memory_in_a_narrow_window(visit, loft):
    plant(loft, [PORT])
    page = visit()
    page.set_viewport_size({"width": 360, "height": 640})
    page.locator(".row").click()
    expect(page.locator(".list-view .detail")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_focused()


def test_an_unsaved_edit_outlasts_a_look_at_another_memory(visit, loft):
    _, id = plant(loft, [PORT, "Answer briefly."])
    page, detail = opened(visit)

    def look_away_and_back():
        page.locator(".row").last.click()
        expect(detail.locator(".text")).to_have_text(PORT)
        page.locator(".row").first.click()

    for ending, stored in [("Cancel", "Answer briefly."), ("Save", "Answer at length.")]:
        press(detail, "Edit")
        detail.get_by_label("Text").fill("Answer at length.")
        look_away_and_back()
        expect(detail.get_by_label("Text")).to_have_value("Answer at length.")
        expect(detail).to_contain_text("not been saved")
        press(detail, ending)
        expect(detail.locator(".text")).to_have_text(stored)
        look_away_and_back()
        expect(detail.locator(".text")).to_have_text(stored)
        assert loft.memories.show(id).text == stored


def test_an_edit_says_when_a_secret_was_left_out(visit, loft):
    plant(loft, [PORT])
    page, detail = opened(visit)
    press(detail, "Edit")
    detail.get_by_label("Text").fill("My password is hunter2hunter2")
    press(detail, "Save")
    expect_done(page, "without what looks like a secret")
    press(detail, "Edit")
    press(detail, "Save")
    expect(page.locator(".toast")).to_have_text("Saved")


def test_the_list_and_an_open_memory_follow_changes_made_elsewhere(visit, loft, vault):
    page = visit()
    offer = page.get_by_role("button", name="Add a folder of notes")
    expect(offer).to_be_visible()
    write(vault, "ops.md", "Restart on Sundays.")
    loft.notes.add(vault)
    loft.config.set("memory.capture", False)
    expect(page.get_by_text("1 note is indexed")).to_be_visible()  # with nothing but the page's own polling
    expect(offer).to_be_hidden()
    expect(page.locator(".banner.paused")).to_be_visible()

    loft.config.unset("memory.capture")
    [old] = plant(loft, [PORT])
    take_pulse(page)
    page.locator(".row").click()
    detail = page.locator(".list-view .detail")
    expect(detail.locator(".text")).to_have_text(PORT)
    loft.save("The staging database listens on port 7000.", replaces=old)
    take_pulse(page)
    expect(page.locator(".row")).to_have_text([re.compile("7000")])
    expect(detail).to_contain_text(re.compile("has been replaced.*What holds now.*7000"))
    expect(detail.get_by_role("button", name="Edit")).to_be_hidden()
    expect(page.locator(".banner.paused")).to_be_hidden()


def test_a_new_memory_does_not_move_the_rows_that_are_being_read(visit, loft):
    plant(loft, [f"Entry {number}" for number in range(40)])
    page = visit()
    page.get_by_role("listbox").press("End")
    row = page.locator(".row", has_text="Entry 3").last
    top = row.bounding_box()["y"]
    plant(loft, ["The newest."])
    take_pulse(page)
    expect(row).to_have_attribute("aria-setsize", "41")
    assert row.bounding_box()["y"] == top


def test_a_save_never_overwrites_a_newer_text_unasked_and_escape_asks(visit, loft):
    [id] = plant(loft, [PORT])
    page, detail = opened(visit)
    press(detail, "Edit")
    detail.get_by_label("Text").fill("Mine.")
    page.keyboard.press("Escape")
    confirm(page, "Cancel")
    loft.memories.edit(id, text="Theirs.")
    press(detail, "Save")
    expect_failure(page, "has been changed since")
    expect(detail.locator(".conflict")).to_contain_text("Theirs.")
    assert loft.memories.show(id).text == "Theirs."
    press(detail, "Replace that with mine")
    expect(detail.locator(".text")).to_have_text("Mine.")

    press(detail, "Edit")
    detail.get_by_label("Text").fill("A second thought.")
    page.keyboard.press("Escape")
    confirm(page, "Discard")
    expect(detail.locator(".text")).to_have_text("Mine.")


def test_a_double_click_counts_once_and_an_arrow_stores_no_category(visit, loft):
    [id] = plant(loft, [PORT], category="project")
    page, detail = opened(visit)
    useless = detail.get_by_role("button", name="Not useful")
    useless.dblclick(delay=150)
    expect(useless).to_have_attribute("aria-pressed", "true")
    useless.press("Enter")
    detail.get_by_label("Category", exact=True).press("ArrowDown")
    page.keyboard.press("Escape")
    detail.get_by_role("button", name="Pin").dblclick()
    expect_done(page, "Pinned")
    memory = loft.memories.show(id)
    assert (memory.useless, memory.category, memory.pinned) == (1, "project", True)


def test_deleting_says_what_goes_and_what_went_and_keeps_the_focus(visit, loft):
    plant(loft, [PORT], kind="captured", prompt=PORT, prompt_states=True)
    [id] = plant(loft, ["The staging database listens on port 1111."])
    loft.memories.edit(id, text=PORT)
    page, detail = opened(visit)
    press(detail, "Delete")
    expect(page.get_by_role("dialog").locator("section")).to_contain_text(
        ["6543", re.compile("Earlier versions.*1111"), "Turns that said only the same"]
    )
    confirm(page, "Delete")
    expect_done(page, "Deleted 1 memory, 1 earlier version, 1 copy")
    expect(page.locator(".row")).to_have_count(0)
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_many_are_selected_then_blocked_moved_and_deleted(visit, loft):
    plant(loft, ["Kept in the shop."], project="shop")
    ids = plant(loft, ["Apples are red.", "Bananas bend.", "Cherries have stones.", "Dates are sweet."])
    page = visit()
    ticks, bar = page.locator(".tick"), page.get_by_role("toolbar")
    ticks.nth(0).click()
    ticks.nth(2).click(modifiers=["Shift"])
    press(bar, "Block")
    expect_done(page, "Blocked 3 memories")
    assert [memory.id for memory in loft.memories.list(blocked=True)] == ids[:0:-1]

    press(page, "Filters")
    press(page, "Blocked")
    expect(page.locator(".row")).to_have_count(3)
    page.get_by_role("listbox").press("Control+a")
    bar.get_by_role("combobox").select_option(label="shop")
    expect_done(page, "Moved 3 memories")
    assert len(loft.memories.list(project="shop")) == 4

    for key in ("Home", "Space", "ArrowDown", "Space", "Delete"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog").locator("blockquote")).to_have_count(2)
    confirm(page, "Delete")
    expect(page.locator(".row")).to_have_text([re.compile("Bananas")])
    expect(page.get_by_role("listbox")).to_be_focused()
    assert len(loft.memories.list()) == 3


def test_select_all_reaches_rows_that_are_not_loaded_but_no_match_that_is_not_listed(visit, loft):
    plant(loft, [f"Entry {number}" for number in range(130)])
    page = visit("list?q=entry")
    for count in (120, 130):
        expect(page.get_by_role("button", name=f"All {count}")).to_be_visible()
        page.get_by_role("listbox").press("Control+a")
        expect(page.get_by_role("toolbar")).to_contain_text(f"{count} selected")
        page.get_by_role("searchbox").fill("")


def test_a_search_says_that_there_is_more_and_a_note_opens_with_its_section_and_backlinks(visit, loft, vault):
    write(vault, "Ops.md", "# Ops\n\nAn intro.\n\n## Restarts\n\nOn Sundays.\n\n## Backups\n\nNightly.\n")
    write(vault, "Home.md", "Begin with [[Ops]].\n")
    write(vault, "Teas.md", "".join(f"# Sort {n}\n\nOolong number {n}.\n\n" for n in range(130)))
    loft.notes.add(vault)
    page = visit("list?q=oolong")
    expect(page.locator(".foot")).to_contain_text("Only the best 120")
    press(page, "Show more")
    expect(page.get_by_role("button", name="Notes 130", exact=True)).to_be_visible()

    page.get_by_role("searchbox").fill("Sundays")
    page.locator(".row", has_text="Sundays").click()
    detail = page.locator(".list-view .detail")
    expect(detail.locator(".source div")).to_have_text(["## Restarts", "", "On Sundays."])
    detail.locator(".quote", has_text="Begin with").click()
    expect(detail.locator("code")).to_have_text(f"{vault / 'Home.md'}:1")


def test_a_reload_and_back_keep_the_place_the_language_and_the_theme(visit, loft):
    plant(loft, [PORT], project="shop", pinned=True)
    plant(loft, ["The staging server is slow."])
    page = visit()
    page.get_by_label("Project to show").select_option(label="shop")
    page.get_by_role("searchbox").fill("staging")
    page.locator(".row:has(mark)").click()
    press(page, "Filters")
    press(page, "Pinned")
    page.reload()
    text = page.locator(".list-view .detail .text")
    expect(text).to_have_text(PORT)
    expect(page.get_by_role("searchbox")).to_have_value("staging")
    expect(page.get_by_role("button", name="Pinned")).to_have_attribute("aria-pressed", "true")

    press(page, "Settings")
    press(page, "Maintenance")
    page.get_by_label("Theme").select_option("dark")
    page.get_by_label("Language").select_option("zh")
    expect(page.get_by_role("heading", name="质量统计")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="记录")).to_be_visible()
    page.go_back()
    expect(text).to_have_text(PORT)
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    for _ in range(3):
        page.go_back()
    expect(text).to_be_hidden()
    expect(page.get_by_role("searchbox")).to_have_value("")
    expect(page.locator(".row")).to_have_count(1)


def test_at_380_pixels_every_filter_is_in_reach_and_a_toast_covers_no_tab(visit, loft):
    for category in ("preference", "project", "environment", "fact", "plan", "person", "conversation"):
        plant(loft, [f"A {category}."], category=category, project="a-project-with-a-very-long-name")
    page = visit("list?since=2020-01-01")
    page.set_viewport_size({"width": 380, "height": 640})
    page.locator(".tick").first.click()
    boxes = page.locator(":is(.top, .tools, .bulk) :is(button, input, select):visible").evaluate_all(
        "(controls) => controls.map((control) => control.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) > 20
    assert all(box["left"] >= 0 and box["right"] <= 380 for box in boxes)
    press(page.get_by_role("toolbar"), "Block")
    assert page.locator(".toast").bounding_box()["y"] > 500
