import html
import re
import shutil
from urllib.parse import urlsplit

import pytest

from synsight import cypher
from synsight.graph.schema import PROPERTIES

GUIDE = (cypher.FOLDER / "browser" / "synsight.html").read_text()
STYLE = (cypher.FOLDER / "browser" / "synsight.grass").read_text()
QUERIES = [html.unescape(text) for text in re.findall(r"<pre[^>]*>(.*?)</pre>", GUIDE, re.DOTALL)]
COLOURS = dict(re.findall(r"node\.(\w+) \{\s+color: (#\w+)", STYLE))


def test_every_label_has_a_colour_of_its_own():
    assert set(COLOURS) == {"Synsight", *PROPERTIES}
    assert len(set(COLOURS.values())) == len(COLOURS)
    assert list(COLOURS)[:2] == ["Synsight", "Concept"]  # the last rule that matches wins


@pytest.mark.parametrize("page", range(len(QUERIES)))
def test_every_query_of_the_guide_has_a_short_answer(crowded, ask, page):
    assert 1 <= len(ask(crowded.server.running(), QUERIES[page])) <= 10


def test_log_in_run_a_guide_query_and_see_nodes(crowded, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    address = crowded.server.running()
    contacted = set()

    def gate(route):
        """Sees only what the page's content security policy lets out."""
        contacted.add(host := urlsplit(route.request.url).hostname)
        route.continue_() if host == "127.0.0.1" else route.abort()

    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(120_000)
        page.context.route("**", gate)
        page.on("websocket", lambda socket: contacted.add(urlsplit(socket.url).hostname))
        page.goto(address.browser)
        page.get_by_test_id("password").fill(address.password)
        page.get_by_test_id("connect").click()
        page.get_by_text("Ask a classifier why").wait_for()
        page.get_by_test_id("nextSlide").first.click()
        page.locator("pre.runnable", has_text="RETURN answer").locator("i").click()
        page.locator("g.node").first.wait_for()
        fills = page.locator("g.node circle.b-outline").evaluate_all(
            "all => all.map(c => c.getAttribute('fill'))"
        )
        captions = "".join(page.locator("g.node text").all_text_contents())
        page.screenshot(path=tmp_path / "browser.png")
    assert sorted(fills) == sorted(COLOURS[label] for label in ["Image", "Prediction"] + ["Feature"] * 6)
    assert "stove" in captions
    assert contacted == {"127.0.0.1"}
