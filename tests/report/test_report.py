import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from synsight.graph.records.models import load_model
from synsight.graph.records.publish import draft_folder
from synsight.ml.overview import Overview
from synsight.report import chart
from synsight.report.pictures import heat_map
from synsight.tasks import report as reports
from synsight.tasks.evaluate import evaluate
from synsight.tasks.explain import explain
from synsight.tasks.report import report
from synsight.tasks.scenes import storage

SCENE = "</script><script>window.hit = 1</script>"
OBJECT = "<img src=x onerror='window.hit = 1'> $\\frac{$"


@pytest.fixture(scope="module")
def marked_up(retrain):
    """A model whose labels look like HTML and TeX, and whose data set calls two streets kitchens."""

    def rewrite(rows):
        for at, row in enumerate(rows):
            yield row | {
                "scene": "kitchen" if at in (60, 65) else row["scene"].replace("bedroom", SCENE),
                "objects": row["objects"].replace("bed", OBJECT),
                "split": "train" if at % 5 else "test",
            }

    return retrain("report-marked", rewrite)


@pytest.fixture(scope="module")
def page(cli, marked_up, tmp_path_factory):
    out = tmp_path_factory.mktemp("report") / "report.html"
    return out, cli("report", marked_up, "--out", out, "--json")


def pictures_of(out):
    return json.loads(re.search(r'id="pictures">(.*?)</script>', out.read_text(encoding="utf-8"))[1])


def test_it_agrees_with_evaluate_and_keeps_this_machine_to_itself(
    space, cypher, server, rooms, marked_up, page
):
    out, result = page
    text = out.read_text(encoding="utf-8")
    assert result["accuracy"] == evaluate(space, marked_up)["accuracy"] == 16 / 18
    assert (result["cards"], result["bytes"]) == (12, out.stat().st_size)
    assert re.search(r"kitchen <small>taken for</small> street", text)
    for secret in (str(rooms), str(space.home), server.running().password, "http:", "https:", SCENE):
        assert secret not in text
    assert list(out.parent.iterdir()) == [out]
    assert not cypher("MATCH (p:Prediction {model: $model}) RETURN p.key", model=marked_up)


def test_it_opens_offline_and_its_lists_maps_and_pictures_lead_somewhere(page):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    (out, result), requests, complaints = page, [], []
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        tab = browser.new_page(offline=True, viewport={"width": 390, "height": 800})
        tab.set_default_timeout(120_000)
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", complaints.append)

        def go(name):
            tab.click(f"nav a:text-is('{name}')")
            tab.wait_for_selector(f"nav a[aria-current]:text-is('{name}')")

        tab.goto(out.as_uri())
        assert [title.split()[0] for title in tab.locator("h2").all_inner_texts()] == ["Shortcuts", "Failing"]
        for name in tab.locator("nav a").all_inner_texts():
            go(name)
            assert tab.evaluate("document.documentElement.scrollWidth") == 390, name

        go("Features")
        features = tab.locator("[data-items] article")
        assert features.count() == result["features"]
        tab.fill("[name=q]", "window.hit")
        assert OBJECT in features.first.inner_text()
        tab.fill("[name=q]", "Appliances")  # which no feature's name has in it
        found = features.locator("h3").all_inner_texts()
        assert any("refrigerator" in name for name in found) and not any("tree" in name for name in found)
        go("Terms")
        tab.go_back()
        features.first.wait_for()
        assert tab.input_value("[name=q]") == "Appliances" and features.count() == len(found)

        go("Map")
        tab.fill("[name=q]", "street0.png")
        tab.press("canvas", "ArrowRight")
        assert "Answer: street. Label: kitchen." in tab.inner_text(".tip")
        tab.press("canvas", "Enter")
        assert tab.inner_text(".why-not").startswith("Not kitchen (")
        tab.click(".photo")
        assert tab.eval_on_selector("dialog[open] img", "img => img.decode().then(() => img.width)") > 300
        assert tab.evaluate("window.hit") is None
    assert {url.split("#")[0] for url in requests if not url.startswith("data:")} == {out.as_uri()}
    assert not complaints


