"""Share a logit out among the regions of an image. Needs nothing but numpy."""

import numpy as np

from .heads import top_two

SIDE = 56  # cells along each side of a heat map
LEAST_SEEN = 0.005  # A region with a smaller share of the network's input stays unnamed.
# The rest were chosen on validation images, by agreement with the logit's fall under masking.
CHECKED = 3  # the strongest regions of an exact split, which are masked too
_WORTH_CHECKING = 0.3  # of the strongest one's part. Masking a weaker region seldom changes the order.
_TRUST = 0.75  # the weight of their falls, beside the exact split
_REACH = 0.6  # in cells of the network's map: how far one of them spreads its evidence
_SMOOTHING = 0.5  # in the same cells, of the map that guides the spreading
_SHARPNESS = 2  # the power of the guide
_BY_REGION = 0.5  # the part of the guide that is each region's mean
_BY_AREA = 0.1  # of the logit: the weight of area, beside the falls, in sharing out what the falls leave


def compared(logits: np.ndarray, truth: int | None) -> list[int]:
    """The answer and its rival: the true label where the answer is wrong, and else the runner-up."""
    answer, second = top_two(logits[None])[0].tolist()
    return [answer, second if truth in (None, answer) else truth]


def cropped(grid: np.ndarray, box: tuple[float, ...], shape: tuple[int, int]) -> np.ndarray:
    """[*shape]: the region numbers in the `box` of an image whose regions are `grid`. Padding is -1."""
    rows, columns = (
        np.floor((start + (end - start) * (np.arange(count) + 0.5) / count) * side).clip(-1, side).astype(int)
        for start, end, count, side in zip(box[1::-1], box[:1:-1], shape, grid.shape, strict=True)
    )
    return np.pad(grid, 1, constant_values=-1)[np.ix_(rows + 1, columns + 1)]


def totals(values: np.ndarray, grid: np.ndarray, count: int) -> np.ndarray:
    """[count + 1]: the sum of `values` in each region, and last in the unnamed cells."""
    return np.bincount(grid.ravel().astype(int) % (count + 1), values.ravel(), count + 1)


def spread(cells: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """A class activation map [h, w] on the finer `grid`, with the same sum.

    A cell on a border sees both sides, and its evidence mostly comes from the side with more. So each cell
    spreads its value over the places near it, in proportion to a guide: the smoothed map itself.
    Evidence for and against are spread apart, so that opposite logits get opposite maps.
    """
    return _spread(cells.clip(0), grid) - _spread(-cells.clip(max=0), grid)


def _spread(cells: np.ndarray, grid: np.ndarray) -> np.ndarray:
    down, across = (_kernel(*sizes, _SMOOTHING) for sizes in zip(cells.shape, grid.shape, strict=True))
    guide = (down / down.sum(0)).T @ cells @ (across / across.sum(0))
    count = int(grid.max()) + 1
    means = totals(guide, grid, count) / totals(np.ones(grid.shape), grid, count).clip(1)
    guide = (1 - _BY_REGION) * guide + _BY_REGION * means[grid]
    guide = ((guide - guide.min()) / (np.ptp(guide) or 1) + 0.02) ** _SHARPNESS
    down, across = (_kernel(*sizes, _REACH) for sizes in zip(cells.shape, grid.shape, strict=True))
    return guide * (down.T @ (cells / (down @ guide @ across.T)) @ across)


def worth_checking(parts: np.ndarray, most: int) -> np.ndarray:
    """The places of the regions to mask, the strongest first."""
    sizes = np.abs(parts)
    strongest = np.argsort(-sizes, kind="stable")[: most if len(parts) > 1 else 0]
    return strongest[sizes[strongest] >= _WORTH_CHECKING * sizes.max(initial=0)]


def corrected(parts: np.ndarray, checked: np.ndarray, falls: np.ndarray) -> np.ndarray:
    """[regions]: `parts` with the same sum, moved towards the `falls` of those at the places `checked`.

    A late cell sees much of the image, so only masking shows which region caused its evidence.
    """
    measured = parts.copy()
    measured[checked] = falls
    return (1 - _TRUST) * parts + _TRUST * _adding_up(measured, np.abs(parts) ** 0.25 + 1e-9, parts.sum())


def share_out(falls: np.ndarray, areas: np.ndarray, total: float) -> np.ndarray:
    """[regions]: each region's fall under masking, with a part of what the falls lack of `total`.

    Regions stand in for each other, or work together, so their falls do not add up. The difference goes
    more to those that matter, and by area where no single one does.
    """
    weights = (falls * np.sign(total)).clip(0) + (_BY_AREA * abs(total) + 1e-9) * areas
    return _adding_up(falls, np.sqrt(weights), total)


def _adding_up(values: np.ndarray, weights: np.ndarray, total: float) -> np.ndarray:
    return values + (total - values.sum()) * weights / weights.sum()


def _kernel(coarse: int, fine: int, width: float) -> np.ndarray:
    """[coarse, fine]: a Gaussian of the distance between the cells of two grids over one line."""
    step = coarse / fine
    distances = (np.arange(fine) + 0.5) * step - (np.arange(coarse)[:, None] + 0.5)
    return np.exp(-0.5 * np.square(distances / (width * max(1, step))))
