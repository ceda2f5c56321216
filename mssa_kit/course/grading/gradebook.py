"""Merging our scores into a gradebook that was exported from Canvas or Moodle."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from mssa_kit.course.grading.sheets import Sheet, number, read_sheet, unquoted, write_rows
from mssa_kit.errors import KitError

_OURS = ("student", "exercise", "score", "max_score")
_LAYOUTS = (
    {"student", "id"},
    {"identifier", "grade"},
    {"first name", "last name"},
    {"first name", "surname"},
)
_HANDLES = ("id", "sis user id", "sis login id", "id number", "email address", "username")


class Score(NamedTuple):
    student: str
    id: str
    exercise: str
    score: float | None
    most: float


def _decimal(text: str, place: str) -> float:
    if not re.fullmatch(r"\d+([.,]\d*)?([eE][-+]?0?\d)?", text.strip()):
        raise KitError(f"{place}: {text!r} is not a number of points")
    return float(text.replace(",", "."))


def _scores(path: Path) -> list[Score]:
    sheet, found = read_sheet(path, lambda cells: cells >= set(_OURS), ", ".join(_OURS)), []
    for row in sheet.rows:
        cells = dict(
            zip((each.strip().casefold() for each in sheet.header), map(str.strip, row), strict=False)
        )
        student, exercise, score, most = (unquoted(cells[name]) for name in _OURS)
        if not (student and exercise):  # such as a row of totals
            continue
        place = f"{path}, {student}, {exercise}"
        found.append(
            Score(
                student,
                _id(cells.get("id", "")),
                exercise,
                _decimal(score, place) if score else None,
                _decimal(most, place),
            )
        )
    return found


def _id(text: str) -> str:
    """The number in "Participant 12", or in "12.0" as a spreadsheet may save it."""
    return "".join(re.findall(r"\d+", text)[:1])


def _folded(text: str) -> str:
    """Canvas makes `doejane` of "Doe, Jane"."""
    return "".join(letter for letter in unicodedata.normalize("NFKC", text).casefold() if letter.isalnum())


class Gradebook:
    def __init__(self, path: Path) -> None:
        wanted = "Canvas's Student and ID, or Moodle's Identifier and Grade, or its First name and Last name"
        self.sheet: Sheet = read_sheet(path, lambda cells: any(cells >= each for each in _LAYOUTS), wanted)
        self._points = next((row for row in self.sheet.rows if "pointspossible" in map(_folded, row)), None)
        self.is_worksheet = self.sheet.column("identifier") is not None
        self._rows: dict[tuple[str, str], list[list[str]]] = {}
        for row in self.sheet.rows:
            for key in self._keys(row):
                self._rows.setdefault(key, []).append(row)

    def _cell(self, row: list[str], *names: str) -> str:
        position = self.sheet.column(*names)
        return "" if position is None else row[position].strip()

    def _keys(self, row: list[str]) -> set[tuple[str, str]]:
        last, _, first = self._cell(row, "student", "full name").partition(",")
        first, last = first or self._cell(row, "first name"), last or self._cell(row, "last name", "surname")
        names = {first + last, last + first, self._cell(row, "email address").partition("@")[0]}
        names |= {self._cell(row, name) for name in _HANDLES}
        id_ = _id(self._cell(row, "id", "identifier"))
        return {key for key in [("id", id_), *(("name", _folded(name)) for name in names)] if key[1]}

    def rows_of(self, score: Score) -> list[list[str]]:
        """By number where both sides have one: two people may share a name."""
        if score.id and self.sheet.column("id", "identifier") is not None:
            return self._rows.get(("id", score.id), [])
        return self._rows.get(("name", _folded(score.student.removesuffix(f" ({score.id})"))), [])

    def column_for(self, title: str, most: float) -> int:
        if self.is_worksheet:
            return self.sheet.column("grade") or 0
        bare = [
            _folded(re.sub(r"^\w+: | \((\d+|Real)\)\s*$", "", each, flags=re.I)) for each in self.sheet.header
        ]
        found = [n for n, each in enumerate(self.sheet.header) if _folded(title) in (bare[n], _folded(each))]
        if len(found) > 1:
            raise KitError(f"several columns are called {title}; give the whole heading with --column")
        if not found:
            for row in [self.sheet.header, *self.sheet.rows]:
                cell = title if row is self.sheet.header else number(most) if row is self._points else ""
                row.insert(len(bare), cell)
        return found[0] if found else len(bare)

    def put(self, row: list[str], column: int, score: float, most: float) -> None:
        """Scaled to the column's own maximum, if the file gives one."""
        theirs = self._points[column].strip() if self._points else self._cell(row, "maximum grade")
        scaled = score * _decimal(theirs, self.sheet.header[column]) / most if theirs and most else score
        row[column] = number(scaled).replace(".", "," if "," in theirs else ".")


def merge(grades: Path, exported: Path, out: Path, exercise: str | None, column: str | None) -> list[str]:
    """Returns what the instructor should know. An empty score leaves its cell as it was."""
    scores, book = (
        [each for each in _scores(grades) if exercise in (None, each.exercise)],
        Gradebook(exported),
    )
    names = list(dict.fromkeys(each.exercise for each in scores))
    if not names:
        raise KitError(f"{grades} has no scores" + f" for {exercise}" * bool(exercise))
    if len(names) > 1 and (column or book.is_worksheet):
        raise KitError(f"one column holds one exercise; choose with --exercise from {', '.join(names)}")
    if out.exists() and (out.samefile(exported) or out.samefile(grades)):
        raise KitError(f"{out} is one of the inputs; choose another --out")
    notes, count = [], 0
    claims = Counter((score.exercise, id(row)) for score in scores for row in book.rows_of(score))
    for score in scores:
        position, rows = book.column_for(column or score.exercise, score.most), book.rows_of(score)
        if len(rows) != 1 or claims[score.exercise, id(rows[0])] > 1:
            notes.append(
                f"Left out {score.student}: "
                + ("the name is not unique." if rows else "not in the gradebook.")
            )
        elif score.score is None:
            notes.append(f"{score.student} has no score for {score.exercise}.")
        else:
            book.put(rows[0], position, score.score, score.most)
            count += 1
    write_rows(out, [book.sheet.header, *book.sheet.rows], book.sheet.separator)
    return [*dict.fromkeys(notes), f"Wrote {count} scores to {out}."]
