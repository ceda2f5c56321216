"""Marking one notebook."""

from __future__ import annotations

import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from mssa_kit.course.exercise import Exercise, Notebook
from mssa_kit.course.feedback import NOT_ATTEMPTED
from mssa_kit.course.grading.script import Part, script
from mssa_kit.course.grading.sitting import Ending, Settings, Sitting, sitting


@dataclass
class Mark:
    task: str
    score: float
    points: float
    message: str = ""
    picture: str = ""


@dataclass
class Result:
    status: str
    marks: list[Mark] = field(default_factory=list)  # none if it could not be graded
    note: str = ""

    @property
    def score(self) -> float | None:
        return sum(mark.score for mark in self.marks) if self.marks else None


class Marker:
    """After a cell that ends its kernel, a new one catches up by running the cells that did not."""

    def __init__(self, settings: Settings, files: dict[str, bytes], stack: AsyncExitStack) -> None:
        self._settings, self._files, self._stack = settings, files, stack
        self._kernel: Sitting | None = None
        self._history: list[str] = []
        self._fatal: dict[str, Ending] = {}
        self._time_left = 10.0 * settings.seconds  # for all of the student's own cells
        self.status = "ok"

    async def run(self, source: str, is_students: bool = False, is_test: bool = False) -> Ending:
        if source in self._fatal:
            return self._fatal[source]
        if is_students and self._time_left <= 0:
            self.status = "timeout"
            return Ending("Timeout", "The notebook as a whole took too long, so this cell was not run.")
        started = time.monotonic()
        while self._kernel is None:
            self._kernel = await self._stack.enter_async_context(sitting(self._settings, self._files))
            for earlier in list(self._history):
                if (await self._execute(earlier)).is_fatal:
                    self._history.remove(earlier)
                    break
        ending = await self._execute(source)
        self._time_left -= (time.monotonic() - started) * is_students
        self._history += [source] * (not ending.is_fatal and not is_test)
        return ending

    async def _execute(self, source: str) -> Ending:
        assert self._kernel is not None
        ending = await self._kernel.run(source, self._settings.seconds)
        self.status = ending.trouble if ending.trouble and self.status == "ok" else self.status
        if ending.is_fatal:
            self._kernel, self._fatal[source] = None, ending
            await self._stack.aclose()
        return ending

    async def mark(self, part: Part, code: list[tuple[str, bool]]) -> tuple[Mark, Ending] | None:
        endings = [await self.run(*each) for each in code]
        if part.test is None:
            return None
        ending, points = await self.run(part.test.source, is_test=True), part.test.points
        name = part.test.name.removesuffix("-test")
        if not ending.error:  # as in nbgrader, a test that ends in a number gives that many points
            return Mark(
                name, points if ending.number is None else min(points, max(0, ending.number)), points
            ), ending
        causes = [f"A cell before the test failed. {_words(each)}" for each in endings if each.error]
        message = (
            "\n".join([*causes[-2:], _words(ending)])
            if part.is_attempted or ending.error != "NameError"
            else NOT_ATTEMPTED
        )
        return Mark(name, 0, points, message, ending.picture), ending


def _words(ending: Ending) -> str:
    is_ours = ending.error in ("Wrong", "NotAttempted", "TookTooLong", "Timeout", "Crash")
    return ending.message if is_ours else f"{ending.error}: {ending.message}".removesuffix(": ")


async def mark_notebook(exercise: Exercise, submission: Notebook, settings: Settings) -> Result:
    parts = script(exercise, submission)
    async with AsyncExitStack() as stack:
        marker = Marker(settings, exercise.data_files, stack)
        try:
            firsts = [await marker.mark(part, part.code) for part in parts]
            marks = []
            for part, (mark, ending) in zip(parts, filter(None, firsts), strict=False):
                # By now every cell has run, so a helper that stood too low is known. And an answer may have copies.
                retries = part.retries[1:]
                if "NameError" in ending.error + mark.message or (
                    mark.message == NOT_ATTEMPTED and parts[-1].code
                ):
                    retries = part.retries or ["pass"]
                for source in retries:
                    if mark.score < mark.points and (again := await marker.mark(part, [(source, True)])):
                        mark = max(mark, again[0], key=lambda each: each.score)
                marks.append(mark)
        except (RuntimeError, OSError) as problem:
            return Result("crashed", note=f"the kernel did not start: {problem}")
    return Result(marker.status, marks)
