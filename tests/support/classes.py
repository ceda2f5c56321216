"""Submissions made from the course's own notebooks, and real nbgrader as a second grader."""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys

from support.tools import ROOT

NAME = "02_frontiers_and_phis"
FULL = "15"


def notebook(folder="exercises", name=NAME):
    return json.loads((ROOT / folder / f"{name}.ipynb").read_text("utf-8"))


def cell(book, name):
    return next(
        each for each in book["cells"] if each["metadata"].get("nbgrader", {}).get("grade_id") == name
    )


def solved(book=None, name=NAME, **answers):
    """The students' copy with the right answers in it, but for those that are given."""
    book = book or notebook(name=name)
    for each in notebook("solutions", name)["cells"]:
        if (meta := each["metadata"].get("nbgrader", {})).get("solution"):
            cell(book, meta["grade_id"])["source"] = answers.get(meta["grade_id"][3:], each["source"])
    return book


def code(source):
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": [], "execution_count": None}


def hand_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder


def graded(submissions, out, *flags):
    arguments = ["grade", submissions, "--out", out, "--jobs", 2, *flags]
    subprocess.run([sys.executable, "-m", "mssa_kit", *map(str, arguments)], check=True)
    with open(out, encoding="utf-8", newline="") as file:
        return {row["student"]: (row["score"], row["status"]) for row in csv.DictReader(file)}


def nbgrader(course, *arguments):
    environment = os.environ | {
        "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    }  # for alembic
    subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments],
        cwd=course,
        env=environment,
        check=True,
        capture_output=True,
    )


def released_by_nbgrader(course):
    (course / "source/ps").mkdir(parents=True)
    shutil.copy(ROOT / f"solutions/{NAME}.ipynb", course / "source/ps")
    nbgrader(course, "generate_assignment", "ps")
    return (course / f"release/ps/{NAME}.ipynb").read_text("utf-8")


def nbgrader_scores(course):
    nbgrader(course, "autograde", "ps")
    query = """select a.student_id, sum(g.auto_score) from grade g join submitted_notebook n on g.notebook_id = n.id
        join submitted_assignment a on n.assignment_id = a.id group by a.student_id"""
    return {name: f"{score:g}" for name, score in sqlite3.connect(course / "gradebook.db").execute(query)}
