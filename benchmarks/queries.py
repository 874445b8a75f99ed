"""Time each named query on 20,000 explained images, and a subgraph's way into PyG beside py2neo's.

It makes a graph of its own: real WordNet, and verdicts drawn at random.
"""

import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import py2neo
import torch
from measure import server_seconds
from torch_geometric.data import Data

from synsight.extract.network import Layer, Network, Preprocessing
from synsight.graph import writer
from synsight.graph.change import Change, Edges, Nodes
from synsight.graph.embeddings import Embedding
from synsight.graph.records.datasets import Image
from synsight.graph.records.models import Feature, Model, Output
from synsight.graph.records.predictions import predictions, record
from synsight.graph.records.publish import draft_folder, publish, publish_alignment
from synsight.graph.schema import dataset_key, synset_key
from synsight.graph.server.local import LocalServer
from synsight.ml.heads import Verdicts
from synsight.tasks.api import Synsight
from synsight.tasks.ingest_knowledge import ingest_conceptnet, ingest_wordnet
from synsight.tasks.query import library, query

IMAGES, CLASSES, OBJECTS_AN_IMAGE = 20_000, 1000, 5
WIDTHS = {"wide": 512, "narrow": 32}  # each model's features
WRONG = 0.3  # the share of labels that are drawn again
STRAY = 0.01  # and of each model's answers, so that the two differ on a few images
WARM_UPS, RUNS = 5, 9
VALUES = {
    "model": "wide",
    "image": "7.jpg",
    "class": "0",  # the largest class
    "feature": "3",
    "concept": "animal",  # half of all classes, objects and features are kinds of it
    "word": "pup",
}
# The drawn graph has no audit, repair, costs or mixed names, so these queries would have nothing to read.
# loop.py times them.
LEFT_OUT = {
    *("findings", "finding-images", "compare-findings", "slices", "slice-images"),
    *("repairs", "meanings", "without"),
}
OTHER = {"differ": "narrow", "contrast": "1"}
SUBGRAPHS = {  # 20 edges a node, two, and one
    "a model's reasons": "MATCH (a:Prediction {model: 'wide'})-[r:BECAUSE]->(b)",
    "ConceptNet": "MATCH (a:Term)-[r]->(b:Term)",
    "WordNet": "MATCH (a:Synset)-[r:IS_A|HAS_PART]->(b:Synset)",
}


