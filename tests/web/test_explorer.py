"""The explorer, on a real server of its own on the loopback address."""

import csv
import html
import io
import re
import shutil
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
import requests
from PIL import Image

from synsight.errors import SynsightError
from synsight.tasks.api import Synsight
from synsight.tasks.views import VIEWS, query
from synsight.web.server import Explorer

BEDROOM = "</script><img src=x onerror='window.hit = 1'> " + "very" * 40
CLASSES = [BEDROOM, "kitchen", "street"]
MODEL = "web & co"
WRONG = "dataset/web/image/street/street0.png"


@pytest.fixture(scope="module")
def graph(space, rooms, tmp_path_factory):
    """A model whose feature n fires for class n. For street0.png it has kitchen first, and street last."""
    folder = shutil.copytree(rooms, tmp_path_factory.mktemp("web") / "rooms")
    with (folder / "labels.csv").open() as file:
        rows = [row | {"scene": row["scene"].replace("bedroom", BEDROOM)} for row in csv.DictReader(file)]
    with (folder / "labels.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    activations = 5 * np.eye(3)[np.arange(90) // 30] + np.random.default_rng(0).random((90, 3))
    activations[60] = 2, 4, 1
    arrays = {"images": [row["image"] for row in rows], "activations": activations, "classes": CLASSES}
    with Synsight(space.home, tables=list, messages=str) as own:
        own.ingest_images(folder / "labels.csv", "web", overwrite=True)
        for name, weight in ((MODEL, np.eye(3)), ("web-other", np.diag([1.0, 1, 5]))):
            own.ingest_arrays(arrays | {"weight": weight}, name, dataset="web")
            own.explain_dataset("web", name)
        yield own
        for name in (MODEL, "web-other"):
            own.remove_model(name)
        own.remove_dataset("web")


@pytest.fixture(scope="module")
def address(graph):
    explorer = Explorer(graph, port=0)
    threading.Thread(target=explorer.run, daemon=True).start()
    yield explorer.address
    explorer.close()


@pytest.fixture(scope="module")
def visitor(address):
    """Has opened the printed address, and so has the cookie."""
    with requests.Session() as session:
        session.trust_env, session.base = False, address.split("?")[0]
        session.get(address).raise_for_status()
        yield session


@pytest.fixture(scope="module")
def page(visitor):
    """A view's own HTML, with all its slow parts."""

    def get(view, status=200, **arguments):
        response = visitor.get(visitor.base + view, params={"model": MODEL, "whole": 1} | arguments)
        assert response.status_code == status, response.text.split("<main")[1][:500]
        return response.text.split("<main")[1].split("</main>")[0]

    return get


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def test_it_answers_only_on_loopback_with_its_token_and_its_own_host(graph, address, visitor):
    assert urlsplit(address).hostname == "127.0.0.1"
    with requests.Session() as stranger:
        stranger.trust_env = False
        for path in ("", "?token=wr%C3%B6ng", f"photo?key={WRONG}", "query?q=models"):
            refused = stranger.get(visitor.base + path)
            assert refused.status_code == 403 and "web-other" not in refused.text
        assert stranger.get(address, headers={"Host": "example.invalid"}).status_code == 400
    assert visitor.post(visitor.base + "explain", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    port, browser = urlsplit(address).port, urlsplit(graph.status().browser).port
    assert visitor.cookies[f"synsight_explore_{browser}"] == str(port)
    with pytest.raises(SynsightError, match="another --port"):
        Explorer(graph, port)


def test_it_serves_no_file_but_an_image_as_it_was_ingested(graph, visitor):
    def photo(key, size=48):
        return visitor.get(visitor.base + "photo", params={"key": key, "size": size})

    assert Image.open(io.BytesIO(photo(WRONG).content)).size == (48, 48)
    for key in (
        "dataset/web/image/labels.csv",
        "dataset/web/image/../rooms/street/street0.png",
        "dataset/web/",
    ):
        assert photo(key).status_code == 404
    assert photo(WRONG, 10**6).status_code == 404
    (row,) = graph.query("MATCH (d:Dataset {name: 'web'}) RETURN d.root + '/street/street1.png' AS file")
    shutil.move(row["file"], kept := f"{row['file']}.kept")
    Image.new("RGB", (9, 9)).save(row["file"])
    assert photo("dataset/web/image/street/street1.png").status_code == 404
    shutil.move(kept, row["file"])


def test_queries_only_read_and_are_bounded(page, cypher, monkeypatch):
    assert "only reads" in page("query", 400, q="CREATE (:Intruder)")
    assert not cypher("MATCH (n:Intruder) RETURN n")
    assert "The first 200 rows" in page("query", q="UNWIND range(1, 1000000000) AS n RETURN n")
    assert len(page("query", q="RETURN range(1, 50000) AS numbers")) < 20_000
    assert "line 1, column 1" in page("query", 400, q="METCH (n) RETURN n")
    monkeypatch.setattr(query, "SECONDS", 0.1)
    assert "out of time" in page("query", 400, q="UNWIND range(1, 2000000000) AS n RETURN sum(n % 7)")


@pytest.mark.parametrize("returned", ["i", "p", "i.key", "[[i]]", "path", "i.path, d.name AS dataset"])
def test_an_image_is_a_picture_however_a_query_returns_it(page, returned):
    text = f"MATCH path = (p {{model: $m}})-[:ABOUT]->(i:Synsight {{key: $key}})-[:IN]->(d) RETURN {returned}"
    assert f'src="/photo?key={WRONG}&amp;' in page("query", q=text, **{"p.key": WRONG, "p.m": MODEL})


def test_a_named_query_shows_pictures_and_its_cypher(page):
    assert "<img" not in page("query", q="class-errors")  # It waits for its class.
    errors = page("query", q="class-errors", **{"p.class": "street"})
    assert re.findall(r'src="/photo\?key=([^&]*)', errors) == [WRONG]
    assert "MATCH (m:Model" in errors and "&amp;cmd=edit&amp;arg=" in errors
    same = page("query", q=f"UNWIND [1, 2, 3] AS n RETURN '{WRONG}' AS image, n")
    assert (same.count("<img"), same.count("<tr>")) == (1, 1 + 3)
    assert "/photo?key=dataset/web/image/kitchen/" in page("query", q="rests-on", **{"p.class": "kitchen"})


def test_a_card_weighs_an_error_against_its_label_and_asks_what_if(page):
    stored, whole = page("image", key=WRONG, whole=""), page("image", key=WRONG)
    assert "data-partial" in stored and "+4.00" in stored and "Similar images" in stored
    assert "Not street (4%), because of" in whole and "(+4.00)" in whole  # The runner-up is the bedroom.
    (feature,) = re.findall(r'name="(set\.[^"]*/1)"', whole)
    outcome = words(page("what-if", key=WRONG, **{feature: 0}))
    assert f"The answer becomes {BEDROOM}" in outcome and "kitchen 84.4% 9.0%" in outcome
    assert "set to a number" in page("what-if", 400, key=WRONG, name="1", value="much")


def test_a_concept_has_what_is_under_it(page):
    assert "No image is labelled" in page("concept", id="planet.n.01")
    found = page("concept", word="thoroughfares")
    assert "/concept?id=road.n.01" in found and "/concept?id=street.n.01" in found
    assert "Classes of web & co 1 street" in words(found)
    assert WRONG in found.split("Errors on these classes")[1]
    assert "There is no concept" in page("concept", 400, word="qqqq")


def test_figures_agree_with_evaluate_and_follow_the_graph(graph, page):
    assert f"{graph.evaluate(MODEL, 'web').accuracy:.1%} accuracy" in words(page("accuracy"))
    assert "1 street taken for kitchen" in words(page("confusions"))
    assert WRONG in page("confusions", label=2, answer=1)
    assert "Only web-other is right on 1 image" in words(page("compare", other="web-other"))
    graph.query("MATCH (p:Prediction {model: 'web-other', label: 'kitchen'}) DETACH DELETE p", write=True)
    assert "has explained 60 of this data set's 90 images" in words(page("accuracy", model="web-other"))


def test_every_view_keeps_names_as_text_and_refuses_bad_arguments_in_a_line(page):
    needs = {"image": {"key": WRONG}, "what-if": {"key": WRONG}, "concept": {"id": "room.n.01"}}
    needs["feature"] = {"id": re.search(r'name="set\.([^"]*)"', page("image", key=WRONG))[1]}
    for name in VIEWS:
        assert "<img src=x" not in page(name, **needs.get(name, {}))
        assert "There is no model" in page(name, 400, **needs.get(name, {}), model="nobody")
    for name, arguments in (
        ("nothing", {}),
        ("image", {}),
        ("node", {"key": "x"}),
        ("map", {"dataset": "x"}),
    ):
        assert 'role="alert"' in page(name, 400, **arguments)
    assert "no output" in page("confusions", 400, label="-1")
    assert "wrong: the label is street" in page("node", key=f"prediction/web%20%26%20co/{WRONG}")


def test_a_file_that_is_no_image_is_refused_and_not_kept(graph, visitor, scene_model):
    sent = {"image": ("../../notes.png", b"no image")}
    response = visitor.post(visitor.base + "explain", data={"model": scene_model}, files=sent)
    assert response.status_code == 400 and "Cannot read notes.png" in response.text
    assert not list(graph.home.glob("images/*/notes.png"))


def test_in_chromium_from_a_query_to_a_card_and_a_new_image(address, visitor, network_model, cypher):
    from sklearn.datasets import load_sample_images

    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    asked, complaints = [], []
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        tab = browser.new_page(viewport={"width": 390, "height": 800})
        tab.set_default_timeout(200_000)
        tab.on("request", lambda request: asked.append(request.url))
        tab.on("console", lambda message: complaints.append(f"{message.text} {message.location}"))
        tab.on("pageerror", complaints.append)
        tab.goto(address)
        assert "token" not in tab.url
        tab.fill("textarea", f"MATCH (p:Prediction {{model: '{MODEL}', correct: false}}) RETURN p")
        tab.press("textarea", "Control+Enter")
        tab.click(".gallery .tile")
        tab.wait_for_selector(".why-not")
        tab.locator(".without input").first.check()
        assert BEDROOM in tab.inner_text(".outcome")
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        tab.reload()
        assert BEDROOM in tab.inner_text(".outcome")  # The address has kept the question.

        tab.goto(f"{visitor.base}terms?model={network_model}")
        tab.set_input_files("#drop [type=file]", load_sample_images().filenames[0], no_wait_after=True)
        tab.wait_for_selector("[data-layer=Evidence]", state="attached")
        tab.locator("[name^='hide.']").first.check()
        before, after = tab.inner_text(".outcome tr:nth-child(2)").split()[-2:]
        assert before != after and tab.evaluate("window.hit") is None
    cypher(
        "MATCH (i:Image {name: 'china.jpg'})<-[:ABOUT]-(p) WHERE i.path CONTAINS $home DETACH DELETE i, p",
        home=re.search(r"images(?:/|%2F)(\w{16})", " ".join(asked))[1],
    )
    assert all(url.startswith((visitor.base, "data:")) for url in asked)
    gone = r"404.*/photo\?key=dataset(/|%2F)(?!web(/|%2F))"  # Other tests have removed their images' files.
    assert [text for text in complaints if not re.search(gone, str(text))] == []
