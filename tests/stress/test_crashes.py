"""Break each job at a random moment, and check the graph before and after the job is run again.

The suite runs four of these, seeded. `make stress` runs every job and fault STRESS_ROUNDS times.
For a full disk, put SYNSIGHT_TEST_HOME on a small file system of its own, and set STRESS_FILL_DISK=1.
"""

import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from synsight.core.files import file_digest
from synsight.graph.server import process

JOBS = ("ingest", "train", "align", "explain", "remove", "annotate", "audit", "repair")
IN_BATCHES = ("explain", "annotate")  # Each image's prediction or regions are whole, and arrive in batches.
FAULTS = ("client", "interrupt", "server", *(["disk"] if os.environ.get("STRESS_FILL_DISK") else []))
ROUNDS = int(os.environ.get("STRESS_ROUNDS", 0))
QUICK = [("train", "client"), ("explain", "interrupt"), ("remove", "server"), ("annotate", "client")]
CASES = [(job, fault) for fault in FAULTS for job in JOBS] if ROUNDS else QUICK

NODES = """MATCH (n:Synsight) WHERE n.key CONTAINS '/stress' AND ($all OR NOT n:Staged)
RETURN n.key AS key, labels(n) AS labels, properties(n) AS node,
       [(n)-[r]->(m) WHERE $all OR NOT m:Staged | [type(r), m.key, properties(r)]] AS edges"""


