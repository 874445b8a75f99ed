"""ResNet-18 in new processes: one image, many with AVX2 alone, and a new head. timm only classifies them."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import beside, in_turn, median, new_home, row, sized, some_images, synsight, timed

NETWORK, IMAGES, RUNS = "resnet18.tv_in1k", 1000, 5
AVX2 = {  # OpenVINO and torch both compute with oneDNN; the others are torch's and numpy's own routines.
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def rows(data: Path) -> Iterator[dict[str, Any]]:
    count, script = sized(IMAGES), [sys.executable, Path(__file__).with_name("commands.py"), NETWORK]
    first, *others = sorted((data / "coco/images").iterdir())[: 1 + RUNS]
    with new_home() as home:
        synsight(home, "ingest", "wordnet", "--from", data / "nltk_data")
        synsight(home, "ingest", "model", NETWORK, "--name", "net")
        synsight(home, "explain", first, "--model", "net")  # converts the networks, once for all
        pairs = [(synsight(home, "explain", path, "--model", "net"), timed(*script, path)) for path in others]
        ours, theirs = (median(list(each)) for each in zip(*pairs, strict=True))
        yield row(
            "Explain one new image by regions", ours, theirs, 1, f"median of {RUNS}; {beside(ours, theirs)}"
        )

        folder = some_images(data, home / "images", count)
        commands = (
            ["ingest", "images", folder, "--name", "many"],
            ["explain", "--model", "net", "--dataset", "many"],
        )
        ours = in_turn(synsight(home, *command, **AVX2) for command in commands)
        theirs = timed(*script, folder, **AVX2)
        yield row(f"Ingest and explain {count:,} images, AVX2", ours, theirs, 2, beside(ours, theirs))

        timed(sys.executable, __file__, weights := home / "probe.safetensors")
        (classes := home / "classes.txt").write_text("cat\ndog\nbird\n")
        synsight(
            home,
            "ingest",
            "model",
            weights,
            "--name",
            "probe",
            "--architecture",
            NETWORK,
            "--classes",
            classes,
        )
        before = _cached(home)
        ours = synsight(home, "explain", "--model", "probe", "--dataset", "many")
        note = f"the cache grew by {_cached(home) - before:,} bytes"
        yield row("Explain them with a new head", ours, target="no image read", note=note)


def _cached(home: Path) -> int:
    return sum(file.stat().st_size for file in (home / "activations").iterdir())


if __name__ == "__main__":
    import timm
    from safetensors.torch import save_file

    save_file(timm.create_model(NETWORK, pretrained=True, num_classes=3).state_dict(), sys.argv[1])
