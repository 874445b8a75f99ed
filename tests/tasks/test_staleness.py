"""What is stored about a file, a probe or a model follows it, and an explanation waits for no long job."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn

from synsight import Synsight


@pytest.fixture
def graph(space, name, folder):
    """A graph with a data set and a network of the test's name."""
    torch.manual_seed(0)
    layers = nn.Conv2d(3, 4, 8, stride=8), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3)
    with Synsight(space.home) as opened:
        opened.ingest_images(folder, name)
        opened.add = lambda probe: opened.ingest_model(
            nn.Sequential(*layers), name, classes=["bedroom", "kitchen", "street"], probe=probe, size=32
        )
        opened.add(name)
        yield opened
        opened.remove_model(name)


def test_a_changed_file_loses_its_predictions_and_top_places_but_not_the_users_vector(
    graph, name, folder, rooms, cypher
):
    graph.train_align(name, evidence=())
    graph.explain_dataset(name, name)
    [top] = cypher(
        """MATCH (:Model {name: $name})<-[:OF]-()-[:FIRES_ON {rank: 1}]->(i) WITH i LIMIT 1
        SET i.embedding_clip = [1.0] RETURN i.key AS key, i.path AS path""",
        name=name,
    )
    shutil.copy(rooms / "street/street29.png", folder / top["path"])
    warnings = " ".join(graph.ingest_images(folder, name).warnings)
    assert "Removed the predictions" in warnings and "top images" in warnings
    [left] = cypher(
        """MATCH (i:Synsight {key: $key})
        RETURN COUNT { (i)<-[:ABOUT|FIRES_ON]-() } AS edges,
               [k IN keys(i) WHERE k STARTS WITH 'emb'] AS vectors""",
        key=top["key"],
    )
    assert left == {"edges": 0, "vectors": ["embedding_clip"]}


def test_another_probe_with_the_same_images_becomes_the_models_data_set(graph, name, folder, cypher):
    graph.ingest_images(folder, "second-probe")
    graph.add("second-probe")
    assert cypher("MATCH (m:Model {name: $name}) RETURN m.dataset AS d", name=name) == [{"d": "second-probe"}]
    graph.remove_dataset("second-probe")


def test_explaining_goes_on_while_an_ingest_is_writing(graph, name, rooms, cypher):
    writing, explained = threading.Event(), threading.Event()

    def pause(progress):
        if progress.step == "Writing to Neo4j" and progress.done:
            writing.set()
            assert explained.wait(60)

    with Synsight(graph.home, progress=pause) as other, ThreadPoolExecutor(1) as pool:
        ingest = pool.submit(other.ingest_images, rooms, "slow-ingest")
        assert writing.wait(60)
        assert len(graph.explain_dataset(name, name)) == 12
        assert not ingest.done()
        explained.set()
        assert ingest.result().images == 90
    stored = (
        "RETURN COUNT { (:Prediction {model: $name}) } AS a, COUNT { (:Dataset {name: $other})<--() } AS b"
    )
    assert cypher(stored, name=name, other="slow-ingest") == [{"a": 12, "b": 90}]
    graph.remove_dataset("slow-ingest")
