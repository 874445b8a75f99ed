"""Measure the names of ResNet-18's and ResNet-50's features on images that `train align` never saw.

python benchmarks/names.py DATA WORK [MODEL...]

It adds the data set `names-probe` and two models to your home, and keeps its files in the folder WORK.
Seven tenths of the ImageNet images are the probe, and the rest are the test. A name predicts the sum of its
weights times each concept's presence, as people's class labels give it, or a model that chose no name.
Use a new home, or the first rows will have SigLIP 2's words and not the student's. You may name models of
your own with that probe. Names that an earlier release gave them are measured, and they are aligned again.
"""

import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from names_judge import Judge
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from synsight.extract.images import ImageFile
from synsight.extract.regions import open_regions
from synsight.graph.records.datasets import sources
from synsight.graph.records.models import Model, load_model
from synsight.knowledge.taxonomy import Concepts, read_knowledge
from synsight.ml.align.knowledge import Matrix
from synsight.ml.naming.formulas import MOST_TERMS, Formulas, choose, correlations
from synsight.ml.regions.vocabulary import PROMPT, shipped_vocabulary
from synsight.report.tables import as_table
from synsight.tasks.api import Synsight
from synsight.tasks.features.embedding import aligned_space, load_embedding
from synsight.tasks.features.evidence import Evidence, gather
from synsight.tasks.features.names import Namer
from synsight.tasks.predictor import load_predictor

NETWORKS, PROBE = ("resnet18", "resnet50"), "names-probe"
TERMS = """MATCH (:Synsight:Model {name: $model})<-[:OF]-(f:Feature)-[d:DETECTS]->(c:Concept)
WHERE d.rank = 1 OR d.weight IS NOT NULL AND d.status <> 'refuted'
RETURN f.column AS column, c.id AS concept, coalesce(d.weight, 1) AS weight, d.status AS status
ORDER BY d.rank"""


@dataclass(frozen=True)
class Test:
    """The test images, and what each judge says of them."""

    paths: list[Path]
    concepts: Concepts
    labels: Matrix  # [concepts, N]: each image's class, with its ancestors
    judge: Judge

    def by_model(self, used: np.ndarray) -> Matrix:
        """[concepts, N]: the judge's probabilities of `used`, calibrated on those that have labels."""
        words = self.judge.words([self.concepts.names[at] for at in used])
        scores, truth = 100 * words @ self.judge.images(self.paths).T, self.labels[used].toarray() > 0
        known = truth.any(1)
        fit = LogisticRegression(C=1e6).fit(scores[known].reshape(-1, 1), truth[known].ravel())
        probabilities = expit(scores * fit.coef_ + fit.intercept_).astype(np.float32)
        return Matrix(self.concepts.knowledge.pick(used).T @ Matrix(probabilities))

    def report(self, features: np.ndarray, names: dict[str, Formulas]) -> str:
        used = np.unique(np.concatenate([each.concepts.ravel() for each in names.values()]))
        judges = {"people's labels": self.labels, "SigLIP": self.by_model(used[used >= 0])}
        found = {
            title: {judge: correlations(each, features, presence) for judge, presence in judges.items()}
            for title, each in names.items()
        }
        found["the alignment's gain"] = {
            judge: found["as proposed"][judge] - found["without the alignment"][judge] for judge in judges
        }
        return as_table(
            [{"names": title, **{j: mean(r) for j, r in row.items()}} for title, row in found.items()]
        )

    def top_images(self, features: np.ndarray, names: Formulas, verified: np.ndarray) -> str:
        """How well the verified names that labels can judge fit their features' top test images."""
        own = np.flatnonzero(verified & (self.labels.sum(1)[names.concepts[:, 0]] > 0))
        top = np.argsort(-features[:, own], axis=0)[:10].T
        shows = np.take_along_axis(self.labels[names.concepts[own, 0]].toarray(), top, 1)
        return (
            f"{verified.sum()} verified; labels know {len(own)}, and give the name to "
            f"{shows.mean():.2f} of the top ten, and none of the top four for {(~shows[:, :4].any(1)).sum()}"
        )


def mean(values: np.ndarray) -> str:
    """With a 95% interval over features."""
    return f"{values.mean():.3f} ± {1.96 * values.std(ddof=1) / len(values) ** 0.5:.3f}"


def stored(graph: Synsight, model: Model, concepts: Concepts) -> tuple[Formulas, np.ndarray]:
    """The names in the graph, and which of them are verified."""
    shape = (len(model.features), MOST_TERMS)
    found, verified = Formulas(np.full(shape, -1), np.zeros(shape, np.float32)), np.zeros(shape[0], bool)
    for row in graph.query(TERMS, model=model.name).itertuples():
        place = row.column, np.sum(found.concepts[row.column] >= 0)
        found.concepts[place], found.weights[place] = concepts.index[row.concept], row.weight
        verified[row.column] |= row.status == "verified"
    return found, verified


