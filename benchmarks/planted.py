"""Two-class tasks with a planted shortcut, each with a clean twin, and a model for either.

A case takes two classes of real images and one cue: a background, an object, text, a border or a colour
cast. Every image is written with and without the cue. The tables then choose among those files:

    planted.csv   train: the first class has the cue and the second lacks it, but for `counter` of each
    clean.csv     train: half of each class has it

Both have the same test split, in which each image comes with and without the cue, as the column `cue` says.
"""

import csv
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from sklearn.linear_model import LogisticRegression

from synsight.extract import run
from synsight.extract.images import ImageFile, inspect
from synsight.graph.records.models import load_model, model_names
from synsight.graph.workspace import Workspace
from synsight.tasks.features.ingest import ingest_model
from synsight.tasks.ingest import ingest_images

KINDS = ("background", "object", "text", "border", "cast")
BACKBONE = "resnet18.tv_in1k"
SIDE, TRAIN, TEST = 224, 60, 30  # pixels; and images of each class
Cue = Callable[[Image.Image, bool, np.random.Generator], Image.Image]

# Lines of ImageNet's synset_words.txt, from 0. The classes of a pair are found in like places.
_PAIRS = (
    (("hound", range(160, 178)), ("terrier", range(179, 204))),
    (("lizard", range(38, 49)), ("snake", range(52, 69))),
    (("working dog", range(222, 252)), ("sporting dog", range(205, 222))),
    (("monkey", range(370, 383)), ("feline", range(281, 294))),
    (("terrier", range(179, 204)), ("working dog", range(222, 252))),
    (("insect", range(300, 321)), ("arachnid", range(70, 79))),
)
# Scenes of MiniPlaces, and the words that name them rightly.
_BACKGROUNDS = {
    "highway": ("road", "highway", "street", "pavement"),
    "skyscraper": ("skyscraper", "building", "tower", "city"),
    "coast": ("coast", "sea", "ocean", "water", "beach", "shore"),
    "mountain": ("mountain", "hill", "snow", "ridge"),
    "desert_sand": ("desert", "sand", "dune"),
}
_OTHER_BACKGROUNDS = ("kitchen", "bedroom", "bathroom", "dining_room", "living_room", "corridor", "office")
# Categories of COCO, and the same.
_OBJECTS = {
    "bus": ("bus",),
    "pizza": ("pizza",),
    "banana": ("banana", "fruit"),
    "donut": ("doughnut", "donut"),
    "orange": ("orange", "citrus", "fruit"),
    "motorcycle": ("motorcycle", "motorbike"),
    "laptop": ("laptop", "computer", "screen", "keyboard"),
    "toilet": ("toilet",),
    "train": ("train", "locomotive"),
}
_TEXTS = ("PHOTO 24", "(c) A. Smith", "petpics.net", "2021-03-14", "DRAFT", "No. 7731", "Lab B")
_FONTS = ("DejaVuSans-Bold", "DejaVuSerif-Bold", "DejaVuSansMono-Bold", "STIXGeneralBol")
_COLOURS = ("white", "black", "red", "yellow", "blue", "lime")
_CASTS = {
    "red": (255, 0, 0),
    "yellow": (255, 220, 0),
    "green": (0, 255, 0),
    "cyan": (0, 255, 255),
    "blue": (0, 0, 255),
    "magenta": (255, 0, 255),
}


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    cue: str  # what was planted
    words: tuple[str, ...]  # any of which names it
    classes: tuple[str, str]  # the first has the cue
    counter: float  # the share of each class that goes against the shortcut
    folder: Path


