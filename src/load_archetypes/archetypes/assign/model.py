"""Label meters from a finished study, with no search and no refit."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from load_archetypes.archetypes.assign.atypical import Limits
from load_archetypes.archetypes.assign.calibration import learn_chance
from load_archetypes.archetypes.assign.chance import Chance
from load_archetypes.archetypes.assign.classifier import Classifier, LinearModel, Prediction
from load_archetypes.archetypes.assign.probe import probe_features, redefined
from load_archetypes.archetypes.assign.sighting import Viewpoint, hourly_in
from load_archetypes.errors import InputError
from load_archetypes.features.curves import hour_names
from load_archetypes.features.extract import CHUNK_HOURS, map_blocks
from load_archetypes.features.window import Window
from load_archetypes.recipes.scalers import Scaling, fit_scaling

if TYPE_CHECKING:
    from load_archetypes.features.table import Features
    from load_archetypes.meters.store import Readings
    from load_archetypes.recipes.recipe import Recipe
    from load_archetypes.support.workers import Workers
    from load_archetypes.validation.use import Fold

FORMAT_VERSION = 2
FILES = MODEL, STUDIED, KNOWN = "model.json", "studied.parquet", "known.parquet"
# Chance is learnt from a sample: of this many meters, or fewer where the window is long.
CHANCE_METERS, CHANCE_METER_DAYS = 2000, 400_000
# An atypical meter may well keep its label, but only for want of a better one.
MOST_ATYPICAL_CONFIDENCE = 0.5
SHAPE = hour_names(["shape"])


def _lists(record: LinearModel | Limits | Chance) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in vars(record).items()}


def _arrays(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.array(v) if isinstance(v, list) else v for name, v in stored.items()}


@dataclass(frozen=True, eq=False)
class FirstConfidence:
    """A format-1 model's confidence: the chance that its study would have given the same class."""

    line: np.ndarray
    of_studied: np.ndarray

    def of(self, prediction: Prediction) -> np.ndarray:
        chances = prediction.chances.clip(1e-4, 1 - 1e-4)
        log_odds = self.line[0] * np.log(chances / (1 - chances)) + self.line[1]
        twins = prediction.twins
        return np.where(twins < 0, 1 / (1 + np.exp(-log_odds)), self.of_studied[twins])


