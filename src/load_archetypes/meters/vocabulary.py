"""The plain column names that need no option."""

import re
import unicodedata

from load_archetypes.meters.parameters import Convention


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNITS = _words("kwh wh kw w k h hh per half hour hourly interval in total mean avg average")
_ENERGY = _words(
    "value values energy consumption usage use load reading readings volume quantity amount "
    "import imported net electricity active meter register cumulative"
)
_POWER = _words("power demand")
_POWER_ABROAD = re.compile(r"leistung|puissance|poten[czt]|vermogen|\b(effekt|moc|teho)\b")
_IMPORT = re.compile(r"import|consum|offtake|deliver|afname|bezug", re.IGNORECASE)
_EXPORT = re.compile(
    r"\b(export|inject|generat(ion|ed)|produc(tion|ed)|feed ?in|received|vertid|immess)"
    r"|einspeis|teruglever"
)
_CHANNEL = _words("direction flow channel register type kind category stream suffix measure")
_BESIDE_THEM = _ENERGY | _UNITS | _words("0 air meters homes c deg degc")
_OTHER_QUANTITIES = _words(
    "export exported generation production solar pv cost price tariff rate temperature temp "
    "voltage current reactive kvarh kvar gas quality flag status imputed estimated total sum "
    "year month day weekday week hour minute index row unnamed duration "
    "remark remarks note notes comment comments description holiday season "
    "outdoor outside ambient humidity irradiance aggregate all"
)
# In order of preference: a supply point outlives its meters.
_METER_NAMES = (
    "mpan nmi cups ean pod prm lclid lcl meteringpoint supplypoint servicepoint meter smartmeter "
    "household home house customer consumer client site premise building user account device "
    "serial meterserial"
)
_METERS = _METER_NAMES.split()
_ID_SUFFIX = re.compile(r"(id|no|nr|number|code|name|ref|key|identifier)$")
_TIME = _words("time timestamp datetime date stamp tstp ts dt day")
_PERIOD = _words("hour hr he hora heure ora uur stunde period interval slot time hh halfhour")
_CALENDAR = {"yyyy": "year", "yr": "year", "dd": "day", "dayofmonth": "day", "min": "minute"}
_STATES = _words("status quality flag type method tariff rate dst timezone tz offset")
_STARTS = _words("start starts starting from begin beginning")
_ENDS = _words("end ends ending until to")


def words_of(name: str) -> list[str]:
    """Lower-case words without accents; 'IntervalEnd' is two."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", plain).lower())


def meter_rank(name: str) -> int | None:
    """Lower is likelier to name the meter; None if it does not."""
    joined = "".join(words_of(name))
    for candidate in (joined, _ID_SUFFIX.sub("", joined)):
        if candidate in _METERS:
            return _METERS.index(candidate)
    return len(_METERS) if joined in ("id", "uniqueid") else None


def names_readings(name: str) -> bool:
    words = set(words_of(name))
    is_energy = words & (_ENERGY | _POWER | {"kwh", "wh", "kw", "w"})
    return bool(is_energy) and words <= _ENERGY | _POWER | _UNITS


def looks_like_id(name: str) -> bool:
    """MAC000002 does; E1, 'value 1' and 'kWh per 30 min' do not."""
    letters = {word for word in words_of(name) if word.isalpha()}
    is_quantity = letters & (_ENERGY | _POWER | _words("kwh wh kw w min column channel"))
    return len(name) > 2 and any(map(str.isdigit, name)) and not is_quantity


def names_power(name: str) -> bool:
    words = words_of(name)
    return bool(_POWER.intersection(words) or _POWER_ABROAD.search(" ".join(words)))


def names_export(text: str) -> bool:
    """Of a header or a cell: energy that a home gives, not takes."""
    return bool(_EXPORT.search(" ".join(words_of(text))))


def names_phase(name: str) -> bool:
    return bool(re.fullmatch(r"l[123]|(ph|f)ase.?[123abc]", name, re.IGNORECASE))


def may_name_channel(name: str, cells: list[str]) -> bool:
    """Whether a column may tell import from export, by its header or its first cells."""
    return bool(_CHANNEL.intersection(words_of(name))) or any(map(_IMPORT.search, set(cells)))


def names_other_quantity(name: str) -> bool:
    """Such as export, cost or a total: a column of numbers that is not a meter."""
    words = set(words_of(name))
    return bool(words & _OTHER_QUANTITIES) and not words - _OTHER_QUANTITIES - _BESIDE_THEM


def names_state(name: str) -> bool:
    """Such as 'Read type': a column that may change for good within one meter's rows."""
    return bool(_STATES.intersection(words_of(name))) or names_other_quantity(name)


def calendar_part(name: str) -> str:
    """'year' for 'Year' or 'yyyy', and so on; any other name in lower case."""
    joined = "".join(words_of(name))
    return _CALENDAR.get(joined, joined)


def names_time(name: str) -> bool:
    return bool((_TIME | _STARTS | _ENDS).intersection(words_of(name)))


def names_period(name: str) -> bool:
    words = set(words_of(name))
    rest = words - _PERIOD - _STARTS - _ENDS - _words("settlement trading number no of day half")
    return bool(words & _PERIOD) and not rest


def convention_of(name: str) -> Convention | None:
    words = set(words_of(name))
    return "start" if words & _STARTS else "end" if words & _ENDS else None
