"""From the evidence about one clustering to a verdict."""

import math


def smallest_real_cluster(rows: int) -> int:
    """A cluster under 5 rows or 0.5% of them, whichever is more, is an artefact."""
    return max(5, math.ceil(rows / 200))
