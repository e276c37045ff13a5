"""The tag around recalled text, by which capture knows our own words."""

import re

OPENING = "<memloft-recall>"
CLOSING = "</memloft-recall>"
_FRAMED = re.compile(f"{OPENING}.*?(?:{CLOSING}|\\Z)", re.DOTALL)


def without_frames(text: str) -> str:
    return _FRAMED.sub("", text).strip()
