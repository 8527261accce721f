"""Units of readings: found in headers, and converted to kWh an interval."""

import re

import numpy as np

from load_archetypes.meters.parameters import UNITS, Unit

_WORD = re.compile(r"(?<![^\W\d_])(k?wh?|mwh?|k?va(?:rh?|h)?|m³)(?![^\W\d_])")
_FLOAT32_NOISE = 2.5e-7


def unit_word(text: str) -> str | None:
    """The unit that a header or a cell names, in lower case; it may be one we do not read."""
    spaced = re.sub(r"(?<=[a-z])(?=K[Ww]|kW|Wh$)(?<!k)", " ", text).lower()
    if re.search(r"(?<![a-z])kw\W?h(?![a-z])|kwh", spaced):
        return "kwh"
    match = _WORD.search(re.sub(r"(?<=\W)m3\b", "m³", spaced))
    return match[1] if match else ("w" if re.search(r"\bwatts?\b(?!.?h)", spaced) else None)


def unit_of_cell(text: str) -> Unit | None:
    return UNITS.get(text.strip().lower())


def is_unit(text: str) -> bool:
    return bool(_WORD.fullmatch(text.strip().lower().replace("m3", "m³")))


def is_power(unit: Unit) -> bool:
    return unit in ("kW", "W")


def per_kilo(unit: Unit) -> float:
    """What to multiply by for Wh or W."""
    return 1000.0 if unit.startswith("k") else 1.0


def settled_kwh(watt_hours: np.ndarray) -> np.ndarray:
    """kWh whose float32 bits do not depend on the unit or precision they were stored in.

    Everything passes through float32 Wh, and a value within float32's noise of a whole Wh, or
    else of a hundredth, is taken to be exactly that, as meters count in such steps.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        stored = watt_hours.astype(np.float32).astype(np.float64)
        whole = np.rint(stored)
        noise = _FLOAT32_NOISE * np.abs(stored)
        is_whole = np.abs(stored - whole) <= noise
        if not is_whole.all():
            fine = np.rint(stored * 100) / 100
            fine = np.where(np.abs(stored - fine) <= noise, fine, stored)
            whole = np.where(is_whole, whole, fine)
    return whole / 1000 + 0.0  # the sum turns -0.0 into 0.0
