"""Store a repaired network as a model that points to its parent, and export its weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.progress import warn
from ...graph.change import Edges
from ...graph.records.models import Model
from ...graph.records.publish import draft_folder
from ...graph.schema import model_key
from ...graph.workspace import Workspace
from ...ml.heads import Linear
from ...results.repairs import Repair
from ..features.register import find_probe, register

if TYPE_CHECKING:
    from ...extract.loading.opening import Opened


def store(
    space: Workspace, parent: Model, name: str, head: Linear, done: Repair, splits: Sequence[str]
) -> "Opened":
    """`splits` are those of the data set that the head was fitted on."""
    from ...extract.new_head import keep_like, with_head

    assert done.before and done.after
    facts = {
        "run": parent.run,
        "without": list(dict.fromkeys(each.concept for each in done.shortcuts)),
        "verdict": done.verdict,
        "worst_before": done.before.worst_group,
        "worst_after": done.after.worst_group,
    }
    edge = Edges(
        "REPAIRED_FROM", "model", [model_key(name)], [parent.key], {k: [v] for k, v in facts.items()}
    )
    settings = {"parent": parent.name, "fitted_on": {done.dataset: list(splits)}}
    opened, probe = (
        with_head(parent.network, space.home, head),
        find_probe(space, done.dataset, "correlation", "local"),
    )
    with draft_folder(space) as folder:
        network = keep_like(opened, parent.network, folder, space.home)
        register(space, name, network, parent.outputs, folder, probe, more=[edge], settings=settings)
    return opened


def export(opened: "Opened", file: Path) -> None:
    """Write the state dict, under the names that the architecture's library uses."""
    from torch import nn

    from ...extract.loading.weights import write_state

    assert isinstance(opened.model, nn.Module)
    write_state(opened.model, file)
    if opened.design and (slot := opened.design.slot):
        layers = ", ".join(kind for kind, *_ in opened.design.head)
        warn(f"To load {file}, first replace `{slot}` of {opened.architecture} by a Sequential of: {layers}.")