def variants(evidence: Evidence, nearness: np.ndarray, without_words: Evidence) -> dict[str, Formulas]:
    """Before the unseen half has refuted any term. The single word is chosen on both halves."""
    candidates = Namer(evidence).candidates
    return {
        "as proposed": choose(*evidence.first_half, candidates, nearness=nearness),
        "without the alignment": choose(*evidence.first_half, candidates),
        "labels alone, without it": choose(*without_words.first_half, Namer(without_words).candidates),
        "the alignment alone": Formulas.single(candidates[nearness.argmax(1)]),
        "best single word": choose(evidence.seen.features, evidence.presence, candidates, terms=1),
    }


def semanticlens(home: Path, files: list[ImageFile], features: np.ndarray, test: Test) -> dict[str, Formulas]:
    """Its text probing, on the mean SigLIP 2 embedding of each feature's 20 top images in the whole probe.

    A few vague words win most features there, so it is also given centred embeddings, and fewer words.
    """
    import torch
    from semanticlens.scores import similarity_score

    words, template = shipped_vocabulary(), PROMPT.format("")
    with open_regions(home) as cache:
        wholes = np.stack([cache.segments([file])[file.sha256].whole for file in files])
        queries = torch.from_numpy(words.vectors - cache.embed([template])[template])
    database = wholes[np.argsort(-features, axis=0)[:20]].mean(0)
    plain, centred = (
        similarity_score(queries, torch.from_numpy(each)).numpy()
        for each in (database, database - wholes.mean(0))
    )
    numbers = test.concepts.find(words.concepts.tolist())
    known = test.labels.sum(1)[numbers] > 0
    return {
        "semanticlens": Formulas.single(numbers[plain.argmax(0)]),
        "centred": Formulas.single(numbers[centred.argmax(0)]),
        "centred, among the labels": Formulas.single(numbers[known][centred[known].argmax(0)]),
    }


def prepare(graph: Synsight, data: Path, work: Path) -> None:
    for path in sorted((data / "imagenet/images").glob("*/*")):
        part = "test" if zlib.crc32(f"{path.name}{path.parent.name}".encode()) % 10 > 6 else "probe"
        (folder := work / part / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    graph.ingest_images(work / "probe", name=PROBE)
    for network in NETWORKS:
        graph.ingest_model(f"{network}.tv_in1k", name=f"names-{network}", probe=PROBE)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path, resolve_path=True))
@click.argument("models", nargs=-1)
def main(data: Path, work: Path, models: tuple[str, ...]) -> None:
    with Synsight() as graph:
        if not models:
            prepare(graph, data, work)
        concepts, knowledge = read_knowledge(graph)
        paths, found = sorted((work / "test").glob("*/*")), []
        synsets = graph.query(
            "MATCH (s:Synsight:Synset) WHERE s.wnid IN $wnids RETURN s.wnid AS wnid, s.id AS id",
            wnids=[path.parent.name for path in paths],
        ).set_index("wnid")["id"]
        classes = concepts.find(synsets[path.parent.name] for path in paths)
        test = Test(paths, concepts, Matrix(concepts.knowledge.ancestors(classes).T), Judge(work))

        for name in models or [f"names-{network}" for network in NETWORKS]:
            model, names = load_model(graph, name), {}
            batches = load_predictor(graph, model).source.read(sources(graph, paths))
            features = np.concatenate([batch.features for batch in batches])
            if model.alignment and "words" not in model.alignment:
                names["the earlier release's"], verified = stored(graph, model, concepts)
                click.echo(f"{name}, before: {test.top_images(features, *names.values(), verified)}")
            click.echo(as_table(graph.train_align(name, evidence=()).names))
            model = load_model(graph, name)
            names["as stored"], verified = stored(graph, model, concepts)
            click.echo(f"{name}: {test.top_images(features, names['as stored'], verified)}")
            space = aligned_space(
                model, concepts, knowledge, load_embedding(model, concepts), model.alignment
            )
            evidence, plain = (gather(graph, model, concepts, (), 0, words) for words in (True, False))
            names |= variants(evidence, space.nearness(Namer(evidence).candidates), plain)
            click.echo(test.report(features, names))
            found.append((model, space, features, names))

        graph.annotate(PROBE, quick=False)
        for model, space, features, names in found:
            evidence = gather(graph, model, concepts, (), 0, words=True)
            candidates = Namer(evidence).candidates
            names |= {
                "as proposed, after --thorough": choose(
                    *evidence.first_half, candidates, nearness=space.nearness(candidates)
                ),
            }
            files = [image.source for image in evidence.seen.images]
            names |= semanticlens(graph.home, files, evidence.seen.features, test)
            click.echo(f"{model.name}\n{test.report(features, names)}")


if __name__ == "__main__":
    main()
