"""Times and time zones, as people write them in tables."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

OFFSET = re.compile(r"(?:UTC|GMT)? *([+-]?) *(\d\d?)(?::?([0-5]\d)(?::00)?|([.,]\d+))?", re.I)


def read_time(text: str) -> datetime | None:
    """None unless it can be read in just one way: 03/04/2024 cannot. A bare date is midnight."""
    text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text.strip())
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError, OverflowError):
        is_year_first = text[:4].isdigit()
        # What the text leaves out is taken from the default, so the two then differ.
        one = parser.parse(text, default=datetime(2000, 1, 1))
        other = parser.parse(text, default=datetime(2004, 3, 3), dayfirst=not is_year_first)
        if str(one.year) in text and (one == other or re.match(r"\d\d?\.\d\d?\.\d{4}", text)):
            return other
    return None


@cache
def read_zone(text: str) -> tzinfo | None:
    """From a name such as Europe/Brussels, or an offset such as +02:00, -5 or UTC+5.5."""
    if offset := OFFSET.fullmatch("0" if text == "Z" else text.replace("\N{MINUS SIGN}", "-")):
        sign, hours, minutes, fraction = offset.groups("0")
        ahead = 60 * (int(hours) + float(fraction.replace(",", "."))) + int(minutes)
        is_real = ahead <= 14 * 60 and not ahead % 15
        return timezone(timedelta(minutes=-ahead if sign == "-" else ahead)) if is_real else None
    wanted = text.casefold().replace(" ", "_")
    return next((ZoneInfo(n) for n in available_timezones() if n.casefold() == wanted), None)
