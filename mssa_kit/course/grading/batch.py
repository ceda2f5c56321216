"""Grading everybody, several at a time, in a way that can be interrupted and resumed."""

from __future__ import annotations

import asyncio
import hashlib
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from mssa_kit.course.exercise import Exercise, Notebook
from mssa_kit.course.grading.marking import Mark, Result, mark_notebook
from mssa_kit.course.grading.sitting import Settings
from mssa_kit.course.grading.submissions import Student


class Grade(NamedTuple):
    student: Student
    exercise: Exercise
    result: Result


class Journal:
    """A line for each notebook that is done, filed under all that its result depends on."""

    def __init__(self, path: Path) -> None:
        self._path, self.results = path, dict[str, Result]()
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError, KeyError, TypeError):  # the last line may have been cut off
                key, entry = json.loads(line)
                self.results[key] = Result(
                    entry["status"], [Mark(**each) for each in entry["marks"]], entry["note"]
                )

    def add(self, key: str, result: Result) -> None:
        with open(self._path, "a", encoding="ascii") as file:
            file.write("\n" + json.dumps([key, asdict(result)]))


def _show_progress(done: int, total: int) -> None:
    filled = 30 * done // total
    if sys.stderr.isatty() or done == total or filled // 3 != 30 * (done - 1) // total // 3:
        end = "\r" if sys.stderr.isatty() and done < total else "\n"
        print(f"[{'#' * filled:<30}] {done}/{total}", end=end, file=sys.stderr, flush=True)


def grade_all(
    students: Sequence[Student],
    exercises: Sequence[Exercise],
    settings: Settings,
    jobs: int,
    journal_path: Path,
) -> list[Grade]:
    journal, slots, done = Journal(journal_path), asyncio.Semaphore(jobs), 0
    if journal.results:
        print(f"Resuming: {len(journal.results)} notebooks were graded before.", file=sys.stderr)

    async def version(exercise: Exercise, name: str, data: bytes) -> Result:
        key = hashlib.sha256(repr((settings, exercise.data, exercise.data_files)).encode() + data).hexdigest()
        if key in journal.results:
            return journal.results[key]
        result = await mark_notebook(exercise, Notebook(data, name), settings)
        if result.marks:
            journal.add(key, result)
        return result

    async def grade(student: Student, exercise: Exercise) -> Grade:
        nonlocal done
        async with slots:
            versions = [
                (name, await version(exercise, name, read()))
                for name, read in student.work.get(exercise.name, ())
            ]
        done += 1
        _show_progress(done, len(students) * len(exercises))
        return Grade(student, exercise, _outcome(student, exercise, versions))

    async def everybody() -> list[Grade]:
        return await asyncio.gather(
            *(grade(student, exercise) for student in students for exercise in exercises)
        )

    return asyncio.run(everybody())


def _outcome(student: Student, exercise: Exercise, versions: list[tuple[str, Result]]) -> Result:
    if versions:
        name, best = max(versions, key=lambda each: -1 if each[1].score is None else each[1].score)
        notes = [
            best.note,
            f"the best of {len(versions)} files: {name}" * (len(versions) > 1),
            student.unreadable.get(exercise.name),
        ]
        return Result(best.status, best.marks, "; ".join(filter(None, notes)))
    if why := student.unreadable.get(exercise.name) or student.unreadable.get(""):
        return Result("unreadable", note=why)
    return Result("missing", note=f"not exercises: {', '.join(student.strays[:5])}" * bool(student.strays))
