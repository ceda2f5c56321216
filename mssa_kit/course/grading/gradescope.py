"""Gradescope: the autograder's zip, and the results.json that it writes."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Sequence
from importlib.metadata import requires
from pathlib import Path

from mssa_kit.course.exercise import Exercise
from mssa_kit.course.grading.batch import Grade
from mssa_kit.course.grading.reports import status_words

PACKAGE = Path(__file__).parents[2]
_SETUP = """#!/usr/bin/env bash
set -euo pipefail
python=python3
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || python=python3.11
apt-get update
apt-get install -y "$python" "$python-venv"
"$python" -m venv /autograder/venv
/autograder/venv/bin/pip install -r /autograder/source/requirements.txt
"""
_RUN = """#!/usr/bin/env bash
root="${{AUTOGRADER:-/autograder}}"
PYTHONPATH="$root/source" exec "$root/venv/bin/python" -m mssa_kit grade "$root/submission" \\
  --solutions "$root/source/solutions" --seed {seed} --gradescope "$root/results/results.json"
"""


def write_results(grades: Sequence[Grade], path: Path) -> None:
    """Gradescope needs a number, so a notebook that could not be graded gets 0 and the reason."""
    tests = [
        {
            "name": mark.task,
            "score": mark.score,
            "max_score": mark.points,
            "status": "passed" if mark.score == mark.points else "failed",
            "output": mark.message,
            "output_format": "text",
        }
        for grade in grades
        for mark in grade.result.marks
    ]
    output = "\n".join(
        f"{grade.exercise.name}: {words}" for grade in grades if (words := status_words(grade))
    )
    results = {
        "score": sum(grade.result.score or 0 for grade in grades),
        "output": output,
        "output_format": "text",
    }
    path.write_text(json.dumps(results | {"tests": tests}, indent=1), "ascii")


def write_autograder(exercises: Sequence[Exercise], seed: int, path: Path) -> None:
    """It carries this very copy of the package, so that the checks are the ones that the students had."""
    needed = [
        each for each in requires("mssa-kit") or () if "extra ==" not in each and "jupyterlab" not in each
    ]
    scripts = {
        "setup.sh": _SETUP,
        "run_autograder": _RUN.format(seed=seed),
        "requirements.txt": "\n".join(needed) + "\n",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in scripts.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, text)
        for exercise in exercises:
            for name, data in {f"{exercise.name}.ipynb": exercise.data, **exercise.data_files}.items():
                if f"solutions/{name}" not in archive.namelist():
                    archive.writestr(f"solutions/{name}", data)
        for file in sorted(file for file in PACKAGE.rglob("*") if file.is_file()):
            if not {"__pycache__", "files"} & set(file.relative_to(PACKAGE).parts):
                archive.write(file, file.relative_to(PACKAGE.parent))
