"""A project's briefing and rules, and its conversations."""

import re

from doors.panel.pages import confirm, expect, expect_done, plant, press, take_pulse, talk

TABS, SHORT = "Indent with tabs.", "Keep answers short."
TURNS = [
    ("Which state library should the checkout use?", "I suggest zustand for the checkout store."),
    ("The staging database listens on port 6543.", "Noted, I will connect to 6543."),
    ("Write the migration for the invoices table.", "Added migrations/004_invoices.sql with two indexes."),
]


def rules(loft, project):
    return [rule.text for rule in loft.rules.list(project=project)]


def test_the_picker_narrows_both_views_and_shows_the_next_conversations_briefing(visit, loft, alpha, beta):
    loft.rules.add(SHORT)
    loft.rules.add(TABS, cwd=alpha)
    loft.rules.add("Indent with spaces.", cwd=beta)
    talk(loft, "monday", alpha, TURNS[2])
    page = visit()
    expect(page.locator(".row")).to_have_count(4)
    page.get_by_label("Project to show").select_option(label="alpha")
    expect(page.locator(".row")).to_contain_text(["invoices", TABS])
    briefing = loft.conversation("next", cwd=alpha).briefing()
    expect(page.locator(".briefing")).to_contain_text(TABS)
    assert page.locator(".briefing").text_content() == briefing.text
    expect(page.locator(".room")).to_have_text(f"Room for {briefing.room:,} more characters")

    loft.config.set("briefing.enabled", False)
    take_pulse(page)
    expect(page.get_by_text("Briefings are turned off")).to_be_visible()
    press(page, "Graph")
    expect(page.locator(".caption")).to_contain_text("2 memories")
    page.get_by_label("Project to show").select_option(label="No project")
    expect(page.locator(".caption")).to_contain_text("1 memory")


def test_rules_are_added_reordered_edited_rescoped_and_dropped(visit, loft, alpha, beta):
    loft.rules.add(TABS, cwd=alpha)
    loft.save("Something else.", cwd=beta)
    page = visit("list?pane=rules")
    page.get_by_label("Project to show").select_option(label="alpha")
    listed = page.locator("ol.rules > li")
    expect(listed).to_have_count(1)
    page.get_by_label("New rule").fill(SHORT)
    page.keyboard.press("Enter")
    expect(listed).to_contain_text([SHORT, TABS])

    listed.last.get_by_label("Move up").press("Enter")
    expect(listed).to_contain_text([TABS, SHORT])
    expect(listed.first.get_by_label("Move up")).to_be_focused()
    assert rules(loft, "alpha") == [TABS, SHORT]

    press(listed.first, "Edit the rule")
    page.get_by_label("Text").fill("Indent with two tabs.")
    press(page, "Save")
    expect_done(page, "Saved")
    listed.last.get_by_label("Where it holds").select_option(label="Every project")
    expect_done(page, "Moved")
    assert (rules(loft, "alpha"), rules(loft, "beta")) == (["Indent with two tabs.", SHORT], [SHORT])
    press(listed.first, "Drop the rule")
    expect(listed).to_have_count(1)
    assert rules(loft, "alpha") == [SHORT]


def test_one_click_accepts_or_dismisses_a_suggestion(visit, loft):
    plant(loft, [TABS, SHORT], rule="suggested")
    page = visit()
    press(page, "2 suggestions for rules")
    suggested = page.locator(".suggestions > li")
    press(suggested.filter(has_text=TABS), "Accept")
    expect(page.locator("ol.rules > li")).to_contain_text([TABS])
    press(suggested, "Dismiss")
    expect(suggested).to_have_count(0)
    assert (rules(loft, "*"), loft.rules.suggestions()) == ([TABS], [])


def test_a_memory_leads_to_its_conversation_which_is_read_and_forgotten(visit, loft, alpha):
    loft.rules.add(TABS, cwd=alpha)
    ids = talk(loft, "monday", alpha, *TURNS)
    [later] = talk(
        loft, "tuesday", alpha, ("The staging database listens on port 7000.", "Understood, 7000.")
    )
    page = visit(f"list?open={ids[1]}")
    detail = page.locator(".list-view .detail")
    expect(detail.locator("section", has_text="may amend it")).to_contain_text("7000")
    expect(detail.locator("section", has_text="turns around")).to_contain_text(
        re.compile("zustand.*invoices")
    )

    press(detail, "Read the conversation")
    expect(page.locator(".row")).to_have_count(3)
    turns = detail.locator(".timeline > li")
    expect(turns).to_contain_text(["zustand", "6543", "invoices"])
    turns.first.get_by_text("1 text was recalled into it").click()
    expect(turns.first.locator(".given > div")).to_contain_text(re.compile(f"{TABS}.*a standing rule"))
    expect(turns.last).to_contain_text("Nothing was recalled")

    press(detail, "Forget it all…")
    expect(page.get_by_role("dialog").locator("blockquote")).to_have_count(3)
    confirm(page, "Delete")
    expect_done(page, "Deleted 3 memories")
    expect(page.locator(".row")).to_have_count(2)
    assert [memory.id for memory in loft.memories.list(kind="captured")] == [later]
    press(detail, "Conversations")
    expect(detail.locator(".quote")).to_have_text([re.compile("7000.*1 turn")])
