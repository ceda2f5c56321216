"""The three kinds of task: predict a result, build an input, write a kernel."""

from __future__ import annotations

import copy
import inspect
import os
import random
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

from mssa_kit.course.feedback import Feedback, NotAttempted, TookTooLong, Wrong, spelled
from mssa_kit.draw.picture import Picture
from mssa_kit.errors import KitError
from mssa_kit.ir import Function
from mssa_kit.reading import parse
from mssa_kit.watch import Forbidden, OutOfTime, watched

SEED = "MSSA_KIT_SEED"  # the environment variable that the grader sets
Case = dict[str, Any]  # a kernel's arguments, by name


class Task:
    """`given` is the function that the task is about, if there is one."""

    hints: Sequence[str] = ()
    text = ""

    @property
    def given(self) -> Function:
        return parse(self.text)

    def check(self, answer: object) -> Feedback:
        """For the student: it never raises."""
        return Feedback(lambda: self._attempt(answer, None), self.hints)

    def grade(self, answer: object) -> Feedback:
        """For a hidden test: it uses other inputs, and raises unless the answer is right."""
        feedback = Feedback(lambda: self._attempt(answer, os.environ.get(SEED, "0")))
        if feedback.fault:
            if (
                "IPython" in sys.modules
                and sys.modules["IPython"].get_ipython()
                and (svg := feedback.fault.svg())
            ):
                sys.modules["IPython"].display.publish_display_data({"image/svg+xml": svg})
            raise feedback.fault
        return feedback

    def _attempt(self, answer: object, seed: str | None) -> None:
        if answer is ...:
            raise NotAttempted
        self.judge(answer, seed)

    def judge(self, answer: Any, seed: str | None) -> None:
        """Raise `Wrong`, or return. `seed` is None for the student's own check."""
        raise NotImplementedError


def plain(value: object) -> Any:
    """Names without `%`, numbers as text, and sets for lists: any reasonable form of a prediction compares."""
    if isinstance(value, Mapping):
        return {plain(key): plain(each) for key, each in value.items()}
    if isinstance(value, set | frozenset | list | tuple):
        return frozenset(str(plain(each)) for each in value)
    return str(getattr(value, "name", value)).strip().lstrip("%@").casefold()


class Prediction(Task):
    """The answer is a dict with the keys of `expected`, and feedback names one entry without giving it away."""

    choices: Sequence[str] = ()  # all that an entry could be, where its form is easy to mistake

    def expected(self) -> Mapping[str, object]:
        raise NotImplementedError

    def clue(self, key: str) -> str:
        raise NotImplementedError

    def judge(self, answer: Any, seed: str | None) -> None:
        expected = self.expected()
        if not isinstance(answer, Mapping) or set(plain(answer)) != set(plain(expected)):
            raise Wrong(f"Give a dict with exactly these keys: {', '.join(map(repr, expected))}.")
        given: Case = {key: frozenset() if value == {} else value for key, value in plain(answer).items()}
        for key, value in given.items():
            if self.choices and value not in plain(self.choices):
                raise Wrong(f"The answer for `{key}` must be one of: {', '.join(self.choices)}.")
        wrong = [key for key, value in expected.items() if given[plain(key)] != plain(value)]
        if wrong:
            count = f"{len(expected) - len(wrong)} of {len(expected)} are right."
            raise Wrong(f"{count} Look again at `{wrong[0]}`. {self.clue(wrong[0])}")


class Construction(Task):
    """The answer is IR, as text."""

    view = "cfg"

    def lacks(self, function: Function) -> str | None:
        raise NotImplementedError

    def judge(self, answer: Any, seed: str | None) -> None:
        if not isinstance(answer, str):
            raise Wrong(
                "Give the IR as text, between triple quotes. Edits on a workbench are not saved with the notebook."
            )
        try:
            function = parse(answer)
            why = self.lacks(function)
        except KitError as problem:
            raise Wrong("That cannot be used.", {"because": str(problem)}) from None
        if why:
            from mssa_kit.draw.stills import picture

            raise Wrong(why, draw=lambda: picture(function, self.view))


