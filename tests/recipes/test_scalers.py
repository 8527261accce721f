import json

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing

from load_archetypes.errors import InputError
from load_archetypes.recipes.scalers import QUANTILES, SCALERS, Scaling, fit_scaling

STOCK = {
    "standard": preprocessing.StandardScaler(),
    "minmax": preprocessing.MinMaxScaler(),
    "robust": preprocessing.RobustScaler(),
    "power": preprocessing.PowerTransformer(),
    "quantile": preprocessing.QuantileTransformer(n_quantiles=QUANTILES),
}


def table(seed, rows=400):
    random = np.random.default_rng(seed)
    columns = {
        "energy": random.lognormal(7, 1, rows),
        "net": random.normal(0.3, 1, rows) * random.lognormal(0, 0.5, rows),
        "export": -random.gamma(2, size=rows),
        "share": random.beta(5, 2, rows),
        "peak_hour": random.integers(24, size=rows).astype(float),
    }
    return pd.DataFrame(columns)


@pytest.mark.parametrize("name", STOCK)
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_scikit_learn_on_new_rows(name, seed):
    fitted, new = table(seed), table(seed + 10)
    expected = STOCK[name].fit(fitted).transform(new)
    # Rounding decides whether the last of a run of equal quantiles belongs to it.
    tolerance = {"power": 2e-3, "quantile": 1 / QUANTILES}.get(name, 1e-10)
    np.testing.assert_allclose(fit_scaling(fitted, name).transform(new), expected, atol=tolerance)


@pytest.mark.parametrize("name", SCALERS)
def test_a_stored_scaling_gives_the_same_bits_row_by_row(name):
    scaling, new = (
        fit_scaling(table(0).assign(flat=1.0), name, {"net": 3}),
        table(1, 8).assign(flat=2.0),
    )
    stored = Scaling.from_dict(json.loads(json.dumps(scaling.to_dict(), allow_nan=False)))
    singly = np.vstack([stored.transform(new.iloc[[row], ::-1]) for row in range(len(new))])
    assert np.array_equal(singly, scaling.transform(new))


@pytest.mark.parametrize("name", STOCK)
def test_rounding_noise_is_not_magnified(name):
    noise = np.random.default_rng(0).normal(size=400)
    frame = pd.DataFrame(
        {
            "constant": 5 + 1e-8 * noise,
            "mostly_zero": 1e-9 * noise + (np.arange(400) < 60),
            "nearly_all_zero": 1e-9 * noise + (np.arange(400) < 4),
        }
    )
    scaled = fit_scaling(frame, name).transform(frame)
    assert not scaled[:, 0].any()
    assert np.abs(scaled).max() < 20


@pytest.mark.parametrize("name", SCALERS)
def test_wild_new_rows_stay_finite(name):
    scaled = fit_scaling(table(0), name).transform(pd.concat([table(1) * 1e12, table(1) * -1e12]))
    assert np.isfinite(scaled**2).all()


def test_a_weight_multiplies_its_columns_squared_distance_after_scaling():
    frame = table(0)
    scaling = fit_scaling(frame, "standard", (("energy", 4), ("net", 0), ("elsewhere", 9)))
    np.testing.assert_allclose(scaling.transform(frame).var(axis=0), [4, 0, 1, 1, 1])


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="share"):
        fit_scaling(table(0), "robust").transform(table(0).drop(columns="share"))
