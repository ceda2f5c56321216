"""The instructor's commands. Each loads its machinery only when it is run."""

from __future__ import annotations

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mssa_kit.errors import KitError

if TYPE_CHECKING:
    from mssa_kit.course.exercise import Exercise


def add_commands(commands: Any, count: Callable[[str], int]) -> None:
    release = commands.add_parser("release", help="make the students' copies of exercise notebooks")
    release.add_argument(
        "source", nargs="?", type=Path, metavar="SOURCE", help="a notebook or a folder (default: solutions)"
    )
    release.add_argument(
        "--out", "-o", type=Path, default=Path("exercises"), metavar="DIR", help="default: exercises"
    )
    release.set_defaults(run=_release)

    grade = commands.add_parser("grade", help="grade a class's notebooks")
    grade.add_argument(
        "submissions",
        type=Path,
        metavar="SUBMISSIONS",
        help="a folder for each student, or a download from Canvas or Moodle",
    )
    grade.add_argument(
        "--out", "-o", type=Path, default=Path("grades.csv"), metavar="CSV", help="default: grades.csv"
    )
    grade.add_argument(
        "--jobs",
        "-j",
        type=count,
        default=min(8, os.cpu_count() or 1),
        metavar="N",
        help="notebooks at a time",
    )
    grade.add_argument(
        "--timeout", type=count, default=30, metavar="SECONDS", help="for one cell (default: 30)"
    )
    grade.add_argument(
        "--memory", type=count, default=1024, metavar="MB", help="for one notebook (default: 1024)"
    )
    grade.add_argument(
        "--gradescope", type=Path, metavar="JSON", help="grade one student's files, and write only this"
    )
    grade.set_defaults(run=_grade)

    gradescope = commands.add_parser("gradescope", help="make an autograder zip for Gradescope")
    gradescope.add_argument("--out", "-o", type=Path, default=Path("autograder.zip"), metavar="ZIP")
    gradescope.set_defaults(run=_gradescope)
    for each in (grade, gradescope):
        each.add_argument(
            "--solutions",
            type=Path,
            metavar="DIR",
            help="the instructor's copies (default: the course's own)",
        )
        each.add_argument(
            "--exercise",
            action="append",
            default=[],
            metavar="NAME",
            help="its name, or how that starts; may be repeated",
        )
        each.add_argument("--seed", type=int, default=0, metavar="S", help="for the hidden inputs")

    book = commands.add_parser("gradebook", help="merge scores into a gradebook from Canvas or Moodle")
    book.add_argument("grades", type=Path, metavar="GRADES", help="as written by `grade`")
    book.add_argument("exported", type=Path, metavar="GRADEBOOK", help="the exported CSV file")
    book.add_argument("--out", "-o", type=Path, required=True, metavar="CSV")
    book.add_argument("--exercise", metavar="NAME", help="only this one")
    book.add_argument("--column", metavar="TITLE", help="default: the exercise's name")
    book.set_defaults(run=_gradebook)


def _release(options: argparse.Namespace) -> int:
    from mssa_kit.course.exercise import release

    written = release(options.source or Path("solutions"), options.out)
    print(f"Wrote {len(written)} notebook{'s' * (len(written) != 1)} to {options.out}.")
    return 0


def _exercises(options: argparse.Namespace) -> tuple[list[Exercise], list[Exercise]]:
    """All of them, and those that were named."""
    from mssa_kit.course.exercise import exercises_in
    from mssa_kit.course.start import course_files

    known = [each for each in exercises_in(options.solutions or course_files() / "solutions") if each.tests]
    if not known:
        raise KitError(f"no notebook at {options.solutions} has a test cell; give the instructor's copies")
    for name in options.exercise:
        if not any(each.name.startswith(name) for each in known):
            raise KitError(f"there is no exercise {name}; there are {', '.join(each.name for each in known)}")
    return known, [each for each in known if each.name.startswith(tuple(options.exercise))]


def _grade(options: argparse.Namespace) -> int:
    from mssa_kit.course.grading import batch, gradescope, reports, sitting, submissions

    known, chosen = _exercises(options)
    students = submissions.find_students(options.submissions, known, only_one=bool(options.gradescope))
    handed_in = {name for student in students for name in (*student.work, *student.unreadable)}
    chosen = chosen or (known if options.gradescope else [each for each in known if each.name in handed_in])
    if not chosen:
        raise KitError(
            f"nothing in {options.submissions} is one of the exercises; do you need --solutions, or --exercise?"
        )
    out = options.gradescope or options.out
    out.parent.mkdir(parents=True, exist_ok=True)
    journal, settings = (
        out.with_name(f"{out.stem}.unfinished"),
        sitting.Settings(str(options.seed), options.timeout, options.memory),
    )
    try:
        grades = batch.grade_all(students, chosen, settings, options.jobs, journal)
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command again to go on.", file=sys.stderr)
        return 130
    if options.gradescope:
        gradescope.write_results(grades, out)
    else:
        feedback, summary = out.with_name(f"{out.stem}_feedback"), out.with_name(f"{out.stem}_summary.html")
        reports.write_table(grades, out)
        reports.write_feedback(grades, feedback)
        reports.write_summary(grades, summary)
        statuses = Counter(grade.result.status for grade in grades).most_common()
        print(
            f"{', '.join(f'{n} {status}' for status, n in statuses)}. Wrote {out}, {summary} and {feedback}."
        )
    journal.unlink(missing_ok=True)
    return 0


def _gradescope(options: argparse.Namespace) -> int:
    from mssa_kit.course.grading.gradescope import write_autograder

    known, chosen = _exercises(options)
    write_autograder(chosen or known, options.seed, options.out)
    print(
        f"Wrote {options.out}. Its tests are worth {sum(each.max_score for each in chosen or known):g} points."
    )
    return 0


def _gradebook(options: argparse.Namespace) -> int:
    from mssa_kit.course.grading.gradebook import merge

    print(*merge(options.grades, options.exported, options.out, options.exercise, options.column), sep="\n")
    return 0