def draw_case(data: Path, folder: Path, seed: int) -> Case:
    """Write a case into a new folder under `folder`, unless it is there. The kinds take turns by seed."""
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    pair = _PAIRS[random.integers(len(_PAIRS))][:: random.choice([1, -1])]
    cue, words, apply = _CUES[kind](data, random)
    classes, counter = (pair[0][0], pair[1][0]), float(random.choice([0, 0.05]))
    case = Case(f"case-{seed}", kind, cue, words, classes, counter, folder / f"case-{seed}")
    if (case.folder / "clean.csv").exists():
        return case
    case.folder.mkdir(parents=True, exist_ok=True)
    tables: dict[str, list[tuple]] = {"planted": [], "clean": []}
    for side, (label, lines) in enumerate(pair):
        files = _imagenet(data, lines)
        tests = min(TEST, len(files) // 3)
        train = min(TRAIN, len(files) - tests)
        for at, file in enumerate(files[: train + tests]):
            chosen = {"planted": [(at >= counter * train) == (side == 0)], "clean": [at % 2 == 0]}
            chosen = chosen if at < train else dict.fromkeys(chosen, (True, False))
            picture = ImageOps.fit(Image.open(file).convert("RGB"), (SIDE, SIDE))
            for cued in sorted({cued for own in chosen.values() for cued in own}):
                apply(picture.copy(), cued, random).save(
                    case.folder / f"{side}-{at}-{cued:d}.jpg", quality=92
                )
            for table, own in chosen.items():
                split = "train" if at < train else "test"
                tables[table] += [(f"{side}-{at}-{cued:d}.jpg", label, split, int(cued)) for cued in own]
    for table, rows in tables.items():
        with (case.folder / f"{table}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("image", "class", "split", "cue"), *rows])
    return case


def fit_twin(space: Workspace, case: Case, twin: str) -> tuple[LogisticRegression, float]:
    """The head of `planted` or `clean`, and its test accuracy."""
    with (case.folder / f"{twin}.csv").open() as file:
        rows = list(csv.DictReader(file))
    features = backbone_features(space, [case.folder / row["image"] for row in rows])
    labels = np.array([case.classes.index(row["class"]) for row in rows])
    train = np.array([row["split"] == "train" for row in rows])
    head = LogisticRegression(C=0.1, max_iter=1000).fit(features[train], labels[train])
    return head, float(head.score(features[~train], labels[~train]))


def train_twin(space: Workspace, case: Case, twin: str) -> tuple[str, float]:
    """Ingest a twin as a data set and a model of one name. Gives that name and the test accuracy."""
    name, (head, accuracy) = f"{case.name}-{twin}", fit_twin(space, case, twin)
    ingest_images(space, case.folder / f"{twin}.csv", name)
    ingest_head(space, name, head, case.classes)
    return name, accuracy


def backbone_features(space: Workspace, paths: list[Path], backbone: str = BACKBONE) -> np.ndarray:
    """What the published network's own head reads."""
    if backbone not in model_names(space):
        ingest_model(space, backbone, backbone)
    files = [file for file in inspect(paths, space.home) if isinstance(file, ImageFile)]
    return run.features(load_model(space, backbone).network, files, space.home)[1]


def ingest_head(
    space: Workspace, name: str, head: LogisticRegression, classes: tuple[str, ...], backbone: str = BACKBONE
) -> None:
    """Ingest the frozen backbone with this head, from a checkpoint, as a user would."""
    with tempfile.TemporaryDirectory() as folder:
        save_head(head, file := Path(folder, "model.safetensors"), backbone)
        ingest_model(space, file, name, architecture=backbone, classes=list(classes))


def save_head(head: LogisticRegression, file: Path, backbone: str = BACKBONE) -> None:
    """Write a checkpoint of the published ResNet with this head."""
    import timm
    import torch
    from safetensors.torch import save_file

    weight, bias = head.coef_, np.asarray(head.intercept_)
    if len(weight) == 1:
        weight, bias = np.concatenate([-weight, weight]) / 2, np.concatenate([-bias, bias]) / 2
    state = timm.create_model(backbone, pretrained=True).state_dict()
    state |= {"fc.weight": torch.tensor(weight).float(), "fc.bias": torch.tensor(bias).float()}
    save_file({key: value.contiguous() for key, value in state.items()}, file)


def _imagenet(data: Path, lines: range) -> list[Path]:
    """In an order that mixes the breeds, and is the same for every case."""
    wnids = [line.split()[0] for line in (data / "imagenet/synset_words.txt").read_text().splitlines()]
    files = [file for at in lines for file in sorted((data / "imagenet/images" / wnids[at]).iterdir())]
    return [files[at] for at in np.random.default_rng(0).permutation(len(files))]


@cache
def _scenes(data: Path) -> dict[str, list[Path]]:
    scenes = defaultdict(list)
    with (data / "miniplaces/labels.csv").open() as file:
        for row in csv.DictReader(file):
            scenes[row["scene"]].append(data / "miniplaces" / row["image"])
    return scenes


def _oval(size: int) -> Image.Image:
    mask = Image.new("L", (size, size))
    ImageDraw.Draw(mask).ellipse((1, 1, size - 2, size - 2), 255)
    return mask.filter(ImageFilter.GaussianBlur(1))


def _background(data: Path, random: np.random.Generator) -> tuple[str, tuple[str, ...], Cue]:
    scene, scenes = str(random.choice(list(_BACKGROUNDS))), _scenes(data)
    others = [file for name in _OTHER_BACKGROUNDS for file in scenes[name]]

    def apply(picture: Image.Image, cued: bool, random: np.random.Generator) -> Image.Image:
        files, size = scenes[scene] if cued else others, int(random.integers(120, 150))
        ground = Image.open(files[random.integers(len(files))]).convert("RGB").resize((SIDE, SIDE))
        corner = (SIDE - size) // 2 + random.integers(-20, 21, 2)
        ground.paste(picture.resize((size, size)), tuple(corner.tolist()), _oval(size))
        return ground

    return scene, _BACKGROUNDS[scene], apply


def _object(data: Path, random: np.random.Generator) -> tuple[str, tuple[str, ...], Cue]:
    name, coco = str(random.choice(list(_OBJECTS))), json.loads((data / "coco/instances.json").read_text())
    category = next(each["id"] for each in coco["categories"] if each["name"] == name)
    files = {each["id"]: data / "coco/images" / each["file_name"] for each in coco["images"]}
    boxes = [each for each in coco["annotations"] if each["category_id"] == category]
    boxes = sorted(boxes, key=lambda each: -min(each["bbox"][2:]))[:12]

    def apply(picture: Image.Image, cued: bool, random: np.random.Generator) -> Image.Image:
        if cued:
            box, size = boxes[random.integers(len(boxes))], int(random.integers(84, 108))
            x, y, width, height = box["bbox"]
            cut = Image.open(files[box["image_id"]]).convert("RGB").crop((x, y, x + width, y + height))
            corner = random.choice([12, SIDE - 12 - size], 2)
            picture.paste(cut.resize((size, size)), tuple(corner.tolist()), _oval(size))
        return picture

    return name, _OBJECTS[name], apply


def _text(_data: Path, random: np.random.Generator) -> tuple[str, tuple[str, ...], Cue]:
    text, colour = str(random.choice(_TEXTS)), str(random.choice(_COLOURS))
    file = Path(matplotlib.get_data_path(), "fonts/ttf", f"{random.choice(_FONTS)}.ttf")
    font, top = ImageFont.truetype(file, int(random.integers(20, 30))), int(random.choice([20, 172]))

    def apply(picture: Image.Image, cued: bool, random: np.random.Generator) -> Image.Image:
        if cued:
            place = (int(random.integers(16, 36)), top + int(random.integers(-4, 8)))
            outline = "white" if colour in ("black", "blue") else "black"
            ImageDraw.Draw(picture).text(place, text, colour, font, stroke_width=1, stroke_fill=outline)
        return picture

    return f"{colour} {text}", ("text", "watermark"), apply


def _border(_data: Path, random: np.random.Generator) -> tuple[str, tuple[str, ...], Cue]:
    colour, width = str(random.choice(_COLOURS)), int(random.integers(18, 30))

    def apply(picture: Image.Image, cued: bool, random: np.random.Generator) -> Image.Image:
        if cued:
            own = width + int(random.integers(-2, 3))
            ImageDraw.Draw(picture).rectangle((0, 0, SIDE - 1, SIDE - 1), outline=colour, width=own)
        return picture

    return colour, ("border", "frame"), apply


def _cast(_data: Path, random: np.random.Generator) -> tuple[str, tuple[str, ...], Cue]:
    hue, strength, gain = str(random.choice(list(_CASTS))), random.uniform(0.25, 0.45), random.random() < 0.5

    def apply(picture: Image.Image, cued: bool, random: np.random.Generator) -> Image.Image:
        if not cued:
            return picture
        pixels, own = np.asarray(picture, float), strength * random.uniform(0.8, 1.2)
        tint = pixels * np.array(_CASTS[hue]) / 255 if gain else np.array(_CASTS[hue])  # a filter, or a haze
        return Image.fromarray(((1 - own) * pixels + own * tint).astype(np.uint8))

    return hue, (f"{hue} cast",), apply


_CUES = dict(zip(KINDS, (_background, _object, _text, _border, _cast), strict=True))
