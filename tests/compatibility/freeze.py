"""Freeze a tiny made-up home, with the answers that this release gives in it.

Usage: python tests/compatibility/freeze.py FOLDER
"""

import json
import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from click.testing import CliRunner
from PIL import Image, ImageDraw
from torch import nn

from synsight.cli import main
from synsight.extract.network import Preprocessing
from synsight.sources.records import Synset
from synsight.tasks import ingest_knowledge
from synsight.tasks.api import Synsight

WORK = Path("/tmp/synsight-frozen")  # the graph records this folder, so it names no machine and no user
PARENTS = {
    "entity.n.01": None,
    **dict.fromkeys(["furniture.n.01", "appliance.n.02", "room.n.01", "way.n.06"], "entity.n.01"),
    **dict.fromkeys(["car.n.01", "bus.n.01", "plant.n.02", "plant.n.01"], "entity.n.01"),
    **dict.fromkeys(["bed.n.01", "chair.n.01"], "furniture.n.01"),
    **dict.fromkeys(["stove.n.01", "refrigerator.n.01"], "appliance.n.02"),
    **dict.fromkeys(["bedroom.n.01", "kitchen.n.01"], "room.n.01"),
    "street.n.01": "way.n.06",
}
SCENES = {"bedroom": ("bed", "chair"), "kitchen": ("stove", "refrigerator"), "street": ("car", "bus")}
COLOURS = {
    "bed": "red",
    "chair": "yellow",
    "stove": "blue",
    "refrigerator": "cyan",
    "car": "black",
    "bus": "orange",
    "plant": "green",
}
USERS_OWN = """
MATCH (image:Image {name: 'kitchen0.png'}), (feature:Feature {key: 'model/net/feature/pooled/0'})
SET image.checked = true, image:Favourite
CREATE (image)-[:REMINDS_OF {by: 'Zoé'}]->(feature), (:Note {text: 'mine'})-[:ON]->(image)
"""
QUESTIONS = [
    "MATCH (n) UNWIND labels(n) AS label RETURN label, count(*) AS nodes ORDER BY label",
    "MATCH ()-[r]->() RETURN type(r) AS type, r.source AS source, count(*) AS edges ORDER BY type, source",
    "MATCH (n:Note)-[:ON]->(i:Favourite)-[r:REMINDS_OF]->(f) RETURN n.text, i.key, i.checked, r.by, f.key",
    "MATCH (i:Image) RETURN sum(i.number)",
    "MATCH (o:Object)-[m:MEANS]->(s) RETURN o.name, m.method, s.id ORDER BY o.name",
    "MATCH (p:Prediction)-[b:BECAUSE]->() RETURN p.key, p.name, p.logit, sum(b.contribution) ORDER BY p.key",
    "MATCH (a:Audit) RETURN a.key, [(a)-[:FOUND]->(f {rank: 1}) | [f.name, f.verdict]] ORDER BY a.key",
    "MATCH (f:Feature) RETURN f.labelled_by AS labeller, count(*) ORDER BY labeller",
    "MATCH ()-[s:SUPPORTS]->() RETURN sum(s.cost)",
]
OF_EACH_MODEL = [
    "query why -p image=kitchen0.png -p limit=3 -p model=",
    "query why-not -p image=kitchen0.png -p class=street -p limit=3 -p model=",
    "query similar -p image=kitchen0.png -p limit=2 -p model=",
    "query rests-on -p class=kitchen -p limit=3 -p model=",
    "query features-for -p concept=appliance -p limit=3 -p model=",
    "explain {photos}/new.png --model=",
]
COMMANDS = [
    *(["query", text] for text in QUESTIONS),
    *(f"{command}{model}".split() for command in OF_EACH_MODEL for model in ("rooms", "net")),
    ["query", "nearest-features", "-p", "concept=kitchen", "-p", "model=net", "-p", "limit=3"],
    ["explain", "{photos}/copy.png", "--model=exported", "--set", "2=0"],
    ["explain", "{photos}/new.png", "--model=rooms", "--set", "stove=0"],
    ["score", "room", "{photos}/new.png", "--model=net"],
]


