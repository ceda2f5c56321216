"""A recipe carried out on a function's first SCoP: the model, the schedule, the loops and the code."""

from __future__ import annotations

import re
from functools import cached_property

from mssa_kit.errors import KitError
from mssa_kit.ir import Function
from mssa_kit.polly.codegen import generated
from mssa_kit.polly.delicm import Conflict, delicm, map_scalar
from mssa_kit.polly.dependences import Dependences
from mssa_kit.polly.detection import find_scop
from mssa_kit.polly.instances import Sample
from mssa_kit.polly.loop_nest import LoopNest
from mssa_kit.polly.recipe import Line, read_recipe
from mssa_kit.polly.removal import check_removals, remove
from mssa_kit.polly.rules import CODEGEN_RULES
from mssa_kit.polly.scheduler import isl_schedule
from mssa_kit.polly.schedules import Schedule, original_schedule, typed_schedule
from mssa_kit.polly.simplify import simplify
from mssa_kit.steps import Trace


class Model:
    """The SCoP after the lines that change its accesses, up to the first that fails."""

    def __init__(self, function: Function, hoist_loads: bool, lines: list[Line]) -> None:
        self.key = function, hoist_loads, lines
        self.source = find_scop(function, hoist_loads)
        self.scop = self.source.copy()
        self.problem = ""
        self.conflict: Conflict | None = None
        self.notes: list[str] = []
        for line in lines:
            try:
                self._change(line.word, *line.arguments)
            except KitError as problem:
                self.problem = f"Line {line.number}: {problem}"
                self.conflict = problem if isinstance(problem, Conflict) else None
                break

    def _change(self, word: str, name: str = "", detail: str = "") -> None:
        if word == "delicm":
            self.notes += repr(delicm(self.scop)).replace("MemRef_", "").split("\n")
        elif word == "simplify":
            simplify(self.scop)
        elif word == "map":
            map_scalar(self.scop, name, detail)
        else:
            statement = self.scop[name]
            if detail and int(detail) >= len(statement.accesses):
                raise KitError(f"{statement} has the accesses 0 to {len(statement.accesses) - 1}")
            remove(statement.accesses[int(detail)] if detail else statement)

    @cached_property
    def dependences(self) -> Dependences:
        return Dependences(self.scop)


class Plan:
    """`problem` says why there is no code, if there is none. A function with no SCoP raises."""

    def __init__(
        self,
        function: Function,
        recipe: str = "",
        off: frozenset[str] = frozenset(),
        previous: Plan | None = None,
    ) -> None:
        lines, problems = read_recipe(recipe)
        self.options = {line.word: line for line in lines if line.stage == "option"}
        self.generator = "alloca" if "alloca" in self.options else "ssa"
        key = function, "hoist-loads" in self.options, [line for line in lines if line.stage == "model"]
        self.model: Model = previous.model if previous and previous.model.key == key else Model(*key)
        self.scop, self._off = self.model.scop, off.intersection(CODEGEN_RULES)
        self.schedule = original_schedule(self.scop)
        self.problem = next(iter(problems), self.model.problem)
        for line in (line for line in lines if line.stage == "schedule"):
            try:
                self.schedule = self._scheduled(line.word, *line.arguments)
            except KitError as problem:
                self.problem = self.problem or f"Line {line.number}: {problem}"
                break
        self.violation = self.model.dependences.violation(self.schedule)
        self.nest = LoopNest(self.schedule, "separate" in self.options)
        self.problem = self.problem or self._refusal()
        self._code: dict[str, Function] = {}

    def _scheduled(self, word: str, first: str, *more: str) -> Schedule:
        schedule = self.schedule
        match word, more:
            case "{", _:
                return typed_schedule(self.scop, first)
            case "isl", _:
                return isl_schedule(self.model.dependences, int(first) if first else None)
            case "tile", (level,):
                return schedule.tile(int(first), int(level or 0))
            case "skew", (along, factor, names):
                return schedule.skew(int(first), int(along), int(factor or 1), names.split())
            case "shift", (by, names):
                return schedule.shift(int(first), int(by), names.split())
            case "interchange", (second, names):
                return schedule.interchange(int(first), int(second), names.split())
            case "reverse", (names,):
                return schedule.reverse(int(first), names.split())
        return schedule.fuse(int(first)) if word == "fuse" else schedule.distribute(int(first))

    def _refusal(self) -> str:
        for name in sorted(self._shown.keys() - self.scop.parameters.keys()):
            known = ", ".join(self.scop.parameters) or "none"
            return f"Line {self.options['show'].number}: `{name}` is no parameter; the SCoP has {known}"
        if self.violation and "force" not in self.options:
            return f"Illegal: {self.violation!r}. Add `force` to generate it anyway"
        try:
            if "checked" in self.options:
                check_removals(self.scop)
        except KitError as problem:
            return f"The check refuses it. {problem}"
        return ""

    @property
    def _shown(self) -> dict[str, int]:
        text = self.options["show"].arguments[0] if "show" in self.options else ""
        return {name: int(value) for name, value in re.findall(r"(\w+) ?= ?(-?\d+)", text)}

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.model.source, self._shown)

    def code(self, generator: str = "", trace: Trace | None = None) -> Function:
        generator = generator or self.generator
        if self.problem:
            raise KitError(self.problem)
        if trace or generator not in self._code:
            clean = "raw" not in self.options
            self._code[generator], _ = generated(self.schedule, self.nest, generator, self._off, clean, trace)
        return self._code[generator]
