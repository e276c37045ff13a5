import pytest

from doors.panel.pages import confirm, expect, expect_done, plant, press
from support.outside import eventually

PICTURE = """() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => {
  const canvas = document.querySelector('canvas');
  const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  done(new Int32Array(data.buffer).reduce((sum, pixel) => (Math.imul(sum, 31) + pixel) | 0, 0));
})))"""
# The labels of one frame, as they are really painted.
LABELS = """() => new Promise((done) => {
  const pen = document.querySelector('canvas').getContext('2d'), labels = [];
  pen.roundRect = (...box) => labels.push({box});
  pen.fillText = (text) => (labels.at(-1).text = text);
  dispatchEvent(new Event('themechange'));
  requestAnimationFrame(() => done([...labels]));
})"""


@pytest.fixture
def ids(loft):
    return [
        *plant(loft, ["Lantern builds with Godot.", "Lantern ships in March."], category="project"),
        *plant(loft, ["I like green tea."], category="preference"),
    ]


def graph(visit, caption="3 memories · 1 link"):
    page = visit("graph")
    expect(page.locator(".caption")).to_contain_text(caption)
    return page


def test_the_mouse_moves_the_sky_and_a_double_click_puts_it_back(visit, ids):
    page = graph(visit)
    mouse = page.mouse
    press(page, "Labels")
    at_first = page.evaluate(PICTURE)

    def drag(button):
        mouse.down(button=button)
        mouse.move(130, 230)
        mouse.up(button=button)

    pictures = {at_first}
    for move in (lambda: drag("left"), lambda: drag("right"), lambda: mouse.wheel(0, -300)):
        mouse.move(60, 200)
        move()
        pictures.add(eventually(lambda: (picture := page.evaluate(PICTURE)) != at_first and picture))
        mouse.dblclick(60, 200)
        assert page.evaluate(PICTURE) == at_first
    assert len(pictures) == 4

    press(page, "Auto-rotate")
    assert page.evaluate(PICTURE) != page.evaluate(PICTURE)
    press(page, "Auto-rotate")
    assert page.evaluate(PICTURE) == page.evaluate(PICTURE)


def test_the_legend_filters_a_search_highlights_and_a_star_opens(visit, loft, ids):
    page = graph(visit)
    press(page, "Preference 1")
    expect(page.locator(".caption")).to_have_text("1 memory · 0 links")
    press(page, "Preference 1")
    unlit = page.evaluate(PICTURE)
    page.get_by_role("searchbox").fill("godot")
    expect(page.locator(".caption")).to_contain_text("1 match")
    assert page.evaluate(PICTURE) != unlit

    [label] = page.evaluate(LABELS)
    assert label["text"] == "Lantern builds with Godot."
    left, top, width, height, _ = label["box"]
    canvas, detail = page.locator("canvas"), page.locator(".graph-view .detail")
    canvas.click(position={"x": left + width / 2, "y": top + height / 2})
    expect(detail.locator(".text")).to_have_text("Lantern builds with Godot.")

    detail.locator(".neighbour").click()
    expect(detail.locator(".text")).to_have_text("Lantern ships in March.")
    press(detail, "Pin")
    expect_done(page, "Pinned")
    assert loft.memories.show(ids[1]).pinned


def test_the_graph_has_a_window_of_its_own_that_follows_changes(visit, ids):
    page = graph(visit)
    with page.expect_popup() as opening:
        press(page, "Open in a window")
    window = opening.value
    expect(window.locator(".caption")).to_have_text("3 memories · 1 link")
    window.set_viewport_size({"width": 700, "height": 500})
    expect(window.locator("canvas")).to_have_attribute("height", "500")

    page.get_by_role("searchbox").fill("tea")
    page.keyboard.press("Enter")
    press(page, "Delete")
    confirm(page, "Delete")
    expect(window.locator(".caption")).to_have_text("2 memories · 1 link")


def test_a_crowded_sky_says_what_it_leaves_out_and_its_labels_keep_apart(visit, loft):
    plant(loft, ["The pinned one"], pinned=True, category="fact")
    plant(loft, [f"Lesser {number}" for number in range(2510)], category="fact")
    page = graph(visit, "showing the 2,500 most important of 2,511")
    labels = page.evaluate(LABELS)
    assert 5 < len(labels) < 40
    assert "The pinned one" in [label["text"] for label in labels]
    boxes = [label["box"] for label in labels]
    for place, (left, top, width, height, _) in enumerate(boxes):
        for x, y, across, down, _ in boxes[:place]:
            assert left >= x + across or x >= left + width or top >= y + down or y >= top + height


def test_an_empty_store_says_so(visit):
    expect(visit("graph").get_by_text("The sky is still empty")).to_be_visible()


def test_an_open_star_keeps_up_with_its_changes(visit, ids):
    page = graph(visit)
    page.get_by_role("searchbox").fill("godot")
    page.keyboard.press("Enter")
    detail = page.locator(".graph-view .detail")
    expect(detail.locator(".neighbour")).to_contain_text(["March"])
    press(detail, "Edit")
    detail.get_by_label("Text").fill("I like green tea with mint.")
    press(detail, "Save")
    expect(detail.locator(".neighbour")).to_contain_text(["green tea"])
    press(detail, "Bring back")
    expect(detail.locator(".neighbour")).to_contain_text(["March"])


def test_a_failure_to_load_is_not_written_over_the_stars(visit, ids):
    page = graph(visit)
    press(page, "List")
    page.route("**/rpc", lambda route: route.abort())
    press(page, "Graph")
    notice = page.locator(".graph-view .notice")
    expect(notice).to_contain_text("does not answer")
    expect(notice).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.unroute("**/rpc")
    press(notice, "Try again")
    expect(notice).to_be_empty()


def test_a_search_lights_its_matches_beside_an_open_star_and_counts_those_that_are_hidden(visit, ids):
    page = visit(f"graph?open={ids[0]}")
    expect(page.locator(".graph-view .detail .neighbour")).to_contain_text(["March"])
    press(page, "Labels")
    for _ in range(4):
        page.locator("canvas").press("-")
    unlit = page.evaluate(PICTURE)
    page.get_by_role("searchbox").fill("tea")
    expect(page.locator(".caption")).to_contain_text("1 match")
    assert page.evaluate(PICTURE) != unlit
    press(page, "Project 2")
    expect(page.locator(".caption")).to_contain_text("1 match · 1 hidden by the legend")
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator(".graph-view .detail .text")).to_have_text("I like green tea.")
