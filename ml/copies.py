"""Find re-saved and resized copies among image fingerprints.

Locality-sensitive hashing proposes pairs. A pair is confirmed where its thumbnails differ by no more than
the two files' compression and resizing can explain. The limits were chosen on MiniPlaces, COCO,
ADE20K, drawn pages, and the training splits of EuroSAT and Waterbirds. `benchmarks/copies.py` measures them.
"""

from dataclasses import dataclass, field

import numpy as np

from ..core.threads import cores, groups, in_threads
from .vectors import unit

SIDE, COLOUR_SIDE = 16, 4
FINGERPRINT = np.dtype(
    [
        ("luma", "u1", (SIDE, SIDE)),
        ("detail", "i1", (SIDE, SIDE)),  # a sample of the finer structure within each pixel of `luma`
        ("chroma", "u1", (2, COLOUR_SIDE, COLOUR_SIDE)),
        ("size", "<u4", 2),  # width and height of the upright image; 0 where the file could not be read
        ("step", "u1"),  # the encoder's quantisation step at low frequencies; 0 for a lossless file
    ]
)
# WebP, AVIF and HEIC files do not state their quality, so each is taken for a JPEG of about quality 30.
UNKNOWN_STEP = 24

_TABLES = 16  # hash tables, each with a key of 64 random projections
_WINDOW = 3  # how many of its neighbours, in the order of a table's keys, an image is compared with
_LEAST_COSINE = 0.8  # between the edges of two thumbnails
_LEAST_CONTRAST = 1.0  # grey levels between neighbouring pixels; flatter images look alike once compressed
_ROUNDING = 0.6  # grey levels by which any re-encoding may move a thumbnail's pixel
_COMPRESSION = 0.4  # further grey levels for each quantisation step, over a thumbnail pixel's width
_SAME_ENCODER = 0.25  # the share of that which saving a JPEG again with the same settings adds
_MOST_AVERAGED = 12  # pixels; a flat area is rounded as a whole, so averaging more of it removes no error
_RESAMPLING = 1.0  # the same for each grey level of contrast between neighbouring pixels
_PEAK = 4.5  # how many times the tolerance one pixel may differ by
_DETAIL_PEAK = 12.0  # the same for `detail`, which tells pages of one layout apart
_DETAIL_WIDTH = 10  # pixels; a narrower thumbnail pixel has lost its detail to compression or resizing
_COLOUR = 6.0  # levels by which chroma may differ beyond the tolerance


@dataclass(frozen=True)
class SeenImages:
    """A list of images, such as those that a model was trained on, that recognises their copies too."""

    digests: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))  # 8 bytes of each SHA-256
    fingerprints: np.ndarray = field(default_factory=lambda: np.zeros(0, FINGERPRINT))  # of some or all

    def __or__(self, other: "SeenImages") -> "SeenImages":
        """Both lists, sorted, with no entry twice."""
        records = sorted({each.tobytes() for each in (*self.fingerprints, *other.fingerprints)})
        return SeenImages(
            np.union1d(self.digests, other.digests), np.frombuffer(b"".join(records), FINGERPRINT)
        )

    def contains(self, digests: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        """[images] bool: whether each image is listed, or is a copy of a listed one."""
        count = len(self.fingerprints)
        firsts = copy_groups(np.concatenate([self.fingerprints, fingerprints]))[count:]
        return (firsts < count) | np.isin(firsts, firsts[np.isin(digests, self.digests)])


def copy_groups(fingerprints: np.ndarray) -> np.ndarray:
    """[images]: for each fingerprint, the position of the first one that shows the same image."""
    usable = np.flatnonzero(fingerprints["size"].all(axis=1))
    pairs = usable[_candidates(fingerprints["luma"][usable])] if len(usable) > 1 else np.zeros((0, 2), int)
    # Frames of a video, or pages of one layout, have dozens of candidates each.
    confirmed = list(
        in_threads(lambda part: part[are_copies(*fingerprints[part.T])], groups(pairs, 512), cores())
    )
    if not any(map(len, confirmed)):
        return np.arange(len(fingerprints))
    from scipy import sparse  # slow to import, and most data sets have no copies

    starts, ends = np.concatenate(confirmed).T
    graph = sparse.coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(fingerprints),) * 2)
    components = sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]


