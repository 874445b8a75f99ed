"""Figures 3 to 6 of Liu et al., drawn from our results."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...extract.images import upright

BLUE, ORANGE, GREEN, RED, GREY = "#2b6cb0", "#d9822b", "#2f855a", "#c53030", "#718096"
_MATCHINGS = {"kg-to-cnn": ("KG-to-CNN", BLUE), "cnn-to-kg": ("CNN-to-KG", ORANGE), "total": ("TOTAL", RED)}
_NODES = {
    "Anchor": ("Concept of an output", "o", RED),
    "Concept": ("Other concept", "s", GREEN),
    "Output": ("Output", "+", ORANGE),
    "Feature": ("Feature", "x", BLUE),
}


def sweeps(
    curves: Mapping[tuple[str, str, str], Mapping[str, Any]], published: float, default: float
) -> Figure:
    figure = _figure("Figure 3. Hit@1 as edges are added", 11, 7.5)
    panels = list(dict.fromkeys(key[:2] for key in curves))
    grid = dict(zip(panels, figure.subplots(len(panels) // 2, 2, sharex=True, sharey=True).flat, strict=True))
    for (knowledge, relation, matching), curve in curves.items():
        axes, (label, colour) = grid[knowledge, relation], _MATCHINGS[matching]
        axes.plot(
            100 * np.array(curve["shares"]), np.array(curve["hit1"], float), "o-", color=colour, label=label
        )
        axes.set(title=f"{relation} of {knowledge}: {curve['edges']:,} edges", ylim=(0, 1))
    for (_, relation), axes in grid.items():
        axes.axhline(default, color=GREEN, linestyle="--", label="Default, on all of both, nothing copied")
        if relation == "IsA":
            axes.plot(10, published, "*", color="black", markersize=12, label="Published, TOTAL")
        _plain(axes, "Share of edges, %", "Hit@1 among the held-out outputs")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    return figure


def hit_charts(
    photo: str, threshold: str, perfect: Sequence[float], charts: Sequence[Mapping[str, Any]]
) -> Figure:
    figure = _figure(
        f"Figure 4. Hit@k-NN: the share of a label's nearest features that are above {threshold}", 13, 6.5
    )
    left, right = figure.subfigures(1, 2, width_ratios=[1, 3.4]).flat  # pyright: ignore[reportAttributeAccessIssue]
    _picture(left.subplots(), np.asarray(upright(Path(photo), 400)), "The example")
    k = np.arange(1, len(perfect) + 1)
    for axes, chart in zip(
        right.subplots(2, len(charts) // 2, sharex=True, sharey=True).T.flat, charts, strict=True
    ):
        axes.plot(k, perfect, ":", color=GREEN, label="Perfect, for the example")
        axes.plot(k, chart["example"], color=BLUE, label="The example")
        axes.plot(k, chart["with"], color=ORANGE, label="All with the label")
        axes.plot(k, chart["without"], color=GREY, label="All without it")
        axes.set_title(f"{chart['label']}, {chart['space']}", parse_math=False)
        axes.set(ylim=(-0.02, 1.02))
        _plain(axes, "k", "Active")
    right.legend(
        *right.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    return figure


def section(
    space: str,
    centre: str,
    nodes: Sequence[Mapping[str, Any]],
    pictures: Mapping[int, tuple[np.ndarray, np.ndarray]],
) -> Figure:
    figure = _figure(f"t-SNE of the nodes nearest to “{centre}” in the {space} space", 13, 8)
    left, right = figure.subfigures(1, 2, width_ratios=[2.4, 1]).flat  # pyright: ignore[reportAttributeAccessIssue]
    axes = left.subplots()
    for kind, (label, marker, colour) in _NODES.items():
        points = np.array([node["point"] for node in nodes if node["kind"] == kind]).reshape(-1, 2)
        axes.scatter(*points.T, marker=marker, color=colour, label=label)
    axes.margins(0.05)
    axes.set(xticks=[], yticks=[])
    _label(axes, nodes)
    left.legend(loc="outside lower center", ncols=4, frameon=False)
    for row, (feature, (photo, traced)) in zip(
        right.subplots(len(pictures), 2, squeeze=False), pictures.items(), strict=True
    ):
        _picture(row[0], photo, f"Feature {feature} fires most")
        contrast = max(float(np.quantile(np.abs(traced), 0.998)), 1e-12)
        _picture(row[1], (0.5 + traced / (2 * contrast)).clip(0, 1), "Deconvolution")
    return figure


def _label(axes: Axes, nodes: Sequence[Mapping[str, Any]]) -> None:
    """Matching nodes lie on top of one another, so a label moves down until it is clear of the others."""
    points = np.array([node["point"] for node in nodes])
    low, span = points.min(0), np.maximum(np.ptp(points, axis=0), 1e-9)
    taken: list[tuple[float, float, float]] = []
    for node in sorted(nodes, key=lambda node: -node["point"][1]):
        x, y = (node["point"] - low) / span + (0.015, 0)
        end = x + 0.011 * len(node["label"]) + 0.01
        while any(start < end and x < stop and abs(y - line) < 0.024 for start, stop, line in taken):
            y -= 0.008
        taken.append((x, end, y))
        colour = _NODES[node["kind"]][2]
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.4, "relpos": (0, 0.5), "shrinkA": 0}
        place = tuple(low + span * (x, y))
        axes.update_datalim([place, low + span * (end, y)])
        axes.annotate(
            node["label"],
            node["point"],
            place,
            color=colour,
            fontsize=8,
            va="center",
            arrowprops=line,
            parse_math=False,
        )
    axes.autoscale_view()


def _figure(title: str, width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure


def _plain(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.label_outer()


def _picture(axes: Axes, pixels: np.ndarray, title: str) -> None:
    axes.imshow(pixels)
    axes.set_title(title, fontsize=9)
    axes.set_axis_off()
