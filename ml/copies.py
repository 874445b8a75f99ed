"""Find re-saved and resized copies among image fingerprints (see `extract.fingerprints`).

Locality-sensitive hashing proposes pairs. A pair is confirmed where its thumbnails differ by no more than
the two files' compression and resizing can explain. The limits were chosen on MiniPlaces, COCO and the
training splits of EuroSAT and Waterbirds; `benchmarks/copies.py` measures them on other images.
"""

import numpy as np

from ..threads import groups

_TABLES = 16  # hash tables, each with a key of 64 random projections
_WINDOW = 3  # how many of its neighbours, in the order of a table's keys, an image is compared with
_LEAST_COSINE = 0.8  # between the edges of two thumbnails; flat images have none, so they match nothing
_ROUNDING = 0.6  # grey levels by which any re-encoding may move a thumbnail's pixel
_COMPRESSION = 0.4  # further grey levels for each quantisation step, over a thumbnail pixel's width
_RESAMPLING = 1.0  # the same for each grey level of contrast between neighbouring pixels
_PEAK = 4.0  # how many times the tolerance one pixel may differ by
_COLOUR = 6.0  # levels by which chroma may differ beyond the tolerance


def copy_groups(fingerprints: np.ndarray) -> np.ndarray:
    """[images]: for each fingerprint, the position of the first one that shows the same image."""
    usable = np.flatnonzero(fingerprints["size"].all(axis=1))
    pairs = usable[_candidates(fingerprints["luma"][usable])] if len(usable) > 1 else []
    confirmed = [part[are_copies(*fingerprints[part.T])] for part in groups(pairs, 8192)]
    if not any(map(len, confirmed)):
        return np.arange(len(fingerprints))
    from scipy import sparse  # slow to import, and most data sets have no copies

    starts, ends = np.concatenate(confirmed).T
    graph = sparse.coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(fingerprints),) * 2)
    components = sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]


def have_copies(fingerprints: np.ndarray, among: np.ndarray) -> np.ndarray:
    """[images] bool: whether each of `fingerprints` has a copy in `among`."""
    return copy_groups(np.concatenate([among, fingerprints]))[len(among) :] < len(among)


def are_copies(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[pairs] bool, for two arrays of fingerprints."""
    edges, other_edges = _edges(first["luma"]), _edges(second["luma"])
    contrast = np.sqrt(np.minimum((edges**2).mean(axis=1), (other_edges**2).mean(axis=1)))
    widths = [(each["size"].min(axis=1) / each["luma"].shape[1]).clip(1) for each in (first, second)]
    resized = (first["size"] != second["size"]).any(axis=1)
    lossy = (first["step"] > 0) | (second["step"] > 0)
    tolerance = (
        _ROUNDING * (resized | lossy)
        + _COMPRESSION * np.hypot(first["step"] / widths[0], second["step"] / widths[1])
        + _RESAMPLING * resized * contrast / np.minimum(*widths)
    )
    difference = first["luma"].astype(np.float32) - second["luma"]
    colour = np.abs(first["chroma"].astype(np.float32) - second["chroma"]).max(axis=(1, 2, 3))
    return (
        (np.sqrt((difference**2).mean(axis=(1, 2))) <= tolerance)
        & (np.abs(difference).max(axis=(1, 2)) <= _PEAK * tolerance)
        & (colour <= tolerance + _COLOUR * (tolerance > 0))
        & ((_unit(edges) * _unit(other_edges)).sum(axis=1) >= _LEAST_COSINE)
    )


def _candidates(luma: np.ndarray) -> np.ndarray:
    """[pairs, 2]: thumbnails whose coarse edges are alike. The time grows as n log n."""
    count, side = len(luma), luma.shape[1] // 2
    coarse = _unit(_edges(luma.reshape(count, side, 2, side, 2).mean(axis=(2, 4), dtype=np.float32)))
    centred = coarse - coarse.mean(axis=0)  # so that images of one layout, such as forms, get other keys
    random, found = np.random.default_rng(0), []
    for _ in range(_TABLES):
        signs = centred @ random.standard_normal((coarse.shape[1], 64), np.float32) > 0
        order = np.argsort(np.packbits(signs, axis=1).view(">u8").ravel(), kind="stable")
        ordered = coarse[order]
        for gap in range(1, _WINDOW + 1):
            near = np.flatnonzero(np.einsum("ij,ij->i", ordered[:-gap], ordered[gap:]) >= _LEAST_COSINE)
            one, other = order[near], order[near + gap]
            found.append(np.minimum(one, other) * count + np.maximum(one, other))
    return np.stack(np.divmod(np.unique(np.concatenate(found)), count), axis=1)


def _edges(luma: np.ndarray) -> np.ndarray:
    """[images, edges]: the differences between neighbouring pixels, less those of an even gradient."""
    steps = [np.diff(luma.astype(np.float32), axis=axis).reshape(len(luma), -1) for axis in (1, 2)]
    return np.hstack([each - each.mean(axis=1, keepdims=True) for each in steps])


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
