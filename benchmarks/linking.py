"""Fit and measure the choice of senses for bare names.

python benchmarks/linking.py fit DATA      rewrite knowledge/linking/weights.py from the development names
python benchmarks/linking.py report DATA   accuracy and calibration on the test names
python benchmarks/linking.py images DATA   ADE20K's test names, with and without their images

DATA holds ade20k/ADE20K_2016_07_26, with its index, and imagenet/synset_words.txt.
"""

import csv
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.stats import binomtest

from synsight.extract.images import ImageFile, inspect
from synsight.extract.regions import open_regions
from synsight.graph.schema import DOUBTFUL
from synsight.knowledge.linking import weights as weights_module
from synsight.knowledge.linking.candidates import look_up, parse_name
from synsight.knowledge.linking.images import MOST_IMAGES
from synsight.knowledge.linking.lexicon import Lexicon
from synsight.knowledge.linking.senses import Link, link_names, tabulate
from synsight.knowledge.linking.words import squeeze, words
from synsight.sources.ade20k import read_ade20k
from synsight.sources.records import Hint
from synsight.sources.wordnet import find_wordnet, read_wordnet
from synsight.tasks.senses import odds_of

LISTS = Path(__file__).parents[1] / "tests/knowledge"
PENALTY = 2.0  # L2; chosen by cross-validation within the development names
Labels = dict[str, str]  # name to synset id


@dataclass(frozen=True)
class Vocabulary:
    """Names that are linked together, as one data set's are."""

    labels: Labels
    weight: float = 1.0


@dataclass(frozen=True)
class Choice:
    """One name's candidates, and which is right."""

    name: str
    rows: list[dict[str, float]]
    right: int
    weight: float


def is_test(name: str) -> bool:
    """Two names in five, by spelling, so that a word and its plural are on one side in every source."""
    return zlib.crc32(squeeze(name).rstrip("s").rstrip("e").encode()) % 5 < 2


def everyday_themes() -> dict[str, Labels]:
    themes = defaultdict(dict)
    for row in rows_of("everyday"):
        themes[row["theme"]][row["name"]] = row["synset"]
    return themes


def rows_of(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((LISTS / f"{name}.csv").read_text().splitlines()))


def listed(name: str) -> Labels:
    return {row["name"]: row["synset"] for row in rows_of(name)}


def ade20k_labels(lexicon: Lexicon, data: Path) -> Labels:
    """Each object's first name, where it is a lemma of the synset that the index's gloss defines."""
    hints = read_ade20k(data / "ade20k/ADE20K_2016_07_26").object_hints
    pairs = [
        (name.split(",")[0], synset.id)
        for name, hint in hints.items()
        if hint.gloss
        for synset in lexicon.defined_as(hint.gloss)
    ]
    return unambiguous([(name, synset) for name, synset in pairs if synset in senses_of(lexicon, name)])


def imagenet_labels(lexicon: Lexicon, data: Path) -> Labels:
    lines = (data / "imagenet/synset_words.txt").read_text().splitlines()
    synsets = [synset for line in lines if (synset := lexicon.get(line[:9]))]
    return unambiguous([(synset.lemmas[0], synset.id) for synset in synsets])


def unambiguous(pairs: list[tuple[str, str]]) -> Labels:
    """Without the names that one source uses in two senses, such as ImageNet's cranes."""
    labels = dict(pairs)
    twice = {name for name, synset in pairs if labels[name] != synset}
    return {name: synset for name, synset in labels.items() if name not in twice}


def senses_of(lexicon: Lexicon, name: str) -> list[str]:
    return [candidate.sense.synset.id for candidate in look_up(lexicon, " ".join(words(name)))]


def sources(lexicon: Lexicon, data: Path) -> dict[str, Labels]:
    return {
        "Everyday": listed("everyday"),
        "LVIS": listed("lvis"),
        "MiniPlaces": listed("miniplaces"),
        "ADE20K": ade20k_labels(lexicon, data),
        "ImageNet": imagenet_labels(lexicon, data),
    }


def vocabularies(labels: dict[str, Labels]) -> Iterator[Vocabulary]:
    """Large and mixed, or small and themed, so that the weight of context suits any data set."""
    yield Vocabulary(labels["Everyday"])
    yield Vocabulary(labels["ADE20K"])
    yield Vocabulary(labels["LVIS"], 0.7)
    yield Vocabulary(labels["MiniPlaces"], 2.0)  # the commonest objects, which most images have
    yield Vocabulary(labels["ImageNet"], 0.5)
    themes = everyday_themes().values()
    yield from (Vocabulary(theme, 0.2) for theme in themes)
    themed = [pair for theme in themes for pair in random.Random(0).sample(list(theme.items()), len(theme))]
    for pairs in (themed, list(labels["ImageNet"].items())):  # the latter is in WordNet's order
        for start in range(0, len(pairs), 8):
            yield Vocabulary(dict(pairs[start : start + 8]), 0.3)


def choices(lexicon: Lexicon, vocabulary: Vocabulary, weights: dict[str, float]) -> Iterator[Choice]:
    """The development names that have several senses. Test names are context, without their labels."""
    parsed_names = {name: parse_name(lexicon, name, Hint()) for name in vocabulary.labels}
    for name, (rows, _) in tabulate(lexicon, parsed_names, [], weights).items():
        synsets = [candidate.sense.synset.id for candidate in parsed_names[name].candidates]
        bare = parsed_names[name].candidates[0].method != "head"  # a modifier's weight is set, not fitted
        if len(rows) > 1 and bare and not is_test(name):
            yield Choice(name, rows, synsets.index(vocabulary.labels[name]), vocabulary.weight)