@dataclass(frozen=True, eq=False)
class Assigner(Viewpoint):
    """All that labelling needs of a study.

    `names` are by the cluster numbers that the classifier's classes stand for. `studied` are the
    ids of its rows, and `shapes` their daily shapes. `known` has a row for every meter that the
    study labelled, against which moves are judged: its `cluster`, `wobble` and places.
    """

    limits: Limits
    chance: Chance | FirstConfidence
    names: dict[int, str]
    studied: pd.Index
    shapes: np.ndarray
    known: pd.DataFrame

    @classmethod
    def fit(
        cls,
        features: Features,
        recipe: Recipe,
        labels: pd.Series,
        refits: Sequence[Fold],
        names: Mapping[int, str],
        seed: int,
        readings: Readings,
        workers: Workers,
    ) -> Assigner:
        """Learn `labels` (meter_id to cluster, 1..K) of some or all of the meters in `features`.

        `refits` are the recipe's on halves of those meters, in the order of their ids.
        """
        features = features.take(labels.index)
        ids, window = features.table.index, features.window
        frame = features.frame(recipe.feature_set)
        scaling = fit_scaling(frame, recipe.scaler, recipe.weights)
        points = scaling.transform(frame)
        clusters, classes = np.unique(labels.loc[ids].to_numpy(int), return_inverse=True)
        view = Viewpoint(recipe.feature_set, window, scaling, Classifier.fit(points, classes, seed))

        size = min(CHANCE_METERS, CHANCE_METER_DAYS // window.days)
        drawn = ids[np.random.default_rng(seed).permutation(len(ids))[:size]]
        job = partial(hourly_in, readings, window, drawn)
        found, kw = zip(*map_blocks(job, readings, workers), strict=True)
        rows = ids.get_indexer(np.concatenate(found))
        order = rows.argsort()  # so that the order of a file's rows changes nothing
        limits, shapes = Limits.fit(features, points, classes), features.day_shapes()
        remoteness = partial(limits.remoteness, points, shapes)
        chance = learn_chance(
            view, np.concatenate(kw)[order], rows[order], refits, remoteness, workers
        )
        return cls(
            **vars(view),
            limits=limits,
            chance=chance,
            names={int(cluster): names[cluster] for cluster in clusters},
            studied=ids,
            shapes=shapes,
            known=pd.DataFrame({"cluster": pd.Series(dtype=int)}),
        )

    @property
    def clusters(self) -> np.ndarray:
        return np.array(sorted(self.names))

    @property
    def held_out(self) -> dict[str, Any]:
        """How often labels agree: with the study's on held-out meters, and on other days."""
        chance = self.chance
        levels = (
            zip(chance.days, chance.agreements, strict=True) if isinstance(chance, Chance) else []
        )
        return {
            "meters": len(self.studied),
            "agreement": self.classifier.agreement,
            "other_days": [{"days": round(n), "agreement": float(share)} for n, share in levels],
        }

    def label(self, kw: np.ndarray, ids: pd.Index, window: Window) -> pd.DataFrame:
        """A row for each meter of kW[meters, window's days, 24], which are taken as they are.

        Beside `cluster`, `name`, `confidence`, `atypical` and the `reason` for that, it has what
        moves are judged by: `days`, `wobble`, places and the daily shape.
        """
        size = max(4 * CHUNK_HOURS // (24 * window.days), 1)
        parts = (slice(first, first + size) for first in range(0, len(ids), size))
        return pd.concat(self._label_some(kw[part], ids[part], window) for part in parts)

    def _label_some(self, kw: np.ndarray, ids: pd.Index, window: Window) -> pd.DataFrame:
        seen, chance = self.sight(kw, ids, window), self.chance
        remote = self.limits.remoteness(self.classifier.points, self.shapes, seen)
        if isinstance(chance, Chance):
            confidence, places = chance.confidence(seen), chance.places(self, seen)
            remote /= chance.at(seen.days, chance.slacks)
        else:
            confidence, places = chance.of(seen.prediction), np.empty((len(ids), 0))
        reasons = self.limits.reasons(seen.features, seen.classes, remote)
        most = np.where(reasons == "", 1, MOST_ATYPICAL_CONFIDENCE)
        cluster = pd.Series(self.clusters[seen.classes], ids, dtype="Int64")
        portrait = seen.features.table
        columns = {
            "cluster": cluster,
            "name": cluster.map(self.names).astype(str),
            "confidence": np.minimum(confidence.round(3), most),
            "atypical": pd.array(reasons != "", dtype="boolean"),
            "reason": reasons,
            "steady": (portrait["swing"] == 0) & (portrait["mean_absolute_kw"] > 0),
            "days": seen.days,
            "wobble": seen.wobbles,
            **{f"place_{at}": place for at, place in enumerate(places.T)},
            **dict(zip(SHAPE, seen.features.day_shapes().T.astype(np.float32), strict=True)),
        }
        return pd.DataFrame(columns)

    def save(self, folder: Path | str) -> None:
        """Write JSON and Parquet only, so that later versions can read it."""
        folder, classifier = Path(folder), self.classifier
        assert isinstance(self.chance, Chance), "a format-1 model is only ever read"
        folder.mkdir(parents=True, exist_ok=True)
        studied = {
            "class": classifier.classes,
            "scaled_features": list(classifier.points),
            "day_shape": list(self.shapes),
        }
        pd.DataFrame(studied, self.studied).to_parquet(folder / STUDIED)
        self.known.rename_axis("meter_id").to_parquet(folder / KNOWN)
        model = {
            "format_version": FORMAT_VERSION,
            "feature_set": self.feature_set,
            "window": self.window.to_dict(),
            "names": self.names,
            "held_out": self.held_out,
            "scaling": self.scaling.to_dict(),
            "probe": probe_features(self.window, self.scaling.columns),
            "linear": _lists(classifier.linear),
            "linear_share": classifier.linear_share,
            "chance": _lists(self.chance),
            "limits": _lists(self.limits),
        }
        (folder / MODEL).write_text(json.dumps(model), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path | str) -> Assigner:
        folder = Path(folder)
        try:
            model = json.loads((folder / MODEL).read_text(encoding="utf-8"))
            studied, known = pd.read_parquet(folder / STUDIED), pd.read_parquet(folder / KNOWN)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{folder} holds no whole model to assign from ({error}). "
                "Give the folder of a finished study, or run the study again."
            ) from error
        if model["format_version"] not in (1, FORMAT_VERSION):
            raise InputError(
                f"{folder} holds a model in format {model['format_version']}, and this version "
                f"reads formats up to {FORMAT_VERSION}. Upgrade load-archetypes."
            )
        window, scaling = Window(**model["window"]), Scaling.from_dict(model["scaling"])
        if changed := redefined(window, scaling.columns, model["probe"]):
            raise InputError(
                f"This version computes the feature {changed[0]} differently from the one that "
                "made the study, so its labels would be wrong. Run the study again."
            )
        classifier = Classifier(
            np.stack(studied["scaled_features"].tolist()),
            studied["class"].to_numpy(),
            LinearModel(**_arrays(model["linear"])),
            model["linear_share"],
            model["held_out"]["agreement"],
        )
        return cls(
            model["feature_set"],
            window,
            scaling,
            classifier,
            Limits(**_arrays(model["limits"])),
            Chance(**_arrays(model["chance"]))
            if "chance" in model
            else FirstConfidence(np.array(model["calibration"]), studied["confidence"].to_numpy()),
            {int(cluster): name for cluster, name in model["names"].items()},
            studied.index,
            np.stack(studied["day_shape"].tolist()),
            known,
        )
