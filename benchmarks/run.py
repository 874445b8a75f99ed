"""Time each job beside its alternative, and print the ratios. Run nothing else meanwhile.

python benchmarks/run.py --data DATA [SUITE...]
"""

import importlib
import os
import platform
import re
from pathlib import Path

import click
from measure import SIZE

from synsight.report.tables import as_json, as_table

SUITES = (
    "extraction",
    "scene_training",
    "ingest",
    "conceptnet_reading",
    "queries",
    "write_back",
    "commands",
    "annotation",
    "auditing",
    "cards",
    "naming",
    "explaining",
    "copies",
    "explorer",
    "loop",
    "scale",
)


def processor() -> str:
    details = Path("/proc/cpuinfo")
    text = details.read_text() if details.exists() else ""
    found = re.findall(r"(?:model name|cpu family|model)\s*: (.*)", text)[:3]
    name = f"{found[2]} (family {found[0]}, model {found[1]})" if len(found) == 3 else platform.processor()
    return f"{name}, {os.cpu_count()} cores, {'with' if '_bf16' in text else 'no'} bfloat16"


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--out", type=click.Path(path_type=Path), help="Also write the rows here, as JSON.")
@click.option("--size", default=1.0, help="Take this share of the images, in the suites that can.")
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
def main(data: Path, out: Path | None, size: float, suites: tuple[str, ...]) -> None:
    os.environ[SIZE] = str(size)
    click.echo(processor())
    results = []
    for suite in suites or SUITES:
        rows = list(importlib.import_module(suite).rows(data.resolve()))
        click.echo(f"\n{as_table(rows)}")
        results += rows
        if out:
            out.write_text(as_json(results))


if __name__ == "__main__":
    main()
