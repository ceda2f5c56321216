"""Runs a kernel, and perhaps a student's version of it, and keeps the place in their steps."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from mssa_kit.draw.diagram import badges
from mssa_kit.draw.layout import Remembered
from mssa_kit.ir import Function
from mssa_kit.steps import Step, TooManySteps, Trace
from mssa_kit.widgets.kernels import Kernel, arguments_for, comparable, difference

STUDENT_SECONDS = 3.0


class OutOfTime(BaseException):
    """Not an Exception, so that a student's `except Exception` cannot swallow it."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Stops Python code that runs too long. A signal would do, but not on Windows or off the main thread."""
    deadline = time.monotonic() + seconds

    def check(frame: FrameType, event: str, argument: object) -> Any:
        frame.f_trace_opcodes = True  # `while True: pass` on one line has no line events
        if time.monotonic() > deadline:
            raise OutOfTime
        return check

    previous = sys.gettrace()
    sys.settrace(check)
    try:
        yield
    finally:
        sys.settrace(previous)


@dataclass
class Run:
    title: str
    steps: list[Step]
    answer: object = None
    failure: str = ""
    function: Function | None = None  # if the steps are not about the one on the bench
    remembered: Remembered = field(default_factory=dict)  # the layout of that function

    def step(self, index: int) -> Step:
        return self.steps[min(index, len(self.steps) - 1)]


def _run_reference(kernel: Kernel, function: Function, defs: Sequence[str]) -> Run:
    trace = Trace(function.copy())
    try:
        result = kernel.run(**arguments_for(kernel.run, trace, defs))
    except TooManySteps as problem:
        return Run(
            "reference", [*trace.steps, Step(f"The kernel goes on, but {problem}.")], failure=str(problem)
        )
    return Run(
        "reference", trace.steps or [Step("There is nothing to do here.")], comparable(result, trace.function)
    )


def _run_student(run: Callable[..., object], function: Function, defs: Sequence[str]) -> Run:
    trace = Trace(function.copy())
    arguments = arguments_for(run, trace, defs)
    try:
        with time_limit(STUDENT_SECONDS):
            answer = comparable(run(**arguments), trace.function)
    except (OutOfTime, TooManySteps):
        failure = "Yours was stopped, as it ran for too long. Does it have an endless loop?"
    except Exception as problem:
        failure = f"Yours raised {type(problem).__name__}: {problem}"
    else:
        return Run(
            "yours", trace.steps or [Step("Yours reports no steps: call trace(why, at, …) in it.")], answer
        )
    return Run("yours", [*trace.steps, Step(failure)], failure=failure)


class Stepper:
    """One or two runs, and a place in their steps. `view` is the one in which they are best seen."""

    def __init__(self, title: str, view: str) -> None:
        self.title = title
        self.view = view
        self.runs: list[Run] = []
        self.index = 0

    def __len__(self) -> int:
        return max((len(run.steps) for run in self.runs), default=0)

    def _runs(self, function: Function, defs: Sequence[str]) -> list[Run]:
        raise NotImplementedError

    def rerun(self, function: Function, defs: Sequence[str]) -> None:
        was_at_end = self.index > 0 and self.index == len(self) - 1
        self.runs = self._runs(function, defs)
        self.go_to(-1 if was_at_end else self.index)

    def go_to(self, index: int) -> None:
        self.index = max(0, len(self) + index) if index < 0 else min(index, len(self) - 1)

    @property
    def shows_the_bench(self) -> bool:
        """Only then can the picture be edited."""
        return all(run.function is None and run.step(self.index).code is None for run in self.runs)

    def state(self) -> dict[str, object]:
        """For the page."""
        columns = []
        for run in self.runs:
            step = run.step(self.index)
            looks = badges(step)
            # What is written on the blocks would only be repeated here.
            rows = [
                [name, text, *looks.get(name, ())]
                for name, text in step.state.items()
                if name not in step.notes
            ]
            columns.append(
                {
                    "title": run.title,
                    "why": step.why,
                    "state": rows,
                    "done": len(run.steps) <= self.index < len(self) - 1,
                }
            )
        return {"title": self.title, "index": self.index, "count": len(self), "runs": columns}


class KernelStepper(Stepper):
    def __init__(self, kernel: Kernel, yours: Callable[..., object] | None = None) -> None:
        super().__init__(kernel.title, kernel.view)
        self._kernel = kernel
        self._yours = yours

    def _runs(self, function: Function, defs: Sequence[str]) -> list[Run]:
        reference = _run_reference(self._kernel, function, defs)
        return [reference] if self._yours is None else [reference, _run_student(self._yours, function, defs)]

    @property
    def comparison(self) -> tuple[bool, str] | None:
        """Does the student's result equal the reference's, and what to say about it."""
        if len(self.runs) < 2:
            return None
        reference, yours = self.runs
        if reference.failure:
            return False, "This function takes too many steps for the two to be compared."
        problem = yours.failure or difference(yours.answer, reference.answer)
        return not problem, problem or "Yours gives the same result as the reference on this function."

    def state(self) -> dict[str, object]:
        return super().state() | {"comparison": self.comparison}
