"""The guide's queries on small.cypher, and the guide, the style and the script in real Neo4j Browser."""

import html
import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest

from synsight import cypher
from synsight.graph.schema import PROPERTIES
from synsight.graph.server.browser import link

GUIDE = (cypher.FOLDER / "browser" / "synsight.html").read_text()
STYLE = (cypher.FOLDER / "browser" / "synsight.grass").read_text()
PAGES = [
    [html.unescape(text) for text in re.findall(r"<pre[^>]*>\n(.*?)</pre>", page, re.DOTALL)]
    for page in GUIDE.split("<slide>")[1:]
]
COLOURS = dict(re.findall(r"node\.(\w+) \{\s+color: (#\w+)", STYLE))
ANY = {"model": "", "image": "", "class": "", "concept": "furniture"}
IMAGE = "dataset/rooms/image/a/room.jpg"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>'


@pytest.fixture
def guide(crowded, ask):
    """The rows of one query, by its page and its place there, both counted from 1."""
    return lambda page, at, **chosen: ask(crowded.server.running(), PAGES[page - 1][at - 1], ANY | chosen)


def names(rows):
    return {node["name"] for row in rows for path in row[:2] for node in path.nodes}


def test_every_label_has_a_colour_of_its_own():
    assert set(COLOURS) == {"Synsight", *PROPERTIES}
    assert len(set(COLOURS.values())) == len(COLOURS)
    assert list(COLOURS)[:2] == ["Synsight", "Concept"]  # the last rule that matches wins


def test_every_query_of_the_guide_has_a_short_answer(crowded, ask):
    for text in (text for page in PAGES for text in page):
        assert 1 <= len(ask(crowded.server.running(), text, ANY)) <= 10, text


def test_the_guide_tells_images_of_one_name_apart_and_keeps_to_the_chosen(guide):
    first, second = (row[0] for row in guide(2, 1, image="room.jpg"))
    assert names(guide(2, 2, image=first)) == {"room.jpg", "kitchen", "stove", "table"}
    assert names(guide(2, 2, image=second)) == {"room.jpg", "bar", "bottle"}
    assert names(guide(3, 2, image="b/room.jpg")) == {"room.jpg", "bar", "bottle"}


def test_the_guide_takes_a_class_by_its_whole_name_in_the_chosen_model(guide):
    assert names(guide(4, 2, **{"class": "Bar"})) == {"bar", "bottle"}
    assert guide(4, 2, **{"class": "bar"}, model="animals") == []
    assert names(guide(4, 2, model="animals")) == {"barn spider", "web"}


def test_the_guide_reaches_deep_kinds_and_leaves_out_refuted_names(guide):
    assert [row[2] for row in guide(5, 2)] == ["recliner", "table"]
    assert {row[0]["name"] for row in guide(5, 3)} == {"recliner", "table"}


def test_a_link_holds_the_values_of_its_parameters_as_text(crowded, ask):
    values = {"a": "R&D #1 +5% \\u0022 \"'\n$b", "b": [1, 2.5, None, True, {"k`": "é"}]}
    text = "RETURN $a, '$a', $b // it's $b"
    (sent,) = parse_qs(urlsplit(link("http://127.0.0.1/?db=neo4j", text, values)).query)["arg"]
    assert ask(crowded.server.running(), sent) == [[values["a"], "$a", values["b"]]]


def test_a_visit_to_browser(crowded):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    address, expect, contacted = crowded.server.running(), playwright.expect, set()
    expect.set_options(timeout=60_000)

    def gate(route):
        """Sees only what the page's content security policy lets out. It answers for `synsight explore`."""
        contacted.add((url := urlsplit(route.request.url)).hostname)
        if url.path == "/photo":
            route.fulfill(body=PICTURE, content_type="image/svg+xml")
        else:
            route.continue_() if url.hostname == "127.0.0.1" else route.abort()

    def draw_reasons():
        page.get_by_test_id("pagination-2").click()
        page.locator("[value-for=image]").fill("a/room.jpg")
        page.locator("pre.runnable", has_text=':param image: "a/room.jpg"').locator("i").click()
        page.get_by_test_id("rawParamData").filter(has_text="a/room.jpg").wait_for()
        page.locator("pre.runnable", has_text="RETURN about, reason").locator("i").click()
        expect(page.locator("g.node")).to_have_count(4)

    def circles(colour):
        return page.locator("g.node", has=page.locator(f"circle.b-outline[fill='{colour}']"))

    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(120_000)
        page.context.route("**", gate)
        page.on("websocket", lambda socket: contacted.add(urlsplit(socket.url).hostname))

        # A link's query outlasts the login.
        page.goto(link(address.browser, "MATCH (m:Synsight&Model) RETURN count(m) + $n AS n", {"n": 40}))
        page.get_by_test_id("password").fill(address.password)
        page.get_by_test_id("connect").click()
        page.get_by_test_id("rawParamData").wait_for()
        page.get_by_test_id("editor-Run").click()
        page.get_by_role("cell", name="42").wait_for()

        draw_reasons()
        expect(circles(COLOURS["Synset"])).to_have_count(2)
        expect(page.locator("g.relationship[data-against]")).to_have_text("-1.50")
        expect(page.locator("g.relationship:not([data-against])", has_text="+4.26")).to_have_count(1)
        circles(COLOURS["Image"]).click()
        expect(page.locator(".synsight-preview")).to_contain_text("run `synsight explore`")
        order = page.locator("tr[data-property]").evaluate_all(
            "rows => rows.sort((a, b) => a.getBoundingClientRect().y - b.getBoundingClientRect().y)"
            ".map(row => row.dataset.property)"
        )
        assert order[:6] == ["name", "path", "key", "predicted_by", "prediction", "confidence"]
        assert order[-1] == "embedding_1"

        # The user gives images another colour, starts `synsight explore`, and reloads.
        page.get_by_test_id("property-details-overview-node-label-Image").click()
        page.get_by_test_id("select-color-1").click()
        own = page.locator("g.node", has_text="room").locator("circle.b-outline").get_attribute("fill")
        assert own != COLOURS["Image"]
        while own not in page.evaluate("localStorage['neo4j.grass']"):  # Browser saves after half a second
            page.wait_for_timeout(100)
        port = urlsplit(address.browser).port
        page.context.add_cookies(
            [{"name": f"synsight_explore_{port}", "value": str(port), "url": "http://127.0.0.1/"}]
        )
        page.goto(address.browser)
        page.get_by_test_id("rawParamData").wait_for()
        draw_reasons()
        expect(circles(own).locator("image")).to_have_count(1)
        circles(own).click()
        card = page.get_by_role("link", name="Open its card")
        expect(card.locator("img")).to_have_js_property("naturalWidth", 40)
        assert parse_qs(urlsplit(card.get_attribute("href")).query) == {"key": [IMAGE], "model": ["places"]}
    assert contacted == {"127.0.0.1"}