def test_pictures_stop_at_their_budget(space, marked_up, tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "PICTURE_BYTES", 10_000)
    report(space, marked_up, out := tmp_path / "small.html")
    *first, last = map(len, pictures_of(out).values())
    assert sum(first) < 10_000 <= sum(first) + last
    assert "To keep this file small" in out.read_text(encoding="utf-8")


def test_a_model_with_no_data_set_says_what_is_left_out(space, scene_model, rooms, tmp_path):
    model, out = load_model(space, scene_model), tmp_path / "bare.html"
    with draft_folder(space) as folder:
        bare = replace(model, name="report-bare", folder=folder, dataset=None, run="")
        storage.store(space, bare, storage.scene_model(model), {})
    assert report(space, bare.name, out)["cards"] == 0
    text = out.read_text(encoding="utf-8")
    assert "There is no image to explain" in text and "nothing here speaks for or against a shortcut" in text

    Image.open(rooms / "kitchen" / "kitchen0.png").rotate(90).save(photo := tmp_path / "mine.png")
    explain(space, [photo], bare.name)
    assert report(space, bare.name, out)["cards"] == 1
    text = out.read_text(encoding="utf-8")
    assert all(f"There {each}" in text for each in ("is no accuracy", "is no map"))
    assert "mine.png" in text and tmp_path.name not in text
    photo.unlink()
    assert report(space, bare.name, out)["cards"] == 0


def test_another_kind_of_file_is_not_overwritten(cli, marked_up, rooms, tmp_path):
    (table := tmp_path / "labels.csv").write_text("mine")
    photo = shutil.copy(rooms / "street" / "street1.png", tmp_path)
    assert "ends in .html" in cli("report", marked_up, "--out", table, fails=True)
    assert "Cannot write" in cli("report", marked_up, "--out", table / "report.html", fails=True)
    assert "image itself" in cli("explain", photo, "--model", marked_up, "--out", photo, fails=True)
    assert table.read_text() == "mine"


def test_a_card_is_drawn_whatever_the_labels(cli, marked_up, rooms, tmp_path):
    out = tmp_path / "card.png"
    found = cli("explain", rooms / "bedroom" / "bedroom1.png", "--model", marked_up, "--out", out, "--json")
    assert found[0]["prediction"] == SCENE
    with Image.open(out) as card:
        red = (np.asarray(card.convert("RGB")) == (255, 0, 0)).all(axis=2)
    assert red.sum() > 10_000  # the bed


def test_a_heat_map_lights_its_cell_within_the_box():
    heat, photo = np.array([[0.0, 1], [0, 0]]), Image.new("RGB", (200, 100), "grey")
    light = np.asarray(heat_map(photo, heat, (0.25, 0, 0.75, 1)))[..., 0].astype(int)
    assert light[20, 130] > light[80, 130] + 80
    dark = np.asarray(heat_map(photo, heat * 0, (0, 0, 1, 1)))[0, 0, 0]
    assert light[20, 180] == dark and light[80, 60] == pytest.approx(dark, abs=1)  # an 8-bit mask's rounding


def test_points_beyond_the_landmarks_join_their_own_cluster(monkeypatch):
    monkeypatch.setattr(chart, "_LANDMARKS", 45)
    clusters = np.arange(300) % 3
    places = np.array(chart.layout(np.eye(8)[clusters] + np.random.default_rng(0).normal(0, 0.05, (300, 8))))
    middles = np.array([places[clusters == each].mean(axis=0) for each in range(3)])
    assert (np.linalg.norm(places[:, None] - middles, axis=2).argmin(axis=1) == clusters).all()


def test_top_images_do_not_depend_on_batches():
    activations = np.random.default_rng(0).random((30, 5))
    activations[:, 4] = 1
    overview = Overview(5, np.array([3, 20]))
    for rows in np.array_split(np.arange(30), 4):
        overview.add(rows, activations[rows], activations[rows])
    assert overview.top(2) == np.argsort(-activations[:, 2])[:4].tolist()
    assert overview.top(4) == []
    assert list(overview.vectors) == [3, 20]
