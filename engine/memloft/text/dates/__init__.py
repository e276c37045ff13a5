"""Dates as people write them, in Chinese and English."""

from memloft.text.dates.mentions import DateMention, find_dates
from memloft.text.dates.relative import with_dates

__all__ = ["DateMention", "find_dates", "with_dates"]
