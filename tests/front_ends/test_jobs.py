"""What every job of the class Synsight does for its caller: typed results, warnings, progress, cancelling."""

import inspect
import json
import os
import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError

import click
import numpy as np
import pytest
import torch
from PIL import Image

from synsight import Synsight, SynsightError
from synsight.cli import main
from synsight.errors import Cancelled
from synsight.results.explanations import Reason
from synsight.tasks.wording import for_python

# The options that choose among methods or shape the output, and so are no keyword of one.
OF_THE_TERMINAL = {"form", "limit", "yes", "no_evidence", "parameters", "cards", "fail"}


@pytest.fixture(scope="module")
def graph(space):
    with Synsight(space.home) as opened:
        yield opened


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, "" if name == "db" else f"{name}_")
        elif name not in ("open", "explore"):  # These open a front end.
            yield prefix + name, command


@pytest.mark.parametrize(("method", "command"), list(commands(main)))
def test_each_option_of_a_command_is_a_keyword_of_its_method(method, command):
    keywords = inspect.signature(getattr(Synsight, method)).parameters
    assert {option.name for option in command.params} - OF_THE_TERMINAL <= keywords.keys()


def test_a_result_is_typed_frozen_and_still_a_dict(graph, scene_model):
    result = graph.evaluate(scene_model)
    assert result.accuracy == result["accuracy"] > 0.8
    assert result.classes[0].class_ == result["classes"][0]["class"] == "bedroom"
    assert json.loads(json.dumps(result)) == result == pickle.loads(pickle.dumps(result))
    with pytest.raises(FrozenInstanceError):
        result.accuracy = 1
    with pytest.raises(TypeError, match="read-only"):
        result["accuracy"] = 1


def test_warnings_are_in_the_result(graph, scene_model, rooms, tmp_path):
    (tmp_path / "cut.png").write_bytes(b"")
    (tmp_path / "whole.png").symlink_to(rooms / "kitchen/kitchen0.png")
    skipped = [f"Skipped {tmp_path / 'cut.png'}: it is empty."]
    assert graph.ingest_images(tmp_path, "jobs-warned").warnings == skipped
    assert graph.explain(tmp_path, scene_model).attrs["warnings"] == skipped
    graph.remove_dataset("jobs-warned")


def test_an_error_names_a_method_in_python_and_a_command_on_the_command_line(graph, cli):
    with pytest.raises(SynsightError, match=r"run `train_scenes\(\)` or `ingest_model\(\)`"):
        graph.evaluate("absent")
    assert "run `synsight train scenes`" in cli("evaluate", "absent", fails=True)


@pytest.mark.parametrize(
    ("terminal", "python"),
    [
        ("run `synsight train align --model my net` first.", "run `train_align(model='my net')` first."),
        (
            "make it with `synsight ingest images DIR --name NAME`.",
            "make it with `ingest_images(DIR, name=NAME)`.",
        ),
        ("To review them: synsight link net --outputs", "To review them: `link('net', outputs=True)`"),
        ("add --recipe paper, or give --class-column.", "add recipe='paper', or give class_column=...."),
        ("Choose a model with -p model=NAME", "Choose a model with model=NAME"),
        ("There is no file a--b.png; no class '--all'.", "There is no file a--b.png; no class '--all'."),
    ],
)
def test_rewording_for_python(terminal, python):
    assert for_python(terminal) == python


def test_a_job_reports_progress_and_can_be_cancelled_from_there(space, rooms, snapshot):
    steps, stop_at = [], "Writing to Neo4j"

    def watch(progress):
        steps.append(progress)
        if progress.step == stop_at:
            graph.cancel()

    with Synsight(space.home, progress=watch) as graph:
        with pytest.raises(Cancelled):
            graph.ingest_images(rooms, "jobs-cancelled")
        assert "jobs-cancelled" not in graph.status().datasets
        assert (90, 90) in [(each.done, each.total) for each in steps]
        stop_at = None
        assert graph.ingest_images(rooms, "jobs-cancelled").images == 90
        graph.remove_dataset("jobs-cancelled")


def test_an_image_in_memory_gets_the_answer_of_its_file(graph, scene_model, rooms):
    picture = Image.open(file := rooms / "street/street4.png")
    pixels = np.asarray(picture)
    tensor = torch.tensor(pixels).permute(2, 0, 1) / 255
    expected = graph.explain(file, scene_model).iloc[0]
    for given in (picture, pixels, tensor, tensor[None], [picture]):
        (found,) = graph.explain(given, scene_model).itertuples()
        assert (found.prediction, found.logit) == ("street", pytest.approx(expected.logit))
    assert isinstance(found.reasons[0], Reason)
    assert graph.card(picture, scene_model)._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(SynsightError, match="before it is normalised"):
        graph.explain(tensor - 0.5, scene_model)
    graph.remove_dataset("ad-hoc")


def test_output_is_utf8_in_any_locale(space):
    command = [
        sys.executable,
        "-c",
        "from synsight.cli import main; main()",
        "query",
        "RETURN '\\u732b' AS cat",
    ]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.stdout.decode().split()[-1] == "\u732b"
