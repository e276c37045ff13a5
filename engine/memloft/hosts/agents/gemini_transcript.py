"""Gemini CLI sends no event when it has compressed a conversation by itself. Only its transcript tells."""

import json
from pathlib import Path

# What it has the model say after each summary. In anything that was really said, these quotes would be escaped.
_AFTER_A_SUMMARY = b'"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]'


def last_compressed(transcript: str) -> str | None:
    """The time, in ISO 8601. The file's format is not promised, so one that cannot be read tells of none."""
    try:
        with Path(transcript).open("rb") as lines:
            times = [json.loads(line).get("timestamp") for line in lines if _AFTER_A_SUMMARY in line]
    except (OSError, ValueError):
        return None
    return next(filter(None, reversed(times)), None)
