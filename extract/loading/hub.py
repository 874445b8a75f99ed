"""Downloading a classifier's files from the Hugging Face Hub. No code is fetched."""

import json
import re
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import GatedRepoError, RemoteEntryNotFoundError, RepositoryNotFoundError

from ...core.progress import say
from ...errors import SynsightError
from .architectures import first_line

HUB_ID = re.compile(r"(?:hf[-_]hub:)?(?P<repository>\w[\w.-]*/[\w.-]+)(?:@(?P<revision>[\w./-]+))?")
CONFIG, PROCESSOR = "config.json", "preprocessor_config.json"
WEIGHTS_FILES = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")


def fetch(repository: str, revision: str | None) -> Path:
    """The folder in the download cache that holds a model's config, preprocessing and weights."""

    def file(name: str) -> Path | None:
        cached = huggingface_hub.try_to_load_from_cache(repository, name, revision=revision)
        if cached is not None:  # The cache also remembers that a file does not exist.
            return Path(cached) if isinstance(cached, str) else None
        if name in WEIGHTS_FILES[:1]:
            say(f"Downloading the weights of {repository}.")
        try:
            return Path(huggingface_hub.hf_hub_download(repository, name, revision=revision))
        except RemoteEntryNotFoundError:
            return None
        except GatedRepoError as error:
            raise SynsightError(
                f"{repository} is gated; accept its terms, and run `hf auth login`."
            ) from error
        except RepositoryNotFoundError as error:
            raise SynsightError(
                f"There is no file, folder or public Hugging Face model called {repository}; check the name."
            ) from error
        except Exception as error:  # Each HTTP client has its own.
            raise SynsightError(
                f"{repository} is no file or folder here, and cannot be downloaded"
                f" ({first_line(error.__cause__ or error)}); check the name and the connection."
            ) from error

    if not (config := file(CONFIG)):
        raise SynsightError(f"{repository} has no {CONFIG}; download its weights, and give that file.")
    if "model_type" in read_config(config):
        file(PROCESSOR)
    weights = next(filter(None, map(file, WEIGHTS_FILES)), None)
    if weights and weights.suffix == ".json":
        for shard in sorted(set(read_config(weights).get("weight_map", {}).values())):
            file(shard)
    return config.parent


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SynsightError(
            f"Cannot read {path} ({first_line(error)}); copy or download it again."
        ) from error
    if not isinstance(config, dict):
        raise SynsightError(f"{path} is not a model's config; copy or download it again.")
    return config
