"""Studied meters that stand in for customers without readings."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from load_archetypes.planning.feeders.period import VARIANTS
from load_archetypes.planning.model.loads import Loads

HOURS_A_YEAR = 8760
LEAST_ALIKE = 8
"""An attribute narrows the choice only while so many donors are left."""
NEAREST_SHARE = 0.2
BANDS = 4


@dataclass(frozen=True, eq=False)
class Donors:
    """Models in order of `annual_kwh`, with their attributes, the most telling first."""

    loads: Loads
    annual_kwh: np.ndarray
    attributes: pd.DataFrame
    _alike: dict[tuple, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, loads: Loads, annual_kwh: np.ndarray, attributes: pd.DataFrame) -> "Donors":
        order = np.argsort(annual_kwh, kind="stable")
        loads, attributes = loads.take(order), attributes.iloc[order].reset_index(drop=True)
        donors = cls(loads, annual_kwh[order], attributes)
        shapes = pd.DataFrame(loads["mean"][:, :, 0] / loads["size"][:, None].clip(1e-6))
        shapes["size"] = np.log(loads["size"].clip(1e-3)) * np.sqrt(loads.slots) / 2
        telling = {name: _explained(shapes, kinds) for name, kinds in donors._kinds.items()}
        kept = sorted((name for name in telling if telling[name] > 0), key=lambda n: -telling[n])
        return cls(loads, donors.annual_kwh, attributes[kept])

    @property
    def clusters(self) -> pd.Series:
        """As text; all missing if the cluster is not among the telling attributes."""
        return self.attributes.reindex(columns=["cluster"])["cluster"]

    @cached_property
    def _kinds(self) -> pd.DataFrame:
        return self.kinds(self.attributes)

    def kinds(self, attributes: pd.DataFrame) -> pd.DataFrame:
        """Attributes as the numbers of the donors' categories or bands; -1 where there is none."""
        kinds = pd.DataFrame(-1, attributes.index, self.attributes.columns)
        for name in kinds.columns.intersection(attributes.columns):
            own, given = self.attributes[name].dropna(), attributes[name]
            if pd.api.types.is_float_dtype(own) and len(own):
                edges = np.quantile(own, np.arange(1, BANDS) / BANDS)
                kinds[name] = np.where(
                    given.isna(), -1, np.searchsorted(edges, given.astype(float))
                )
            else:
                categories = pd.Index(own.astype("str").str.casefold().unique())
                kinds[name] = categories.get_indexer(given.astype("str").str.casefold())
        return kinds

    def alike(self, kinds: tuple[int, ...]) -> np.ndarray:
        if kinds not in self._alike:
            rows = np.arange(len(self.loads))
            for own, kind in zip(self._kinds.to_numpy().T, kinds, strict=True):
                if kind >= 0 and (own[rows] == kind).sum() >= LEAST_ALIKE:
                    rows = rows[own[rows] == kind]
            self._alike[kinds] = rows
        return self._alike[kinds]

    def draw(
        self, annual_kwh: np.ndarray, kinds: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each variant and customer: a donor, and the factor that brings it to their kWh.

        Where the kWh is NaN, any donor with like attributes may stand in, at its own size.
        """
        count = len(annual_kwh)
        # Each customer's variants are spread evenly over the donors that are open to them.
        turns = rng.permuted(np.tile(np.arange(VARIANTS), (count, 1)), axis=1).T
        chance = (turns + rng.random(turns.shape)) / VARIANTS
        rows = np.empty(turns.shape, int)
        keys = list(map(tuple, kinds.tolist()))
        for key in dict.fromkeys(keys):
            who, alike = np.array([own == key for own in keys]), self.alike(key)
            width = min(max(round(NEAREST_SHARE * len(alike)), LEAST_ALIKE), len(alike))
            middle = np.searchsorted(self.annual_kwh[alike], annual_kwh[who])
            first = (middle - width // 2).clip(0, len(alike) - width)
            near, anyone = first + chance[:, who] * width, chance[:, who] * len(alike)
            rows[:, who] = alike[np.where(np.isnan(annual_kwh[who]), anyone, near).astype(int)]
        own = self.annual_kwh[rows]
        # A net exporter's kWh says little of its size, and so does a nearly empty home's.
        size = self.loads["size"][rows] * HOURS_A_YEAR
        scalable = (own > 0.3 * size) & (annual_kwh > 0)
        by_size = np.fmax(annual_kwh / size.clip(1e-3), 1)
        return rows, np.where(scalable, annual_kwh / own.clip(1e-3), by_size)


def _explained(shapes: pd.DataFrame, kinds: pd.Series) -> float:
    """The share of the shapes' variance that the kinds explain, less what chance would."""
    shapes, kinds = shapes[kinds >= 0], kinds[kinds >= 0]
    if kinds.value_counts().max() < LEAST_ALIKE or not 1 < kinds.nunique() < len(kinds):
        return 0.0
    within = ((shapes - shapes.groupby(kinds).transform("mean")) ** 2).to_numpy().sum()
    return 1 - within / (len(kinds) - kinds.nunique()) / max(shapes.var().sum(), 1e-12)
