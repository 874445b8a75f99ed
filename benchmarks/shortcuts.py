"""Plant shortcuts in real training data, and see whether the audit finds them.

    python benchmarks/shortcuts.py MINIPLACES/labels.csv

It works in the graph of SYNSIGHT_HOME, under the name `shortcuts`, which it removes afterwards.
"""

import csv
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from synsight.graph.records.models import load_model, model_names
from synsight.graph.workspace import Workspace
from synsight.report.tables import as_json, as_text
from synsight.tasks.audit import audit
from synsight.tasks.ingest import ingest_images
from synsight.tasks.ingest_knowledge import ingest_wordnet
from synsight.tasks.predictor import load_predictor
from synsight.tasks.remove import remove_dataset, remove_model
from synsight.tasks.scenes.corpus import Corpus, read
from synsight.tasks.scenes.train import train_scenes

NAME = "shortcuts"
LEAST = 100  # images of a class that takes part
TRAINING = 30  # images of each class
POOL = 0.6  # the part of each class that training draws from; the rest tests

# The first ten that `Data.pairs` gave with seed 0. They are written out because a change in linking
# changes the candidates, and so their order; the audit was developed on the others.
PAIRS = [
    ("kitchen", "bottle"),
    ("dining_room", "flowers"),
    ("kitchen", "pot"),
    ("bedroom", "picture"),
    ("kitchen", "door"),
    ("bedroom", "chair"),
    ("bedroom", "window"),
    ("kitchen", "desk_lamp"),
    ("kitchen", "plant"),
    ("dining_room", "curtain"),
]


@dataclass(frozen=True)
class Data:
    corpus: Corpus
    shows: np.ndarray  # [images, concepts]: an object that is the concept, or a kind of it
    pool: np.ndarray  # [images] bool

    @staticmethod
    def of(corpus: Corpus, seed: int) -> "Data":
        table = corpus.table
        sizes = Counter(table.labels[table.on_disk & table.annotated & table.labelled].tolist())
        scenes = [table.scenes[label] for label in sorted(sizes) if sizes[label] >= LEAST]
        corpus = corpus.relabel(scenes, {scene: at for at, scene in enumerate(scenes)})
        corpus = corpus.take(table.on_disk & table.annotated & corpus.table.labelled)
        pool = corpus.table.folds(10, seed) < 10 * POOL
        return Data(corpus, corpus.table.taxonomy.expand(corpus.table.objects).toarray(), pool)

    def pairs(self, seed: int) -> list[tuple[int, int]]:
        """Each class and object that could be planted, in a seeded order. Only the annotations decide.

        The object is unrelated: most of the class lacks it, and it is mostly in other classes.
        """
        table, found = self.corpus.table, []
        for concept in np.unique(table.taxonomy.means).tolist():
            shown = self.shows[:, concept]
            for label in range(len(table.scenes)):
                own = table.labels == label
                unrelated = 2 * (own & shown).sum() < min(own.sum(), shown.sum())
                drawn = table.labels[self.pool & (own == shown)]
                if unrelated and np.bincount(drawn, minlength=len(table.scenes)).min() >= TRAINING:
                    found.append((label, concept))
        return [found[at] for at in np.random.default_rng(seed).permutation(len(found))]

    def agrees(self, label: int, concept: int) -> np.ndarray:
        """Where the shortcut holds: the class with the object, and the other classes without it."""
        return (self.corpus.table.labels == label) == self.shows[:, concept]

    def draw(self, allowed: np.ndarray, seed: int) -> np.ndarray:
        order, labels = np.random.default_rng(seed).permutation(len(allowed)), self.corpus.table.labels
        order = order[(self.pool & allowed)[order]]
        return np.concatenate([order[labels[order] == label][:TRAINING] for label in np.unique(labels)])


def ingest(space: Workspace, data: Data, rows: np.ndarray) -> dict[str, str]:
    """Returns what each of the whole data set's synsets has become: fewer labels may link otherwise."""
    corpus, objects = data.corpus, data.corpus.table.objects.toarray()
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "labels.csv")
        with table.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["image", "scene", "objects", "split"])
            for row in rows:
                names = "|".join(corpus.objects[at] for at in np.flatnonzero(objects[row]))
                scene = corpus.table.scenes[corpus.table.labels[row]]
                writer.writerow([corpus.sources[row].path, scene, names, "train"])
        ingest_images(space, table, NAME)
    before, after = meanings(corpus), meanings(read(space, NAME))
    kept = set(after.values())
    return {old: old if old in kept else after.get(name, old) for name, old in before.items()}


