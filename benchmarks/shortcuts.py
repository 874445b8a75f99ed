"""Audit models with a planted shortcut, and their clean twins.

python benchmarks/shortcuts.py DATA [--first SEED] [--each N] [--folder DIR]

Takes the first N cases of each kind from SEED on whose shortcut costs at least 10 points. The audit sees the
training images only, with its defaults. It was developed on seeds under 200.
"""

import csv
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import click
from planted import KINDS, Case, draw_case, fit_twin, train_twin

from synsight.graph.records.datasets import images_on_disk
from synsight.graph.records.models import load_model
from synsight.graph.workspace import Workspace
from synsight.report.tables import as_table
from synsight.results.audits import Finding
from synsight.tasks.audit import investigate

LEAST_COST = 0.1


def costly_cases(
    space: Workspace, data: Path, folder: Path, first: int, each: int
) -> Iterator[tuple[Case, float]]:
    """Each case with its cost: the clean twin's test accuracy, less the planted model's."""
    taken: Counter[str] = Counter()
    for seed in count(first):
        if taken.total() == each * len(KINDS):
            return
        if taken[KINDS[seed % len(KINDS)]] < each:
            case = draw_case(data, folder, seed)
            if (
                cost := fit_twin(space, case, "clean")[1] - fit_twin(space, case, "planted")[1]
            ) >= LEAST_COST:
                taken[case.kind] += 1
                yield case, cost


def findings_of(space: Workspace, case: Case, twin: str) -> list[Finding]:
    name, _ = train_twin(space, case, twin)
    images = [image for image in images_on_disk(space, name) if image.split == "train"]
    return investigate(space, load_model(space, name), images, name).findings


def outcome(space: Workspace, case: Case, cost: float) -> dict[str, Any]:
    planted, clean = (findings_of(space, case, twin) for twin in ("planted", "clean"))
    own = [each for each in planted if each.shortcut and each.class_ == case.classes[0]]

    def names(word: str) -> bool:
        return any(f" {word}".endswith(f" {right}") for right in case.words)

    return {
        "case": case.name,
        "kind": case.kind,
        "cue": case.cue,
        "classes": " / ".join(case.classes),
        "counter": case.counter,
        "cost": round(cost, 3),
        "flagged": bool(own),
        "named": any(names(each.concept) for each in own[:3]),
        "among its words": any(names(word) for each in own[:3] for word in each.words),
        "found": "; ".join(f"{'/'.join(each.words)} {each.effect:+.2f}" for each in own),
        "false alarms": "; ".join(f"{each.concept} for {each.class_}" for each in clean if each.shortcut),
        "clean suspects": sum(each.swaps > 0 for each in clean),
    }


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--first", default=200, help="The first seed.")
@click.option("--each", default=4, help="Cases of each kind.")
@click.option("--folder", type=click.Path(path_type=Path), help="Keep the cases' images here.")
def main(data: Path, first: int, each: int, folder: Path | None) -> None:
    rows = []
    with Workspace() as space, tempfile.TemporaryDirectory() as scratch:
        for case, cost in costly_cases(space, data.resolve(), folder or Path(scratch), first, each):
            rows.append(outcome(space, case, cost))
            csv.writer(click.get_text_stream("stdout")).writerow(rows[-1].values())
    totals = {name: sum(bool(row[name]) for row in rows) for name in rows[0]}
    click.echo(f"\n{as_table(rows)}\n")
    for name in ("flagged", "named", "among its words", "false alarms", "clean suspects"):
        click.echo(f"{name}: {totals[name]} of {len(rows)}")


if __name__ == "__main__":
    main()
