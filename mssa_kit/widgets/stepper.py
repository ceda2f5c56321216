"""Runs a kernel, and perhaps a student's version of it, and keeps the place in their steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from mssa_kit.draw.diagram import badges
from mssa_kit.draw.layout import Remembered
from mssa_kit.errors import KitError
from mssa_kit.ir import Function
from mssa_kit.rules import Rules
from mssa_kit.steps import Step, TooManySteps, Trace
from mssa_kit.watch import OutOfTime, watched
from mssa_kit.widgets.kernels import (
    Kernel,
    Situation,
    arguments_for,
    check_parameters,
    comparable,
    difference,
)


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


def _run_reference(kernel: Kernel, situation: Situation, settings: Mapping[str, str]) -> Run:
    trace = Trace(situation.function.copy())
    try:
        result = kernel.run(**arguments_for(kernel.run, trace, situation, settings))
    except TooManySteps as problem:
        return Run(
            "reference", [*trace.steps, Step(f"The kernel goes on, but {problem}.")], failure=str(problem)
        )
    except KitError as problem:
        return Run("reference", [Step(f"{problem}.")], failure=str(problem))
    return Run(
        "reference", trace.steps or [Step("There is nothing to do here.")], comparable(result, trace.function)
    )


def _run_student(run: Callable[..., object], situation: Situation, settings: Mapping[str, str]) -> Run:
    trace = Trace(situation.function.copy())
    check_parameters(run)
    try:
        arguments = arguments_for(run, trace, situation, settings)
        with watched():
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
        self.family = ""  # of the views to offer as tabs
        self.rules: Rules = {}
        self.runs: list[Run] = []
        self.index = 0

    def __len__(self) -> int:
        return max((len(run.steps) for run in self.runs), default=0)

    def _runs(self, situation: Situation) -> list[Run]:
        raise NotImplementedError

    def rerun(self, situation: Situation) -> None:
        was_at_end = self.index > 0 and self.index == len(self) - 1
        self.runs = self._runs(situation)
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
                    "table": step.table,
                    "listing": step.listing,
                    "done": len(run.steps) <= self.index < len(self) - 1,
                }
            )
        return {"title": self.title, "index": self.index, "count": len(self), "runs": columns}


def with_options(name: str, settings: Mapping[str, str]) -> str:
    """A pass's name, with the settings that are filled in as its options."""
    options = [f"{key}={value}" for key, value in settings.items() if value.strip()]
    if not name or not options:
        return name
    return f"{name.removesuffix('>')}{';' if name.endswith('>') else '<'}{';'.join(options)}>"


class UpdateStepper(Stepper):
    def __init__(self) -> None:
        super().__init__("The updater", "kept")

    def _runs(self, situation: Situation) -> list[Run]:
        assert situation.kept is not None
        return [Run("", situation.kept.steps())]

    def rerun(self, situation: Situation) -> None:
        super().rerun(situation)
        self.go_to(0)  # a new edit is a new story


class KernelStepper(Stepper):
    def __init__(
        self, kernel: Kernel, yours: Callable[..., object] | None, chosen: Mapping[str, object]
    ) -> None:
        super().__init__(kernel.title, kernel.view)
        self.rules, self.family = kernel.rules, kernel.family
        self.chosen = {name: str(value) for name, value in chosen.items()}
        self._kernel = kernel
        self._yours = yours
        self._fields: list[tuple[str, str, Sequence[str]]] = []

    def _runs(self, situation: Situation) -> list[Run]:
        self._fields = []
        for name, offered in self._kernel.settings(situation.function).items():
            value = self.chosen.get(name)
            if isinstance(offered, str):
                self._fields.append((name, offered if value is None else value, ()))
            elif offered:  # an edit may have taken the choice away
                self._fields.append((name, value if value in offered else offered[0], offered))
        settings = {name: value for name, value, _ in self._fields}
        reference = _run_reference(self._kernel, situation, settings)
        return (
            [reference]
            if self._yours is None
            else [reference, _run_student(self._yours, situation, settings)]
        )

    @property
    def comparison(self) -> tuple[bool, str] | None:
        """Does the student's result equal the reference's, and what to say about it."""
        if len(self.runs) < 2:
            return None
        reference, yours = self.runs
        if reference.failure:
            return False, f"The two cannot be compared: {reference.failure}."
        problem = yours.failure or difference(yours.answer, reference.answer)
        return not problem, problem or "Yours gives the same result as the reference on this function."

    def state(self) -> dict[str, object]:
        return super().state() | {
            "comparison": self.comparison,
            "fields": self._fields,
            "applies": with_options(self._kernel.applies, {name: value for name, value, _ in self._fields}),
        }
