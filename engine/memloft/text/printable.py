"""Stored text must not steer a terminal or a viewer."""

import re

# Escape sequences, and the marks that reorder a line.
STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return STEERING.sub("\ufffd", text)
