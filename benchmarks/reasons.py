"""Measure whether named regions are really in the image.

python benchmarks/reasons.py DATA [--part val] [--quick]

Settings were chosen on the part `val`, the student learnt from `fit`, and the docs report `test`.
Intervals are 95%, from resampling images. It takes about ten minutes of one core with bfloat16.
"""

import csv
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from drawn import MARKS, marked, surface, written
from linking import listed
from PIL import Image

from synsight.extract import load
from synsight.extract.attribution import Question, splits
from synsight.extract.images import ImageFile, inspect
from synsight.extract.regions import open_regions
from synsight.extract.run import activations
from synsight.knowledge.linking.lexicon import Lexicon
from synsight.knowledge.linking.senses import link_names
from synsight.ml.regions.naming import Regions
from synsight.sources.ade20k import read_ade20k
from synsight.sources.coco import read_coco
from synsight.sources.wordnet import find_wordnet, read_wordnet

FOLDERS = {"ade20k": "ade20k/ADE20K_2016_07_26/images", "eurosat": "eurosat"}  # else NAME/images
ROWS = (  # data set, network, images
    ("miniplaces", "resnet18.tv_in1k", 400),
    ("ade20k", "resnet18.tv_in1k", 300),
    ("ade20k", "resnet50.tv_in1k", 300),
    ("ade20k", "google/vit-base-patch16-224", 80),
)
Boxes = dict[str, list[Sequence[float]]]  # by synset: left, top, right and bottom, from 0 to 1


def part_of(path: Path, dataset: str) -> str:
    """Nothing is chosen on ImageNet's images, so the student has its validation part too."""
    tenth = zlib.crc32(f"{path.name}{path.parent.name}".encode()) % 10
    return "test" if tenth > 5 else "val" if tenth > 3 and dataset != "imagenet" else "fit"


def files_of(data: Path, dataset: str, part: str) -> list[Path]:
    """In an order that mixes the classes."""
    paths = (data / FOLDERS.get(dataset, f"{dataset}/images")).rglob("*")
    own = [path for path in paths if path.is_file() and part_of(path, dataset) == part]
    return sorted(own, key=lambda path: zlib.crc32(path.relative_to(data).as_posix().encode()[::-1]))


def share(pairs: Sequence[Sequence[float]]) -> str:
    """The ratio of the sums of each image's numerator and denominator, with its interval."""
    counts = np.array(pairs, float)
    sums = counts[np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))].sum(1)
    low, high = np.quantile(sums[:, 0] / sums[:, 1], [0.025, 0.975])
    return f"{counts[:, 0].sum() / counts[:, 1].sum():.2f} ({low:.2f} to {high:.2f})"


