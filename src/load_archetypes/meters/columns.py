"""Decide a table's layout, and the role of each column, from its header and first rows."""

import re
from dataclasses import dataclass, field

import numpy as np

from load_archetypes.errors import InputError
from load_archetypes.meters import vocabulary
from load_archetypes.meters.headers import date_cells
from load_archetypes.meters.numbers import is_blank
from load_archetypes.meters.parameters import Convention, ReadingOptions
from load_archetypes.meters.stamps import DAY, PERIOD_MARK, minute_of_day
from load_archetypes.meters.tables import Table
from load_archetypes.meters.text import NoReadingsError

MIDNIGHT = r"[ T]+(0?0:00(:00(\.0+)?)?|12:00(:00)? ?[Aa][Mm])$"
_CLOCK_IN_LABEL = re.compile(r"(\d{1,2}[:.h]\d\d(?::\d\d)?(?: ?[ap]m)?)|(\d{1,2} ?[ap]m)", re.I)
_NUMBER_IN_LABEL = re.compile(r"(\D*)(\d{1,4})(\D*)")
_FEWEST_SLOTS = 23
_MOST_SLOTS = 300
_LIKELY_WIDE = 10
_SURELY_WIDE = 30


@dataclass
class Roles:
    """Positions of columns. `values` are the meters of a wide table and the slots of a day."""

    layout: str
    times: list[int]
    values: list[int]
    meter: int | None = None
    slots: list[str] = field(default_factory=list)
    """What to append to a day's date to stamp each value; with no `times`, the whole stamps."""
    marks: Convention | None = None
    date_columns: int = 1
    """How many of `times` make the date; the others make the time of day."""


def find_column(table: Table, name: str, option: str) -> int:
    """Exactly, or else in any letter case and spacing."""
    for tidy in (str.strip, lambda text: "".join(text.casefold().split())):
        for at, title in enumerate(table.header):
            if tidy(title) == tidy(name):
                return at
    raise NoReadingsError(f"it has no column '{name}', which {option} names. {_listed(table)}")


def find_roles(table: Table, options: ReadingOptions, taken: set[int], has_id: bool) -> Roles:
    """`taken` columns have another use; `has_id` says that a title row names the meter."""
    named = [at for at, name in enumerate(table.header) if name and at not in taken]
    meter = None
    if options.meter_column and not has_id:
        meter = find_column(table, options.meter_column, "--meter-column")
    elif options.layout != "wide":
        ranks = {at: vocabulary.meter_rank(table.header[at]) for at in named}
        ranked = sorted((rank, at) for at, rank in ranks.items() if rank is not None)
        meter = ranked[0][1] if ranked else None
    times = [find_column(table, name, "--time-column") for name in options.time_column]
    if not times and not options.layout and (stamped := _find_stamped(table)):
        return _transposed(table, stamped, meter, taken)
    calendar = [] if times else _find_calendar(table)
    times = times or calendar or [_find_date(table, options, meter)]
    dates = len(calendar) or 1
    rest = [at for at in named if at != meter and at not in times]

    if calendar or (len(times) == 1 and _holds_only_days(table, times[0])):
        clock = _find_clock(table, times[0], rest)
        slots = {} if options.layout in ("long", "wide") else _find_slots(table, rest)
        if slots and (clock is None or options.layout == "daily"):
            is_range = len(_CLOCK_IN_LABEL.findall(table.header[next(iter(slots))])) > 1
            marks: Convention | None = "start" if is_range else None
            return Roles("daily", times, list(slots), meter, list(slots.values()), marks, dates)
        if clock is not None:
            times += [clock, *_find_minute(table, clock, rest)]
            rest = [at for at in rest if at not in times]
    if options.layout == "daily":
        raise InputError(f"it has no column for each time of the day. {_listed(table)}")
    if len(times) == 2 and _holds_only_days(table, times[1]):
        times.reverse()
    clock_title = table.header[times[dates:][0] if times[dates:] else times[0]]
    marks = None if options.stamp else vocabulary.convention_of(clock_title)

    if options.value_column:
        value = find_column(table, options.value_column, "--value-column")
        return Roles("long", times, [value], meter, marks=marks, date_columns=dates)
    layout, values = _find_values(table, rest, times[0], options, meter is not None)
    return Roles(layout, times, values, meter, marks=marks, date_columns=dates)


