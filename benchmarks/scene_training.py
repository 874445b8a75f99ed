"""`train scenes` from cached features and from class folders, beside a bottleneck of pytorch-concepts.

Needs `pip install pytorch-concepts==1.0.0a7`. The cached features are those of SYNSIGHT_HOME, so only a
first run waits for them.
"""

import copy
import json
import shutil
import sys
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

SIGLIP = "google/siglip2-base-patch16-224"
BATCH, RATE, PATIENCE, MOST_EPOCHS = 128, 1e-3, 10, 500


def rows(data: Path) -> Iterable[dict[str, Any]]:
    yield from _cached(data)
    yield from folder_rows(data)


def folder_rows(data: Path) -> Iterable[dict[str, Any]]:
    """Both sides start with no image or word read. The alternative is given our concepts' names."""
    from measure import in_turn, new_home, row, sized, some_images, synsight, timed

    with new_home() as home:
        birds = home / "birds"
        for folder in sorted((data / "cub/images").glob("*/*")):
            (own := birds / folder.parent.name / folder.name).mkdir(parents=True)
            for file in sorted(folder.iterdir())[: max(8, sized(30)) if own.parent.name == "train" else 4]:
                shutil.copy(file, own)
        synsight(home, "ingest", "wordnet")
        # Converting the two networks happens once in a home's life, as does downloading them.
        synsight(home, "ingest", "images", some_images(data, home / "few", 40), "--name", "few")
        (home / "word.txt").write_text("warm up")
        synsight(home, "annotate", "few", "--words", home / "word.txt")

        ours = in_turn(
            [
                synsight(home, "ingest", "images", birds, "--name", "birds"),
                synsight(home, "train", "scenes", "--dataset", "birds", "--name", "birds"),
            ]
        )
        query = "MATCH (:Model {name: 'birds'})<-[:OF]-(f:Feature) RETURN f.name AS name"
        names = [each["name"] for each in json.loads(synsight(home, "query", query, "--json").output)]
        (home / "words.txt").write_text("\n".join(names))
        other = timed(sys.executable, __file__, birds / "train", home / "words.txt")
        note = f"{len(list(birds.glob('train/*/*')))} images, {len(names)} concepts"
        yield row("A bottleneck from CUB's folders", ours, other, 2, note)


def from_folders(folder: Path, words: Path) -> dict[str, float]:
    """SigLIP 2 in transformers gives both the features and the concept labels, in one pass."""
    import torch
    from torchvision.datasets import ImageFolder
    from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(SIGLIP, use_kernels=False).eval()
    processor, texts = AutoImageProcessor.from_pretrained(SIGLIP), words.read_text().splitlines()
    images = ImageFolder(
        folder, lambda image: processor(images=image, return_tensors="pt")["pixel_values"][0]
    )
    tokens = AutoTokenizer.from_pretrained(SIGLIP)(
        [f"a photo of {text}." for text in texts], padding="max_length", max_length=64, return_tensors="pt"
    )
    with torch.no_grad():
        loader = torch.utils.data.DataLoader(images, batch_size=32, num_workers=2)
        x = torch.cat([model.vision_model(pixel_values=batch).pooler_output for batch, _ in loader])
        vectors = torch.cat(
            [model.text_model(input_ids=ids).pooler_output for ids in tokens["input_ids"].split(32)]
        )
    cosines = torch.nn.functional.normalize(x) @ torch.nn.functional.normalize(vectors).T
    truth = cosines > cosines.mean(0) + cosines.std(0)
    splits = np.array(["val", "test", *["train"] * 8])[np.arange(len(x)) % 10]
    return alternative(
        {"features": x.numpy(), "truth": truth.numpy(), "labels": np.array(images.targets), "splits": splits}
    )


def _cached(data: Path) -> Iterable[dict[str, Any]]:
    from measure import new_home, row, synsight, timed

    from synsight.core.paths import default_home

    with new_home() as home:
        (cache := default_home() / "activations").mkdir(parents=True, exist_ok=True)
        (home / "activations").symlink_to(cache)
        synsight(home, "ingest", "wordnet")
        splits = _splits(data / "ade20k", home / "splits")
        synsight(home, "ingest", "ade20k", data / "ade20k", "--name", "ade20k", "--splits", splits)
        _export(home, "ade20k", home / "arrays.npz")

        ours = synsight(home, "train", "scenes", "--dataset", "ade20k", "--name", "timed")
        other = timed(sys.executable, __file__, home / "arrays.npz")
        found, theirs = (
            json.loads(synsight(home, "evaluate", "timed", "--json").output),
            json.loads(other.output),
        )
        note = (
            f"accuracy {found['accuracy']:.3f} against {theirs['accuracy']:.3f} on {found['n']} images; "
            f"both are new processes, and the alternative trains for {theirs['seconds']:.1f} s of its time"
        )
        yield row("Train a scene model from cached features", ours, other, 2, note)


