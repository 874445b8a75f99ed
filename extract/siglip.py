"""SigLIP 2, the text-image model: embeddings of phrases, of whole images, and of parts of images."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torch.nn.functional import interpolate, normalize

from ..core.device import gpu_memory
from ..core.progress import progress
from ..core.threads import groups
from ..errors import SynsightError
from .loading.architectures import first_line
from .loading.huggingface import quiet

MODEL = "google/siglip2-base-patch16-224"
_TOKENS = 64  # The model reads a text at its last position, so every text is padded to this length.
_TOKENIZER = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_INSIDE = 0.05  # the least part of a patch that a mask must cover for the patch to count


@torch.inference_mode()
def embed_texts(texts: Sequence[str], device: str, precision: str) -> np.ndarray:
    """[texts, D]: unit vectors."""
    model, tokenizer = (
        _tower(transformers.SiglipTextModel, device, precision),
        _load(transformers.AutoTokenizer, _TOKENIZER),
    )
    vectors = []
    for batch in progress("Reading words", list(groups([text.lower() for text in texts], 32))):
        tokens = tokenizer(
            batch, padding="max_length", max_length=_TOKENS, truncation=True, return_tensors="pt"
        )
        with gpu_memory():
            vectors.append(model(input_ids=tokens["input_ids"].to(device)).pooler_output.float().cpu())
    return normalize(torch.cat(vectors)).numpy()


@torch.inference_mode()
def embed_parts(
    pixels: np.ndarray, masks: Sequence[np.ndarray], device: str, precision: str
) -> list[np.ndarray]:
    """For each image of uint8 [N, 224, 224, 3], unit vectors [S + 1, D]: of its S masks, then of it all.

    A mask is a flattened square grid. The model's pooling head attends only to the patches under it.
    """
    model = _tower(transformers.SiglipVisionModel, device, precision)
    with gpu_memory():
        images = torch.from_numpy(pixels).to(device).permute(0, 3, 1, 2) / 127.5 - 1
        states = model(pixel_values=images.to(model.dtype)).last_hidden_state  # [N, patches, D]
        return [_pool(model.head, own, mask) for own, mask in zip(states, masks, strict=True)]


def _pool(head: Any, states: torch.Tensor, masks: np.ndarray) -> np.ndarray:
    side = round(masks.shape[1] ** 0.5)
    cover = torch.from_numpy(masks).view(1, -1, side, side)
    cover = interpolate(cover, round(len(states) ** 0.5), mode="bilinear")[0].flatten(1)
    bias = torch.cat([cover.where(cover > _INSIDE, 0), torch.ones_like(cover[:1])]).log().to(states)
    pooled = head.attention(head.probe[0].expand(len(bias), -1), states, states, attn_mask=bias)[0]
    return normalize((pooled + head.mlp(head.layernorm(pooled))).float()).cpu().numpy()


@cache
def _tower(kind: Any, device: str, precision: str) -> Any:
    with gpu_memory():
        return (
            _load(
                kind, ("config.json", "model.safetensors"), dtype=getattr(torch, precision), use_kernels=False
            )
            .eval()
            .to(device)
        )


def _load(kind: Any, names: Sequence[str], **options: Any) -> Any:
    files = [try_to_load_from_cache(MODEL, name) or _download(name) for name in names]
    with quiet():  # transformers would list every weight of the other tower as unexpected.
        return kind.from_pretrained(Path(str(files[0])).parent, **options)


def _download(name: str) -> str:
    try:
        return hf_hub_download(MODEL, name)
    except Exception as error:  # Each HTTP client has its own.
        raise SynsightError(
            f"Cannot download {MODEL} ({first_line(error)}); check the connection, or annotate with --quick."
        ) from error
