import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from synsight.core.progress import Caller, called_by
from synsight.errors import Cancelled, SynsightError
from synsight.graph.records.datasets import sources
from synsight.tasks.annotate import annotate
from synsight.tasks.explain import explain_dataset
from synsight.tasks.ingest import ingest_images
from synsight.tasks.query import query
from synsight.tasks.remove import remove_dataset
from synsight.tasks.shows import regions_of

SAMPLES = Path(find_spec("sklearn").origin).parent / "datasets" / "images"


def unseen(image, path):
    """Save an image under a hash that no earlier run has cached."""
    image.save(path, "JPEG", quality=90, comment=str(path))


@pytest.fixture
def folder(tmp_path, space, name):
    """An unlabelled data set of a flower and a pagoda."""
    for sample in ("china.jpg", "flower.jpg"):
        unseen(Image.open(SAMPLES / sample), tmp_path / sample)
    ingest_images(space, tmp_path, name)
    return tmp_path


@pytest.fixture
def shows(cypher, name):
    def read():
        rows = cypher(
            """MATCH (:Dataset {name: $name})<-[:IN]-(i)-[s:SHOWS {source: 'annotate'}]->(c)
            RETURN i.name AS image, c.id AS concept, s{.*, id: elementId(s)} AS edge""",
            name=name,
        )
        return {(row["image"], row["concept"]): row["edge"] for row in rows}

    return read


def found(cli, dataset, concept):
    rows = cli("query", "images", "-p", f"concept={concept}", "-p", f"dataset={dataset}", "--json")
    return [row["image"] for row in rows]


def test_an_unlabelled_folder_is_searched_through_the_hierarchy(space, name, folder, shows, cli, capsys):
    query(space, "images", {"concept": "flower", "dataset": name})
    assert f"`synsight annotate {name}` finds" in capsys.readouterr().err
    result = annotate(space, name, quick=True)
    assert "Images to read: 2." in capsys.readouterr().err
    assert (result.images, result.read, result.foreign) == (2, 2, 0)
    assert result.named > 0.8
    assert found(cli, name, "flower") == ["flower.jpg"]
    assert found(cli, name, "building") == ["china.jpg"]
    assert "flower.jpg" in found(cli, name, "organism")
    assert found(cli, name, "dog") == []
    sky, flower = shows()["china.jpg", "sky.n.01"], shows()["flower.jpg", "flower.n.01"]
    assert sky["y"] < 0.45 and sky["x"] > 0.5
    assert 0.3 < flower["x"] < 0.7 and 0.1 < flower["area"] < 0.5


def test_edges_outlive_an_ingest_and_go_with_their_file(space, name, folder, shows, cypher):
    annotate(space, name, quick=True)
    before = shows()
    shutil.copy(folder / "china.jpg", folder / "copy.jpg")
    ingest_images(space, folder, name)
    assert shows() == before
    assert annotate(space, name, quick=True).read == 0
    assert {key: edge for key, edge in shows().items() if key[0] != "copy.jpg"} == before

    mine = "MATCH (:Dataset {name: $name})<-[:IN]-(i {name: 'flower.jpg'}), (c:Synset {id: 'bee.n.01'}) "
    cypher(mine + "CREATE (i)-[:SHOWS]->(c)", name=name)
    shutil.copy(folder / "china.jpg", folder / "flower.jpg")
    (folder / "copy.jpg").unlink()
    ingest_images(space, folder, name)
    assert {image for image, _ in shows()} == {"china.jpg"}
    assert not cypher("MATCH (n:Retired) WHERE n.key CONTAINS $name RETURN n", name=name)
    annotate(space, name, quick=True)
    assert ("flower.jpg", "sky.n.01") in shows()
    assert cypher(mine + "MATCH (i)-[:SHOWS]->(c) RETURN c.id", name=name)
    remove_dataset(space, name)
    assert not shows()


def test_an_interrupted_run_goes_on_where_it_stopped(space, name, tmp_path, monkeypatch):
    monkeypatch.setattr("synsight.extract.segments._BATCH", 2)
    for number in range(3):
        unseen(Image.open(SAMPLES / "flower.jpg"), tmp_path / f"{number}.jpg")
    ingest_images(space, tmp_path, name)
    caller = Caller(lambda step: step.step == "Finding regions" and caller.cancelled.set())
    with called_by(caller), pytest.raises(Cancelled):
        annotate(space, name, quick=True)
    result = annotate(space, name, quick=True)
    assert (result.images, result.read) == (3, 1)


def test_a_file_that_changed_since_its_ingest_is_skipped(space, name, folder, shows, capsys):
    (folder / "china.jpg").write_bytes(b"no image")
    assert annotate(space, name, quick=True).images == 1
    assert "china.jpg: it has changed" in capsys.readouterr().err
    assert {image for image, _ in shows()} == {"flower.jpg"}


