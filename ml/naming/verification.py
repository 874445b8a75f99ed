"""Decide which of a family of tests count as verified. Networks and concept bottleneck models share this."""

import numpy as np
from scipy import stats

VERIFIED, UNTESTED, REFUTED = "verified", "untested", "refuted"
MIXED = "mixed"  # of a term that is real, but that under half of the feature's top images show
EXCLUDED = "excluded"  # of a NOT term
FALSE_DISCOVERY_RATE = 0.05


def verify(p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Benjamini-Hochberg adjusted p-values of one family of tests, and the status of each test.

    `p` may have any shape. NaN marks a test that could not be made, which is no part of the family.
    """
    adjusted, tested = np.array(p, np.float64), ~np.isnan(p)
    adjusted[tested] = stats.false_discovery_control(adjusted[tested])
    return adjusted, statuses(adjusted)


def statuses(adjusted: np.ndarray) -> np.ndarray:
    """The status of each adjusted p-value. `refuted` means that the test was made and not passed."""
    return np.select([np.isnan(adjusted), adjusted <= FALSE_DISCOVERY_RATE], [UNTESTED, VERIFIED], REFUTED)
