"""A judge that chose no name: the first SigLIP, which Synsight does not use. What it computes is kept."""

import shelve
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from PIL import Image
from safetensors import safe_open
from tokenizers import Tokenizer

from synsight.core.progress import progress
from synsight.core.threads import cores, in_threads
from synsight.extract.runtime import compiled
from synsight.extract.segments import precision
from synsight.extract.toolkit import import_openvino
from synsight.ml.regions.segments import unit

MODEL, TOKENS = "google/siglip-base-patch16-224", 64


class Judge:
    """It has SigLIP 2's architecture, so Synsight's towers can run it."""

    def __init__(self, work: Path) -> None:
        self._work = work
        self._model = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"]))

    def images(self, paths: Sequence[Path]) -> np.ndarray:
        def inputs(path: str) -> list[np.ndarray]:
            pixels = np.array(Image.open(path).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC))
            return [pixels[None], np.ones((1, 1, 16, 16), np.float32)]  # with one mask, of the whole image

        return self._embedded("image", list(map(str, paths)), inputs)

    def words(self, words: Sequence[str]) -> np.ndarray:
        tokenizer = Tokenizer.from_file(str(self._model / "tokenizer.json"))
        tokenizer.enable_padding(length=TOKENS, pad_id=tokenizer.token_to_id("</s>"), pad_token="</s>")
        with safe_open(self._model / "model.safetensors", "numpy") as weights:
            table = weights.get_tensor("text_model.embeddings.token_embedding.weight")
        texts = [f"a photo of {word.lower()}" for word in words]
        return self._embedded("text", texts, lambda text: [table[tokenizer.encode(text).ids][None]])

    def _embedded(
        self, tower: str, keys: Sequence[str], inputs: Callable[[str], list[np.ndarray]]
    ) -> np.ndarray:
        with shelve.open(self._work / f"judged-{tower}") as kept:
            if new := [key for key in dict.fromkeys(keys) if key not in kept]:
                if not (graph := self._work / f"{tower}.xml").exists():
                    from synsight.extract.siglip_towers import convert

                    convert(tower, self._model, inputs(new[0]), graph)
                run = compiled(import_openvino().Core().read_model(graph), precision(), cores())
                vectors = in_threads(lambda key: run(*inputs(key))[0].ravel(), new, cores())
                kept.update(zip(progress("Judging", new), vectors, strict=True))
            return unit(np.stack([kept[key] for key in keys]))