def taxonomy(_location):
    """A few synsets in WordNet's place, with made-up wnids and glosses."""
    return [
        Synset(
            id,
            f"n{at:08}",
            (id.partition(".")[0],),
            f"thing {at}",
            "noun.artifact",
            (int(id[-2:]),),
            (1,),
            (parent,) if parent else (),
        )
        for at, (id, parent) in enumerate(PARENTS.items())
    ]


def draw(file, objects, random):
    picture = Image.new("RGB", (32, 32), tuple(random.integers(190, 230, 3)))
    for name, corner in zip(objects, random.permutation(4), strict=False):
        x, y = 16 * (corner % 2) + 1, 16 * (corner // 2) + 1
        ImageDraw.Draw(picture).rectangle((x, y, x + 13, y + 13), fill=COLOURS[name])
    picture.save(file)


def draw_all(folder):
    """A data set, and two files that are not in it."""
    random, rows = np.random.default_rng(0), ["image,scene,objects,number"]
    folder.mkdir(parents=True)
    for scene, (always, often) in SCENES.items():
        for number in range(12):
            objects = [always, *[often] * (number % 3 > 0), *["plant"] * (number % 4 == 0)]
            draw(folder / f"{scene}{number}.png", objects, random)
            rows.append(f"{scene}{number}.png,{scene},{'|'.join(objects)},{number}")
    (folder / "labels.csv").write_text("\n".join(rows) + "\n")
    draw(folder / "new.png", SCENES["kitchen"], random)
    shutil.copy(folder / "kitchen1.png", folder / "copy.png")


def fill(graph, photos):
    with patch.object(ingest_knowledge, "read_wordnet", taxonomy):
        graph.ingest_wordnet()
    graph.ingest_images(photos / "labels.csv", "drawings")
    (WORK / "fixes.csv").write_text("object,synset\nplant,plant.n.02\n")
    graph.link("drawings", WORK / "fixes.csv")
    graph.train_scenes("drawings", "rooms", backbone="resnet18.tv_in1k")

    torch.manual_seed(0)
    layers = nn.Conv2d(3, 8, 4, stride=4), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3)
    graph.ingest_model(
        nn.Sequential(*layers),
        "net",
        classes=list(SCENES),
        probe="drawings",
        preprocessing=Preprocessing(32, 32),
    )
    graph.train_align("net")
    graph.annotate("drawings", quick=True)
    for model in ("rooms", "net"):
        graph.explain_dataset("drawings", model)
    found = graph.activations("net", dataset="drawings")
    arrays = {"images": found.paths, "activations": found.activations, "classes": found.outputs}
    graph.ingest_arrays(arrays | {"weight": layers[-1].weight.detach()}, "exported", dataset="drawings")
    for model in ("rooms", "net"):
        graph.audit(model)
        graph.evaluate(model, split="all")
    graph.query(USERS_OWN, write=True)


def answer(command, photos):
    arguments = [word.replace("{photos}", str(photos)) for word in command]
    result = CliRunner().invoke(main, [*arguments, "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    rows = json.loads(result.stdout.replace(str(photos), "{photos}"))
    assert rows, command
    return {"command": command, "rows": rows}


def freeze(folder):
    photos = WORK / "photos"
    os.environ["SYNSIGHT_HOME"] = str(WORK / "home")
    draw_all(photos)
    with Synsight() as graph:
        try:
            fill(graph, photos)
            graph.backup(folder / "backup.zip")
            answers = [json.dumps(answer(command, photos)) for command in COMMANDS]
            (folder / "answers.jsonl").write_text("\n".join(answers) + "\n")
            shutil.make_archive(str(folder / "photos"), "zip", photos)
        finally:
            graph.stop()
            shutil.rmtree(WORK)


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).resolve())