@dataclass
class Bench:
    data: Path
    part: str
    home: Path
    teacher: bool

    def __post_init__(self) -> None:
        synsets = read_wordnet(find_wordnet())
        self.lexicon = Lexicon(synsets)
        self.kinds = Counter(above for synset in synsets for above in self.lexicon.lineage(synset.id))

    def regions(self, paths: Sequence[Path]) -> tuple[list[ImageFile], list[Regions]]:
        files = [file for file in inspect(paths, self.home) if isinstance(file, ImageFile)]
        with open_regions(self.home) as cache:
            cache.fill(files, self.teacher)
            return files, [regions for regions in cache.regions(files) if regions]

    def objects(self, dataset: str) -> dict[Path, set[str]]:
        """The synsets of the objects that people listed in each image."""
        if dataset == "miniplaces":
            synset, rows = (
                listed(dataset),
                csv.DictReader((self.data / dataset / "labels.csv").read_text().splitlines()),
            )
            names = {self.data / dataset / row["image"]: row["objects"].split("|") for row in rows}
        else:
            index = read_ade20k((self.data / FOLDERS[dataset]).parent)
            names = {
                index.root / photo.path: (*(photo.objects or ()), *photo.parts) for photo in index.photos
            }
            links = link_names(self.lexicon, sorted(set().union(*names.values())), index.object_hints)
            synset = {name: link.synset for name, link in links.items()}
        return {path: {synset[name] for name in own if name in synset} for path, own in names.items()}

    def confirmed(self, reasons: Sequence[str], objects: set[str]) -> int:
        """How many are annotated, or are one IS_A step from what is and have at most 500 kinds."""
        above = {parent for synset in objects for parent in self.lexicon[synset].parents}
        return sum(
            reason in objects
            or (
                self.kinds[reason] <= 500
                and (reason in above or not objects.isdisjoint(self.lexicon[reason].parents))
            )
            for reason in reasons
        )

    def reasons(self, dataset: str, architecture: str, count: int) -> list[object]:
        objects = self.objects(dataset)
        files, found = self.regions(
            [p for p in files_of(self.data, dataset, self.part) if objects[p]][:count]
        )
        network = load.classifier(
            architecture, folder=Path("models", architecture.replace("/", "-")), home=self.home
        )
        questions = (Question(file, regions.grid) for file, regions in zip(files, found, strict=True))
        strongest, carried = [], []
        for regions, split in zip(found, splits(network, self.home, questions, few=False), strict=True):
            assert split
            parts = split.parts[0]
            strongest.append([regions.regions[at].concept for at in np.argsort(-parts)[:3] if parts[at] > 0])
            carried.append(parts.sum())
        batches = list(activations(network, files, self.home, reasons=True))
        whole = np.concatenate(
            [batch.contributions[:, 0].sum(1) for batch in batches]
        )  # the logit less its bias

        truths = [objects[file.path] for file in files]
        usual = [
            synset for synset, _ in Counter(synset for own in truths for synset in sorted(own)).most_common(3)
        ]
        own, other, sizes = np.transpose(
            [
                (self.confirmed(each, truths[at]), self.confirmed(each, truths[at - 1]), len(each))
                for at, each in enumerate(strongest)
            ]
        )
        return [
            *(dataset, architecture, len(files), share(np.c_[own, sizes]), share(np.c_[own - other, sizes])),
            share([(self.confirmed(usual, truth), 3) for truth in truths]),
            share(np.c_[carried, whole]),
            len(set().union(*strongest)),
        ]

    def boxes(self, dataset: str) -> dict[Path, Boxes]:
        folder, boxes = self.data / dataset, defaultdict(lambda: defaultdict(list))
        if dataset == "waterbirds":
            for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
                boxes[folder / row["image"]]["bird.n.01"].append([float(side) for side in row["box"].split()])
            return boxes
        coco = json.loads((folder / "instances.json").read_text())
        hints = read_coco(folder / "instances.json", folder / "images").object_hints
        names = {category["id"]: category["name"] for category in coco["categories"]}
        links, images = (
            link_names(self.lexicon, list(names.values()), hints),
            {i["id"]: i for i in coco["images"]},
        )
        for each in coco["annotations"]:
            image, (x, y, wide, high) = images[each["image_id"]], each["bbox"]
            box = np.array([x, y, x + wide, y + high]) / ([image["width"], image["height"]] * 2)
            boxes[folder / "images" / image["file_name"]][links[names[each["category_id"]]].synset].append(
                box
            )
        return boxes

    def pointing(self, dataset: str) -> list[object]:
        """Over the regions that are named as an object with a box in their image, or as a kind of it."""
        boxes, tallies = self.boxes(dataset), []
        for file, regions in zip(*self.regions(files_of(self.data, dataset, self.part)[:200]), strict=True):
            tally = np.zeros(3)
            for region in regions.regions:
                lineage = self.lexicon.lineage(region.concept)
                if own := [
                    box for synset, some in boxes[file.path].items() if synset in lineage for box in some
                ]:
                    points = ((region.x, region.y), (0.5, 0.5))
                    tally += [*(any(a <= x <= c and b <= y <= d for a, b, c, d in own) for x, y in points), 1]
            tallies.append(tally)
        hits, centre, named = np.transpose(tallies)
        return [dataset, len(named), int(named.sum()), share(np.c_[hits, named]), share(np.c_[centre, named])]

    def abstention(self, folder: Path) -> Iterator[list[object]]:
        random = np.random.default_rng(zlib.crc32(self.part.encode()))
        sets = {
            name: files_of(self.data, name, self.part)[:200] for name in ("coco", "waterbirds", "miniplaces")
        }
        sets["eurosat"] = files_of(self.data, "eurosat", self.part)[:100]
        sets["drawn surfaces"] = written([surface(random) for _ in range(40)], folder / "surfaces")
        for mark in MARKS:
            images = [marked(Image.open(path), mark, random)[0] for path in sets["coco"][:20]]
            sets[f"coco, with {mark}"] = written(images, folder / mark)
        for name, paths in sets.items():
            files, found = self.regions(paths)
            marks = [sum(any(r.name == mark for r in each.regions) for each in found) for mark in MARKS]
            with open_regions(self.home) as cache:
                together = "yes" if cache.are_foreign(files) else "no"
            yield [name, len(found), sum(each.foreign for each in found), together, *marks]


def table(headings: str, rows: Iterator[list[object]]) -> None:
    print(f"\n| {headings} |\n|{'---|' * (headings.count('|') + 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--part", type=click.Choice(["val", "test"]), default="test")
@click.option("--quick", is_flag=True, help="The student alone, and only ResNet-18.")
@click.option(
    "--home", type=click.Path(path_type=Path), help="Keep the caches here; use another for --quick."
)
def main(data: Path, part: str, quick: bool, home: Path | None) -> None:
    with TemporaryDirectory() as folder:
        bench = Bench(data, part, home or Path(folder), not quick)
        table(
            "Images | Network | n | Confirmed | Less another image's | Commonest three | Named share | Words",
            (bench.reasons(*row) for row in ROWS[: 2 if quick else None]),
        )
        table(
            "Images | n | Regions | Point in the box | Centre in the box",
            map(bench.pointing, ("coco", "waterbirds")),
        )
        table(
            f"Images | n | Foreign alone | Foreign as a set | {' | '.join(MARKS)}",
            bench.abstention(Path(folder)),
        )


if __name__ == "__main__":
    main()
