"""Real Neo4j Browser on a real graph: every named query, pasted, and the way from an image to its card."""

import re
import shutil
import threading
from pathlib import Path

import pytest
from PIL import Image

from synsight import cypher
from synsight.tasks.query import library, query
from synsight.web.server import Explorer

PAGE = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")
(PARAMETERS,) = re.findall(r"^:param .*", PAGE, re.MULTILINE)
OWN_VALUES = dict.fromkeys(("compare-findings", "differ"), ("'bedroom'", "'new homes'"))
OWN_VALUES["predicted"] = ("'furniture'", "'room'")
PASTE = """(editor, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    editor.dispatchEvent(new ClipboardEvent('paste', {clipboardData}));
}"""


@pytest.fixture(scope="module")
def page(server):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    address = server.running()
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
        page.context.set_default_timeout(60_000)
        page.goto(address.browser)
        page.get_by_test_id("password").fill(address.password)
        page.get_by_test_id("connect").click()
        page.get_by_test_id("rawParamData").wait_for()
        yield page


def run(page, text):
    """Clear the page, run the text, and return its frame."""
    frame, editor = page.get_by_test_id("frame").first, page.locator("#monaco-main-editor textarea")
    for command in (":clear", text):
        editor.focus()
        editor.evaluate(PASTE, command)
        page.get_by_test_id("editor-Run").click()
        frame.wait_for(state="detached" if command == ":clear" else "visible")
    return frame


def test_each_named_query_gives_its_rows_in_browser(page, space, homes, examples):
    current = None
    for name in sorted((row["name"] for row in library()), key=OWN_VALUES.__contains__):
        if (line := PARAMETERS.replace(*OWN_VALUES.get(name, ("", "")))) != current:
            run(page, current := line).get_by_test_id("rawParamData").wait_for()
        text = cypher.load(f"library/{name}")
        outcome = run(page, text).get_by_text(re.compile(r"Started streaming|no records|Neo\.\w+Error")).first
        rows = query(space, text, examples[name] | {"limit": 20, "dataset": None})
        assert f"streaming {len(rows)} records" in outcome.inner_text(), name


def test_an_image_shows_its_picture_and_leads_to_its_card(page, notebook, name, tmp_path):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "R&D #1.png")
    notebook.ingest_images(tmp_path, name=name)
    explorer = Explorer(notebook, port=0)
    threading.Thread(target=explorer.run, daemon=True).start()
    try:
        assert page.request.get(explorer.address.replace("/?", "/terms?")).ok  # which leaves the cookies
        with page.expect_request_finished(lambda request: "/photo" in request.url):
            run(page, "MATCH (i:Image {name: 'R&D #1.png'}) RETURN i")
        page.locator("g.node").click()
        link = page.get_by_role("link", name="Open its card")
        link.locator("img").evaluate("picture => picture.decode()")  # fails if it is blocked
        with page.context.expect_page() as card:
            link.click()
        card.value.get_by_text("R&D #1.png").first.wait_for()
    finally:
        explorer.close()
        notebook.remove_dataset(name)
