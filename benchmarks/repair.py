"""What `repair` wins back, and whether the slices that `evaluate` finds are the true ones.

    python benchmarks/repair.py DATA FOLDER planted|frozen|finetuned|slices

FOLDER keeps the drawn cases, the tables and the fine-tuned weights. Group labels serve only for scoring, and
for the baseline that is refitted with them.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from planted import KINDS, backbone_features, draw_case, fit_twin, ingest_head, train_twin
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from synsight import Synsight

CLASSES = ("landbird", "waterbird")
PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1)  # scikit-learn's C, on standardised features
SIDE, EPOCHS, BATCH = 112, 2, 32  # of the fine-tune


def planted(graph: Synsight, data: Path, folder: Path, seeds: list[int]) -> None:
    """The share of the accuracy that a shortcut costs, beside its clean twin, that a repair wins back."""
    rows = []
    for seed in seeds:
        case = draw_case(data, folder, seed)
        (name, before), clean = train_twin(graph, case, "planted"), fit_twin(graph, case, "clean")[1]
        done = graph.repair(name, name, f"{name}-repaired")
        after = done.after.overall if done.after and done.model else before
        control = done.control.overall if done.control else before
        rows.append((seed, case.kind, case.counter, done.verdict, before, after, control, clean))
        print(*rows[-1], [each.concept for each in done.shortcuts], flush=True)
    columns = ["seed", "kind", "counter", "verdict", "before", "after", "control", "clean"]
    table = pd.DataFrame(rows, columns=columns)
    for kind, own in (("all", table), *table.groupby("kind"), *table.groupby("counter")):
        lost = (own.clean - own.before).sum()
        won, control = ((own[column] - own.before).sum() / lost for column in ("after", "control"))
        print(f"{kind}: {len(own)} cases, won back {won:.2f}, control {control:.2f}")
    draws = table.to_numpy()[np.random.default_rng(0).integers(len(table), size=(2000, len(table))), 4:]
    before, after, _, clean = draws.astype(float).sum(1).T
    print(
        "95% bootstrap interval:", np.quantile((after - before) / (clean - before), (0.025, 0.975)).round(2)
    )


def waterbirds(data: Path) -> pd.DataFrame:
    table = pd.read_csv(data / "waterbirds/labels.csv").drop(columns="box")
    table["image"] = [str(data / "waterbirds" / path) for path in table.image]
    return table


def frozen_model(graph: Synsight, table: pd.DataFrame, backbone: str) -> str:
    """A plain logistic head on the published network, from the training split."""
    train, name = table[table.split == "train"], f"waterbirds-{backbone}"
    if name in set(graph.query("models").model):
        return name
    features = backbone_features(graph, list(map(Path, train.image)), backbone)
    ingest_head(
        graph, name, LogisticRegression(max_iter=500).fit(features, train["class"]), CLASSES, backbone
    )
    return name


def finetune(train: pd.DataFrame, file: Path) -> None:
    """Every layer of ResNet-18, by SGD in bfloat16, with no augmentation but a flip."""
    import timm
    import torch
    from PIL import Image
    from safetensors.torch import save_file

    torch.manual_seed(0)
    small = (Image.open(path).convert("RGB").resize((SIDE, SIDE), Image.BILINEAR) for path in train.image)
    pixels = torch.from_numpy(np.stack(list(small))).permute(0, 3, 1, 2)
    labels, steps = torch.tensor((train["class"] == CLASSES[1]).to_numpy()).long(), len(train) // BATCH
    model = timm.create_model("resnet18.tv_in1k", pretrained=True, num_classes=2)
    model.to(memory_format=torch.channels_last).train()
    mean, std = (255 * torch.tensor(model.pretrained_cfg[name]).view(3, 1, 1) for name in ("mean", "std"))
    optimiser = torch.optim.SGD(model.parameters(), 0.005, momentum=0.9, weight_decay=1e-4)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.005, EPOCHS * steps, pct_start=0.1, cycle_momentum=False
    )
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(labels))[: steps * BATCH].view(-1, BATCH):
            images = (pixels[rows].float() - mean) / std
            images = images.flip(3) if torch.rand(1) < 0.5 else images
            with torch.autocast("cpu", torch.bfloat16):
                logits = model(images.contiguous(memory_format=torch.channels_last))
                loss = torch.nn.functional.cross_entropy(logits, labels[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    save_file({key: value.contiguous() for key, value in model.state_dict().items()}, file)


def repaired(graph: Synsight, model: str, dataset: str, table: pd.DataFrame, refit_on: str) -> None:
    """Repair without Waterbirds' validation split, which is balanced. Only the baseline is tuned on that."""
    start, fit_on = time.perf_counter(), "train" if refit_on == "train" else None
    done = graph.repair(model, dataset, f"{model}-repaired", fit_on=fit_on, by="place", force=True)
    print(f"repair took {time.perf_counter() - start:.0f} s")
    print(json.dumps(done, indent=1))

    groups = (table["class"] + ", place=" + table.place).to_numpy()
    mix = pd.Series(groups[table.split == "train"]).value_counts(normalize=True)
    for head in ("before", "after", "control"):
        print(head, "on the true training mix:", sum(mix[row.group] * row[head] for row in done.groups or ()))
    fit = (table.split == refit_on).to_numpy()
    features = graph.activations(model, list(table.image)).activations
    features, weights = StandardScaler().fit(features[fit]).transform(features), compute_sample_weight
    tried = []
    for penalty in PENALTIES:
        head = LogisticRegression(C=penalty, max_iter=500)
        head.fit(features[fit], table["class"][fit], weights("balanced", groups[fit]))
        tried.append((table["class"] == head.predict(features)).groupby([table.split, groups]).mean())
    best = max(tried, key=lambda right: right["balanced"].min())["test"]
    print(f"true groups: worst {best.min():.3f}, training mix {best @ mix:.3f}", best.to_dict())


