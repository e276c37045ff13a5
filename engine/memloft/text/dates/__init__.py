"""Dates as people write them, in Chinese and English."""

from memloft.text.dates.mentions import DateMention, find_dates

__all__ = ["DateMention", "find_dates"]
