"""Two small models whose numbers are chosen, so that every answer can be worked out by hand."""

from pathlib import Path

import numpy as np
import pytest

from synsight.extract.network import Layer, Network, Preprocessing
from synsight.graph import writer
from synsight.graph.change import Change, Edges, Nodes
from synsight.graph.embeddings import Embedding
from synsight.graph.records.audits import Entry, audit_basis, store_audit
from synsight.graph.records.datasets import images
from synsight.graph.records.models import Feature, Model, Output
from synsight.graph.records.predictions import predictions, record
from synsight.graph.records.publish import draft_folder, publish, publish_alignment
from synsight.graph.schema import dataset_key, model_key, synset_key
from synsight.knowledge.matching import truths
from synsight.ml.heads import Verdicts
from synsight.tasks.api import Synsight
from synsight.tasks.query import library, query

FEATURES = {  # name: concept, AUC
    "bed": ("bed.n.01", 0.95),
    "stove": ("stove.n.01", 0.9),
    "dining table": ("dining_table.n.01", 0.85),
    "chair": ("chair.n.01", 0.8),
    "puppy": ("puppy.n.01", None),
    "pooled 5": None,
}
CLASSES = {
    "bedroom": "bedroom.n.01",
    "dining_room": "dining_room.n.01",
    "kitchen": "kitchen.n.01",
    "007": None,
}
WEIGHTS = np.array(
    [[4, -1, 0, 1, 1, 0], [0, 0, 3, 2, 0, 0], [-2, 4, 1, 1, 0, 0], [0, 0, 0, 0, 0, 3]], dtype=np.float32
)
PHOTOS = {  # path: class, objects, activations
    "bedroom/b1.jpg": ("bedroom", ["bed", "chair"], [1, 0, 0, 0.5, 0, 0]),
    "bedroom/b2.jpg": ("bedroom", ["bed", "puppy"], [1, 0.25, 0, 0, 0.5, 0]),
    "bedroom/b3.jpg": ("bedroom", ["chair"], [0, 0, 0.25, 1, 0, 0]),  # taken for a dining room
    "dining_room/d1.jpg": ("dining_room", [], [0, 0, 1, 0.5, 0, 0]),
    "kitchen/k1.jpg": ("kitchen", ["stove"], [0, 1, 0, 0, 0, 0]),
    "kitchen/k2.jpg": ("kitchen", ["stove"], [0, 0.25, 1, 0, 0, 0]),  # taken for a dining room
    "kitchen/k3.jpg": ("kitchen", [], [0, 0.25, 1, 0.25, 0, 0]),  # taken for a dining room
    "kitchen/k4.jpg": ("kitchen", ["bed"], [2, 0, 0, 0, 0, 0]),  # a bedroom, wrongly labelled
    "007/twin.jpg": ("007", [], [0, 0, 0, 0, 0, 1]),
    "loose/twin.jpg": (None, ["puppy"], [0, 0, 0, 0, 1, 0]),
}
VALUES = {
    "model": "homes",
    "dataset": "houses",
    "image": "b1.jpg",
    "class": "kitchen",
    "feature": "bed",
    "concept": "furniture",
    "word": "pup",
}


