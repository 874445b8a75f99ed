"""DBP15K (Sun et al. 2017): two language editions of DBpedia, and the entities that they share."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.progress import some
from ..errors import SynsightError

FILES = {"triples_1": "head relation tail", "triples_2": "head relation tail", "ref_ent_ids": "left right"}
LEAST_PAIRS = 100


@dataclass(frozen=True)
class LanguagePair:
    """Both graphs in one id space, without names."""

    name: str
    sha256: str  # of the files as they are on disk
    nodes: int
    triples: np.ndarray  # [E, 3] head, relation, tail
    pairs: np.ndarray  # [P, 2] an entity of the first graph and its match in the second


def read_dbp15k(folder: Path, seed: int = 0) -> LanguagePair:
    """Read one pair's folder. Ids and rows are shuffled: as published, most matches are n and n + 10,500."""
    _check_folder(folder)
    first, second, pairs = (_table(folder / name, columns) for name, columns in FILES.items())
    _check_pairs(folder, first, second, pairs)
    digest = hashlib.sha256(b"\0".join((folder / name).read_bytes() for name in FILES)).hexdigest()

    rng = np.random.default_rng(seed)
    triples = np.vstack([first, second])
    entities = _shuffled_ids(np.vstack([triples[:, ::2], pairs]), rng)
    triples[:, ::2], pairs = np.split(entities, [len(triples)])
    triples[:, 1] = _shuffled_ids(triples[:, 1], rng)
    nodes = int(entities.max()) + 1
    return LanguagePair(
        folder.resolve().name, digest, nodes, rng.permutation(triples), rng.permutation(pairs)
    )


def _shuffled_ids(ids: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    distinct, place = np.unique(ids, return_inverse=True)
    return rng.permutation(len(distinct))[place]


def _check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise SynsightError(f"{folder} is not a folder; give one DBP15K pair's folder, such as zh_en.")
    missing = [name for name in FILES if not (folder / name).is_file()]
    if not missing:
        return
    if inside := sorted(str(file.parent) for file in folder.glob("*/ref_ent_ids")):
        raise SynsightError(f"{folder} holds language pairs; give the folder of one: {some(inside)}.")
    raise SynsightError(f"{folder} has no {some(missing)}; give one DBP15K pair's folder, such as zh_en.")


def _table(file: Path, columns: str) -> np.ndarray:
    try:
        rows = [line.split() for line in file.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
        return np.array(rows, dtype=np.int64).reshape(len(rows), len(columns.split()))
    except OSError as error:
        raise SynsightError(f"Cannot read {file} ({error.strerror}); check its permissions.") from error
    except (ValueError, OverflowError) as error:
        raise SynsightError(f"{file} is not rows of numbers ({columns}); download it again.") from error


def _check_pairs(folder: Path, first: np.ndarray, second: np.ndarray, pairs: np.ndarray) -> None:
    if not (len(first) and len(second)):
        fault = "a file of triples is empty"
    elif len(pairs) < LEAST_PAIRS:
        fault = f"ref_ent_ids has fewer than {LEAST_PAIRS} pairs"
    elif len(np.unique(pairs)) < pairs.size:
        fault = "ref_ent_ids uses an id twice"
    elif np.isin(np.append(first[:, ::2], pairs[:, 0]), np.append(second[:, ::2], pairs[:, 1])).any():
        fault = "an id occurs in both graphs"
    else:
        return
    raise SynsightError(f"In {folder}, {fault}; use the files of GCN-Align's release of DBP15K.")
