"""Hit rates of the default aligner with ablations, and what the alignment adds to `score`.

python benchmarks/alignment.py hits MODEL... [--ablate]
python benchmarks/alignment.py score DATASET MODEL...

It reads the home of SYNSIGHT_HOME and writes nothing to its graph. Each model must have been ingested with a
probe, and `score` needs a data set with objects.
"""

from copy import copy
from dataclasses import replace

import click
import numpy as np
from scipy.stats import zscore
from sklearn.linear_model import RidgeCV
from torch_geometric.data import Data

from synsight.extract.regions import open_regions
from synsight.graph.records.datasets import images_on_disk
from synsight.graph.records.wiring import load_network, load_wiring
from synsight.knowledge.taxonomy import read_knowledge
from synsight.ml.align.aligner import Aligner
from synsight.ml.align.default import KernelAligner
from synsight.ml.align.knowledge import Matrix
from synsight.ml.align.recipes import RATES, Runs
from synsight.ml.align.unseen import concept_aucs, related_outputs
from synsight.ml.heads import probabilities
from synsight.report.tables import as_table
from synsight.tasks.api import Synsight
from synsight.tasks.features.align import task_of
from synsight.tasks.features.embedding import aligned_space
from synsight.tasks.features.evidence import activations_of
from synsight.tasks.features.unseen import unseen_objects

SEEDS = range(5)


class Unlearnt(KernelAligner):
    epochs = 0


class FittedRivals(KernelAligner):
    rivals = Aligner.rivals

    def prepare(self, data: Data) -> Data:
        data = super().prepare(data)
        data.concepts = data.anchors.unique()
        return data


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("models", nargs=-1, required=True)
@click.option("--ablate", is_flag=True, help="Also leave out each part of the aligner.")
def hits(models: tuple[str, ...], ablate: bool) -> None:
    space = Synsight()
    concepts, graph = read_knowledge(space)
    wordless = copy(graph)
    wordless.x = graph.x.new_zeros(graph.x.shape).coalesce()
    for name in models:
        model = load_network(space, name)
        task = task_of(space, model, concepts, graph, load_wiring(space, model), [])[1]
        variants = {"default": (KernelAligner(), task, SEEDS)}
        if ablate:
            wrong = replace(task, anchors=np.random.default_rng(0).permutation(task.anchors))
            variants |= {
                "weights not learnt": (Unlearnt(), task, SEEDS),
                "no definitions": (KernelAligner(), replace(task, graph=wordless), SEEDS),
                "rivals fitted to their own outputs": (FittedRivals(), task, SEEDS[:1]),
                "pairs shuffled": (KernelAligner(), wrong, SEEDS[:1]),
            }
        for title, (aligner, own, seeds) in variants.items():
            runs = Runs(aligner, own)
            rates = np.array([[[fold[rate] for rate in RATES] for fold in runs.rates(s)] for s in seeds])
            for folds, values in (("all folds", rates.mean(1)), ("first fold", rates[:, 0])):
                figures = (f"{rate} {_spread(each)}" for rate, each in zip(RATES, values.T, strict=True))
                click.echo(f"{name}, {title}, {folds}: {', '.join(figures)}")


@main.command()
@click.argument("dataset")
@click.argument("models", nargs=-1, required=True)
def score(dataset: str, models: tuple[str, ...]) -> None:
    """Over the objects that no output means and that the vocabulary has a word for."""
    space = Synsight()
    concepts, graph = read_knowledge(space)
    for name in models:
        model = load_network(space, name)
        wiring, found = load_wiring(space, model), unseen_objects(space, model, concepts, dataset)
        outputs, task = task_of(space, model, concepts, graph, wiring, [])
        runs = Runs(KernelAligner(), task)
        runs.data.concepts = runs.data.anchors.unique()
        embedding, result = runs.embedding(0)
        aligned = aligned_space(model, concepts, graph, embedding, result | {"recipe": "default"})

        probe = activations_of(space, model, images_on_disk(space, model.dataset or dataset))
        with open_regions(space.home) as cache:
            vocabulary, seen = cache.vocabulary, []
            words = np.array([vocabulary.index.get(concepts.ids[at], -1) for at in found.concepts])
            for files in ([image.source for image in each.images] for each in (probe, found.seen)):
                cache.fill(files, teacher=False)
                segments = cache.segments(files)
                whole = np.stack([segments[file.sha256].whole for file in files])
                seen.append(vocabulary.similarities(whole)[:, words[words >= 0]])
        wanted, shows = found.concepts[words >= 0], Matrix(found.shows[np.flatnonzero(words >= 0)])

        standard = wiring.standardise(found.seen.features)
        ridge = RidgeCV(np.logspace(1, 5, 9)).fit(wiring.standardise(probe.features), seen[0])
        own, by_words = aligned.scorer(wanted).scores(standard), ridge.predict(standard)
        related = related_outputs(concepts.knowledge, task.anchors, wanted).T
        scores = {
            "alignment": own,
            "alignment, edges alone and fixed weights": replace(aligned, weights=None)
            .scorer(wanted)
            .scores(standard),
            "sum of related outputs": probabilities(found.seen.logits, model.network.task)[:, outputs]
            @ related,
            "features regressed on the vocabulary": by_words,
            "those and the alignment": zscore(own) + zscore(by_words),
            "vocabulary on the image, no network": seen[1],
            "that and the alignment": zscore(own) + zscore(seen[1]),
        }
        aucs = {method: concept_aucs(each, shows) for method, each in scores.items()}
        rows = [
            {
                "method": method,
                "auc": _spread(each),
                "less the alignment": float(np.mean(gain := each - aucs["alignment"])),
                "its standard error": float(gain.std(ddof=1) / np.sqrt(len(gain))),
            }
            for method, each in aucs.items()
        ]
        click.echo(f"{name}: {len(wanted)} of {len(words)} objects, {len(standard)} images\n{as_table(rows)}")


def _spread(values: np.ndarray) -> str:
    return f"{values.mean():.3f}" + (f" ± {values.std(ddof=1):.3f}" if len(values) > 1 else "")


if __name__ == "__main__":
    main()
