"""CSV files as spreadsheets save them and open them."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from mssa_kit.errors import KitError
from mssa_kit.reading import read_text

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[-+]?[\d.,]*")


class Sheet(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    separator: str

    def column(self, *names: str) -> int | None:
        known = [each.strip().casefold() for each in self.header]
        return next((known.index(name) for name in names if name in known), None)


def as_text(cell: str) -> str:
    """With a quote in front, if a spreadsheet would run it."""
    return "'" * bool(_FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)) + cell


def unquoted(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):g}"


def write_rows(path: Path, rows: Iterable[Sequence[str]], separator: str = ",") -> None:
    out = StringIO()
    csv.writer(out, delimiter=separator).writerows([as_text(cell) for cell in row] for row in rows)
    path.write_bytes(out.getvalue().encode(errors="replace"))


def read_sheet(path: Path, is_header: Callable[[set[str]], bool], wanted: str) -> Sheet:
    """The header is the first row that looks like one, under any of the usual separators."""
    text = read_text(path).removeprefix("\ufeff")
    for separator in ",;\t":
        try:
            rows = [
                row
                for row in csv.reader(StringIO(text, newline=None), delimiter=separator)
                if "".join(row).strip()
            ]
        except csv.Error as problem:
            raise KitError(f"{path} cannot be read as CSV: {problem}") from None
        for position, row in enumerate(rows[:20]):
            if is_header({cell.strip().casefold() for cell in row}):
                body = [each + [""] * (len(row) - len(each)) for each in rows[position + 1 :]]
                return Sheet(row, body, separator)
    raise KitError(f"{path} has no header row with {wanted}")