def slices(graph: Synsight, model: str, table: pd.DataFrame, folder: Path) -> None:
    """How many of each slice's first ten images are of a minority group. Also writes what cleanlab needs."""
    table = table.assign(minority=(table["class"] == "waterbird") != (table.place == "water"))
    test = table[table.split == "test"]
    for each in graph.evaluate(model, "waterbirds").slices or ():
        hits = len(set(each.examples) & set(table.image[table.minority]))  # They may be of any split.
        print(f"{each.slice}: {each.accuracy:.2f} of {each.images}, rest {each.rest:.2f}; {hits} of 10")
    found = graph.activations(model, list(test.image))
    labels = (test["class"] == CLASSES[1]).astype(int)
    np.savez(
        folder / "slices.npz",
        features=found.activations,
        logits=found.logits,
        labels=labels,
        minority=test.minority,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("what", choices=("planted", "frozen", "finetuned", "slices"))
    parser.add_argument("--backbone", default="resnet50.tv_in1k")
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(2 * len(KINDS))))
    given = parser.parse_args()
    data, folder = given.data.resolve(), given.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with Synsight() as graph:
        if given.what == "planted":
            return planted(graph, data, folder, given.seeds)
        table = waterbirds(data).replace({"split": {"val": "balanced"}})
        graph.ingest_images(data / "waterbirds/labels.csv", "waterbirds")
        if given.what == "slices":
            return slices(graph, frozen_model(graph, table, given.backbone), table, folder)
        if given.what == "frozen":
            return repaired(graph, frozen_model(graph, table, given.backbone), "waterbirds", table, "train")
        train = table.index[table.split == "train"]
        table.loc[train[np.random.default_rng(0).random(len(train)) < 0.2], "split"] = "val"
        if not (file := folder / "waterbirds-finetuned-resnet18.safetensors").exists():
            finetune(table[table.split == "train"], file)
        name = "waterbirds-finetuned"
        graph.ingest_model(
            file, name, architecture="resnet18.tv_in1k", classes=CLASSES, size=SIDE, resize=SIDE
        )
        table[table.split != "balanced"].to_csv(folder / f"{name}.csv", index=False)
        graph.ingest_images(folder / f"{name}.csv", name)
        repaired(graph, name, name, table, "val")


if __name__ == "__main__":
    main()