class Coding(Task):
    """The answer is a function of plain data, so it has no reason to call into a library of graph algorithms."""

    sizes = range(2, 9)
    cases_of_each_size = 25

    def case(self, rng: random.Random, size: int) -> Case:
        raise NotImplementedError

    def expected(self, case: Case) -> Any:
        raise NotImplementedError

    def tidied(self, result: Any) -> Any:
        """The result in the form that `expected` has. It may raise for one of the wrong kind."""
        return result

    def mistake(self, case: Case, expected: Any, result: Any) -> str | None:
        """Asked only if the two differ. It may still find the result right."""
        raise NotImplementedError

    def draw(self, case: Case, expected: Any, result: Any) -> Picture:
        raise NotImplementedError

    def _cases(self, seed: str, sizes: Iterable[int], count: int) -> list[Case]:
        rng = random.Random(seed)
        found = {
            spelled(case): case for size in sizes for case in (self.case(rng, size) for _ in range(count))
        }
        return [found[text] for text in sorted(found, key=len)]

    def judge(self, answer: Any, seed: str | None) -> None:
        if not callable(answer):
            raise Wrong("Give the function itself, without calling it.")
        cases = self._cases("seen", self.sizes, self.cases_of_each_size)
        if seed is not None:
            cases += self._cases(f"hidden {seed}", [*self.sizes[2:], self.sizes[-1] + 3], 12)
        for case in cases:
            if fault := self._fault(answer, case):
                if not isinstance(fault, NotAttempted | TookTooLong):
                    smaller = (
                        c
                        for c in self._cases("small", self.sizes[:4], 150)
                        if len(spelled(c)) < len(spelled(case))
                    )
                    fault = next(filter(None, (self._fault(answer, each) for each in smaller)), fault)
                raise fault

    def _fault(self, answer: Callable[..., object], case: Case) -> Wrong | None:
        facts = {name: spelled(value) for name, value in case.items()}
        arguments = copy.deepcopy(list(case.values()))
        supplied = [type(each).__call__.__code__ for each in arguments if callable(each)]
        try:
            with (
                open(os.devnull, "w", encoding="utf-8") as nowhere,
                redirect_stdout(nowhere),
                watched(("mssa_kit", "networkx"), supplied),
            ):
                result = answer(*arguments)
                result = list(result) if inspect.isgenerator(result) else result
        except NotImplementedError:
            return NotAttempted()
        except OutOfTime:
            return TookTooLong(
                "It was stopped after 3 seconds on this input. Does it have an endless loop?", facts
            )
        except Forbidden as package:
            return Wrong(f"It calls into `{package}`. This task is to write the algorithm yourself.")
        except (MemoryError, KeyboardInterrupt):
            raise
        except BaseException as problem:
            line = traceback.extract_tb(problem.__traceback__)[-1].line
            where = f" at `{line}`" * bool(line and "answer(*arguments)" not in line)
            return Wrong(f"It raised `{type(problem).__name__}: {str(problem)[:200]}`{where}.", facts)
        expected = self.expected(case)
        facts |= {"expected": spelled(expected), "yours": spelled(result)}
        try:
            result = self.tidied(result)
            facts["yours"] = spelled(result)
            why = None if result == expected else self.mistake(case, expected, result)
        except (TypeError, ValueError, AttributeError, KeyError):
            return Wrong("Its result is not of the form that the task asks for.", facts)
        return Wrong(why, facts, lambda: self.draw(case, expected, result)) if why else None


def first_difference(expected: Mapping[Any, Any], result: Mapping[Any, Any]) -> Any:
    """The first key for which two dicts differ."""
    return next(key for key in [*expected, *result] if expected.get(key, ...) != result.get(key, ...))


class YesOrNo(Coding):
    """The answer's result is True or False."""

    def tidied(self, result: Any) -> Any:
        if result not in (True, False):
            raise TypeError
        return bool(result)
