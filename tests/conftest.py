import csv
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings
from PIL import Image, ImageDraw

from synsight.graph.server.local import LocalServer
from synsight.graph.workspace import Workspace
from synsight.ml.align.knowledge import Knowledge, links
from synsight.tasks.ingest_knowledge import ingest_wordnet

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SMALL_NETWORK = "resnet18.tv_in1k"
SLOW_FOLDERS = (
    "compatibility",
    "extract",
    "graph/server",
    "stress",
)  # They start servers or convert networks.
COLOURS = {
    "bed": "red",
    "pillow": "yellow",
    "stove": "blue",
    "refrigerator": "cyan",
    "car": "black",
    "bus": "orange",
    "tree": "green",
    "chair": "magenta",
}
SCENES = {"bedroom": ("bed", "pillow"), "kitchen": ("stove", "refrigerator"), "street": ("car", "bus")}


def pytest_configure():
    """Tests never touch the server of whoever runs them."""
    for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
        os.environ.pop(name, None)
    os.environ.setdefault("SYNSIGHT_HEAP", "2g")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore Ctrl-C.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`quick` marks the tests that need neither a server nor real data, outside the folders of slow ones."""
    for item in items:
        folder = item.path.relative_to(Path(__file__).parent).parent.as_posix()
        if folder not in SLOW_FOLDERS and not {"server", "data"} & set(item.fixturenames):
            item.add_marker("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("SYNSIGHT_TEST_DATA")
    if not folder:
        pytest.skip("SYNSIGHT_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """SYNSIGHT_TEST_HOME keeps a home, and its running server, from one run to the next."""
    folder = Path(os.environ.get("SYNSIGHT_TEST_HOME") or tmp_path_factory.mktemp("home"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYNSIGHT_HOME", str(folder))
        yield folder
    if not os.environ.get("SYNSIGHT_TEST_HOME"):
        LocalServer(folder).stop()


@pytest.fixture(scope="session")
def server(home):
    """A real Neo4j, which all tests share. Each gives its data sets and models names of its own."""
    local = LocalServer(home)
    local.start()
    return local


@pytest.fixture(scope="session")
def space(server, home):
    """The shared graph, with WordNet."""
    with Workspace(home) as workspace:
        ingest_wordnet(workspace)
        yield workspace


@pytest.fixture(scope="session")
def cypher(space):
    """Run any Cypher, as a user would in Browser."""

    def run(text, **parameters):
        with space.store.session(write=True) as session:
            return session.run(text, parameters).data()

    return run


@pytest.fixture(scope="session")
def cli(space):
    """Run a command. With `--json` its parsed output is returned; with `fails=True`, its error."""
    from synsight.cli import main

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        if fails:
            return result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


@pytest.fixture(scope="session")
def rooms(tmp_path_factory):
    """90 drawings of three scenes, with labels.csv. Each object is a patch of one colour."""
    folder, random = tmp_path_factory.mktemp("rooms"), np.random.default_rng(0)
    rows = [("image", "scene", "objects")]
    for scene, (always, often) in SCENES.items():
        (folder / scene).mkdir()
        for number in range(30):
            chances = {always: 1, often: 0.6, "tree": 0.3, "chair": 0.3}
            objects = [name for name, chance in chances.items() if random.random() < chance]
            picture = Image.fromarray(random.integers(190, 230, (96, 96, 3), dtype=np.uint8))
            for name, corner in zip(objects, random.permutation(4), strict=False):
                x, y = 48 * (corner % 2) + 4, 48 * (corner // 2) + 4
                ImageDraw.Draw(picture).rectangle((x, y, x + 40, y + 40), fill=COLOURS[name])
            picture.save(folder / scene / f"{scene}{number}.png")
            rows.append((f"{scene}/{scene}{number}.png", scene, "|".join(objects)))
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="session")
def rooms_dataset(space, rooms):
    """The name of the drawings as a data set. Tests leave it as it is."""
    from synsight.tasks.ingest import ingest_images

    ingest_images(space, rooms / "labels.csv", "rooms")
    return "rooms"


@pytest.fixture(scope="session")
def scene_model(space, rooms_dataset):
    """The name of a scene model that has explained the drawings. Tests leave it as it is."""
    from synsight.tasks.explain import explain_dataset
    from synsight.tasks.scenes.train import train_scenes

    train_scenes(space, rooms_dataset, "rooms-model", backbone=SMALL_NETWORK)
    explain_dataset(space, rooms_dataset, "rooms-model")
    return "rooms-model"


@pytest.fixture(scope="session")
def retrain(space, rooms, tmp_path_factory):
    """Make a data set and a scene model of one name, from the drawings' rows as `rewrite` changes them."""
    from synsight.tasks.ingest import ingest_images
    from synsight.tasks.scenes.train import train_scenes

    def run(name, rewrite):
        table = tmp_path_factory.mktemp(name) / "labels.csv"
        with (rooms / "labels.csv").open() as source, table.open("w", newline="") as file:
            rows = [row | {"image": rooms / row["image"], "split": "train"} for row in csv.DictReader(source)]
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rewrite(rows))
        ingest_images(space, table, name)
        train_scenes(space, name, name, backbone=SMALL_NETWORK)
        return name

    return run


