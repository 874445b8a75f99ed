"""Time each view of the explorer in Chromium, with 20,000 explained images in 1,000 classes.

It makes a graph of its own: real WordNet, images of noise, and a model from arrays that are drawn at random.
"""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
from measure import SYNSIGHT, new_home, sized
from PIL import Image
from playwright.sync_api import sync_playwright

from synsight.tasks.api import Synsight

CLASSES, FEATURES = 1000, 512
WRONG = 0.3  # the share of labels that are drawn again
RUNS = 3
KINDS = "MATCH (:Synset {id: $id})<-[:IS_A*]-(k:Synset) RETURN DISTINCT k.wnid AS wnid ORDER BY wnid"
NAMES = """MATCH (m:Model {name: 'drawn'})<-[:OF]-(o:Output)-[:MEANS]->(c)
WITH m, c ORDER BY o.index
WITH m, collect(c) AS concepts MATCH (m)<-[:OF]-(f:Feature) WITH f, concepts[f.column] AS c
CREATE (f)-[:DETECTS {rank: 1, status: 'verified', correlation: 0.5}]->(c) SET f.name = c.name"""
ERROR = "MATCH (:Prediction {model: 'drawn', correct: false})-[:ABOUT]->(i) RETURN i.key AS key LIMIT 1"


def rows(_: Path) -> Iterator[dict[str, Any]]:
    os.environ.pop("NEO4J_URI", None)  # so that nothing is written to a graph that matters
    with new_home() as home:
        yield from timed_views(home, build(home))


def build(home: Path) -> dict[str, dict[str, str]]:
    """Fill a home, and return the addresses to time."""
    random, count = np.random.default_rng(0), sized(20_000)
    with Synsight(home, tables=list) as graph:
        graph.ingest_wordnet()
        classes = [
            row["wnid"]
            for top in ("animal.n.01", "artifact.n.01")
            for row in random.choice(graph.query(KINDS, id=top), CLASSES // 2, replace=False)
        ]
        answers = random.integers(CLASSES, size=count)
        labels = np.where(random.random(count) < WRONG, random.permutation(answers), answers)
        paths = [f"{classes[label]}/{at}.jpg" for at, label in enumerate(labels)]
        for path in paths:
            (file := home / "drawn" / path).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(random.integers(256, size=(8, 8, 3), dtype=np.uint8)).resize((64, 64)).save(file)
        graph.ingest_images(home / "drawn", "drawn")
        weight = random.normal(size=(CLASSES, FEATURES)) / FEATURES**0.5
        activations = 12 * weight[answers] + random.normal(size=(count, FEATURES))
        arrays = {"images": paths, "activations": activations, "weight": weight, "classes": classes}
        graph.ingest_arrays(arrays, "drawn", dataset="drawn")
        graph.explain_dataset("drawn", "drawn")
        graph.query(NAMES, write=True)
        graph.query("CALL db.awaitIndexes(600)")
        return addresses(graph.query(ERROR)[0]["key"], graph.query("features", model="drawn")[0]["feature"])


def addresses(image: str, feature: str) -> dict[str, dict[str, str]]:
    plain = ("", "model", "accuracy", "confusions", "examples", "audit", "features", "map")
    return {name: {} for name in plain} | {
        "feature": {"id": feature},
        "image": {"key": image},
        "what-if": {"key": image, f"set.{feature}": "0"},
        "concept dog": {"word": "dog"},
        "concept entity": {"id": "entity.n.01"},
        "compare with itself": {"other": "drawn"},
        "query errors": {"q": "errors"},
        "query of 200 predictions": {"q": "MATCH (p:Prediction) RETURN p ORDER BY p.confidence LIMIT 200"},
    }


def timed_views(home: Path, views: dict[str, dict[str, str]]) -> Iterator[dict[str, Any]]:
    """A view is usable once its script has run, and whole once its slow parts are in too."""
    start, command = time.perf_counter(), [SYNSIGHT, "explore", "--port", "0"]
    environment = os.environ | {"SYNSIGHT_HOME": str(home)}
    with (
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        try:
            assert server.stdout
            base, _, token = server.stdout.readline().strip().partition("?")
            yield {"view": "printing the address", "first_s": time.perf_counter() - start}
            tab = browser.new_page()
            tab.set_default_timeout(300_000)
            tab.goto(f"{base}terms?{token}")

            def visit(address: str) -> tuple[float, float]:
                start = time.perf_counter()
                response = tab.goto(address, wait_until="domcontentloaded")
                usable = time.perf_counter() - start
                tab.wait_for_function("() => !('partial' in document.querySelector('main').dataset)")
                assert response and response.ok and not tab.locator(".error").count(), address
                whole = time.perf_counter() - start
                tab.wait_for_load_state()
                return usable, whole

            for name, arguments in views.items():
                first, *later = (
                    visit(f"{base}{name.split(' ')[0]}?{urlencode(arguments)}") for _ in range(1 + RUNS)
                )
                usable, whole = map(statistics.median, zip(*later, strict=True))
                times = {
                    "first_s": first[0],
                    "first_whole_s": first[1],
                    "later_s": usable,
                    "later_whole_s": whole,
                }
                yield {"view": name or "home", **times, "target": 1}
        finally:
            server.terminate()
