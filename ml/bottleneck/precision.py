"""Large arrays are saved in half precision."""

import numpy as np


def halve(values: np.ndarray) -> np.ndarray:
    """Round now, so that a loaded model gives the very same scores as the one that was trained."""
    return values.astype(np.float16).astype(np.float32)