@pytest.fixture(scope="session")
def network_model(space, rooms_dataset):
    """The name of an aligned ResNet-18 that has explained the drawings. Tests leave it as it is."""
    from synsight.tasks.explain import explain_dataset
    from synsight.tasks.features.align import train_align
    from synsight.tasks.features.ingest import ingest_model

    ingest_model(space, SMALL_NETWORK, "small-net")
    train_align(space, "small-net", evidence=[rooms_dataset])
    explain_dataset(space, rooms_dataset, "small-net")
    return "small-net"


@pytest.fixture
def name(request, cypher):
    """A data set name of the test's own. Its nodes go afterwards."""
    own = request.node.originalname.replace("_", "-")
    yield own
    cypher("MATCH (n:Synsight) WHERE n.key CONTAINS $part DETACH DELETE n", part=f"/{own}/")


@pytest.fixture(scope="session")
def snapshot(cypher):
    """Every node whose key holds some text, with its edges, in a form that can be compared."""

    def take(part, identities=False):
        rows = cypher(
            """MATCH (n:Synsight) WHERE n.key CONTAINS $part
            RETURN labels(n) AS labels, properties(n) AS node, CASE WHEN $ids THEN elementId(n) END AS id,
                   [(n)-[r]->(m) | [type(r), m.key, properties(r), CASE WHEN $ids THEN elementId(r) END]]
                   AS edges""",
            part=part,
            ids=identities,
        )
        return {
            row["node"]["key"]: (
                sorted(row["labels"]),
                row["node"],
                row["id"],
                sorted(json.dumps(edge, sort_keys=True) for edge in row["edges"]),
            )
            for row in rows
        }

    return take


@pytest.fixture(scope="session")
def tree():
    """A binary tree of 255 concepts, its 128 leaves, and edges that each leaf inherits from its ancestors."""
    children, none = np.arange(1, 255), links([], [], 255)
    knowledge = Knowledge(links(children, (children - 1) // 2, 255), none, none, none, {})
    leaves, rng = np.arange(127, 255), np.random.default_rng(0)
    return knowledge, leaves, (knowledge.ancestors(leaves) @ rng.normal(size=(255, 96))).astype(np.float32)


@pytest.fixture
def folder(rooms, tmp_path):
    """Twelve of the drawings and their table, for a test to change."""
    lines = (rooms / "labels.csv").read_text().splitlines()
    kept = [line for line in lines[1:] if line.split(",")[0][-6:-4] in ("10", "11", "12", "13")]
    for line in kept:
        file = tmp_path / "photos" / line.split(",")[0]
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(rooms / line.split(",")[0], file)
    (tmp_path / "photos" / "labels.csv").write_text("\n".join([lines[0], *kept]) + "\n")
    return tmp_path / "photos"
