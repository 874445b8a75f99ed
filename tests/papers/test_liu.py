import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from synsight.errors import SynsightError
from synsight.ml.align import paper
from synsight.ml.align.graph import knowledge_graph, matrices
from synsight.ml.align.recipes import Task
from synsight.papers import reproduce
from synsight.papers.liu import experiments as liu_experiments
from synsight.papers.liu import run as liu
from synsight.papers.liu.copying import controls, with_siblings_joined


@pytest.fixture
def folder(tmp_path, rooms, cli, cypher):
    """The drawings, laid out as ImageNet and as COCO, and a ConceptNet of two edges."""
    data = tmp_path / "data"
    shutil.copytree(rooms, data / "imagenet", ignore=shutil.ignore_patterns("*.csv"))
    shutil.copytree(data / "imagenet", data / "coco" / "images")
    with (rooms / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    names = ["bed", "car", "tree"]
    coco = {
        "categories": [{"id": at, "name": name} for at, name in enumerate(names)],
        "images": [{"id": at, "file_name": row["image"]} for at, row in enumerate(rows)],
        "annotations": [
            {"image_id": at, "category_id": names.index(name)}
            for at, row in enumerate(rows)
            for name in row["objects"].split("|")
            if name in names
        ],
    }
    (data / "coco" / "instances.json").write_text(json.dumps(coco))
    (data / "conceptnet").mkdir()
    (data / "conceptnet" / "assertions.csv").write_text(
        "".join(f'/a/[]\t/r/IsA\t/c/en/{name}\t/c/en/animal\t{{"weight": 1}}\n' for name in ("zebra", "lion"))
    )
    yield data
    cli("remove", "model", "liu", "--yes")
    for name in ("liu-imagenet", "liu-coco"):
        cli("remove", "dataset", name, "--yes")
    cypher("MATCH (n:Synsight) WHERE n.key STARTS WITH 'term/' DETACH DELETE n")


def test_an_interrupted_run_resumes_and_draws_every_figure(space, folder, tmp_path, monkeypatch):
    def run():
        return liu.reproduce(space, folder, tmp_path, epochs=1, layer="pooled", network="resnet18.tv_in1k")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(liu, "SEEDS", 2)
    monkeypatch.setattr(liu_experiments, "SHARES", [0.5])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(liu_experiments, "sweep", interrupt)
        run()
    for step in ("names_and_unseen", "recipes.align"):
        monkeypatch.setattr(
            f"{liu_experiments.__name__}.{step}", lambda *_: pytest.fail("a finished step ran again")
        )
    result = run()

    hits, copying, sweeps, *_ = result["tables"].values()
    assert hits[0]["published"] == 0.43
    assert hits[1]["default"] > 0.3  # chance is 0.01; one epoch makes the paper's recipe no baseline
    assert (len(copying), len(sweeps)) == (6, 12)
    assert [row["50%"] is None for row in sweeps] == [False] * 3 + [True] * 3 + [False] * 6  # no HasA edge
    assert len(result["figures"]) == 5
    assert all(Image.open(file).width > 1000 for file in result["figures"])
    json.dumps(result, allow_nan=False)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("liu", {}, "synsight fetch imagenet"),
        ("lou", {}, "daniels, liu, dbp15k"),
        ("liu", {"epochs": 0}, "1 epoch"),
        ("liu", {"seed": -1}, "cannot be negative"),
    ],
)
def test_missing_data_and_bad_settings_are_refused(space, tmp_path, name, options, message):
    with pytest.raises(SynsightError, match=message):
        reproduce(space, name, tmp_path, **options)


def test_copied_edges_align_siblings_whatever_the_network(tree, monkeypatch):
    knowledge, leaves, strengths = tree
    graph = knowledge_graph({"IS_A": knowledge.is_a}, np.ones(255, bool))
    task = with_siblings_joined(Task(strengths, strengths[:, :0], leaves, leaves[:0], graph))
    assert paper.neighbours(matrices(task.graph), leaves[:1], "IsA").nonzero()[1].tolist() == [63, 128]

    monkeypatch.setattr("synsight.papers.liu.copying.SHARE", 1)
    found = {name: sum(rates) / len(rates) for name, rates in controls(task, 40, range(2)).items()}
    assert found["outputs' features shuffled"] > found["nothing copied"] + 0.2