class Commands:
    def __init__(self, log):
        self.log = log
        forker = [sys.executable, Path(__file__).with_name("forker.py")]
        self.process = subprocess.Popen(forker, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def start(self, arguments):
        self.log.write_text("")
        print(json.dumps([list(map(str, arguments)), str(self.log)]), file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def wait(self):
        return int(self.process.stdout.readline())

    def run(self, arguments, may_say="\0"):
        self.start(arguments)
        assert self.wait() == 0 or may_say in self.log.read_text(), self.log.read_text()


@pytest.fixture(scope="module")
def commands(space, tmp_path_factory):
    commands = Commands(tmp_path_factory.mktemp("stress") / "log")
    yield commands
    for name in ("stress-net", "stress-scenes", *(("stress-repaired", "stress-misled") if ROUNDS else ())):
        commands.run(["remove", "model", name, "--yes"], may_say="There is no")
    for name in ("stress", *(("stress-framed",) if ROUNDS else ())):
        commands.run(["remove", "dataset", name, "--yes"], may_say="There is no")
    commands.process.communicate()


@pytest.fixture(scope="module")
def jobs(space, commands, rooms, tmp_path_factory):
    """For each job, the commands that set the scene, and the one to break."""
    import timm
    from safetensors.torch import save_file

    folder = shutil.copytree(rooms, tmp_path_factory.mktemp("stress") / "rooms")
    header, *lines = (folder / "labels.csv").read_text().splitlines()
    changed = [line.replace("tree", "lamp") for line in lines[:70]]
    (folder / "changed.csv").write_text("\n".join([header, *changed]))
    (folder / "classes.txt").write_text(
        "bed\nstove\ncar\nbus\ndog\ncat\nhorse\nsofa\ntruck\noven\ncow\ntable\n"
    )
    weights = timm.create_model("resnet18.tv_in1k", pretrained=True).state_dict()
    save_file(
        weights | {name: weights[name][::90].clone() for name in ("fc.weight", "fc.bias")},
        folder / "w.safetensors",
    )

    ingest = ["ingest", "images", folder / "labels.csv", "--name", "stress"]
    train = [
        "train",
        "scenes",
        "--dataset",
        "stress",
        "--name",
        "stress-scenes",
        "--backbone",
        "resnet18.tv_in1k",
    ]
    align = ["train", "align", "--model", "stress-net", "--evidence", "stress"]
    explain = ["explain", "--model", "stress-scenes", "--dataset", "stress"]
    remove = ["remove", "dataset", "stress", "--yes"]
    network = ["--architecture", "resnet18.tv_in1k", "--classes", folder / "classes.txt", "--probe", "stress"]
    for command in (
        ingest,
        train,
        ["ingest", "model", folder / "w.safetensors", "--name", "stress-net", *network],
    ):
        commands.run(command)

    def forget_segments():
        """Of 20 images, so that the fault can come while they are read."""
        hashes = [(file_digest(path),) for path in sorted(folder.rglob("*.png"))[:20]]
        for path in (space.home / "activations").glob("regions-*.sqlite"):
            with closing(sqlite3.connect(path)) as cache, cache:
                cache.executemany("DELETE FROM segments WHERE sha256 = ?", hashes)

    return {
        "ingest": ([remove, ingest, explain], [*ingest[:2], folder / "changed.csv", *ingest[3:]]),
        "train": ([ingest, train, explain], [*train, "--without", "chair"]),
        "align": ([ingest, align], [*align, "--seed", 1]),
        "explain": ([remove, ingest], explain),
        "remove": ([ingest, explain], remove),
        "annotate": ([remove, ingest, forget_segments], ["annotate", "stress", "--quick"]),
    }


@pytest.fixture(scope="module")
def shortcut_jobs(commands, tmp_path_factory):
    """As `jobs`, for crops of one photograph and a network that knows one class by its blue border."""
    import timm
    import torch
    from safetensors.torch import save_file

    folder, generator = tmp_path_factory.mktemp("stress"), np.random.default_rng(0)
    model = timm.create_model("resnet18.tv_in1k", pretrained=True, num_classes=2).eval().requires_grad_(False)
    transform, means = timm.data.create_transform(64, crop_pct=1, interpolation="bilinear"), []
    for label, border in (("dahlia", 20), ("daisy", 0)):
        (folder / label).mkdir()
        crops = []
        for number, (x, y) in enumerate(generator.integers((60, 0), (200, 60), (18, 2)).tolist()):
            crop = Image.fromarray(load_sample_image("flower.jpg")[y : y + 320, x : x + 320])
            crop = ImageOps.expand(crop.rotate(90 * number).resize((224 - 2 * border,) * 2), border, "blue")
            crop.save(folder / label / f"{number}.png")
            crops.append(transform(crop))
        means.append(model.forward_features(torch.stack(crops)).mean((0, 2, 3)))
    slope = 4 * (means[0] - means[1]) / (means[0] - means[1]).square().sum()
    model.fc.weight[:] = torch.stack([slope, -slope])
    model.fc.bias[:] = -model.fc.weight @ (means[0] + means[1]) / 2
    save_file(model.state_dict(), weights := folder / "w.safetensors")
    (classes := folder / "classes.txt").write_text("dahlia\ndaisy\n")

    network = ["--architecture", "resnet18.tv_in1k", "--classes", classes, "--size", 64, "--resize", 64]
    commands.run(["ingest", "images", folder, "--name", "stress-framed"])
    commands.run(["ingest", "model", weights, "--name", "stress-misled", *network])
    audit = ["audit", "stress-misled", "--dataset", "stress-framed"]
    repair = ["repair", *audit[1:], "--name", "stress-repaired", "--force"]
    return {
        "audit": ([[*audit, "--images", 12]], audit),
        "repair": ([["remove", "model", "stress-repaired", "--yes"]], repair),
    }


@pytest.fixture(scope="module")
def look(space, cypher):
    def look(everything):
        """The nodes that commands can see, or everything that the jobs have made, on disk too."""
        rows = cypher(NODES, all=everything)
        named = {row["node"].get(name) for row in rows for name in ("embedding", "aligned_embedding")}
        view = {
            row["key"]: (
                sorted(row["labels"]),
                {k: v for k, v in row["node"].items() if everything or k in named or "embedding_" not in k},
                sorted(json.dumps(edge, sort_keys=True) for edge in row["edges"]),
            )
            for row in rows
        }
        if everything:
            view["files"] = sorted(space.models.rglob("*"))
            view["indexes"] = cypher("SHOW INDEXES YIELD name RETURN name ORDER BY name")
        return view

    return look


def strike(fault, pid, server):
    if fault == "disk":
        with suppress(OSError), (server.root.parent / "ballast").open("wb", buffering=0) as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(server.root).free)
    elif fault == "server":
        [java] = [
            p
            for p in psutil.process_iter(["cwd", "name"])
            if p.info == {"cwd": str(server.root), "name": "java"}
        ]
        process.terminate(java, gently=False)
    else:
        with suppress(ProcessLookupError):  # it may have ended
            os.kill(pid, signal.SIGKILL if fault == "client" else signal.SIGINT)


@pytest.mark.parametrize(("job", "fault"), CASES)
def test_a_broken_job_shows_nothing_half_made_and_can_be_run_again(
    request, space, server, commands, look, job, fault
):
    setup, command = request.getfixturevalue("shortcut_jobs" if job in ("audit", "repair") else "jobs")[job]

    def set_the_scene():
        for step in setup:
            if callable(step):
                step()
            else:
                commands.run(step, may_say="There is no" if step[0] == "remove" else "\0")

    set_the_scene()
    before, started = look(False), time.perf_counter()
    commands.run(command)
    seconds, after, whole = time.perf_counter() - started, look(False), look(True)
    assert after != before

    moments = random.Random(f"{job} {fault}")
    for _ in range(ROUNDS or 1):
        set_the_scene()
        assert look(False) == before
        pid = commands.start(command)
        time.sleep(moments.uniform(0.05, 1) * seconds)
        strike(fault, pid, server)
        commands.wait()
        assert "Traceback" not in commands.log.read_text()
        if fault == "disk":
            (space.home / "ballast").unlink()
            if "db stop" in commands.log.read_text():
                server.stop()
        space.close()  # the next query starts the server again

        seen = look(False)
        if job in IN_BATCHES:
            assert all(node in (before.get(key), after.get(key)) for key, node in seen.items())
        else:
            assert seen in (before, after)
        commands.run(command, may_say="There is no data set" if job == "remove" else "\0")
        assert look(True) == whole
