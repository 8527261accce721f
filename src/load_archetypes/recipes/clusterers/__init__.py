"""The registry of clusterers. Each one's code is imported only when it is first used."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np

from load_archetypes.recipes.settings import Component, Setting, Value
from load_archetypes.support.workers import one_thread


@dataclass(frozen=True, kw_only=True)
class Clusterer(Component):
    """`function` names, as "module:name", a function (points, k, seed, **settings) -> labels.

    `by_centroid` says whether the nearest centroid is a fair way to label further rows, and
    `takes_k(settings)` whether K is given (otherwise `k` is None and the clusterer finds it).
    `carried_by` names the labeller that follows its boundaries, if one does. `guided_by` are the
    further arguments that it takes: the `least` size of a cluster, or the `outcomes` to explain.
    One that is not `searched` serves only as a simple rule.
    """

    function: str
    by_centroid: bool = True
    takes_k: Callable[[Mapping[str, Value]], bool] = lambda settings: True
    carried_by: Literal["centroid", "head_start", "discriminant", "nearest"] | None = None
    guided_by: tuple[str, ...] = ()
    searched: bool = True

    def fit(self, points: np.ndarray, k: int | None, seed: int, **settings: Any) -> np.ndarray:
        function = resolve_name(self.function)  # first, so that its libraries are held too
        with one_thread():
            return function(points, k, seed, **settings)


CLUSTERERS: dict[str, Clusterer] = {
    "kmeans": Clusterer(
        label="k-means", function=f"{__name__}.kmeans:kmeans", carried_by="centroid", for_use=False
    ),
    "gmm": Clusterer(
        label="Gaussian mixture",
        function=f"{__name__}.mixture:gaussian_mixture",
    ),
    "agglomerative": Clusterer(
        label="Ward", function=f"{__name__}.ward:ward", for_use=False, cost=2
    ),
    "dbscan": Clusterer(
        label="DBSCAN",
        function=f"{__name__}.dbscan:dbscan",
        settings=(
            Setting("radius", (0.5, 0.7, 1.0, 1.4, 2.0), 1.0, limits=(0.01, 100)),
            Setting("min_samples", (5, 10, 20), 5, limits=(2, 200)),
        ),
        in_chapter=False,
        by_centroid=False,
        takes_k=lambda settings: False,
        for_use=False,
        cost=2,
    ),
    "spectral": Clusterer(
        label="spectral",
        function=f"{__name__}.spectral:spectral",
        settings=(
            Setting("k_rule", ("given", "eigengap"), "given"),
            Setting("n_neighbors", (10, 15, 30), 10, limits=(2, 200)),
        ),
        in_chapter=False,
        by_centroid=False,
        takes_k=lambda settings: settings.get("k_rule") != "eigengap",
        for_use=False,
        cost=8,
    ),
    "robust_kmeans": Clusterer(
        label="robust k-means",
        function=f"{__name__}.robust:robust_kmeans",
        settings=(
            Setting("trim", (0.0, 0.01), 0.0, limits=(0, 0.25)),
            Setting("softness", (0.0, 0.4), 0.4, limits=(0, 2)),
        ),
        in_chapter=False,
        carried_by="head_start",
        guided_by=("least",),
    ),
    "tied_gmm": Clusterer(
        label="tied Gaussian mixture",
        function=f"{__name__}.tied_mixture:tied_mixture",
        in_chapter=False,
        carried_by="discriminant",
    ),
    "bands": Clusterer(
        label="bands",
        function=f"{__name__}.bands:bands",
        settings=(Setting("along", ("line", "circle"), "line"),),
        in_chapter=False,
        by_centroid=False,
        carried_by="nearest",
        guided_by=("least", "outcomes"),
        searched=False,
    ),
}
