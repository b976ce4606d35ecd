"""Timestamps and timespans, both counted in nanoseconds."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from bunraku_compiler.errors import CompileError

SECOND = 10**9
UNITS = {"D": 86400 * SECOND, "H": 3600 * SECOND, "M": 60 * SECOND, "S": SECOND, "L": 10**6, "N": 1}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DIRECTIVE = re.compile(r"%([-0^#_]*)([0-9]{0,3})(:{0,2})(.)", re.DOTALL)
_COMPOUNDS = {
    **dict.fromkeys("Dx", "%m/%d/%y"),
    **dict.fromkeys("TX", "%H:%M:%S"),
    "F": "%Y-%m-%d",
    "R": "%H:%M",
    "r": "%I:%M:%S %p",
    "c": "%a %b %e %H:%M:%S %Y",
    "v": "%e-%^b-%Y",
}
_NUMBER_WIDTHS = {**dict.fromkeys("CymdeHkIlMSUWVg", 2), **dict.fromkeys("uws", 1), "j": 3, "Y": 4, "G": 4}
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "BST": 1, "JST": 9} | {
    f"{letter}{season}T": hours + (season == "D")
    for letter, hours in zip("ECMP", range(-5, -9, -1), strict=True)
    for season in "SD"
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS = {
    **{letter: rf" ?(?P<{letter}>[0-9]{{1,2}})" for letter in "mdeHkIlMSy"},
    **dict.fromkeys("bBh", "(?P<b>[A-Za-z]{3,9})"),
    **dict.fromkeys("aA", "[A-Za-z]{3,9}"),
    **dict.fromkeys("NL", "(?P<N>[0-9]{1,30})"),
    **dict.fromkeys("pP", "(?P<p>[AaPp][Mm])"),
    **dict.fromkeys("zZ", "(?P<z>[-+][0-9]{2}(?::?[0-9]{2})?|[A-Za-z]{1,5})"),
    "Y": "(?P<Y>[0-9]{4})",
    "j": "(?P<j>[0-9]{1,3})",
    "s": "(?P<s>-?[0-9]{1,12})",
    "%": "%",
}
_STAMP_FORMATS = [
    *(f"%F{gap}%T{fraction}{zone}" for gap in "T " for fraction in (".%N", "") for zone in (" %Z", "")),
    "%F",
]
_SPAN_FORMATS = [
    f"{whole}{fraction}" for fraction in (".%N", "") for whole in ("%D-%H:%M:%S", "%H:%M:%S", "%M:%S", "%S")
]
_SPAN_FORMATS.append("%D-%H:%M")


def nanoseconds(seconds: float) -> int:
    if seconds != seconds or abs(seconds * SECOND) == float("inf"):
        raise CompileError("A time must be finite")
    return int(seconds * SECOND)


def _fraction(digits: str) -> int:
    """The nanoseconds that the digits after a decimal point stand for."""
    return int(digits[:9].ljust(9, "0"))


def find_zone(name: str) -> tzinfo:
    if name.upper() in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name.upper()]))
    if found := re.fullmatch(r"(?:GMT|UTC)?([-+])([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?", name):
        return timezone(int(found[1] + "1") * timedelta(hours=int(found[2]), minutes=int(found[3] or 0)))
    raise CompileError(f"Unknown time zone '{name}': give an offset such as +02:00, or UTC")


@dataclass(frozen=True, slots=True, order=True)
class Timespan:
    nanoseconds: int

    @classmethod
    def parse(cls, text: str, formats: list[str] | None = None) -> "Timespan":
        for template in formats or _SPAN_FORMATS:
            parts = _DIRECTIVE.split(template)
            letters = [letter for letter in parts[4::5] if letter != "%"]
            groups = ["%" if letter == "%" else " *([0-9]{1,18})" for letter in parts[4::5]]
            pattern = "".join(re.escape(a) + b for a, b in zip(parts[::5], [*groups, ""], strict=True))
            if set(letters) <= UNITS.keys() and (found := re.fullmatch(f"(-?){pattern}", text)):
                whole = letters == ["N"] or letters == ["L"]
                total = sum(
                    _fraction(digits) if letter in "LN" and not whole else int(digits) * UNITS[letter]
                    for letter, digits in zip(letters, found.groups()[1:], strict=True)
                )
                return cls(-total if found[1] else total)
        raise CompileError(f"'{text}' is not a Timespan in any of the formats {', '.join(formats or _SPAN_FORMATS)}")

    def format(self, template: str) -> str:
        """The largest unit in the template takes all that is above it."""
        total = abs(self.nanoseconds)
        largest = max((UNITS.get(found[4], 0) for found in _DIRECTIVE.finditer(template)), default=0)

        def render(found: re.Match[str]) -> str:
            flags, width, _, letter = found.groups()
            if letter == "%":
                return "%"
            if letter not in UNITS:
                raise CompileError(f"A Timespan has no format '%{letter}'")
            unit = UNITS[letter]
            if letter in "LN" and unit != largest:
                digits = f"{total % SECOND:09}"[: int(width or (3 if letter == "L" else 9))]
                return (digits.rstrip("0") or "0") if "-" in flags else digits
            amount = total // unit if unit == largest else total // unit % (24 if letter == "H" else 60)
            size = 0 if "-" in flags else int(width or (2 if letter in "HMS" else 0))
            return str(amount).rjust(size, " " if "_" in flags else "0")

        return "-" * (self.nanoseconds < 0) + _DIRECTIVE.sub(render, template)

    def __str__(self) -> str:
        return self.format("%D-%H:%M:%S.%-N")


@dataclass(frozen=True, slots=True, order=True)
class Timestamp:
    nanoseconds: int

    @classmethod
    def parse(cls, text: str, formats: list[str] | None = None, zone: str | None = None) -> "Timestamp":
        for template in formats or _STAMP_FORMATS:
            try:
                if found := re.fullmatch(_stamp_pattern(template), text):
                    return cls(_from_fields(found.groupdict(), zone))
            except (ValueError, re.error):
                continue  # A 13th month, or a format that names a field twice: the next may fit.
        raise CompileError(f"'{text}' is not a Timestamp in any of the formats {', '.join(formats or _STAMP_FORMATS)}")

    def format(self, template: str, zone: tzinfo | None = None) -> str:
        seconds, fraction = divmod(self.nanoseconds, SECOND)
        try:
            moment = (_EPOCH + timedelta(seconds=seconds)).astimezone(zone or UTC)
        except (OverflowError, ValueError):
            raise CompileError("A Timestamp must lie between the years 1 and 9999") from None

        def render(found: re.Match[str]) -> str:
            flags, width, colons, letter = found.groups()
            fill, size = " ", 0
            if letter in "LN":
                size = int(width or (3 if letter == "L" else 9))
                return f"{fraction:09}".ljust(size, "0")[:size]
            if letter in _NUMBER_WIDTHS:
                text = str(seconds if letter == "s" else int(moment.strftime(f"%{letter}")))
                fill, size = " " if letter in "ekl" else "0", _NUMBER_WIDTHS[letter]
            elif letter in _COMPOUNDS:
                text = self.format(_COMPOUNDS[letter], zone)
            elif letter == "z":
                offset = moment.strftime("%z")
                text = (":" if colons else "").join([offset[:3], offset[3:5], "00"][: max(len(colons), 1) + 1])
            elif letter == "Z":
                text = "" if zone and isinstance(zone, timezone) and zone.utcoffset(None) else moment.strftime("%Z")
            elif letter in "aAbBhpPnt%":
                text = moment.strftime(f"%{letter}")
            else:
                return found[0]
            fill = " " if "_" in flags else "0" if "0" in flags else fill
            text = text if "-" in flags else text.rjust(int(width or size), fill)
            return (
                text.lower() if "#" in flags and text.isupper() else text.upper() if {"^", "#"} & set(flags) else text
            )

        return _DIRECTIVE.sub(render, template)

    def __str__(self) -> str:
        return self.format("%FT%T.%N %Z")


def _stamp_pattern(template: str) -> str:
    def field(found: re.Match[str]) -> str:
        letter = found[1]
        if letter is None:
            return r"\s*" if found[0].isspace() else re.escape(found[0])
        if letter in _COMPOUNDS:
            return _stamp_pattern(_COMPOUNDS[letter])
        if letter not in _FIELDS:
            raise CompileError(f"A Timestamp cannot be read with '%{letter}'")
        return _FIELDS[letter]

    return re.sub(r"%[-0^#_:0-9]*(.)|.", field, template, flags=re.DOTALL)


def _from_fields(fields: dict[str, str], zone: str | None) -> int:
    def number(letters: str, default: int = 0) -> int:
        return next((int(fields[letter]) for letter in letters if letter in fields), default)

    fraction = _fraction(fields.get("N", ""))
    if "s" in fields:
        return number("s") * SECOND + fraction
    if zone and "z" in fields:
        raise CompileError("The text names its own time zone, so no other can be given")
    year = number("y") + (2000 if number("y") < 69 else 1900) if "y" in fields else number("Y", 1970)
    month = _MONTHS.index(fields["b"][:3].lower()) + 1 if "b" in fields else number("m", 1)
    hour = number("HkIl") % 12 + 12 * (fields["p"].lower() == "pm") if "p" in fields else number("HkIl")
    moment = datetime(year, month, number("de", 1), hour, number("M"), number("S"))
    moment = moment.replace(tzinfo=find_zone(fields.get("z") or zone or "UTC"))
    return ((moment - _EPOCH) // timedelta(seconds=1) + (number("j", 1) - 1) * 86400) * SECOND + fraction
