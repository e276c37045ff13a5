"""How quickly the panel opens, turns and scrolls in headless Chromium.

    python bench/speed/panel.py

It needs the extra `test`, and `chromium` on PATH. The memories are clauses of bench/data/personas, recombined.
"""

import json
import os
import random
import re
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from memloft import Memloft
from memloft.doors.panel.web import PanelServer
from memloft.memories import rows
from memloft.memories.memory import StoredMemory, StoredOrigin

GRAPH_NODES, LIST_ROWS, REPEATS = 2500, 25_000, 5
PERSONAS = Path(__file__).parents[1] / "data" / "personas"
# Each frame's length in ms, for some seconds, with the list moved on by some pixels in each.
FRAMES = """([seconds, pixels]) => new Promise((resolve) => {
  const times = [];
  const frame = (now) => {
    times.push(now);
    if (pixels) document.querySelector('.rows').scrollTop += pixels;
    if (now - times[0] < seconds * 1000) requestAnimationFrame(frame);
    else resolve(times.slice(1).map((time, index) => time - times[index]));
  };
  requestAnimationFrame(frame);
})"""


def fill(loft: Memloft, first: int, end: int) -> None:
    """Straight into the rows, because saving would merge texts that are this alike."""
    lines = [
        line for file in sorted(PERSONAS.glob("*/corpus.jsonl")) for line in file.read_bytes().splitlines()
    ]
    facts = [json.loads(line) for line in lines]
    clauses = [clause for fact in facts for clause in re.split("[，；]|[,;] ", fact["text"])]
    chance = random.Random(first)
    with loft._engine.store.write() as db:
        for number in range(first, end):
            fact, said = chance.choice(facts), time.time() - number * 900
            is_episode = chance.random() < 0.3
            memory = StoredMemory(
                uid=rows.new_uid(db),
                kind="captured" if is_episode else "saved",
                time=said,
                first_said_at=said,
                stored_at=said,
                changed_at=said,
                session=f"conversation-{number // 20}" if is_episode else None,
                category="conversation" if is_episode else fact["category"],
                importance=chance.random(),
                recalls=int(chance.paretovariate(1.5)) - 1,
                pinned=chance.random() < 0.004,
                text=" ".join([*chance.sample(clauses, 9 if is_episode else 2), fact["text"]]),
            )
            memory.set_origins([StoredOrigin(memory.session, None, said)])
            rows.put(db, memory)
    loft.sync()


@contextmanager
def serving(loft: Memloft) -> Iterator[str]:
    server = PanelServer(loft)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()


def report_time(what: str, prepare: Callable[[], object], act: Callable[[], object]) -> None:
    took = []
    for _ in range(REPEATS):
        prepare()
        started = time.perf_counter()
        act()
        took.append(1000 * (time.perf_counter() - started))
    print(f"{what}: median {statistics.median(took):.0f} ms, slowest {max(took):.0f} ms")


def processor_seconds(page: Page) -> float:
    """Of all the browser's processes. Unlike a frame rate, it hardly depends on what else is running."""
    assert page.context.browser
    processes = page.context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")
    return float(sum(process["cpuTime"] for process in processes["processInfo"]))


def report_frames(what: str, page: Page, pixels: int = 0) -> None:
    before = processor_seconds(page)
    frames = page.evaluate(FRAMES, [5, pixels])
    cost = 1000 * (processor_seconds(page) - before) / len(frames)
    slow = statistics.quantiles(frames, n=20)[-1]
    rate = 1000 / statistics.mean(frames)
    print(f"{what}: {rate:.0f} frames a second, 95% within {slow:.0f} ms, {cost:.0f} ms of processor each")


def until_painted(page: Page, selector: str) -> None:
    page.wait_for_selector(selector)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def measure_graph(page: Page, url: str, stored: int) -> None:
    def open_graph() -> None:
        page.goto(f"{url}#graph")
        until_painted(page, ".legend .chip")

    report_time(f"Open the graph, {stored:,} stored", lambda: page.goto("about:blank"), open_graph)
    report_frames(f"Turn it ({page.inner_text('.caption')})", page)
    page.locator("canvas").focus()
    for _ in range(4):
        page.keyboard.press("+")
    report_frames("Turn it, 2.4 times closer", page)


def measure_list(page: Page, url: str) -> None:
    def open_list() -> None:
        page.goto(url)
        until_painted(page, ".row")

    def search() -> None:
        page.fill(".list-view input[type=search]", "数据")
        until_painted(page, ".row mark")

    report_time(f"Open the list, {LIST_ROWS:,} stored", lambda: page.goto("about:blank"), open_list)
    report_time("Search it, with the 160 ms pause after typing", open_list, search)
    open_list()
    report_frames("Scroll it by 100 pixels a frame", page, 100)
    while page.locator(".row").last.get_attribute("aria-posinset") != str(LIST_ROWS):
        page.evaluate(FRAMES, [1, 10**7])
    report_frames("Scroll back with every row loaded", page, -100)


def main() -> None:
    with tempfile.TemporaryDirectory() as home, Memloft(home) as loft, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme="dark", locale="en-US")
        print(f"Chromium {browser.version}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
        with serving(loft) as url:
            fill(loft, 0, GRAPH_NODES)
            measure_graph(page, url, GRAPH_NODES)
            page.goto("about:blank")
            fill(loft, GRAPH_NODES, LIST_ROWS)
            measure_graph(page, url, LIST_ROWS)
            measure_list(page, url)


if __name__ == "__main__":
    main()
