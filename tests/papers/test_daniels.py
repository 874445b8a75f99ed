"""`reproduce daniels`, on a tiny ADE20K of drawings, with ResNet-18 for both backbones."""

import json
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from synsight.errors import SynsightError
from synsight.extract import load
from synsight.papers.daniels import data as daniels_data
from synsight.papers.daniels import experiments as daniels_experiments
from synsight.papers.daniels import run as daniels


@pytest.fixture(scope="module")
def release(rooms, tmp_path_factory):
    """Bedrooms and kitchens are the main classes, and the streets make two unseen ones."""
    folder = tmp_path_factory.mktemp("data") / "ade20k" / "ADE20K_2016_07_26"
    for number, line in enumerate((rooms / "labels.csv").read_text().splitlines()[1::2]):
        path, scene, objects = line.split(",")
        scene = "alley" if scene == "street" and number % 2 else scene
        stem = folder / "images/training" / scene[0] / scene / f"ADE_train_{number:08d}"
        stem.parent.mkdir(parents=True, exist_ok=True)
        Image.open(rooms / path).save(f"{stem}.jpg")
        lines = [f'{at:03d} # 0 # 0 # {name} # {name} # ""' for at, name in enumerate(objects.split("|"), 1)]
        stem.with_name(f"{stem.name}_atr.txt").write_text("\n".join(lines))
    return folder


def test_every_table_and_figure_comes_out_and_a_second_run_resumes(space, release, tmp_path, monkeypatch):
    network = load.backbone("resnet18.tv_in1k")
    small = replace(network, preprocessing=replace(network.preprocessing, size=32, resize=32))
    monkeypatch.setattr(daniels_data, "CLASSES", 2)
    monkeypatch.setattr(load, "backbone", lambda name=None: small if name else network)

    found = daniels.reproduce(space, release.parent.parent, tmp_path, epochs=1)

    assert "30 annotated images of 2 classes" in found["data"] and found["unseen_scenes"] == "alley, street"
    assert len(found["tables"]) == 7 and json.loads(json.dumps(found, allow_nan=False)) == found
    true_objects = found["tables"]["Table 1: baselines"][1]
    assert (true_objects["published"], true_objects["paper's recipe"]) == (0.910, 1.0)
    summary = {row["measure"]: row for row in next(iter(found["tables"].values()))}
    seconds = summary["training cpu seconds"]
    assert (
        summary["times as fast, in cpu seconds"]["default"] == seconds["paper's recipe"] / seconds["default"]
    )
    assert [Image.open(path).format for path in found["figures"]] == ["PNG"] * 5
    monkeypatch.setattr(daniels_experiments, "fit", None)
    assert daniels.reproduce(space, release, tmp_path, epochs=1)["tables"] == found["tables"]


def test_the_papers_own_hierarchy_is_used_where_it_lies_beside_the_splits(
    space, release, tmp_path, monkeypatch
):
    def above_bed():
        taxonomy = daniels_data.load_data(space, tmp_path, 0).object_sets["expanded"]
        return {taxonomy.ids[at] for at in taxonomy.above[taxonomy.places(["bed"])].indices}

    monkeypatch.setattr(daniels_data, "CLASSES", 2)
    shutil.copytree(release, tmp_path / release.name)
    (splits := tmp_path / "daniels").mkdir()
    names = sorted(
        photo.name for photo in release.rglob("*.jpg") if photo.parent.name in ("bedroom", "kitchen")
    )
    for at, split in enumerate(("train", "val", "test")):
        (splits / f"{split}.txt").write_text("\n".join(names[at::3]))
    assert {"bed", "bed.n.01", "furniture.n.01"} < above_bed()

    (splits / "hierarchy.csv").write_text("Object; Parents\nbed; berth.n.03\nberth.n.03; a; b\na;\n")
    assert above_bed() == {"bed", "berth.n.03", "a", "b"}

    (splits / "hierarchy.csv").write_text("Object,Parents\nbed,berth.n.03\n")
    with pytest.raises(SynsightError, match="has no line like"):
        above_bed()


def test_a_wrong_folder_is_named(space, tmp_path):
    with pytest.raises(SynsightError, match="holds no ADE20K release"):
        daniels.reproduce(space, tmp_path, tmp_path / "out")
