"""From a folder of images to names for ResNet-50's features, beside semanticlens.

Both sides are new processes, with the same images and words. The models are downloaded and converted
beforehand, and the activation cache is empty. semanticlens gets the words' shipped embeddings too.
"""

import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from measure import beside, in_turn, new_home, row, sized, some_images, synsight, timed

IMAGES, FEWEST = 2000, 250  # Under 200 images, Synsight would not look for words.
NETWORK, MODEL = "resnet50.tv_in1k", "google/siglip2-base-patch16-224"


def rows(data: Path) -> Iterator[dict[str, Any]]:
    count = max(FEWEST, sized(IMAGES))
    with new_home() as home:
        synsight(home, "ingest", "wordnet", "--from", data / "nltk_data")
        synsight(home, "ingest", "images", some_images(data, home / "one", 1), "--name", "one")
        synsight(home, "annotate", "one", "--quick")
        synsight(home, "ingest", "model", NETWORK, "--name", "warm")
        synsight(home, "explain", "--model", "warm", "--dataset", "one")
        shutil.rmtree(home / "activations")
        folder = some_images(data, home / "images", count)
        steps = (
            ("ingest", "images", folder, "--name", "probe"),
            ("ingest", "model", NETWORK, "--name", "net", "--probe", "probe"),
            ("train", "align", "--model", "net"),
        )
        ours = in_turn(synsight(home, *step) for step in steps)
        theirs = timed(sys.executable, __file__, folder) if find_spec("semanticlens") else None
    note = beside(ours, theirs) if theirs else "install synsight[benchmark] for semanticlens"
    yield row(f"Name ResNet-50's features from {count:,} images", ours, theirs, 2, note)


def _semanticlens(folder: Path) -> None:
    """As in its README, with SigLIP 2's image tower from transformers."""
    import timm
    import torch
    import transformers
    from PIL import Image
    from semanticlens import Lens
    from semanticlens.component_visualization import ActivationComponentVisualizer
    from semanticlens.foundation_models.base import AbstractVLM

    from synsight.ml.regions.vocabulary import shipped_vocabulary

    words, paths = shipped_vocabulary(), sorted(folder.iterdir())
    tower = transformers.SiglipVisionModel.from_pretrained(MODEL, use_kernels=False).eval()
    processor = transformers.SiglipImageProcessor()  # Its defaults are this model's.

    class Siglip(AbstractVLM):
        name, device = "siglip2", "cpu"

        def to(self, device: Any) -> None:
            pass

        def preprocess(self, img: Any) -> Any:
            return processor(img, return_tensors="pt").pixel_values

        def encode_image(self, pixels: Any) -> Any:
            return tower(pixel_values=pixels).pooler_output

        def tokenize(self, txt: Any) -> Any:
            return torch.tensor([words.index[concept] for concept in txt])

        def encode_text(self, numbers: Any) -> Any:
            return torch.from_numpy(words.vectors - words.mean_word).float()[numbers]

    class Images(torch.utils.data.Dataset):
        def __init__(self, transform: Any = lambda image: image) -> None:
            self.name, self.transform = "images", transform

        def __len__(self) -> int:
            return len(paths)

        def __getitem__(self, at: int) -> Any:
            return self.transform(Image.open(paths[at]).convert("RGB")), 0

    network = timm.create_model(NETWORK, pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    visualizer = ActivationComponentVisualizer(
        network, Images(transform), Images(), ["layer4"], num_samples=20
    )
    lens = Lens(Siglip())
    database = lens.compute_concept_db(visualizer)["layer4"].mean(1)
    print(words.names[lens.text_probing(words.concepts.tolist(), database).argmax(0).numpy()])


if __name__ == "__main__":
    _semanticlens(Path(sys.argv[1]))
