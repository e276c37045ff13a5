"""Moments as they cross the public surface: ISO 8601, local unless a zone is given."""

from datetime import UTC, datetime

from memloft.errors import InputError
from memloft.messages import say

DAY_SECONDS = 86_400
# Outside these years some systems cannot convert to local time.
_YEARS = range(1971, 3000)


def to_seconds(time: str | datetime) -> float:
    try:
        moment = time if isinstance(time, datetime) else datetime.fromisoformat(time.strip().upper())
    except ValueError as error:
        raise InputError(say("input.bad_time", time=time)) from error
    if moment.year not in _YEARS:
        raise InputError(say("input.time_out_of_range", time=time, first=_YEARS[0], last=_YEARS[-1]))
    return moment.timestamp()


def to_iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).astimezone().isoformat(timespec="seconds")
