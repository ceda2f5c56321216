"""The checks of the course's exercises. Each lesson has a module."""

from __future__ import annotations

from importlib import import_module

from mssa_kit.course.tasks.kinds import Task
from mssa_kit.errors import KitError

_MODULES = {
    "01": "dominance",
    "02": "phis",
    "03": "building",
    "04": "walking",
    "05": "updating",
    "06": "motion",
    "07": "numbering",
    "08": "sinking",
    "09": "schedules",
    "10": "scalar_maps",
    "11": "lifetimes",
    "12": "hunting",
}


def tasks_of(lesson: str) -> dict[str, Task]:
    return import_module(f"{__name__}.{_MODULES[lesson]}").TASKS if lesson in _MODULES else {}


def task(name: str) -> Task:
    """The task called, say, "02-idf"."""
    lesson, _, short = name.partition("-")
    known = tasks_of(lesson)
    if short not in known:
        raise KitError(
            f"the course has no task {name!r}" + f"; lesson {lesson} has {', '.join(known)}" * bool(known)
        )
    return known[short]