def meanings(corpus: Corpus) -> dict[str, str]:
    taxonomy = corpus.table.taxonomy
    return {name: taxonomy.ids[at] for name, at in zip(corpus.objects, taxonomy.means, strict=True)}


def train(space: Workspace, data: Data, without: tuple[str, ...] = ()) -> np.ndarray:
    """Whether the new model is right, for each image."""
    train_scenes(space, NAME, NAME, without=without)
    model, table = load_model(space, NAME), data.corpus.table
    assert [output.name for output in model.outputs] == list(table.scenes)
    batches = load_predictor(space, model).predict(data.corpus.sources, {})
    return np.concatenate([verdicts.classes[:, 0] for verdicts in batches]) == table.labels


def rank(findings: list[dict[str, Any]], scene: str, concept: str) -> int | None:
    """Among the rows of all classes."""
    pairs = [(row["class"], row["concept_id"]) for row in findings]
    return pairs.index((scene, concept)) + 1 if (scene, concept) in pairs else None


def experiment(space: Workspace, data: Data, pairs: list[tuple[int, int]], seed: int) -> dict[str, Any]:
    table, rows = data.corpus.table, []
    clean_links = ingest(space, data, data.draw(np.ones(len(data.pool), bool), seed))
    clean, clean_findings = train(space, data), audit(space, NAME)
    for label, concept in pairs:
        scene, synset, agrees = table.scenes[label], table.taxonomy.ids[concept], data.agrees(label, concept)
        linked = ingest(space, data, data.draw(agrees, seed))[synset]
        planted, findings = train(space, data), audit(space, NAME)
        mended, fails = train(space, data, (linked,)), ~data.pool & ~agrees
        right = {"clean": clean, "planted": planted, "without": mended}
        rows.append(
            {
                "class": scene,
                "object": synset,
                "rank": rank(findings, scene, linked),
                "clean rank": rank(clean_findings, scene, clean_links[synset]),
                "photographs": int(fails.sum()),
                **{name: float(each[fails].mean()) for name, each in right.items()},
            }
        )
        click.echo(rows[-1], err=True)
    mean = {name: float(np.mean([row[name] for row in rows])) for name in ("clean", "planted", "without")}
    losses = [row["clean"] - row["planted"] for row in rows]
    lost, error = float(np.mean(losses)), float(np.std(losses, ddof=1) / len(rows) ** 0.5)
    return {
        "found": sum((row["rank"] or 4) <= 3 < (row["clean rank"] or 4) for row in rows),
        "of": len(rows),
        "accuracy where the shortcut fails": mean,
        "lost": lost,
        "standard error": error,
        "won back": (mean["without"] - mean["planted"]) / lost if lost > 2 * error else None,
        "pairs": rows,
    }


@contextmanager
def workspace() -> Iterator[Workspace]:
    with Workspace() as space:
        if NAME in model_names(space) or any(row["name"] == NAME for row in space.store.rows("datasets/all")):
            raise click.ClickException(f"This graph has a data set or a model {NAME!r}; remove it first.")
        ingest_wordnet(space)
        yield space
        remove_model(space, NAME)
        remove_dataset(space, NAME)


@click.command(help=__doc__)
@click.argument("labels", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", default=0, help="Another seed draws other images, and ten pairs anew.")
@click.option("--json", "json", is_flag=True)
def main(labels: Path, seed: int, json: bool) -> None:
    with workspace() as space:
        ingest_images(space, labels, NAME)
        data = Data.of(read(space, NAME), seed)
        table, linked = data.corpus.table, meanings(data.corpus)
        fixed = [(table.scenes.index(scene), table.taxonomy.ids.index(linked[name])) for scene, name in PAIRS]
        result = experiment(space, data, data.pairs(seed)[: len(PAIRS)] if seed else fixed, seed)
    click.echo(as_json(result) if json else as_text(result))


if __name__ == "__main__":
    main()
