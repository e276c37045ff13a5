"""The panel, opened from the sidebar of the host's own web page."""

import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from doors.panel.pages import expect, expect_done, launched_chromium, plant, press
from hosts.dsh.dsh import SCRIPTS, Installation, wait_for
from memloft import Memloft
from support.outside import repository

LIST = {"id": 1, "method": "panel_list"}


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """An installation whose web host is running, and the address that signs in to it."""
    with closing(Installation(tmp_path_factory.mktemp("web"), "web")) as installation:
        with Memloft(installation.store) as loft:
            plant(loft, ["The staging database listens on port 6543."], category="environment")
        preload, log = Path(__file__).with_name("web-ui-preload.cjs"), installation.folder / "web.log"
        with (
            log.open("w") as output,
            subprocess.Popen(
                [SCRIPTS / "dsh", "web", "--no-open", "--port", "0"],
                cwd=installation.workspace("one"),
                env={**os.environ, **installation.env, "NODE_OPTIONS": f'--require "{preload}"'},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            ) as host,
        ):
            try:
                yield installation, wait_for(lambda: re.search(r"(http://127\S+)\n", log.read_text()), 120)[1]
            finally:
                host.terminate()


@pytest.fixture(scope="module")
def browser():
    with launched_chromium() as launched:
        yield launched


def test_the_sidebar_button_opens_a_panel_that_follows_the_host_and_corrects_the_store(web, browser):
    installation, url = web
    page = browser.new_page(locale="zh-CN", color_scheme="dark", reduced_motion="reduce")
    page.goto(url)
    press(page, "继续")
    press(page, "记忆")
    panel = page.frame_locator(".memloft-dialog iframe")
    expect(panel.locator("html")).to_have_attribute("data-theme", "dark")
    page.emulate_media(color_scheme="light")
    expect(panel.locator("html")).to_have_attribute("data-theme", "light")

    panel.get_by_text("6543").click()
    press(panel, "置顶")
    expect_done(panel, "已置顶")
    with Memloft(installation.store) as loft:
        assert [memory.pinned for memory in loft.memories.list()] == [True]

    press(panel, "图谱")
    with page.context.expect_page() as opening:
        press(panel, "在独立窗口中打开")
    expect(opening.value.locator(".caption")).to_contain_text("1 条记忆")
    opening.value.close()

    press(panel, "设置")
    press(panel, "数据安全")
    with page.expect_download() as download:
        press(panel, "JSON Lines")
    padded = b"\n" * 100 + (b" " * 1023 + b"\n") * 1500 + download.value.path().read_bytes()
    panel.locator("input[type=file]").set_input_files(
        {"name": "a.jsonl", "mimeType": "text/plain", "buffer": padded}
    )
    expect_done(panel, "1 条已存在")

    page.keyboard.press("Escape")
    expect(page.locator(".memloft-dialog")).to_be_hidden()
    page.close()


def test_the_briefing_and_the_key_are_in_the_hosts_panel_which_a_reload_comes_back_to(web, browser, tmp_path):
    installation, url = web
    with Memloft(installation.store) as loft:
        shop = repository(tmp_path / "shop")
        loft.save("The shop takes cards only.", cwd=shop)
        page = browser.new_page(locale="zh-CN", reduced_motion="reduce")
        page.goto(url)
        welcome = page.get_by_role("button", name="继续", exact=True)
        page.add_locator_handler(welcome, lambda: welcome.dispatch_event("click"))
        press(page, "记忆")
        panel = page.frame_locator(".memloft-dialog iframe")
        panel.get_by_label("要显示的项目").select_option(label="shop")
        expect(panel.get_by_role("heading", name="shop")).to_be_visible()
        press(panel, "规则")
        panel.get_by_label("新规则").fill("缩进一律用制表符。")
        press(panel, "添加")
        expect_done(panel, "已添加规则")
        press(panel, "开场简报")

        page.reload()
        expect(panel.locator(".briefing")).to_contain_text("制表符")
        assert panel.locator(".briefing").text_content() == loft.conversation(cwd=shop).briefing().text

        press(panel, "保存密钥")
        press(panel, "显示密钥")
        shown = panel.locator("dialog code").inner_text()
        expect(panel.locator(".banner.key")).to_be_hidden()
        assert (loft.status().key_reminder, loft.key.export()) == (None, shown)
        page.close()


def test_the_routes_need_the_hosts_login_and_pass_only_the_panels_methods(web, browser):
    _, url = web
    base, client = f"{url.partition('/?')[0]}/api/memloft", browser.new_context().request
    assert client.get(f"{base}/index.html").status == 401
    assert client.post(f"{base}/rpc", data=LIST).status == 401

    client.get(url)
    assert "6543" in client.post(f"{base}/rpc", data=LIST).text()
    assert "default-src 'none'" in client.get(f"{base}/index.html").headers["content-security-policy"]
    assert client.post(f"{base}/rpc", data=LIST, headers={"Origin": "http://elsewhere.invalid"}).status == 403
    assert client.post(f"{base}/rpc", data={"id": 1, "method": "status"}).status == 403


def test_the_panel_is_served_again_after_the_plugin_is_reloaded(web, browser):
    installation, url = web
    base, client = f"{url.partition('/?')[0]}/api/memloft", browser.new_context().request
    client.get(url)
    assert client.get(f"{base}/index.html").ok
    before = installation.engines()
    installation.configure(recall={"limit": 3})
    wait_for(lambda: installation.engines() not in ([], before))
    wait_for(lambda: client.get(f"{base}/index.html").ok)
    assert client.get(f"{base}/graph/view.js").ok
    state = client.post(f"{base}/rpc", data={"id": 1, "method": "panel_state"}).json()
    assert state["result"]["settings"]["recall.limit"]["value"] == 3