def fit_weights(examples: list[Choice], penalty: float = PENALTY) -> dict[str, float]:
    """A conditional logit: the softmax is over each name's own candidates."""
    names = sorted({name for choice in examples for row in choice.rows for name in row})
    x = np.array([[row.get(name, 0) for name in names] for choice in examples for row in choice.rows], float)
    sizes = np.array([len(choice.rows) for choice in examples])
    starts = np.cumsum(sizes) - sizes
    right = starts + [choice.right for choice in examples]
    weight = np.array([choice.weight for choice in examples])

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        scores = x @ w
        totals = np.logaddexp.reduceat(scores, starts)
        probabilities = np.exp(scores - totals.repeat(sizes))
        gradient = (probabilities * weight.repeat(sizes)) @ x - weight @ x[right] + penalty * w
        return weight @ (totals - scores[right]) + penalty * w @ w / 2, gradient

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(w), 2) for name, w in zip(names, fitted, strict=True)}


def is_right(links: dict[str, Link], name: str, labels: Labels) -> bool:
    return name in links and links[name].synset == labels[name]


def share(hits: list[bool]) -> str:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return f"{np.mean(hits):.3f} ({low:.3f} to {high:.3f})"


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def fit(data: Path) -> None:
    lexicon = Lexicon(read_wordnet(find_wordnet()))
    training = list(vocabularies(sources(lexicon, data)))
    weights: dict[str, float] = {}
    for _ in range(2):  # the context's features depend on the weights
        weights = fit_weights([choice for each in training for choice in choices(lexicon, each, weights)])
    lines = "".join(f'    "{name}": {weight},\n' for name, weight in weights.items())
    Path(weights_module.__file__).write_text(
        f'"""{weights_module.__doc__}"""\n\nWEIGHTS: dict[str, float] = {{\n{lines}}}\n'
    )


@main.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def report(data: Path) -> None:
    lexicon = Lexicon(read_wordnet(find_wordnet()))
    outcomes, doubted = [], []
    print("| Names | Test names | With several senses | First sense | Each name alone | Linked together |")
    print("|---|---|---|---|---|---|")
    measured = {"Open Images": listed("open_images")} | sources(lexicon, data)
    del measured["MiniPlaces"]  # labelled by mending the linker's output, so it can only fit
    for source, labels in measured.items():
        links = link_names(lexicon, list(labels), {})
        test = {name: synset for name, synset in labels.items() if is_test(name)}
        several = sum(len(set(senses_of(lexicon, name))) > 1 for name in test)
        first = [senses_of(lexicon, name)[:1] == [synset] for name, synset in test.items()]
        alone = [is_right(link_names(lexicon, [name], {}), name, labels) for name in test]
        hits = [is_right(links, name, labels) for name in test]
        outcomes += [
            (links[name].confidence, is_right(links, name, labels)) for name in test if name in links
        ]
        doubted += [(links[name].doubt, is_right(links, name, labels)) for name in test if name in links]
        print(f"| {source} | {len(test)} | {several} | {share(first)} | {share(alone)} | {share(hits)} |")
    print("\n| Confidence | n | Mean confidence | Right |\n|---|---|---|---|")
    for low, high in ((0, DOUBTFUL), (DOUBTFUL, 0.9), (0.9, 1)):
        confidences, hits = zip(*(pair for pair in outcomes if low <= pair[0] < high), strict=True)
        print(f"| {low} to {high} | {len(hits)} | {np.mean(confidences):.3f} | {share(list(hits))} |")
    print("\n| Reason for doubt | Right links | Wrong links |\n|---|---|---|")
    counts = Counter(doubted)
    for why in dict.fromkeys(why for why, _ in doubted):
        print(f"| {why} | {counts[why, True]:,} | {counts[why, False]:,} |")


@main.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--home", type=click.Path(path_type=Path), required=True, help="Where to cache segments.")
def images(data: Path, home: Path) -> None:
    lexicon = Lexicon(read_wordnet(find_wordnet()))
    labels, index = ade20k_labels(lexicon, data), read_ade20k(data / "ade20k/ADE20K_2016_07_26")
    photos = {index.root / photo.path: photo for photo in index.photos if (index.root / photo.path).exists()}
    files = sorted((f for f in inspect(photos, home) if isinstance(f, ImageFile)), key=lambda f: f.sha256)
    showing = defaultdict(list)
    for file in files:
        photo = photos[file.path]
        for name in {name.split(",")[0] for name in (*(photo.objects or ()), *photo.parts)}:
            if is_test(name) and len(showing[name]) < MOST_IMAGES:
                showing[name].append(file)
    without = link_names(lexicon, list(labels), {})
    with open_regions(home) as cache:
        cache.fill([file for name in without if without[name].alternatives for file in showing[name]], True)
        seen = link_names(lexicon, list(labels), {}, seen=odds_of(lexicon, without, showing, cache))
    before, after = (
        {n for n in labels if is_test(n) and not is_right(each, n, labels)} for each in (without, seen)
    )
    print(f"Of {sum(map(is_test, labels))} names, {len(before)} are wrong, and with images {len(after)}.")
    print(f"Mended: {', '.join(sorted(before - after))}. Broken: {', '.join(sorted(after - before))}.")


if __name__ == "__main__":
    main()
