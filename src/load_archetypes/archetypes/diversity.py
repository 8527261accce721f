"""After-diversity peak: the peak of a group's summed load, divided by its number of meters."""

import numpy as np
import pandas as pd

LARGEST_GROUP = 200
DRAWS = 200


def after_diversity_peaks(kw: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Draw groups of each size from `kw` (meters by intervals) and summarise their peaks.

    Gives `group_size`, `mean_kw` and `p90_kw`, both per meter. No meter is drawn twice into one
    group, since it would peak together with itself; so sizes stop at the number of meters.
    """
    sizes = np.arange(1, min(LARGEST_GROUP, len(kw)) + 1)
    draws = min(DRAWS, 10 * len(kw))
    # Groups start from meters spread evenly over the range of peaks, which steadies small sizes.
    by_peak = np.argsort(kw.max(axis=1), kind="stable")
    leaders = by_peak[((np.arange(draws) + 0.5) * len(kw) / draws).astype(int)]
    peaks = np.empty((draws, len(sizes)))
    for draw, leader in enumerate(leaders):
        others = rng.permutation(len(kw))
        total = np.zeros(kw.shape[1], dtype=kw.dtype)
        for column, meter in enumerate([leader, *others[others != leader][: len(sizes) - 1]]):
            total += kw[meter]
            peaks[draw, column] = total.max()
    peaks /= sizes
    return pd.DataFrame(
        {
            "group_size": sizes,
            "mean_kw": peaks.mean(axis=0),
            "p90_kw": np.quantile(peaks, 0.9, axis=0),
        }
    )
