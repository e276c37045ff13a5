"""What the panel's tests share."""

import shutil
import threading
from contextlib import contextmanager

import pytest

from memloft.doors.panel.web import PanelServer
from memloft.memories import projects, rows
from memloft.memories.memory import StoredMemory, StoredOrigin
from memloft.memories.repository import Repository
from support.inside import engine_of

playwright = pytest.importorskip("playwright.sync_api", reason="needs the extra 'test'")
expect = playwright.expect
expect.set_options(timeout=30_000)  # it only ends a test that would hang


@contextmanager
def launched_chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        # Nothing but this machine can be reached, whatever the browser or a host's page may try.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        yield driver.chromium.launch(executable_path=program, args=[rules, "--no-proxy-server"])


@contextmanager
def serving(loft):
    server = PanelServer(loft)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()


def plant(loft, texts, project=None, **fields):
    """Store texts as they are, oldest first, however alike. Gives their ids."""
    with engine_of(loft).store.write() as db:
        (before,) = db.execute("SELECT count(*) FROM memory_items").fetchone()
        ids = []
        fields["project_key"] = project and projects.enter(db, Repository(project, f"/code/{project}"))
        for number, text in enumerate(texts, before):
            usual = {"kind": "saved", "time": 1.7e9 + number, "importance": 0.6}
            usual |= dict.fromkeys(("first_said_at", "stored_at", "changed_at"), 1.7e9)
            usual["origins"] = [StoredOrigin(fields.get("session"), fields["project_key"], 1.7e9)]
            ids.append(rows.new_uid(db))
            rows.put(db, StoredMemory(uid=ids[-1], text=text, **usual | fields))
    return ids


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    press(page.get_by_role("dialog"), name)


def expect_done(page, text):
    expect(page.locator(".toast:not(.failure)")).to_contain_text(text)


def expect_failure(page, text):
    expect(page.locator(".toast.failure")).to_contain_text(text)


def take_pulse(page):
    """As when its tab comes back into sight, the page asks at once whether the store has changed."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def talk(loft, session, cwd, *turns):
    """Each turn is a prompt and its reply. Gives the ids of what was kept."""
    ids = []
    for number, (prompt, reply) in enumerate(turns):
        conversation = loft.conversation(session, cwd=cwd, turn=str(number))
        conversation.recall(prompt)
        conversation.capture(prompt, role="user")
        ids.append(conversation.capture(reply, role="assistant"))
    return ids
