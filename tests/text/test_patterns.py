"""Before 3.11.5, Python can end a possessive repeat of a group at the wrong place.

An atomic group, `(?>(?:ab)+)`, means the same and works there, as do possessive repeats of one character.
"""

import ast
import gc
import importlib
import re
import subprocess
import sys
import warnings
from pathlib import Path
from re import _parser

import pytest

import memloft
from memloft.text.patterns import _LazyPattern

ENGINE = Path(memloft.__file__).parent
ONE_CHARACTER = (_parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY)


def has_possessive_group(node):
    if not isinstance(node, _parser.SubPattern | list | tuple) or not len(node):
        return False
    if node[0] is _parser.POSSESSIVE_REPEAT:
        _, _, body = node[1]
        return len(body) != 1 or body[0][0] not in ONE_CHARACTER
    return any(map(has_possessive_group, node))


def is_faulty(text):
    if "+" not in text:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            return has_possessive_group(_parser.parse(text))
    except re.error:
        return False  # Most strings are not patterns.


def strings_in(path):
    """These include the patterns that a function compiles only when it is called."""
    module = ".".join(path.relative_to(ENGINE.parent).with_suffix("").parts)
    names = vars(importlib.import_module(module.removesuffix(".__init__")))

    def filled(part):
        if isinstance(part, ast.Constant):
            return part.value
        value = names.get(ast.unparse(part.value))
        return value if isinstance(value, str) else "1"  # A digit is valid as a character and as a count.

    yield from (value for value in names.values() if isinstance(value, str))
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.JoinedStr):
            yield "".join(map(filled, node.values))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def assembled_patterns():
    """Those that the imported modules hold, whether compiled already or at first use."""
    held = (item.pattern for item in gc.get_objects() if type(item) in (re.Pattern, _LazyPattern))
    return {pattern for pattern in held if isinstance(pattern, str)}


@pytest.mark.parametrize("pattern", ["(?:ab)++", "x|(?=(a|bc)?+)", "(?>(?:(?:(?!b).){1,5}+c)*)"])
def test_a_possessive_group_is_found_at_any_depth(pattern):
    assert is_faulty(pattern)


@pytest.mark.parametrize("pattern", ["(?>(?:ab)+)", r"a++[^a]*+.?+\w{2,}+", r"\)++"])
def test_atomic_groups_and_single_characters_pass(pattern):
    assert not is_faulty(pattern)


def test_no_pattern_of_the_engine_repeats_a_group_possessively():
    # A process of its own holds no patterns of other tests' libraries.
    run = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, ""), run.stderr


if __name__ == "__main__":
    paths = [path for path in ENGINE.rglob("*.py") if path.stem != "__main__"]
    written = {text for path in paths for text in strings_in(path)}
    assembled = assembled_patterns()
    assert len(assembled) > 200
    for text in filter(is_faulty, written | assembled):
        print(ascii(text))
