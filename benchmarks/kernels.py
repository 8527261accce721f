"""Each of our own numerical routines against the libraries that could replace it.

    python -m benchmarks.kernels [--rows 1284] [--bootstrap] [--radius 1]

CPU milliseconds a fit on one thread, compilation aside, on simulated overlapping groups.
Most of a study's fits are of bootstraps, which `--bootstrap` draws. fastcluster is timed too
if it is installed.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
import openTSNE
import pandas as pd
from scipy.cluster import hierarchy
from sklearn import cluster, datasets, manifold, mixture, neighbors, preprocessing

from benchmarks import baseline
from benchmarks.embeddings import silence_libraries
from load_archetypes.recipes.clusterers.dbscan import dbscan, k_distance_elbow
from load_archetypes.recipes.clusterers.kmeans import kmeans
from load_archetypes.recipes.clusterers.mixture import MAX_COLUMNS, gaussian_mixture
from load_archetypes.recipes.clusterers.spectral import spectral
from load_archetypes.recipes.clusterers.ward import ward
from load_archetypes.recipes.fit import embed
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.recipes.reducers import REDUCERS
from load_archetypes.recipes.reducers.tsne import tsne
from load_archetypes.recipes.scalers import QUANTILES, fit_scaling
from load_archetypes.support.workers import one_thread

K = 6


def milliseconds(call: Callable[[], object]) -> float:
    """The quickest of three calls, or of one if that takes seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def contests(x: np.ndarray, radius: float) -> dict[str, dict[str, Callable[[], object]]]:
    """For each routine, ours and its rivals doing the same work."""
    frame = pd.DataFrame(x)

    def stock_dbscan() -> object:
        distances = neighbors.NearestNeighbors(n_neighbors=5).fit(x).kneighbors(x)[0][:, -1]
        return cluster.DBSCAN(radius * k_distance_elbow(distances)).fit(x)

    def stock_mixture() -> object:
        start = cluster.KMeans(K, n_init=10, random_state=0).fit(x).cluster_centers_
        return mixture.GaussianMixture(K, means_init=start, init_params="random_from_data").fit(x)

    stock_spectral = cluster.SpectralClustering(K, affinity="nearest_neighbors", random_state=0)
    table = {
        "k-means": {
            "ours": lambda: kmeans(x, K, 0),
            "scikit-learn": lambda: cluster.KMeans(K, n_init=10, random_state=0).fit(x),
        },
        "Ward": {"ours": lambda: ward(x, K, 0), "SciPy": lambda: hierarchy.ward(x)},
        "DBSCAN": {
            "ours": lambda: dbscan(x, None, 0, radius=radius, min_samples=5),
            "scikit-learn": stock_dbscan,
        },
        "spectral": {
            "ours": lambda: spectral(x, K, 0, k_rule="given", n_neighbors=10),
            "scikit-learn": lambda: stock_spectral.fit(x),
        },
        "power": {
            "ours": lambda: fit_scaling(frame, "power").transform(frame),
            "scikit-learn": lambda: preprocessing.power_transform(x),
        },
        "quantile": {
            "ours": lambda: fit_scaling(frame, "quantile").transform(frame),
            "scikit-learn": lambda: preprocessing.quantile_transform(x, n_quantiles=QUANTILES),
        },
    }
    if find_spec("fastcluster"):
        import fastcluster

        table["Ward"]["fastcluster"] = lambda: fastcluster.linkage(x, "ward")
        table["Ward"]["fastcluster, vector"] = lambda: fastcluster.linkage_vector(x, "ward")
    if x.shape[1] <= MAX_COLUMNS:
        table["mixture"] = {
            "ours": lambda: gaussian_mixture(x, K, 0),
            "scikit-learn": stock_mixture,
        }
    if x.shape[1] == 24:  # its time hardly depends on the width
        table["t-SNE"] = {
            "ours": lambda: tsne(x, 0, perplexity=30),
            "scikit-learn": lambda: manifold.TSNE(random_state=0).fit(x),
            "openTSNE": lambda: openTSNE.TSNE(random_state=0).fit(x),
        }
        libraries = {"kernel_pca": "scikit-learn", "umap": "umap-learn", "pacmap": "pacmap"}
        for reducer, library in libraries.items():
            recipe = Recipe("any", "standard", reducer, "kmeans", K)
            baseline.embed(frame[:100], recipe, 0)  # to compile it
            table[REDUCERS[reducer].label] = {
                "ours": partial(embed, frame, recipe, 0),
                library: partial(baseline.embed, frame, recipe, 0),
            }
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1284)
    parser.add_argument("--bootstrap", action="store_true")
    parser.add_argument("--radius", type=float, default=1, help="DBSCAN's")
    arguments = parser.parse_args()
    rows = arguments.rows
    silence_libraries()
    print(f"{'routine':10}{'columns':>8}{'ours, ms':>10}{'library, ms':>13}{'ratio':>7}  quickest")
    for columns in (2, 24, 264):
        x = datasets.make_blobs(rows, columns, centers=4, cluster_std=6, random_state=0)[0]
        if arguments.bootstrap:
            x = np.random.default_rng(0).choice(x, rows)
        for name, rivals in contests(x, arguments.radius).items():
            with one_thread():
                times = {rival: milliseconds(call) for rival, call in rivals.items()}
            ours = times.pop("ours")
            best, rival = min((spent, rival) for rival, spent in times.items())
            print(f"{name:10}{columns:8}{ours:10.1f}{best:13.1f}{best / ours:7.1f}  {rival}")


if __name__ == "__main__":
    main()
