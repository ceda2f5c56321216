"""Exercise notebooks: reading them, nbgrader's cell metadata, and making the students' copy."""

from __future__ import annotations

import ast
import json
import re
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mssa_kit.errors import KitError

FORMAT = 1  # of our own key in a notebook's metadata
MAX_BYTES = 30_000_000
_REGIONS = ("SOLUTION", "HIDDEN TESTS")


@dataclass(frozen=True)
class Cell:
    raw: dict[str, Any]

    @property
    def is_code(self) -> bool:
        return self.raw.get("cell_type") == "code"

    @property
    def source(self) -> str:
        source = self.raw.get("source", "")
        return "".join(map(str, source) if isinstance(source, list) else str(source)).replace("\r\n", "\n")

    @property
    def _nbgrader(self) -> dict[str, Any]:
        return _section(_section(self.raw, "metadata"), "nbgrader")

    @property
    def name(self) -> str:
        return str(self._nbgrader.get("grade_id", ""))

    @property
    def is_answer(self) -> bool:
        return bool(self._nbgrader.get("solution"))

    @property
    def is_test(self) -> bool:
        """A cell that is both answer and graded is marked by hand, so it is none."""
        return self.is_code and bool(self._nbgrader.get("grade")) and not self.is_answer

    @property
    def is_locked(self) -> bool:
        return self.is_test or bool(self._nbgrader.get("locked"))

    @property
    def is_for_show(self) -> bool:
        return "no-grading" in self.raw.get("metadata", {}).get("tags", ())

    @property
    def points(self) -> float:
        points = self._nbgrader.get("points")
        if not isinstance(points, int | float) or not 0 <= points < 1e6:
            raise KitError(f'the test `{self.name}` needs a number of "points"')
        return points

    @property
    def released(self) -> str:
        """Its source as the students get it."""
        source, regions = self.source, []
        for kind in _REGIONS:
            marks = re.findall(rf"(BEGIN|END) {kind}", source)
            if marks != ["BEGIN", "END"] * (len(marks) // 2):
                raise KitError(f"BEGIN {kind} and END {kind} do not pair up")
            if marks and not (self.is_answer if kind == "SOLUTION" else self.is_test):
                role = "an answer" if kind == "SOLUTION" else "a test"
                raise KitError(f"it has BEGIN {kind}, but its nbgrader metadata does not mark it as {role}")
            regions.append(re.compile(rf"^([ \t]*).*BEGIN {kind}.*\n((?s:.*?))^.*END {kind}.*\n?", re.M))
        if self.is_answer and not regions[0].search(source):
            return self._stub("", source).rstrip()
        return (
            regions[1].sub("", regions[0].sub(lambda found: self._stub(found[1], found[2]), source)).rstrip()
        )

    def _stub(self, indent: str, solution: str) -> str:
        """At the top level it must not raise, so that an untouched notebook runs to its end."""
        if not self.is_code:
            return "YOUR ANSWER HERE\n"
        if indent:
            return f"{indent}# YOUR CODE HERE\n{indent}raise NotImplementedError\n"
        try:
            body = ast.parse(textwrap.dedent(solution)).body
        except SyntaxError:  # a magic
            body = []
        names = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        names += [
            t.id
            for node in body
            if isinstance(node, ast.Assign)
            for t in node.targets
            if isinstance(t, ast.Name)
        ]
        return "# YOUR ANSWER HERE\n" + "".join(f"{name} = ...\n" for name in dict.fromkeys(names))


def _section(owner: dict[str, Any], key: str) -> dict[str, Any]:
    found = owner.get(key)
    return found if isinstance(found, dict) else {}


class Notebook:
    def __init__(self, data: bytes, file: str) -> None:
        self.data, self.file = data, file
        if len(data) > MAX_BYTES:
            raise KitError(f"{file} is larger than the limit of {MAX_BYTES:,} bytes")
        try:
            self.raw = json.loads(data)
        except (ValueError, RecursionError) as problem:
            raise KitError(f"{file} is not a whole notebook: {problem}") from None
        cells = self.raw.get("cells") if isinstance(self.raw, dict) else None
        if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
            raise KitError(f"{file} is not a notebook: it has no list of cells")
        self.cells = [Cell(cell) for cell in cells]

    @property
    def exercise(self) -> str:
        """The stem of the file that it was released from, if it says."""
        return str(_section(_section(self.raw, "metadata"), "mssa_kit").get("exercise", ""))


class Exercise(Notebook):
    """An instructor's copy."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.read_bytes(), str(path))
        self.name, names = path.stem, set[str]()
        for number, cell in enumerate(self.cells, 1):
            try:
                if (cell.is_answer or cell.is_test) and (not cell.name or cell.name in names):
                    raise KitError('it needs a "grade_id" of its own')
                names.add(cell.name)
                _ = cell.released, cell.is_test and cell.points
            except KitError as problem:
                raise KitError(f"{path}, cell {number}: {problem}") from None

    @cached_property
    def tests(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.is_test]

    @cached_property
    def data_files(self) -> dict[str, bytes]:
        """The programs that lie beside it, for its cells to read."""
        beside = sorted(Path(self.file).parent.iterdir())
        return {path.name: path.read_bytes() for path in beside if path.suffix in (".ll", ".c", ".jscop")}

    @property
    def max_score(self) -> float:
        return sum(test.points for test in self.tests)

    def released(self) -> str:
        cells = []
        for cell in self.cells:
            flags = {"deletable": False} if cell.name else {}
            metadata = (
                _section(cell.raw, "metadata") | flags | ({"editable": False} if cell.is_locked else {})
            )
            blank: dict[str, Any] = {"outputs": [], "execution_count": None} if cell.is_code else {}
            cells.append(
                cell.raw | blank | {"metadata": metadata, "source": cell.released.splitlines(keepends=True)}
            )
        metadata = {key: value for key, value in _section(self.raw, "metadata").items() if key != "widgets"}
        metadata["mssa_kit"] = {"exercise": self.name, "format": FORMAT}
        return (
            json.dumps(
                self.raw | {"cells": cells, "metadata": metadata},
                indent=1,
                sort_keys=True,
                ensure_ascii=False,
            )
            + "\n"
        )


def exercises_in(source: Path) -> list[Exercise]:
    files = sorted(source.glob("*.ipynb")) if source.is_dir() else [source]
    if not files or not source.exists():
        raise KitError(f"there is no notebook at {source}")
    return [Exercise(file) for file in files]


def release(source: Path, folder: Path) -> list[Path]:
    copies = {folder / f"{each.name}.ipynb": each.released() for each in exercises_in(source)}
    for path in (path for path in copies if path.exists()):
        if any(f"BEGIN {kind}".encode() in path.read_bytes() for kind in _REGIONS) or path.parent.samefile(
            source if source.is_dir() else source.parent
        ):
            raise KitError(f"{path} is an instructor's copy, and would be overwritten; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in copies.items():
        path.write_bytes(text.encode())
    return list(copies)
