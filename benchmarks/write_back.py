"""Writing predictions with their reasons, and embeddings, beside py2neo doing the same on the same server."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import py2neo
from measure import Timing, median, new_home, row
from py2neo.bulk import create_nodes, create_relationships

from synsight.extract.network import Layer, Network, Preprocessing
from synsight.graph import embeddings, writer
from synsight.graph.change import Change, Nodes
from synsight.graph.records.datasets import Image
from synsight.graph.records.models import Feature, Model, Output
from synsight.graph.records.predictions import Prediction, predictions, record
from synsight.graph.records.publish import draft_folder, publish
from synsight.graph.schema import dataset_key, prediction_key
from synsight.graph.workspace import Workspace
from synsight.ml.heads import Verdicts

IMAGES, FEATURES, OUTPUTS, WIDTH, ROUNDS, BATCH = 10_000, 200, 100, 200, 3, 10_000
KEY = ("Synsight", "key")


def rows(data: Path) -> Iterator[dict[str, Any]]:
    random = np.random.default_rng(0)
    with new_home() as home, Workspace(home) as space:
        graph, images = py2neo.Graph(space.store.uri, auth=space.store.auth), _images(space)
        found = list(predictions(_model(space, "any"), _verdicts(random), images, {}))
        keys, vectors = (
            [image.key for image in images],
            random.normal(size=(IMAGES, WIDTH)).astype(np.float32),
        )
        times: dict[str, list[Timing]] = {}
        for turn in range(ROUNDS):
            ours, theirs = _model(space, f"ours{turn}"), _model(space, f"theirs{turn}")
            for name, job, arguments in (
                ("their predictions", _py2neo_predictions, (graph, theirs, found)),
                ("predictions", _predictions, (space, ours, found)),
                ("their embeddings", _py2neo_embeddings, (graph, f"embedding_a{turn}", keys, vectors)),
                ("embeddings", embeddings.write, (space.store, f"embedding_b{turn}", keys, vectors)),
            ):
                times.setdefault(name, []).append(_timed(job, *arguments))
                graph.run(
                    f"DROP INDEX {ours.embedding}_Image IF EXISTS"
                )  # filling it would slow the next job
        written = graph.run("MATCH (p:Prediction)-[r]->() RETURN p.model, count(r)").to_table()
        assert len(written) == 2 * ROUNDS and len({edges for _, edges in written}) == 1
        graph.service.connector.close()
    for name, job, target in (
        ("predictions", f"Write {IMAGES:,} predictions with 20 reasons and their image's embedding", 2),
        ("embeddings", f"Write {IMAGES:,} embeddings of {WIDTH}", 1),
    ):
        yield row(
            job, median(times[name]), median(times[f"their {name}"]), target, f"py2neo; median of {ROUNDS}"
        )


def _timed(job: Callable[..., Any], *arguments: Any) -> Timing:
    start = time.perf_counter()
    job(*arguments)
    return Timing(time.perf_counter() - start)


def _predictions(space: Workspace, model: Model, found: list[Prediction]) -> None:
    with space.predicting():
        record(space, model, found)


def _py2neo_predictions(graph: py2neo.Graph, model: Model, found: list[Prediction]) -> None:
    features, outputs = model.feature_keys, model.output_keys
    for start in range(0, len(found), BATCH // 20):
        batch = {
            prediction_key(model.name, each.image.key): each for each in found[start : start + BATCH // 20]
        }
        nodes = [
            {
                "key": key,
                "name": model.outputs[each.output].name,
                "model": model.name,
                "sha256": each.image.sha256,
            }
            | {name: getattr(each, name) for name in ("confidence", "logit", "bias", "rest")}
            for key, each in batch.items()
        ]
        own = {"source": "explain"}
        edges = {
            "ABOUT": [(key, own, each.image.key) for key, each in batch.items()],
            "PREDICTS": [(key, own, outputs[each.output]) for key, each in batch.items()],
            "BECAUSE": [
                (key, own | {"activation": activation, "contribution": contribution}, features[feature])
                for key, each in batch.items()
                for feature, activation, contribution in zip(
                    each.features, each.activations, each.contributions, strict=True
                )
            ],
        }
        transaction = graph.begin()
        create_nodes(transaction, nodes, {"Synsight", "Prediction"})
        for kind, triples in edges.items():
            create_relationships(transaction, triples, kind, KEY, KEY)
        marks = [
            [
                each.image.key,
                {
                    "prediction": node["name"],
                    "confidence": each.confidence,
                    "predicted_by": model.name,
                    model.embedding: each.embedding.tolist(),
                },
            ]
            for node, each in zip(nodes, batch.values(), strict=True)
        ]
        transaction.run("UNWIND $rows AS row MATCH (n:Synsight {key: row[0]}) SET n += row[1]", rows=marks)
        graph.commit(transaction)


def _py2neo_embeddings(graph: py2neo.Graph, name: str, keys: list[str], vectors: np.ndarray) -> None:
    for start in range(0, len(keys), 2500):
        batch = list(zip(keys[start : start + 2500], vectors[start : start + 2500].tolist(), strict=True))
        graph.run(f"UNWIND $rows AS row MATCH (n:Synsight {{key: row[0]}}) SET n.{name} = row[1]", rows=batch)


def _images(space: Workspace) -> list[Image]:
    scope, names = dataset_key("drawn"), [f"{number:064x}" for number in range(IMAGES)]
    keys = [f"{scope}image/{name}" for name in names]
    with space.writing() as transaction:
        nodes = Nodes(("Image",), keys, {"name": names, "sha256": names})
        writer.stage(space.store, Change(scope, (), [nodes])).switch(transaction)
    return [Image(key, Path(name), name) for key, name in zip(keys, names, strict=True)]


def _verdicts(random: np.random.Generator) -> Verdicts:
    activations, weights = (
        random.random((IMAGES, FEATURES), np.float32),
        random.normal(size=(OUTPUTS, FEATURES)),
    )
    logits = activations @ weights.T
    classes = logits.argmax(1)[:, None]
    contributions = activations[:, None] * weights[classes]
    return Verdicts(np.arange(IMAGES), activations, logits, classes, contributions, np.zeros((IMAGES, 1)))


def _model(space: Workspace, name: str) -> Model:
    network = Network("", "", Preprocessing(), (Layer("pooled", FEATURES),))
    features = [Feature(f"pooled/{at}", "pooled", at, f"pooled {at}") for at in range(FEATURES)]
    outputs = [Output(str(at), f"output {at}") for at in range(OUTPUTS)]
    with draft_folder(space) as folder:
        return publish(space, Model(name, "network", network, features, outputs, folder), [])
