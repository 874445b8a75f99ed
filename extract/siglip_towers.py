"""The two towers of SigLIP 2 as torch modules, which run on a GPU or are converted for the processor."""

import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import interpolate

from ..core.device import gpu_memory
from .convert import save_graph
from .loading.huggingface import quiet
from .toolkit import import_openvino

_INSIDE = 0.05  # the least part of a patch that a mask must cover for the patch to count
_NEVER = -1e4  # added to an attention logit


class ImageTower(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = _load(transformers.SiglipVisionModel, folder)

    def forward(self, pixels: Tensor, masks: Tensor) -> Tensor:
        """uint8 [N, 224, 224, 3] and masks [N, S, side, side] to embeddings [N, S, D].

        The model's pooling head attends only to the patches under each mask.
        """
        model, head = self.model, self.model.head
        patches = model.embeddings(pixels.permute(0, 3, 1, 2).float() / 127.5 - 1)
        states = model.post_layernorm(model.encoder(inputs_embeds=patches).last_hidden_state)
        cover = interpolate(masks, model.config.image_size // model.config.patch_size, mode="bilinear")
        bias = cover.log().where(cover > _INSIDE, _NEVER).flatten(2)
        bias = bias.repeat_interleave(head.attention.num_heads, 0)
        probes = head.probe.expand(*masks.shape[:2], -1)
        pooled = head.attention(probes, states, states, attn_mask=bias)[0]
        return pooled + head.mlp(head.layernorm(pooled))


class TextTower(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = _load(transformers.SiglipTextModel, folder)
        del self.model.embeddings.token_embedding  # 790 MB, of which a text needs a few rows

    def forward(self, tokens: Tensor) -> Tensor:
        """The embeddings [N, 64, D] of each text's tokens, to one embedding [N, D]."""
        model = self.model
        states = model.encoder(inputs_embeds=tokens + model.embeddings.position_embedding.weight)
        return model.head(model.final_layer_norm(states.last_hidden_state[:, -1]))


TOWERS = {"image": ImageTower, "text": TextTower}


def convert(tower: str, folder: Path, examples: list[np.ndarray], path: Path) -> None:
    """Write the OpenVINO graph for inputs of exactly these shapes."""
    import_openvino()
    from openvino.tools.ovc import convert_model

    inputs = tuple(map(torch.from_numpy, examples))
    with warnings.catch_warnings(action="ignore"), quiet(), torch.no_grad():
        traced = torch.jit.trace(TOWERS[tower](folder).eval(), inputs, check_trace=False)
        graph = convert_model(traced, example_input=inputs, input=[list(each.shape) for each in examples])
    save_graph(graph, path)


def in_torch(tower: str, folder: Path, device: str) -> Callable[..., list[np.ndarray]]:
    lock = threading.Lock()
    with gpu_memory():
        module = TOWERS[tower](folder).eval().to(device)

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        with lock, gpu_memory(), torch.inference_mode():
            return [module(*(torch.from_numpy(array).to(device) for array in arrays)).cpu().numpy()]

    return run


def _load(kind: Any, folder: Path) -> Any:
    with quiet():  # transformers would list every weight of the other tower as unexpected.
        return kind.from_pretrained(folder, dtype=torch.float32, use_kernels=False)
