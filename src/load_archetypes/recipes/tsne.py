"""t-SNE."""

import numpy as np
from sklearn.manifold import TSNE


def tsne(points: np.ndarray, seed: int, *, perplexity: int) -> np.ndarray:
    usable = min(perplexity, (len(points) - 1) / 3)
    return TSNE(perplexity=usable, random_state=seed).fit_transform(points)
