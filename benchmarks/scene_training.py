"""`train scenes` from cached features, beside a concept bottleneck of pytorch-concepts on the same ones.

Needs `pip install pytorch-concepts==1.0.0a7`. Features come from the cache of SYNSIGHT_HOME, so only a
first run waits for them.
"""

import copy
import json
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

BATCH, RATE, PATIENCE, MOST_EPOCHS = 128, 1e-3, 10, 500


def rows(data: Path) -> Iterable[dict[str, Any]]:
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


def alternative(file: str) -> dict[str, float]:
    """A sequential bottleneck: concepts, then scenes, each until its validation loss stops falling."""
    import torch
    from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
    from torch_concepts.nn import LinearConceptToConcept, LinearEmbeddingToConcept

    start, arrays = time.perf_counter(), np.load(file)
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
    print(json.dumps(alternative(sys.argv[1])))
