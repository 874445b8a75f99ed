"""SigLIP 2, the text-image model: embeddings of phrases, of whole images, and of parts of images.

On a processor each tower is converted once, and after that neither torch nor transformers is imported.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from ..core.paths import shared_cache
from ..core.progress import progress, say
from ..core.threads import cores, groups, in_threads
from ..errors import SynsightError
from ..ml.regions.segments import SEGMENTS, unit
from .runtime import compiled
from .toolkit import import_openvino

MODEL = "google/siglip2-base-patch16-224"
_GRAPH_VERSION = 1  # Raise it when a tower or its inputs change.
_TOKENS = 64  # The model reads a text at its last position, so every text is padded to this length.
_TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
_MASK_SIDE = 16
_INPUTS = {  # the shape and type of each array that a tower's graph takes
    "image": [((1, 224, 224, 3), np.uint8), ((1, SEGMENTS + 1, _MASK_SIDE, _MASK_SIDE), np.float32)],
    "text": [((4, _TOKENS, 768), np.float32)],
}
_starting = threading.Lock()  # Threads that ask for a tower at once get the same one.


def embed_texts(texts: Sequence[str], device: str, precision: str) -> np.ndarray:
    """[texts, D]: unit vectors."""
    from safetensors import safe_open

    ids = np.array([each.ids for each in _tokenizer().encode_batch([text.lower() for text in texts])])
    used, places = np.unique(ids.ravel(), return_inverse=True)
    with safe_open(_file("model.safetensors"), "numpy") as weights:
        table = weights.get_slice(_TOKEN_TABLE)
        rows = np.concatenate([table[token : token + 1] for token in used.tolist()])
    vectors = []
    with progress("Reading words", total=len(texts)) as bar:
        batches = groups(places.reshape(ids.shape), 4 if device == "cpu" else 64)
        for found in in_threads(lambda batch: _run("text", device, precision, rows[batch]), batches, cores()):
            vectors.append(found)
            bar.update(len(found))
    return unit(np.concatenate(vectors))


def embed_parts(
    pixels: np.ndarray, masks: Sequence[np.ndarray], device: str, precision: str
) -> list[np.ndarray]:
    """For each image of uint8 [N, 224, 224, 3], unit vectors [S + 1, D]: of its S masks, then of it all.

    A mask is a flattened grid of DINOv2's patches. A call takes one core, and several threads may call.
    """
    padded = np.ones((len(masks), SEGMENTS + 1, _MASK_SIDE, _MASK_SIDE), np.float32)
    for row, own in zip(padded, masks, strict=True):
        row[: len(own)] = own.reshape(-1, _MASK_SIDE, _MASK_SIDE)
    vectors = unit(_run("image", device, precision, pixels, padded))
    return [row[: len(own) + 1] for row, own in zip(vectors, masks, strict=True)]


def prepare(tower: str, device: str) -> Path:
    """Download the model, and convert a tower if it is to run on a processor. Returns the graph's path."""
    _file("config.json")
    folder = _file("model.safetensors").parent  # named after the revision
    path = shared_cache() / "networks" / f"siglip2-{folder.name}-{_GRAPH_VERSION}" / f"{tower}.xml"
    if device == "cpu" and not (path.exists() and path.with_suffix(".bin").exists()):
        say(f"Preparing SigLIP 2's {tower} tower; this is done once.")
        from .siglip_towers import convert

        convert(tower, folder, [np.ones(*each) for each in _INPUTS[tower]], path)
    return path


def _run(tower: str, device: str, precision: str, *arrays: np.ndarray) -> np.ndarray:
    with _starting:
        run = _start(tower, device, precision)
    size = _INPUTS[tower][0][0][0] if device == "cpu" else len(arrays[0])
    batches = zip(*(groups(array, size) for array in arrays), strict=True)
    return np.concatenate([run(*batch)[0] for batch in batches])


@cache
def _start(tower: str, device: str, precision: str) -> Callable[..., list[np.ndarray]]:
    path = prepare(tower, device)
    if device == "cpu":
        return compiled(import_openvino().Core().read_model(path), precision, cores())
    from .siglip_towers import in_torch

    return in_torch(tower, _file("model.safetensors").parent, device)


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(_file("tokenizer.json")))
    tokenizer.enable_truncation(_TOKENS)
    tokenizer.enable_padding(length=_TOKENS, pad_id=tokenizer.token_to_id("<pad>"), pad_token="<pad>")
    return tokenizer


def _file(name: str) -> Path:
    if isinstance(found := try_to_load_from_cache(MODEL, name), str):
        return Path(found)
    say(f"Downloading {name} of {MODEL}.")
    try:
        return Path(hf_hub_download(MODEL, name))
    except Exception as error:  # Each HTTP client has its own.
        from .loading.architectures import first_line

        raise SynsightError(
            f"Cannot download {MODEL} ({first_line(error)}); check the connection, or annotate with --quick."
        ) from error
