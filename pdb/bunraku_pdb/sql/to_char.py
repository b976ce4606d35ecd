"""PostgreSQL's `to_char`, which `to_string` is defined by, for SQLite."""

import re
from collections.abc import Callable
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal

from bunraku_pdb.errors import QueryError, brief
from bunraku_pdb.times import moment_of

_MONTHS = "January February March April May June July August September October November December".split()
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_JULIAN_DAY_OF_ORDINAL_ZERO = 1721425


def _day_of_year(moment: datetime) -> int:
    return moment.timetuple().tm_yday


# Each pattern's width, and its value.
_NUMBERS: dict[str, tuple[int, Callable[[datetime], int]]] = {
    "HH24": (2, lambda t: t.hour),
    **dict.fromkeys(("HH12", "HH"), (2, lambda t: t.hour % 12 or 12)),
    "MI": (2, lambda t: t.minute),
    "SS": (2, lambda t: t.second),
    **dict.fromkeys(("SSSSS", "SSSS"), (0, lambda t: t.hour * 3600 + t.minute * 60 + t.second)),
    "YYYY": (4, lambda t: t.year),
    "YYY": (3, lambda t: t.year % 1000),
    "YY": (2, lambda t: t.year % 100),
    "Y": (1, lambda t: t.year % 10),
    "IYYY": (4, lambda t: t.isocalendar().year),
    "IYY": (3, lambda t: t.isocalendar().year % 1000),
    "IY": (2, lambda t: t.isocalendar().year % 100),
    "I": (1, lambda t: t.isocalendar().year % 10),
    "MM": (2, lambda t: t.month),
    "DDD": (3, _day_of_year),
    "IDDD": (3, lambda t: (t.isocalendar().week - 1) * 7 + t.isoweekday()),
    "DD": (2, lambda t: t.day),
    "D": (1, lambda t: t.isoweekday() % 7 + 1),
    "ID": (1, lambda t: t.isoweekday()),
    "W": (1, lambda t: (t.day - 1) // 7 + 1),
    "WW": (2, lambda t: (_day_of_year(t) - 1) // 7 + 1),
    "IW": (2, lambda t: t.isocalendar().week),
    "CC": (2, lambda t: (t.year - 1) // 100 + 1),
    "J": (0, lambda t: t.toordinal() + _JULIAN_DAY_OF_ORDINAL_ZERO),
    "Q": (1, lambda t: (t.month - 1) // 3 + 1),
}
# These take the case in which they are written.
_NAMES: dict[str, tuple[int, Callable[[datetime], str]]] = {
    "MONTH": (9, lambda t: _MONTHS[t.month - 1]),
    "MON": (3, lambda t: _MONTHS[t.month - 1][:3]),
    "DAY": (9, lambda t: _DAYS[t.weekday()]),
    "DY": (3, lambda t: _DAYS[t.weekday()][:3]),
    "RM": (4, lambda t: _ROMAN[t.month - 1]),
    **dict.fromkeys(("AM", "PM"), (0, lambda t: "AM" if t.hour < 12 else "PM")),
    **dict.fromkeys(("A.M.", "P.M."), (0, lambda t: "A.M." if t.hour < 12 else "P.M.")),
    **dict.fromkeys(("AD", "BC"), (0, lambda t: "AD")),
    **dict.fromkeys(("A.D.", "B.C."), (0, lambda t: "A.D.")),
    "TZ": (0, lambda t: "UTC"),
}
_FRACTIONS = {"MS": 3, "US": 6, **{f"FF{digits}": digits for digits in range(1, 7)}}
_FIXED = {"TZH": "+00", "TZM": "00", "OF": "+00", "FX": ""}
_UPPER = [*_NUMBERS, *_NAMES, *_FRACTIONS, *_FIXED, "Y,YYY"]
_KEYWORDS = sorted([*_UPPER, *map(str.lower, _UPPER), "Month", "Mon", "Day", "Dy"], key=len, reverse=True)
_TIME_PART = re.compile(
    rf'(FM|fm|TM|tm)?({"|".join(map(re.escape, _KEYWORDS))})(TH|th)?|"((?:\\.|[^"])*)"?|\\(")|FM|fm|TM|tm', re.DOTALL
)
_MASK = re.compile(r"(FM)?(S)?([90]+(?:[,G][90]+)*)(?:[.D]([90]+))?", re.IGNORECASE)


def format_time(time: int, pattern: str) -> str | None:
    moment = moment_of(time)
    return _TIME_PART.sub(lambda part: _time_part(part, moment), pattern) if pattern else None


def _time_part(part: re.Match[str], moment: datetime) -> str:
    prefix, written, ordinal, quoted, quote = part.groups()
    if not written:
        return re.sub(r"\\(.)", r"\1", quoted or quote or "")
    keyword, prefix = written.upper(), (prefix or "").upper()
    if keyword in _NAMES:
        width, name = _NAMES[keyword]
        text = name(moment).ljust(0 if prefix == "FM" or (prefix and keyword != "RM") else width)
        return text.upper() if written.isupper() else text.lower() if written.islower() else text
    if keyword in _FIXED:
        return "+0" if (prefix, keyword) == ("FM", "OF") else _FIXED[keyword]
    if keyword in _NUMBERS:
        width, number = _NUMBERS[keyword]
        text = str(number(moment)).zfill(0 if prefix == "FM" else width)
    else:
        text = f"{moment.microsecond:06}"[: _FRACTIONS[keyword]] if keyword in _FRACTIONS else f"{moment.year:05,}"
    suffix = "th" if text[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th")
    return text + {"TH": suffix.upper(), "th": suffix, None: ""}[ordinal]


def parse_mask(pattern: str) -> re.Match[str]:
    if len(pattern) <= 100 and (mask := _MASK.fullmatch(pattern)):
        return mask
    raise QueryError(f"to_string takes a mask such as FM9,990.00 for a number, not {brief(pattern)}")


def format_number(number: Decimal, pattern: str) -> str:
    trimmed, signed, whole_mask, fraction_mask = parse_mask(pattern).groups("")
    rounded = number.quantize(Decimal(10) ** -len(fraction_mask), ROUND_HALF_UP, Context(prec=1000))
    whole, _, fraction = format(rounded.copy_abs(), "f").partition(".")
    places = re.sub("[^90]", "", whole_mask)
    if len(whole) > len(places):
        whole, fraction = "#" * len(places), "#" * len(fraction)
    elif whole == "0" and fraction and not (trimmed and not rounded and "0" not in fraction_mask):
        whole = ""
    digits = list(whole.rjust(len(places.lstrip("9")), "0"))
    text = ""
    for place in reversed(whole_mask):
        if digits:
            text = (digits.pop() if place in "90" else ",") + text
    sign = "-" if rounded < 0 else "+" if signed else ""
    if trimmed:
        fraction = fraction.rstrip("0").ljust(len(fraction_mask.rstrip("9")), "0")
    return (sign + text).rjust(0 if trimmed else len(whole_mask) + 1) + (f".{fraction}" if fraction_mask else "")
