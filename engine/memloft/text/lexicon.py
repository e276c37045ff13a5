"""The word classes of `lexicon.toml`, which rules about statements and secrets share."""

import tomllib
from functools import cache
from importlib.resources import files


@cache
def _classes() -> dict[str, str]:
    return tomllib.loads(files("memloft.text").joinpath("lexicon.toml").read_text("utf-8"))


@cache
def word_class(name: str) -> frozenset[str]:
    return frozenset(_classes()[name].split())


@cache
def word_groups(name: str) -> dict[str, str]:
    """For a class with one group a line: each word, with the first word of its line."""
    lines = (line.split() for line in _classes()[name].splitlines())
    return {word: line[0] for line in lines for word in line}