def _find_stamped(table: Table) -> list[int]:
    """The columns of a table whose header holds the stamps."""
    middle = table.header[len(table.header) // 2 :][:12]
    if sum(date_cells([cell for cell in middle if not cell.isdigit() or len(cell) > 8])) < 10:
        return []
    found = np.flatnonzero(date_cells(table.header))
    # Spreadsheets may put a date before each time of a day's row.
    if found.size <= _MOST_SLOTS and any(_mostly_dates(table, at) for at in range(found[0])):
        return []
    return list(range(found[0], found[-1] + 1))


def _transposed(table: Table, stamped: list[int], meter: int | None, taken: set[int]) -> Roles:
    others = set(range(len(table.header))) - {*stamped, *taken}
    others = {at for at in others if not vocabulary.names_other_quantity(table.header[at])}
    if meter is None and len(others) != 1:
        raise InputError(f"give --meter-column, as each row seems a meter. {_listed(table)}")
    meter = others.pop() if meter is None else meter
    return Roles("transposed", [], stamped, meter, [table.header[at] for at in stamped])


def _find_calendar(table: Table) -> list[int]:
    """The columns of year, month and day, if none holds whole dates."""
    parts = [vocabulary.calendar_part(name) for name in table.header]
    found = [parts.index(part) for part in ("year", "month", "day") if part in parts]
    if len(found) < 3 or any(_mostly_dates(table, at) for at in range(len(parts[:40]))):
        return []
    return found


def _find_minute(table: Table, clock: int, rest: list[int]) -> list[int]:
    found = [at for at in rest[:40] if vocabulary.calendar_part(table.header[at]) == "minute"]
    return found[:1] if table.is_numeric(clock) else []


def _find_values(
    table: Table, rest: list[int], time: int, options: ReadingOptions, has_meter: bool
) -> tuple[str, list[int]]:
    numeric = [at for at in rest if table.is_numeric(at)]
    plain = [at for at in rest if vocabulary.names_readings(table.header[at])]
    plain = [at for at in plain if at in numeric] or plain
    unknown = [at for at in numeric if not vocabulary.names_other_quantity(table.header[at])]
    if options.layout == "wide" and unknown:
        return "wide", unknown
    if not has_meter and len(plain) == 1 and len(unknown) >= _LIKELY_WIDE:
        plain = []  # meters A to Z include a W
    if len(plain) == 1:
        return "long", plain
    names = [table.header[at] for at in unknown]
    if export := next(filter(vocabulary.names_export, names), None):
        raise NoReadingsError(
            f"the column '{export[:40]}' seems to hold export. {_listed(table)} Name "
            "the column of import with --value-column, or give --layout wide if each is a meter."
        )
    if len(numeric) == 1 and unknown:
        is_one_meter = not has_meter and vocabulary.looks_like_id(table.header[unknown[0]])
        return "wide" if is_one_meter and options.layout is None else "long", unknown
    words = [at for at in set(rest) - set(numeric) if not _is_time_like(table, at)]
    words = [at for at in words if not vocabulary.names_other_quantity(table.header[at])]
    if len(unknown) < _LIKELY_WIDE:
        # Numbers on both sides of the time are more likely an id and a reading than two meters.
        words += [at for at in unknown if at < time < unknown[-1] or _holds_one_id(table, at)]
        words += unknown * all(map(vocabulary.names_phase, names))
    may_be_wide = not has_meter and not plain and options.layout is None and len(unknown) > 1
    if may_be_wide and (not words or len(unknown) >= _SURELY_WIDE):
        # A meter whose first rows are all words such as 'offline' is still a meter.
        return "wide", sorted(unknown + [at for at in words if re.search(r"\d", table.header[at])])
    wide = "" if has_meter else ", or give --layout wide if each column is a meter"
    raise NoReadingsError(
        f"it is not clear which column holds the readings. {_listed(table)} Name it with "
        f"--value-column, and the meter's with --meter-column{wide}."
    )


def _holds_one_id(table: Table, column: int) -> bool:
    cells = set(table.sample(column)[:20])
    return len(cells) == 1 and bool(re.fullmatch(r"\d{3,}", cells.pop()))


def _is_time_like(table: Table, column: int) -> bool:
    return vocabulary.names_time(table.header[column]) or _mostly_dates(table, column)


def _mostly_dates(table: Table, column: int) -> bool:
    cells = [cell for cell in table.sample(column)[:20] if not is_blank(cell)]
    return 2 * sum(date_cells(cells)) > len(cells)


def _find_date(table: Table, options: ReadingOptions, meter: int | None) -> int:
    columns = [at for at in range(len(table.header)) if at != meter]
    timed = [at for at in columns[:40] + columns[40:][-2:] if _is_named_time(table, at)]
    found = [at for at in columns if not table.is_numeric(at) or at in timed or at == 0]
    found = [at for at in found if _mostly_dates(table, at)]
    found = found or [at for at in timed if not vocabulary.names_period(table.header[at])] or timed
    if len(found) > 1:
        full = [at for at in found if not _holds_only_days(table, at)] or found
        found = [at for at in full if len(set(table.sample(at))) > 1] or full
    if len(found) > 1:
        wanted = options.stamp or "start"
        found = [at for at in found if vocabulary.convention_of(table.header[at]) == wanted]
    if len(found) != 1:
        raise NoReadingsError(
            f"it is not clear which column holds the time. {_listed(table)} Name it with "
            "--time-column (twice for a date and a time)."
        )
    return found[0]


def _is_named_time(table: Table, column: int) -> bool:
    return vocabulary.names_time(table.header[column])


def _holds_only_days(table: Table, column: int) -> bool:
    cells = [re.sub(MIDNIGHT, "", cell) for cell in table.sample(column) if cell[:1].isalnum()]
    has_clock = re.compile(r"\d[:h]\d\d|\d[ T]\d\d?\.\d\d|\d ?[ap]m|^\d{9,}|^\d{5}[.,]", re.I)
    is_serial = [bool(re.fullmatch(r"[3-6]\d{4}", cell)) for cell in cells[:5]]
    return any(date_cells(cells[:5]) + is_serial) and not any(map(has_clock.search, cells))


def _find_clock(table: Table, date: int, rest: list[int]) -> int | None:
    """The column of times, or of numbered periods, that is nearest after the date."""

    def holds_times(column: int) -> bool:
        if vocabulary.names_period(table.header[column]):
            return True
        cells = [cell for cell in table.sample(column)[:20] if cell]
        return bool(cells) and all(":" in c and np.isfinite(minute_of_day(c)) for c in cells)

    found = [at for at in rest[:40] if holds_times(at)]
    return min(found, key=lambda at: (at < date, abs(at - date)), default=None)


def _find_slots(table: Table, rest: list[int]) -> dict[int, str]:
    """Columns named 0:30, 00:00-00:15, H1 or hh_0, with the end of the stamp of each."""
    clocks = {at: _CLOCK_IN_LABEL.search(table.header[at]) for at in rest}
    minutes = {at: minute_of_day(match[0]) for at, match in clocks.items() if match}
    minutes = {at: minute for at, minute in minutes.items() if np.isfinite(minute)}
    if len(minutes) >= _FEWEST_SLOTS:
        first, *_, before_last, last = minutes
        if minutes[last] == 0 and minutes[before_last] > minutes[first] > 0:
            minutes[last] = DAY
        return {at: " {:02d}:{:02d}".format(*divmod(round(m), 60)) for at, m in minutes.items()}

    families: dict[tuple[str, str], dict[int, int]] = {}
    for at in rest:
        if match := _NUMBER_IN_LABEL.fullmatch(table.header[at].casefold()):
            families.setdefault((match[1], match[3]), {})[at] = int(match[2])
    complete = [
        numbers
        for numbers in families.values()
        if any(24 * n <= len(numbers) <= 25 * n for n in (1, 2, 4, 6, 12))
        and table.is_numeric(next(iter(numbers)))
        and (max(numbers.values()) <= len(numbers) or 2300 <= max(numbers.values()) <= 2400)
    ]
    if len(complete) != 1:
        return {}
    numbers = complete[0]
    if max(numbers.values()) >= 2300 and numbers[max(numbers)] == 0:
        numbers[max(numbers)] = 2400
    return {at: f"{PERIOD_MARK}{number}" for at, number in numbers.items()}


def _listed(table: Table) -> str:
    names = [f"'{name[:40]}'" for name in table.header if name]
    more = f" and {len(names) - 24:,} more" if len(names) > 24 else ""
    return f"The columns are {', '.join(names[:24])}{more}."