class Maker:
    weights = WEIGHTS

    def __init__(self, space):
        self.space = space

    def dataset(self, name):
        scope, paths = dataset_key(name), list(PHOTOS)
        keys = {path: f"{scope}image/{path}" for path in paths}
        things = ["bed", "chair", "puppy", "stove"]
        labelled = [(keys[path], f"{scope}class/{row[0]}") for path, row in PHOTOS.items() if row[0]]
        contains = [(keys[path], f"{scope}object/{each}") for path, row in PHOTOS.items() for each in row[1]]
        means = [(f"{scope}class/{n}", synset_key(c)) for n, c in CLASSES.items() if c]
        means += [(f"{scope}object/{n}", synset_key(f"{n}.n.01")) for n in things]
        columns = {"name": [Path(path).name for path in paths], "path": paths, "sha256": paths}
        nodes = [
            Nodes.one("Dataset", scope, name=name, root=f"/photos/{name}"),
            Nodes(("Image",), list(keys.values()), columns),
            Nodes(("Class",), [f"{scope}class/{n}" for n in CLASSES], {"name": list(CLASSES)}),
            Nodes(("Object",), [f"{scope}object/{n}" for n in things], {"name": things}),
        ]
        edges = [
            Edges("IN", "dataset", list(keys.values()), [scope] * len(keys)),
            Edges("LABELLED", "dataset", *zip(*labelled, strict=True)),
            Edges("CONTAINS", "dataset", *zip(*contains, strict=True)),
            Edges("MEANS", "link", *zip(*means, strict=True), {"confidence": [1.0] * 6 + [0.1]}),
        ]
        change = Change(scope, ("dataset", "link"), nodes, edges)
        with self.space.writing() as transaction:
            writer.stage(self.space.store, change).switch(transaction)
        writer.add_indexes(self.space.store, ["Image"])

    def model(self, name, weights=WEIGHTS, classes=tuple(CLASSES), edges=()):
        features = [Feature(f"pooled/{at}", "pooled", at, each) for at, each in enumerate(FEATURES)]
        outputs = [
            Output(str(at), *each) for at, each in enumerate(zip(classes, CLASSES.values(), strict=True))
        ]
        network = Network("", "", Preprocessing(), (Layer("pooled", len(features)),))
        with draft_folder(self.space) as folder:
            model = Model(name, "network", network, features, outputs, folder)
            ends, starts = np.nonzero(weights > 0)
            starts_ends = [model.feature_keys[at] for at in starts], [model.output_keys[at] for at in ends]
            supports = Edges("SUPPORTS", "model", *starts_ends, {"weight": weights[ends, starts].tolist()})
            return publish(self.space, model, [supports, *edges], weights=weights, costs=weights)

    def align(self, model):
        """Everything lies on a circle: each feature a degree from its concept, each output near a feature."""
        concepts, aucs = zip(*filter(None, FEATURES.values()), strict=True)
        named = model.feature_keys[:5]
        ends = list(map(synset_key, [*concepts, "furniture.n.01"]))
        evidence = {  # the last two: a general name for `bed`, and a name for `pooled 5` that failed its test
            "auc": [*aucs, 0.7, 0.5],
            "p": [0.001] * 4 + [None, 0.001, 0.5],
            "images": [9] * 4 + [None, 9, 9],
            "verified": [True] * 4 + [False, True, False],
            "status": ["verified"] * 4 + ["untested", "verified", "refuted"],
            "rank": [1] * 5 + [2, None],
        }
        detects = Edges(
            "DETECTS", "align", [*named, named[0], model.feature_keys[5]], [*ends, ends[3]], evidence
        )
        fires = Edges(
            "FIRES_ON", "align", named[:1], ["dataset/houses/image/bedroom/b2.jpg"], {"activation": [1.0]}
        )
        angles = np.radians([1, 91, 41, 31, 181, 270, 2, 38, 88, 270, 0, 90, 40, 30, 180, 20])
        vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        embedding = Embedding([*model.feature_keys, *model.output_keys, *ends], vectors)
        with draft_folder(self.space) as folder:
            return publish_alignment(self.space, model, folder, {}, {}, [detects, fires], embedding)

    def failing(self, model, dataset, paths):
        figures = {"images": 2, "accuracy": 0.0, "interval": [0.0, 0.66], "rest": 0.5}
        members = [(f"{dataset_key(dataset)}image/{path}", {"correct": False}) for path in paths]
        entry = Entry("kitchen, with table", 2, figures, [("dining_table.n.01", "table")], members)
        basis = audit_basis(self.space, model, dataset)
        store_audit(self.space, model, dataset, "Slice", [entry], basis=basis)

    def finding(self, model, dataset, verdict, effect):
        """That kitchens are known by their table."""
        own = {"class": "kitchen", "concept": "table", "verdict": verdict, "effect": effect, "share": 0.5}
        seen = [(f"{dataset_key(dataset)}image/kitchen/k2.jpg", {"area": 0.25, "x": 0.5, "y": 0.75})]
        entry = Entry("kitchen: table", 2, own, [("dining_table.n.01", "table"), ("bed.n.01", "bed")], seen)
        basis = audit_basis(self.space, model, dataset)
        store_audit(self.space, model, dataset, "Finding", [entry], basis=basis)

    def explain(self, model, dataset, weights=WEIGHTS, *, part=slice(None)):
        found = images(self.space, dataset)[part]
        activations = np.array([PHOTOS[image.sha256][2] for image in found], dtype=np.float32)
        logits = activations @ weights.T
        classes = np.argsort(-logits)[:, :2]
        shares = activations[:, None] * weights[classes]
        verdicts = Verdicts(
            np.arange(len(found)), activations, logits, classes, shares, np.zeros(classes.shape)
        )
        with self.space.predicting():
            record(self.space, model, predictions(model, verdicts, found, truths(model, found)))


@pytest.fixture(scope="session")
def make(space):
    return Maker(space)


@pytest.fixture(scope="session")
def homes(make):
    """The aligned model `homes`, and `new homes`, which knows that kitchens have tables; both on `houses`."""
    make.dataset("houses")
    model = make.align(make.model("homes"))
    make.explain(model, "houses")
    better = WEIGHTS.copy()
    better[2, 2] = 3
    facts = {"run": [model.run], "without": [["table"]], "verdict": ["repaired"], "worst_after": [0.75]}
    parent = Edges("REPAIRED_FROM", "model", [model_key("new homes")], [model.key], facts)
    new = make.model("new homes", better, ("Bedroom", "Dining Room", "cookhouse", "007"), [parent])
    make.explain(new, "houses", better)
    make.finding(model, "houses", "slight", 0.02)
    make.finding(new, "houses", "shortcut", 0.4)
    make.failing(model, "houses", ["kitchen/k2.jpg", "kitchen/k3.jpg"])
    return model


@pytest.fixture(scope="session")
def ask(space, homes):
    """The chosen columns of a named query, by default on `homes`. `of` stands for `class`."""
    takes = {row["name"]: {each["name"] for each in row["parameters"]} for row in library()}

    def run(name, columns="", **given):
        given = {"class" if key == "of" else key: value for key, value in given.items()}
        defaults = {"model": "homes"} if "model" in takes[name] else {}
        rows = query(space, name, defaults | given)
        picked = [tuple(row[column] for column in columns.split()) for row in rows]
        return rows if not columns else [each[0] if len(each) == 1 else each for each in picked]

    return run


@pytest.fixture(scope="session")
def examples():
    """For each named query, parameters that give rows, as one would write them in Browser."""
    found = {}
    for row in library():
        values = VALUES | {
            "other": "new homes" if row["name"] in ("differ", "compare-findings") else "bedroom"
        }
        values |= {"concept": "room"} if row["name"] == "predicted" else {}
        values |= dict.fromkeys(row["one_of"][1:])
        found[row["name"]] = {
            each["name"]: values.get(each["name"], each["default"]) for each in row["parameters"]
        }
    return found


@pytest.fixture(scope="session")
def notebook(home, homes):
    with Synsight(home) as opened:
        yield opened
