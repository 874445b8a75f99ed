"""Figures 1 and 4 to 7 of Daniels et al., drawn from our results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

Results = Mapping[str, Any]

_COLOURS = {"initial": "#d9822b", "expanded": "#2b6cb0", "default": "#2f855a"}
_LOWEST = "25"  # the threshold whose networks give the figures


def draw_figures(results: Results, out: Path) -> list[Path]:
    figures = {
        "figure-1-data": _data(results["annotations"]),
        "figure-4-hierarchy": _hierarchy(**results["annotations"]["hierarchy"]),
        "figure-5-recognition": _recognition(results),
        "figure-6-sample-size": _sample_size(results),
        "figure-7-scenes": _scenes(results),
    }
    for name, figure in figures.items():
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(out / f"{name}.png", dpi=130)
    return [out / f"{name}.png" for name in figures]


def _figure(
    title: str, columns: int = 1, size: tuple[float, float] = (6.5, 4.2)
) -> tuple[Figure, list[Axes]]:
    figure = Figure((size[0] * columns, size[1]), layout="constrained")
    figure.suptitle(title)
    return figure, list(figure.subplots(1, columns, squeeze=False)[0])


def _data(found: Results) -> Figure:
    figure, (objects, scenes) = _figure("Figure 1. Objects and scenes in the data", 2)
    objects.stairs(found["objects"], fill=True, color=_COLOURS["initial"])
    objects.set(yscale="log", xlabel="Objects, commonest first", ylabel="Images")
    names = sorted(found["classes"], key=found["classes"].get)
    scenes.bar_label(scenes.barh(range(len(names)), [found["classes"][name] for name in names]), padding=2)
    scenes.set_yticks(range(len(names)), names, parse_math=False)
    scenes.set(xlabel="Images")
    return figure


def _hierarchy(names: list[str], objects: list[bool], edges: list[list[int]]) -> Figure:
    """A tree from left to right, with each leaf on a line of its own."""
    parents = {child: parent for child, parent in edges}  # of several, one decides where it is drawn
    places: dict[int, tuple[int, float]] = {}
    leaves = 0

    def place(concept: int, depth: int) -> float:
        nonlocal leaves
        lines = [place(child, depth + 1) for child, parent in parents.items() if parent == concept]
        leaves += not lines
        places[concept] = depth, sum(lines) / len(lines) if lines else leaves
        return places[concept][1]

    for root in sorted(set(range(len(names))) - parents.keys()):
        place(root, 0)
    title = "Figure 4. The hierarchy after heavy pruning: objects in orange, what WordNet adds in blue"
    figure, (axes,) = _figure(title, size=(15.5, 1.5 + 0.32 * leaves))
    for child, parent in edges:
        axes.plot(*zip(places[child], places[parent], strict=True), color="#a0aec0", linewidth=1)
    for concept, (x, y) in places.items():
        box = {"boxstyle": "round", "color": _COLOURS["initial" if objects[concept] else "expanded"]}
        axes.text(
            x, y, names[concept], ha="center", va="center", color="white", size=8, bbox=box, parse_math=False
        )
    axes.set(xlim=(-0.5, max(x for x, _ in places.values()) + 0.5), ylim=(leaves + 1, 0))
    axes.set_axis_off()
    return figure


def _recognition(results: Results) -> Figure:
    figure, (axes,) = _figure("Figure 5. How well each object is recognised")
    curves = {name: results[f"{name} {_LOWEST}"][_LOWEST]["raw"] for name in ("initial", "expanded")}
    for name, found in (curves | {"default": results["default"]}).items():
        label = f"{name}: mAP {found['map']:.2f}"
        axes.plot(sorted(found["precisions"], reverse=True), color=_COLOURS[name], label=label)
    axes.set(xlabel="Concepts in the test images, best first", ylabel="Average precision", ylim=(0, 1.02))
    axes.legend(frameon=False)
    return figure


def _sample_size(results: Results) -> Figure:
    figure, (precision, size) = _figure("Figure 6. The effect of sample size on recognition", 2)
    _sweep(precision, _recognised(results), "map", "mAP")
    _sweep(size, _recognised(results), "concepts", "Concepts")
    return figure


def _scenes(results: Results) -> Figure:
    figure, (true, recognised) = _figure("Figure 7. Scene accuracy as objects are pruned", 2)
    _sweep(
        true, {name: results["annotations"][name] for name in ("initial", "expanded")}, "accuracy", "Accuracy"
    )
    recognised.axhline(
        results["default"]["accuracy"], color=_COLOURS["default"], linestyle="--", label="default"
    )
    recognised.axhline(
        results["end to end"]["accuracy"], color="grey", linestyle=":", label="paper's black box"
    )
    _sweep(recognised, _recognised(results), "accuracy", "Accuracy")
    true.set_title("From true objects")
    recognised.set_title("From recognised objects")
    return figure


def _recognised(results: Results) -> Results:
    return {
        name: {key: found["raw"] for key, found in results[f"{name} {_LOWEST}"].items() if key.isdigit()}
        for name in ("initial", "expanded")
    }


def _sweep(axes: Axes, curves: Results, measure: str, label: str) -> None:
    for name, found in curves.items():
        axes.plot(
            list(found), [each[measure] for each in found.values()], "o-", color=_COLOURS[name], label=name
        )
    axes.set(xlabel="Fewest appearances, in 7,131 training images", ylabel=label)
    axes.legend(frameon=False)