def coarsened(fingerprints: np.ndarray, levels: int) -> np.ndarray:
    """Without detail and rounded to `levels`, to compress well. A larger `step` allows for the rounding."""
    coarse = fingerprints.copy()
    for plane in ("luma", "chroma"):
        coarse[plane] = coarse[plane] // levels * levels + levels // 2
    coarse["detail"] = 0
    error = levels / 12**0.5
    coarse["step"] = (coarse["step"] + error * _width(coarse).clip(max=_MOST_AVERAGED) / _COMPRESSION).clip(
        max=255
    )
    return coarse


def are_copies(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[pairs] bool, for two arrays of fingerprints."""
    edges, other_edges = _edges(first["luma"]), _edges(second["luma"])
    contrast = np.sqrt(np.minimum((edges**2).mean(axis=1), (other_edges**2).mean(axis=1)))
    width = np.minimum(_width(first), _width(second))
    resized = (first["size"] != second["size"]).any(axis=1)
    lossy = (first["step"] > 0) | (second["step"] > 0)
    same_encoder = ~resized & (first["step"] == second["step"]) & (first["step"] < UNKNOWN_STEP)
    compression = _COMPRESSION * np.where(same_encoder, _SAME_ENCODER, 1)

    def allowance(most_averaged: float) -> np.ndarray:
        noises = (each["step"] / _width(each).clip(max=most_averaged) for each in (first, second))
        resampling = _RESAMPLING * resized * contrast / width
        return _ROUNDING * (resized | lossy) + compression * np.hypot(*noises) + resampling

    tolerance = allowance(_MOST_AVERAGED)
    detail = np.abs(first["detail"].astype(np.float32) - second["detail"]).max(axis=(1, 2))
    detailed = (width >= _DETAIL_WIDTH) & first["detail"].any(axis=(1, 2)) & second["detail"].any(axis=(1, 2))
    difference = first["luma"].astype(np.float32) - second["luma"]
    colour = np.abs(first["chroma"].astype(np.float32) - second["chroma"]).max(axis=(1, 2, 3))
    return (
        # Where detail can be compared too, the coarse test has no need to be strict.
        (np.sqrt((difference**2).mean(axis=(1, 2))) <= tolerance * np.where(detailed, 2, 1))
        & (np.abs(difference).max(axis=(1, 2)) <= _PEAK * tolerance)
        & ((contrast >= _LEAST_CONTRAST) | (tolerance == 0))
        & (~detailed | (detail <= _DETAIL_PEAK * allowance(np.inf)))
        & (colour <= tolerance + _COLOUR * (tolerance > 0))
        & ((unit(edges) * unit(other_edges)).sum(axis=1) >= _LEAST_COSINE)
    )


def _candidates(luma: np.ndarray) -> np.ndarray:
    """[pairs, 2]: thumbnails whose coarse edges are alike. The time grows as n log n."""
    count, side = len(luma), SIDE // 2
    coarse = unit(_edges(luma.reshape(count, side, 2, side, 2).mean(axis=(2, 4), dtype=np.float32)))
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


def _width(fingerprints: np.ndarray) -> np.ndarray:
    """How many pixels of each image's short side make one pixel of its thumbnail."""
    return (fingerprints["size"].min(axis=1) / SIDE).clip(1)


def _edges(luma: np.ndarray) -> np.ndarray:
    """[images, edges]: the differences between neighbouring pixels, less those of an even gradient."""
    steps = [np.diff(luma.astype(np.float32), axis=axis).reshape(len(luma), -1) for axis in (1, 2)]
    return np.hstack([each - each.mean(axis=1, keepdims=True) for each in steps])