def _splits(ade20k: Path, folder: Path) -> Path:
    """The paper's 16 classes, with three in ten of the images on disk for testing and one for val."""
    listed = sorted(name for file in (ade20k / "daniels").glob("*.txt") for name in file.read_text().split())
    on_disk = {file.name for file in ade20k.glob("ADE20K*/images/**/*.jpg")}
    photos = [name for name in listed if name in on_disk]
    lists = {"test": photos[0::10] + photos[3::10] + photos[6::10], "val": photos[8::10]}
    lists["train"] = sorted(set(listed).difference(*lists.values()))
    folder.mkdir()
    for split, names in lists.items():
        (folder / f"{split}.txt").write_text("\n".join(names))
    return folder


def _export(home: Path, dataset: str, file: Path) -> None:
    """The alternative gets the features, the concepts and their labels ready made."""
    from synsight.extract.load import backbone
    from synsight.graph.workspace import Workspace
    from synsight.ml.bottleneck.pipeline import choose_concepts
    from synsight.ml.bottleneck.recipes import DEFAULT
    from synsight.tasks.scenes.corpus import read

    with Workspace(home) as space:
        corpus, features = read(space, dataset).with_features(backbone(), home)
    concepts = choose_concepts(corpus.training().table, DEFAULT)
    photos = corpus.table.take(corpus.table.on_disk)
    np.savez(
        file,
        features=features,
        truth=photos.truth(concepts).toarray(),
        labels=photos.labels,
        splits=photos.splits,
    )


def alternative(arrays: Mapping[str, np.ndarray]) -> dict[str, float]:
    """A sequential bottleneck: concepts, then scenes, each until its validation loss stops falling."""
    import torch
    from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
    from torch_concepts.nn import LinearConceptToConcept, LinearEmbeddingToConcept

    start = time.perf_counter()
    torch.manual_seed(0)
    x, truth, labels = (torch.tensor(arrays[name]) for name in ("features", "truth", "labels"))
    train, val, test, extra = (
        torch.tensor(arrays["splits"] == each) for each in ("train", "val", "test", "extra")
    )
    x = (x - x[train | extra].mean(0)) / x[train | extra].std(0)

    def fit(layer: Any, inputs: Any, targets: Any, loss: Any, used: Any, rate: float) -> Any:
        optimiser, losses, best = torch.optim.AdamW(layer.parameters(), rate), [], layer
        while len(losses) < MOST_EPOCHS and (not losses or len(losses) - np.argmin(losses) <= PATIENCE):
            for batch in used.nonzero()[torch.randperm(int(used.sum())), 0].split(BATCH):
                optimiser.zero_grad()
                loss(layer(inputs[batch]), targets[batch]).backward()
                optimiser.step()
            losses.append(loss(layer(inputs[val]), targets[val]).item())
            best = copy.deepcopy(layer) if losses[-1] == min(losses) else best
        return best

    encoder = LinearEmbeddingToConcept(in_embeddings=x.shape[1], out_concepts=truth.shape[1])
    encoder = fit(encoder, x, truth.float(), binary_cross_entropy_with_logits, train | extra, RATE)
    scores = encoder(x).sigmoid().detach()
    predictor = LinearConceptToConcept(in_concepts=truth.shape[1], out_concepts=int(labels.max()) + 1)
    predictor = fit(predictor, scores, labels, cross_entropy, train, 10 * RATE)
    accuracy = (predictor(scores[test]).argmax(1) == labels[test]).float().mean().item()
    return {"accuracy": accuracy, "seconds": time.perf_counter() - start}


if __name__ == "__main__":
    print(
        json.dumps(
            alternative(np.load(sys.argv[1]))
            if len(sys.argv) == 2
            else from_folders(*map(Path, sys.argv[1:]))
        )
    )