def rows(data: Path) -> Iterable[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        server = LocalServer(Path(folder))
        try:
            address = server.start()  # so that NEO4J_URI cannot send this to a graph that matters
            login = {"uri": address.uri, "username": address.username, "password": address.password}
            with Synsight(folder, **login) as space:
                build(space)
                yield from named_queries(space)
                ingest_conceptnet(space, data / "conceptnet/english-extract.csv.gz")
                yield from (subgraph(space, name) for name in SUBGRAPHS)
        finally:
            server.stop()


def build(space: Synsight) -> None:
    ingest_wordnet(space)
    random = np.random.default_rng(0)
    kinds = "MATCH (:Synset {id: $id})<-[:IS_A*]-(k) RETURN DISTINCT k.id AS id ORDER BY id"
    concepts = [
        concept
        for top in ("animal.n.01", "artifact.n.01")
        for concept in random.choice(space.query(kinds, id=top)["id"], CLASSES // 2, replace=False).tolist()
    ]
    sizes = 1 / np.arange(1, CLASSES + 1)
    answers = random.choice(CLASSES, IMAGES, p=sizes / sizes.sum())
    labels = np.where(random.random(IMAGES) < WRONG, random.permutation(answers), answers)
    images = _dataset(space, concepts, labels, random.choice(CLASSES, (IMAGES, OBJECTS_AN_IMAGE)))
    truth = {concept: at for at, concept in enumerate(concepts)}
    for name, width in WIDTHS.items():
        weights = random.normal(size=(CLASSES, width)).astype(np.float32)
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        model = _model(space, name, concepts, weights, random)
        own = np.where(random.random(IMAGES) < STRAY, random.permutation(answers), answers)
        activations = 12 * weights[own] + random.normal(size=(IMAGES, width)).astype(np.float32)
        with space.predicting():
            record(space, model, predictions(model, _verdicts(activations, weights), images, truth))
    space.query("CALL db.awaitIndexes(600)")


def _dataset(space: Synsight, concepts: list[str], labels: np.ndarray, objects: np.ndarray) -> list[Image]:
    scope, names = dataset_key("drawn"), [f"{at}.jpg" for at in range(IMAGES)]
    keys = [f"{scope}image/{name}" for name in names]
    classes, things = ([f"{scope}{kind}/{each}" for each in concepts] for kind in ("class", "object"))
    nodes = [
        Nodes.one("Dataset", scope, name="drawn", root="/drawn"),
        Nodes(("Image",), keys, {"name": names, "path": names, "sha256": names}),
        Nodes(("Class",), classes, {"name": concepts}),
        Nodes(("Object",), things, {"name": concepts}),
    ]
    edges = [
        Edges("IN", "dataset", keys, [scope] * IMAGES),
        Edges("LABELLED", "dataset", keys, [classes[at] for at in labels]),
        Edges("CONTAINS", "dataset", keys * OBJECTS_AN_IMAGE, [things[at] for at in objects.T.flat]),
        Edges(
            "MEANS",
            "link",
            classes + things,
            2 * list(map(synset_key, concepts)),
            {"confidence": [0.1, 1.0] * CLASSES},
        ),
    ]
    change = Change(scope, ("dataset", "link"), nodes, edges)
    with space.writing() as transaction:
        writer.stage(space.store, change).switch(transaction)
    writer.add_indexes(space.store, ["Image"])
    return [
        Image(key, Path(name), name, label=concepts[at])
        for key, name, at in zip(keys, names, labels, strict=True)
    ]


def _model(
    space: Synsight, name: str, concepts: list[str], weights: np.ndarray, random: np.random.Generator
) -> Model:
    width = weights.shape[1]
    detected = random.choice(concepts, (2, width))  # a specific and a general name
    features = [Feature(f"pooled/{at}", "pooled", at, str(detected[0, at])) for at in range(width)]
    outputs = [Output(str(at), concept, concept) for at, concept in enumerate(concepts)]
    network = Network("", "", Preprocessing(), (Layer("pooled", width),))
    with draft_folder(space) as folder:
        model = Model(name, "network", network, features, outputs, folder)
        feature_keys, output_keys = np.array(model.feature_keys), np.array(model.output_keys)
        ends, starts = np.nonzero(weights >= np.sort(weights)[:, [-32]])
        strongest = {"weight": weights[ends, starts].tolist()}
        supports = Edges(
            "SUPPORTS", "model", feature_keys[starts].tolist(), output_keys[ends].tolist(), strongest
        )
        model = publish(space, model, [supports], weights=weights)
    evidence = {
        "auc": random.random(2 * width).tolist(),
        "status": ["verified"] * (2 * width),
        "rank": [1] * width + [2] * width,
    }
    detects = Edges(
        "DETECTS", "align", 2 * model.feature_keys, list(map(synset_key, detected.flat)), evidence
    )
    keys = [*model.feature_keys, *model.output_keys, *map(synset_key, [*concepts, "animal.n.01"])]
    with draft_folder(space) as folder:
        vectors = Embedding(keys, random.normal(size=(len(keys), 200)))
        return publish_alignment(space, model, folder, {}, {}, [detects], vectors)


def _verdicts(activations: np.ndarray, weights: np.ndarray) -> Verdicts:
    logits = activations @ weights.T
    classes = logits.argmax(1)[:, None]  # the runner-up is not stored
    contributions = activations[:, None] * weights[classes]
    return Verdicts(np.arange(IMAGES), activations, logits, classes, contributions, np.zeros((IMAGES, 1)))


def parameters(described: dict[str, Any]) -> dict[str, str]:
    values = VALUES | {"other": OTHER.get(described["name"], "")}
    names = [each["name"] for each in described["parameters"] if each["required"] or each["name"] == "model"]
    return {name: values[name] for name in names + described["one_of"][:1]}


def named_queries(space: Synsight) -> Iterator[dict[str, Any]]:
    """Through `query`, so that finding what the user typed is timed too."""
    for described in (each for each in library() if each["name"] not in LEFT_OUT):
        name, given = described["name"], parameters(described)
        seconds, peak, answer = _timed(lambda: query(space, name, given), WARM_UPS, RUNS)  # noqa: B023
        assert answer, f"{name} gave no rows"
        yield _row(
            f"Named query {name}, {IMAGES:,} explained images",
            seconds,
            None,
            "under 0.3 s",
            peak,
            f"median of {RUNS}, warm; {len(answer)} rows",
        )


def subgraph(space: Synsight, name: str) -> dict[str, Any]:
    match = SUBGRAPHS[name]
    graph = py2neo.Graph(space.store.uri, auth=space.store.auth)

    def with_py2neo() -> Data:
        places: dict[tuple[str, str], int] = {}
        starts, ends, types, weights = [], [], [], []
        text = f"{match} RETURN a.key, a.name, b.key, b.name, type(r), coalesce(r.weight, 1)"
        for start, start_name, end, end_name, kind, weight in graph.run(text):
            starts.append(places.setdefault((start, start_name), len(places)))
            ends.append(places.setdefault((end, end_name), len(places)))
            types.append(kind)
            weights.append(weight)
        numbers = {kind: at for at, kind in enumerate(sorted(set(types)))}
        return Data(
            edge_index=torch.tensor([starts, ends]),
            edge_type=torch.tensor([numbers[kind] for kind in types]),
            edge_weight=torch.tensor(weights, dtype=torch.float32),
            key=[key for key, _ in places],
            name=[name for _, name in places],
        )

    seconds, peak, ours = _timed(lambda: space.subgraph(f"{match} RETURN r"), 2, 5)
    alternative, _, theirs = _timed(with_py2neo, 1, 3, trace=False)
    graph.service.connector.close()
    assert _edges(ours) == _edges(theirs)
    before, runs = server_seconds(space.home), 10
    _timed(lambda: space.subgraph(f"{match} RETURN r"), 0, runs, trace=False)
    note = (
        f"{ours.num_edges:,} edges, {ours.num_nodes:,} named nodes; py2neo reads rows; medians of 5 and 3; "
        f"the server computes for {(server_seconds(space.home) - before) / runs:.2f} s"
    )
    return _row(f"Subgraph to PyG tensors: {name}", seconds, alternative, "8x", peak, note)


def _edges(data: Data) -> set[tuple[Any, ...]]:
    columns = zip(*data.edge_index.tolist(), data.edge_type.tolist(), data.edge_weight.tolist(), strict=True)
    keys, names = data.key, data.name
    return {(keys[a], names[a], keys[b], names[b], kind, weight) for a, b, kind, weight in columns}


def _timed(job: Callable[[], Any], warm_ups: int, runs: int, trace: bool = True) -> tuple[float, float, Any]:
    """The median seconds, the megabytes that one run allocates at most, and the result."""
    seconds = []
    for _ in range(warm_ups + runs):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    peak = 0
    if trace:
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return statistics.median(seconds[warm_ups:]), peak / 1e6, result


def _row(
    job: str, ours: float, alternative: float | None, target: str, peak: float, note: str
) -> dict[str, Any]:
    ratio = alternative and alternative / ours
    return {
        "job": job,
        "ours_s": ours,
        "alternative_s": alternative,
        "ratio": ratio,
        "target": target,
        "peak_mb": peak,
        "note": note,
    }
