"""`mssa-kit start`: put the course in a student's folder and open it."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from mssa_kit.errors import KitError

FOLDERS = ("notebooks", "exercises")
FIRST_LESSON = "notebooks/00_reading_ir.ipynb"


def course_files() -> Path:
    """A wheel carries the course inside the package; in a checkout it lies beside it."""
    packaged = Path(__file__).parent / "files"
    return packaged if packaged.is_dir() else Path(__file__).parents[2]


def copy_course(target: Path, solutions: bool = False) -> tuple[list[Path], list[Path]]:
    """Returns the files that were copied, and those that were left alone because they exist."""
    source = course_files()
    if not (source / FIRST_LESSON).is_file():
        raise KitError("this installation lacks the course's notebooks; install mssa-kit again")
    copied: list[Path] = []
    kept: list[Path] = []
    folders = [*FOLDERS, *["solutions"] * solutions]
    for file in sorted(path for folder in folders for path in (source / folder).rglob("*") if path.is_file()):
        relative = file.relative_to(source)
        if any(part.startswith(".") for part in relative.parts):
            continue
        (target / relative).parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(target / relative, "xb") as copy:  # "x" refuses to overwrite
                copy.write(file.read_bytes())
            copied.append(relative)
        except FileExistsError:
            kept.append(relative)
    return copied, kept


def start(folder: Path, lab: bool, solutions: bool = False) -> int:
    copied, kept = copy_course(folder, solutions)
    print(
        f"Copied {len(copied)} file{'s' * (len(copied) != 1)} to {folder}."
        + f" Left {len(kept)} that were already there." * bool(kept)
    )
    if not lab:
        return 0
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")  # as in a container, where there may be no other user
    sys.stdout.flush()
    with subprocess.Popen(command, cwd=folder) as server:
        while True:
            try:
                return server.wait()
            except KeyboardInterrupt:
                continue  # JupyterLab got the Ctrl+C too, and asks before it stops
