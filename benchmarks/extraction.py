"""Time images to features beside timm with a DataLoader, on small and full-size files.

Run: python benchmarks/extraction.py DATA. Each side runs in a process of its own, and its clock starts once
its model is loaded and warm. Ours includes hashing the files and writing an empty cache.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measure import Timing, row, timed
from PIL import Image

from synsight.core.device import device_setting
from synsight.core.threads import cores
from synsight.extract import load, run, runtime
from synsight.extract.images import inspect
from synsight.extract.network import Network
from synsight.extract.toolkit import import_openvino

IMAGES = {
    "resnet18.tv_in1k": 320,
    "resnet50.a1_in1k": 128,
    "vgg16.tv_in1k": 48,
    load.DEFAULT_BACKBONE: 96,
}
SIZES = ("small", "full-size")
TARGETS = {"float32": 2, "bfloat16": 4}


def rows(data: Path, images: dict[str, int] = IMAGES) -> Iterator[dict[str, Any]]:
    capable = "BF16" in import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    limits = {precision: matrix_gflops(precision) for precision in list(TARGETS)[: 1 + capable]}
    for name, count in images.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            copy_images(data, folder, count)
            timed(sys.executable, __file__, "prepare", name, folder)
            theirs = json.loads(timed(sys.executable, __file__, "timm", name, folder).output)
            for precision in ["float32"] if name == load.DEFAULT_BACKBONE else limits:
                process = timed(sys.executable, __file__, precision, name, folder)
                for size, (seconds, cpu) in json.loads(process.output).items():
                    one, other = (np.load(folder / f"{side}-{size}.npy") for side in (precision, "timm"))
                    cosine = (
                        (one * other).sum(1) / np.linalg.norm(one, axis=1) / np.linalg.norm(other, axis=1)
                    )
                    note = (
                        f"{count / seconds:.0f} a second; {theirs[size][1] / cpu:.1f}x in processor time;"
                        f" least cosine {cosine.min():.5f}; {count * theirs['gflop'] / seconds:.0f} GFLOP/s,"
                        f" a matrix product {limits[precision]:.0f}"
                    )
                    job = f"{count} {size} files to features, {name}, {precision}"
                    yield row(
                        job,
                        Timing(seconds, process.peak_mb),
                        Timing(theirs[size][0]),
                        TARGETS[precision],
                        note,
                    )


def copy_images(data: Path, folder: Path, count: int) -> None:
    """There are few full-size files, so each copy gets a JPEG comment that makes its content its own."""
    samples = sorted((data / "ade20k" / "layouts").rglob("*.jpg"))
    large = [path for path in samples if min(Image.open(path).size) > 1000]
    for size, paths in zip(SIZES, (sorted((data / "coco" / "images").glob("*.jpg")), large), strict=True):
        (folder / size).mkdir()
        for number in range(count):
            content = paths[number % len(paths)].read_bytes()
            comment = b"\xff\xfe\x00\x08%06d" % number
            (folder / size / f"{number:06}.jpg").write_bytes(content[:2] + comment + content[2:])


def matrix_gflops(precision: str, side: int = 2048) -> float:
    """The best of ten large matrix products on all cores: about the most that this processor can do."""
    ov, matrix = import_openvino(), np.random.default_rng(0).random((side, side), np.float32)
    left = ov.opset13.parameter(matrix.shape, np.float32)
    graph = ov.Model([ov.opset13.matmul(left, ov.opset13.constant(matrix), False, True)], [left])
    settings = {"INFERENCE_PRECISION_HINT": runtime.PRECISIONS[precision]}
    request, seconds = ov.Core().compile_model(graph, "CPU", settings).create_infer_request(), []
    for _ in range(10):
        request.infer([matrix], share_inputs=True, share_outputs=True)
        seconds.append(request.latency / 1000)
    return 2 * side**3 / min(seconds) / 1e9


def prepare(name: str, folder: Path) -> None:
    is_backbone = name == load.DEFAULT_BACKBONE
    network = load.backbone() if is_backbone else load.classifier(name, folder=folder, home=folder)
    runtime.graph_file(network, folder, gradients=False)
    (folder / "network.json").write_text(network.to_json())


def ours(precision: str, folder: Path) -> dict[str, Any]:
    network = Network.from_json((folder / "network.json").read_text())
    shutil.rmtree(folder / "activations", ignore_errors=True)
    (folder / "photos.sqlite").unlink(missing_ok=True)
    engine, size = (
        runtime.start(network, folder, precision, False, False, device_setting()),
        network.preprocessing.size,
    )
    engine.run(np.zeros((1, size, size, 3), np.uint8))

    def extract(paths: list[Path]) -> np.ndarray:
        sources = list(inspect(paths, folder))
        return run.features(network, sources, folder, precision=precision)[1]

    return measure(precision, extract, folder)


def alternative(name: str, folder: Path) -> dict[str, Any]:
    import timm
    import torch
    from timm.data.dataset import ImageDataset
    from torch.utils.flop_counter import FlopCounterMode

    is_backbone = name == load.DEFAULT_BACKBONE
    model = timm.create_model(name, pretrained=True, **({"img_size": 224} if is_backbone else {})).eval()
    whole = {"input_size": (3, 224, 224), "crop_pct": 1.0, "crop_mode": "squash"} if is_backbone else {}
    transform = timm.data.create_transform(**timm.data.resolve_data_config(whole, model=model))
    with FlopCounterMode(display=False) as counter:
        model(torch.zeros(1, 3, 224, 224))

    @torch.inference_mode()
    def extract(paths: list[Path]) -> np.ndarray:
        dataset, found = ImageDataset(str(paths[0].parent), transform=transform), []
        for images, _ in torch.utils.data.DataLoader(dataset, batch_size=16, num_workers=cores()):
            last = model.forward_features(images)
            model.forward_head(last)
            pooled = (
                [last[:, 0], last[:, 1:].mean(1), last[:, 1:].amax(1)] if is_backbone else [last.mean((2, 3))]
            )
            found.append(torch.cat(pooled, 1))
        return torch.cat(found).numpy()

    return measure("timm", extract, folder) | {"gflop": counter.get_total_flops() / 1e9}


def measure(side: str, extract: Callable[[list[Path]], np.ndarray], folder: Path) -> dict[str, Any]:
    """Seconds on the clock and on the processor for each size of file."""
    results = {}
    for size in SIZES:
        clock, processor = time.perf_counter(), sum(os.times()[:4])
        features = extract(sorted((folder / size).iterdir()))
        results[size] = time.perf_counter() - clock, sum(os.times()[:4]) - processor
        np.save(folder / f"{side}-{size}.npy", features)
    return results


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["prepare", name, folder]:
            prepare(name, Path(folder))
        case ["timm", name, folder]:
            print(json.dumps(alternative(name, Path(folder))))
        case [precision, _, folder]:
            print(json.dumps(ours(precision, Path(folder))))
        case [data]:
            for result in rows(Path(data)):
                print(json.dumps(result), flush=True)
        case _:
            sys.exit(__doc__)
