"""`annotate` beside SigLIP 2 in transformers, which only embeds each image. Both are new processes.

The models are downloaded and converted beforehand, and the activation cache is empty.
"""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import beside, new_home, row, sized, some_images, synsight, timed

IMAGES = 1000
MODEL = "google/siglip2-base-patch16-224"


def rows(data: Path) -> Iterator[dict[str, Any]]:
    count = sized(IMAGES)
    student = [] if count > 300 else ["--quick"]  # what the default is for the full number
    ways = {  # the options, SYNSIGHT_PRECISION, and the target
        "in float32": (student, "float32", 2),
        "by default": (student, "", 4),
        "--thorough": (["--thorough"], "", None),
    }
    with new_home() as home:
        synsight(home, "ingest", "wordnet", "--from", data / "nltk_data")
        synsight(home, "ingest", "images", some_images(data, home / "one", 1), "--name", "one")
        synsight(home, "annotate", "one", "--thorough")
        folder = some_images(data, home / "images", count)
        theirs = timed(sys.executable, __file__, folder)
        for number, (way, (options, precision, target)) in enumerate(ways.items()):
            shutil.rmtree(home / "activations")
            synsight(home, "ingest", "images", folder, "--name", name := f"set{number}")
            ours = synsight(home, "annotate", name, *options, SYNSIGHT_PRECISION=precision)
            yield row(f"annotate {count:,} images, {way}", ours, theirs, target, beside(ours, theirs))


def _embed(folder: Path) -> None:
    """What a user would write with transformers alone. It loads only the image tower."""
    import torch
    import transformers
    from PIL import Image

    model = transformers.SiglipVisionModel.from_pretrained(MODEL, use_kernels=False).eval()
    processor = transformers.SiglipImageProcessor()  # Its defaults are this model's.

    def collate(paths: list[Path]) -> torch.Tensor:
        return processor(
            [Image.open(path).convert("RGB") for path in paths], return_tensors="pt"
        ).pixel_values

    batches = torch.utils.data.DataLoader(sorted(folder.iterdir()), 16, num_workers=1, collate_fn=collate)
    with torch.inference_mode():
        print(torch.cat([model(pixel_values=pixels).pooler_output for pixels in batches]).shape)


if __name__ == "__main__":
    _embed(Path(sys.argv[1]))
