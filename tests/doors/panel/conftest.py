import pytest

from doors.panel.pages import launched_chromium, serving


@pytest.fixture(scope="package")
def browser():
    with launched_chromium() as launched:
        yield launched


@pytest.fixture
def url(loft):
    with serving(loft) as address:
        yield address


@pytest.fixture(scope="package")
def context(browser):
    # Without motion a picture of the graph changes only when a test changes it.
    return browser.new_context(
        viewport={"width": 1100, "height": 720}, locale="en-US", reduced_motion="reduce"
    )


@pytest.fixture
def visit(context, url):
    """Open a view. A script error, a breach of the page's policy or a request elsewhere fails the test."""
    faults, page = [], context.new_page()
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))

    def open_view(view="list", query=""):
        page.goto(f"{url}?{query}#{view}")
        return page

    yield open_view
    if page.url.startswith(url):
        page.evaluate("localStorage.clear()")  # a later test may be given the same port
    for opened in context.pages:
        opened.close()
    assert not faults
