"""What a table's header and title rows say of its unit and its meter."""

import re

from load_archetypes.errors import InputError
from load_archetypes.meters import units, vocabulary
from load_archetypes.meters.columns import Roles
from load_archetypes.meters.parameters import UNITS, Unit
from load_archetypes.meters.tables import Table

_UNIT_LABEL = r"(units?|uom|unit of measure|unit[eéà]|unidad|einheit|eenheid)"
_UNIT_IN_TITLE = re.compile(rf"\b{_UNIT_LABEL}\W+(?P<a>k?wh?)\b|(\bin |[(\[])(?P<b>k?wh)\b", re.I)
_UNIT_SUFFIX = re.compile(r"\s*[(\[]\s*(k?wh?|mwh?)\s*[)\]]$|[ _](k?wh|kw|w)$", re.IGNORECASE)


def title_value(table: Table, label: str) -> str | None:
    """The cell beside a label in the title rows; under it, where labels fill their row."""
    rows = [row for row in table.preamble if any(row)]
    for index, row in enumerate(rows):
        for at, cell in enumerate(row):
            if re.fullmatch(label, cell.rstrip(": "), re.IGNORECASE):
                is_pair = sum(map(bool, row)) == 2 and at == 0
                below = rows[index + 1][at:] if index + 1 < len(rows) else []
                return next(iter(row[1:] if is_pair else below), None)
    return None


def meter_of_column(name: str) -> str:
    """A wide table's header without its unit."""
    return _UNIT_SUFFIX.sub("", name)


def find_unit_column(table: Table, roles: Roles) -> int | None:
    used = {*roles.times, *roles.values, roles.meter}
    for at, name in enumerate(table.header):
        cells = [] if at in used else [cell for cell in table.sample(at) if cell]
        # A column of nothing but W may as well be a region or a flag.
        is_clear = re.fullmatch(_UNIT_LABEL, name, re.IGNORECASE) or any(len(c) > 1 for c in cells)
        if cells and is_clear and all(map(units.is_unit, cells)):
            return at
    return None


def unit_of_column(table: Table, layout: str, column: int, option: Unit | None) -> Unit | None:
    """The unit that the header or a title row gives, checked against the option."""
    name = table.header[column]
    if layout == "wide":
        suffix = _UNIT_SUFFIX.search(name)
        word = units.unit_word(suffix[0]) if suffix else None
    else:
        word = units.unit_word(name)
    if word is None and column < len(table.unit_row):
        word = units.unit_word(table.unit_row[column])
    if word is not None:
        return checked_unit(word, option, f"the column '{name}'")
    if table.preamble and (word := _unit_in_titles(table)):
        return checked_unit(word, option, "a title row")
    return None


def checked_unit(word: str, option: Unit | None, where: str) -> Unit:
    unit = UNITS.get(word.lower())
    if unit is None:
        raise InputError(
            f"{where} is in {word}, and readings must be in kWh, Wh, kW or W. Name another column "
            "with --value-column."
        )
    if option and option != unit:
        raise InputError(f"{where} says {unit}, but --unit says {option}. Correct one of them.")
    return unit


def refuse_power_without_unit(name: str) -> None:
    if vocabulary.names_power(name):
        raise InputError(f"the column '{name}' names no unit. Give --unit kW, W, kWh or Wh.")


def _unit_in_titles(table: Table) -> str | None:
    labelled = title_value(table, _UNIT_LABEL)
    if labelled and units.is_unit(labelled):
        return labelled
    matches = [_UNIT_IN_TITLE.search(cell) for row in table.preamble for cell in row]
    found = {(match["a"] or match["b"]).lower() for match in matches if match}
    return found.pop() if len(found) == 1 else None