@pytest.mark.parametrize("quick", [True, False])
def test_surfaces_stay_unnamed(space, name, tmp_path, shows, capsys, quick):
    for seed in range(3):
        grain = gaussian_filter(np.random.default_rng(seed).normal(size=(200, 200)), (1 + 3 * seed, 1))
        grey = 90 + 30 * seed + 9 * grain / grain.std()
        grey[30:170, 60 + 30 * seed : 63 + 30 * seed] += 60
        unseen(Image.fromarray(grey.clip(0, 255).astype(np.uint8)), tmp_path / f"{seed}.jpg")
    ingest_images(space, tmp_path, name)
    result = annotate(space, name, quick=quick)
    assert (result.foreign, result.named, shows()) == (3, 0, {})
    assert f"annotate {name} --words FILE" in capsys.readouterr().err


def test_phrases_are_concepts_and_need_no_image_read_again(space, name, folder, shows, cli, cypher):
    annotate(space, name, quick=True)
    assert annotate(space, name).read == 2  # SigLIP has yet to see them
    (folder / "words.txt").write_text("# mine\nOrange  dahlia\n\nchinese pagoda\nrusty submarine\n")
    result = annotate(space, name, folder / "words.txt")
    assert (result.read, result.words) == (0, ["chinese pagoda", "orange dahlia", "rusty submarine"])
    assert {key for key in shows() if key[1].startswith("phrase/")} == {
        ("china.jpg", "phrase/chinese pagoda"),
        ("flower.jpg", "phrase/orange dahlia"),
    }
    edges = cypher(
        "MATCH (:Concept {id: 'phrase/orange dahlia'})-[r]->(s) RETURN type(r) AS type, s.name AS to"
    )
    assert {(edge["type"], edge["to"]) for edge in edges} == {("IS_A", "dahlia"), ("RELATED_TO", "orange")}
    assert found(cli, name, "Chinese pagoda") == found(cli, name, "place of worship") == ["china.jpg"]

    ingest_images(space, folder, name, force=True)
    assert annotate(space, name).words == result.words
    (own,) = regions_of(space, sources(space, [folder / "china.jpg"]), dataset=name)
    assert "chinese pagoda" in [region.name for region in own.regions]
    assert annotate(space, name, []).words == []
    assert not any(concept.startswith("phrase/") for _, concept in shows())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.txt", "Cannot read"),
        (["x" * 101], "one on each line"),
        (map(str, range(2001)), "at most 2,000"),
    ],
)
def test_bad_words_are_refused(space, rooms_dataset, words, message):
    with pytest.raises(SynsightError, match=message):
        annotate(space, rooms_dataset, words)


def test_other_jobs_get_regions_from_the_cache_or_without_torch(space, folder):
    files = sources(space, [folder])
    assert list(regions_of(space, files)) == [None, None]
    (china,) = regions_of(space, files[:1], compute=True)
    assert china.regions[china.grid[2, -3]].name == "sky"
    script = (
        "import sys; from synsight.graph.workspace import Workspace;"
        "from synsight.tasks.shows import regions_of;"
        "from synsight.graph.records.datasets import sources; space = Workspace();"
        "assert all(regions_of(space, sources(space, sys.argv[1:]), compute=True));"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
    assert all(regions_of(space, files))


def test_images_settle_a_sense_and_an_ingest_keeps_it(space, name, tmp_path, cypher, data):
    """ImageNet has a crane that is a bird, and one that lifts."""

    def sense(wnid):
        shutil.rmtree(tmp_path / "crane", ignore_errors=True)
        shutil.copytree(data / "imagenet/images" / wnid, tmp_path / "crane", copy_function=shutil.copyfile)
        ingest_images(space, tmp_path, name, overwrite=True)
        annotate(space, name)
        ingest_images(space, tmp_path, name, force=True)
        meant = (
            "MATCH (c:Class {name: 'crane'})-[:MEANS]->(s) WHERE c.key CONTAINS $name RETURN s.wnid AS wnid"
        )
        return cypher(meant, name=name)[0]["wnid"]

    (tmp_path / "other").mkdir()
    shutil.copy(SAMPLES / "china.jpg", tmp_path / "other")
    assert sense("n02012849") == "n02012849"
    assert sense("n03126707") == "n03126707"


def test_new_words_take_old_regions_off_predictions(space, name, folder, cypher, network_model, capsys):
    count = "MATCH (p:Prediction)-[r:RELIES_ON]->() WHERE p.key CONTAINS $name RETURN count(r) AS edges"
    annotate(space, name, quick=True)
    explain_dataset(space, name, network_model)
    annotate(space, name, quick=True)
    assert cypher(count, name=name)[0]["edges"] > 2
    annotate(space, name, ["chinese pagoda"], quick=True)
    assert cypher(count, name=name)[0]["edges"] == 0
    assert f"explain --model {network_model} --dataset {name}" in capsys.readouterr().err


def test_a_plain_tile_is_unnamed_among_satellite_tiles(space, name, tmp_path, data):
    for kind in ("SeaLake", "Forest", "Highway", "AnnualCrop"):
        for file in sorted((data / "eurosat/test" / kind).iterdir())[:2]:
            shutil.copyfile(file, tmp_path / file.name)
    shutil.copy(SAMPLES / "flower.jpg", tmp_path)
    ingest_images(space, tmp_path, name)
    assert annotate(space, name, quick=True).foreign == 9
    flower = sources(space, [tmp_path / "flower.jpg"])
    assert [next(regions_of(space, flower, dataset=each)).foreign for each in (name, None)] == [True, False]
