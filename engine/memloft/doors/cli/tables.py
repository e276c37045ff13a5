"""The ways in which `memloft sql` prints rows."""

import csv
import io
import shutil
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from memloft.doors.cli.output import print_json, say, warn
from memloft.errors import InputError
from memloft.text.printable import printable

if TYPE_CHECKING:
    from memloft.api.sql import Table, Value

BLOB_BYTES_SHOWN = 16
NARROWEST_CLIPPED = 12
_GAP = "  "
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _as_text(value: "Value") -> str:
    if isinstance(value, bytes):
        return f"x'{value[:BLOB_BYTES_SHOWN].hex()}{'…' * (len(value) > BLOB_BYTES_SHOWN)}'"
    return "NULL" if value is None else printable(str(value))


def _hex_if_blob(value: "Value") -> "Value":
    return value.hex() if isinstance(value, bytes) else value


def _fitted(widths: list[int], room: int) -> list[int]:
    """The widest columns give way first."""
    most = min(max(widths), room)
    while most > NARROWEST_CLIPPED and sum(min(width, most) for width in widths) > room:
        most -= 1
    return [min(width, max(most, NARROWEST_CLIPPED)) for width in widths]


def _print_table(table: "Table") -> None:
    """One line a row. A terminal gets cells clipped to its width, a pipe whole ones."""
    from rich.cells import cell_len, set_cell_size

    header, *rows = [
        [_as_text(value).replace("\n", "↵").replace("\t", " ") for value in row]
        for row in (table.columns, *table.rows)
    ]
    needed = widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    if sys.stdout.isatty():
        widths = _fitted(needed, shutil.get_terminal_size().columns - len(_GAP) * (len(needed) - 1))

    def padded(cell: str, width: int) -> str:
        return set_cell_size(cell, width) if cell_len(cell) <= width else f"{set_cell_size(cell, width - 1)}…"

    rule = ["-" * width for width in widths]
    say("\n".join(_GAP.join(map(padded, row, widths)).rstrip() for row in (header, rule, *rows)))
    if widths != needed:
        warn("Some cells are clipped; --lines, or `.mode lines` at the prompt, shows them whole.")
    if not rows:
        warn("No rows.")


def _print_lines(table: "Table") -> None:
    width = max(map(len, table.columns))
    for number, row in enumerate(table.rows):
        if number:
            say()
        for name, value in zip(table.columns, row, strict=True):
            for place, line in enumerate(_as_text(value).split("\n")):
                say(f"{'' if place else name:>{width}}{' ' if place else ':'} {line}".rstrip())
    if not table.rows:
        warn("No rows.")


def _print_json(table: "Table") -> None:
    if repeated := [name for name in table.columns if table.columns.count(name) > 1]:
        raise InputError(f"Two columns are named {repeated[0]}, which JSON cannot hold. Rename one with AS.")
    print_json([dict(zip(table.columns, map(_hex_if_blob, row), strict=True)) for row in table.rows])


def _print_csv(table: "Table") -> None:
    def cell(value: "Value") -> "Value":
        is_formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
        return f"'{value!s}" if is_formula else _hex_if_blob(value)

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in (table.columns, *table.rows))
    say(text.getvalue().removesuffix("\n"))


PRINTERS: dict[str, Callable[["Table"], None]] = {
    "table": _print_table,
    "lines": _print_lines,
    "json": _print_json,
    "csv": _print_csv,
}
