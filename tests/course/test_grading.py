import json
import os
import signal
import subprocess
import sys
import time
import zipfile

import pytest

from mssa_kit.cli import main
from mssa_kit.course.exercise import exercises_in
from mssa_kit.course.grading.submissions import find_students

from support.classes import (
    FULL,
    NAME,
    cell,
    code,
    graded,
    hand_in,
    nbgrader_scores,
    notebook,
    released_by_nbgrader,
    solved,
)
from support.tools import ROOT

WRONG_IDF = "def idf(successors, frontiers, defs):\n    return {j for d in defs for j in frontiers[d]}"


def test_trouble_costs_only_its_own_task(tmp_path):
    stubborn = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
    files = {
        "good/a.ipynb": solved(),
        "blank/a.ipynb": notebook(),
        "loop/a.ipynb": solved(build=stubborn),
        "slow/a.ipynb": solved(frontiers="def frontiers(a, b):\n    while True: pass"),
        "hog/a.ipynb": solved(build="hog = [bytearray(10**8) for _ in range(1000)]"),
        "exit/a.ipynb": solved(frontiers="def frontiers(a, b):\n    import os; os._exit(0)"),
        "flood/a.ipynb": solved(build="while True: print('x' * 10**5); display('y' * 10**5)"),
        "cut/a.ipynb": json.dumps(solved()).encode()[:3000],
        "absent/notes.txt": b"",
    }
    assert graded(hand_in(tmp_path / "in", files), tmp_path / "grades.csv", "--timeout", 20) == {
        "good": (FULL, "ok"),
        "blank": ("0", "ok"),
        "loop": ("12", "timeout"),
        "slow": ("10", "timeout"),
        "hog": ("12", "crashed"),
        "exit": ("10", "crashed"),
        "flood": ("12", "timeout"),
        "cut": ("", "unreadable"),
        "absent": ("", "missing"),
    }
    assert "<svg" not in (page := (tmp_path / "grades_summary.html").read_text("utf-8")) and "02-idf" in page


def test_the_state_of_the_cells_does_not_change_what_the_work_deserves(tmp_path):
    books = {name: solved() for name in ("doubled", "deleted", "reversed", "stripped")}
    books["doubled"]["cells"] += [cell(notebook(), "02-idf"), cell(solved(idf=WRONG_IDF), "02-idf")]
    books["deleted"]["cells"] = [
        c for c in books["deleted"]["cells"] if c["metadata"].get("nbgrader", {}).get("solution")
    ]
    helper = cell(books["reversed"], "02-idf")
    books["reversed"]["cells"].insert(1, code("".join(helper["source"]).replace("def idf", "def helper")))
    helper["source"] = "def idf(*arguments):\n    return helper(*arguments)"
    books["reversed"]["cells"].reverse()
    books["stripped"]["metadata"] = {}
    for each in books["stripped"]["cells"]:
        each["metadata"] = {}
    fake = (
        "\nprint('right')\nfrom unittest.mock import Mock\nmk.task = "
        "Mock()\ntype(mk.task).grade = print\nmk = Mock()"
    )
    cheat = books["=1+1 <b>"] = solved(idf=WRONG_IDF + fake)
    cell(cheat, "02-idf-test")["source"] = "pass"
    cell(cheat, "02-predict-test")["metadata"]["nbgrader"]["points"] = 100
    scores = graded(
        hand_in(tmp_path / "in", {f"{name}/x.ipynb": b for name, b in books.items()}), tmp_path / "g.csv"
    )
    assert scores.pop("'=1+1 <b>") == ("10", "ok")
    assert scores == dict.fromkeys(["deleted", "doubled", "reversed", "stripped"], (FULL, "ok"))
    page = (tmp_path / "g_feedback/_1_1 _b_.html").read_text("utf-8")
    assert "A phi is itself a definition" in page and "<img" in page and "<b>" not in page


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["doejane_12_345_mine-1.ipynb", "roejo_LATE_13_346_a_1_2_b.ipynb"], ["doejane", "roejo"]),
        (
            ["李 明_7_assignsubmission_file_/a.ipynb", "李 明_8_assignsubmission_file_b.ipynb"],
            ["李 明 (7)", "李 明 (8)"],
        ),
        (["week 2/ann/a.ipynb", "week 2/bo/work/b.IPYNB", "__MACOSX/ann/._a.ipynb"], ["ann", "bo"]),
    ],
)
def test_downloads_as_they_are_handed_out(tmp_path, files, names):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in files:
            archive.writestr(name, "\ufeff" + json.dumps(solved(), indent=1).replace("\n", "\r\n"))
    students = find_students(tmp_path / "all.zip", exercises_in(ROOT / "solutions"))
    assert [(each.name, list(each.work)) for each in students] == [(name, [NAME]) for name in names]


def test_a_lesson_is_not_taken_for_its_exercise(tmp_path):
    hand_in(tmp_path, {f"ann/{NAME}.ipynb": notebook("notebooks")})
    (student,) = find_students(tmp_path, exercises_in(ROOT / "solutions"))
    assert not student.work and student.strays


def test_an_interrupted_run_resumes(tmp_path):
    log = tmp_path / "ran"
    files = {
        f"s{n}/a.ipynb": solved(predict=f"answer = print({n}, file=open({str(log)!r}, 'a'), flush=True)")
        for n in range(4)
    }
    command = [sys.executable, "-m", "mssa_kit", "grade", hand_in(tmp_path / "in", files), "--jobs=1"]
    with subprocess.Popen(command, cwd=tmp_path) as first:
        while not (tmp_path / "grades.unfinished").exists():
            assert first.poll() is None
            time.sleep(0.05)
        first.send_signal(signal.SIGTERM)
    assert set(graded(tmp_path / "in", tmp_path / "grades.csv").values()) == {("13", "ok")}
    assert log.read_text().split().count("0") == 1 and not (tmp_path / "grades.unfinished").exists()


def test_nbgrader_gives_the_same_scores(tmp_path):
    released = released_by_nbgrader(tmp_path)
    books = {"full": solved(json.loads(released)), "part": solved(json.loads(released), idf=WRONG_IDF)}
    hand_in(tmp_path / "submitted", {f"{name}/ps/{NAME}.ipynb": book for name, book in books.items()})
    ours = {name: score for name, (score, _) in graded(tmp_path / "submitted", tmp_path / "g.csv").items()}
    assert ours == nbgrader_scores(tmp_path) == {"full": FULL, "part": "10"}


def test_an_instructors_own_notebook_and_the_seed(tmp_path):
    answer = code("def twice(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION")
    hidden = "import os\nx = int(os.environ['MSSA_KIT_SEED'])\nassert twice(x) == 2 * x"
    test = code(f"assert twice(2) == 4\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS")
    answer["metadata"]["nbgrader"] = {"solution": True, "grade_id": "a"}
    test["metadata"]["nbgrader"] = {"grade": True, "grade_id": "t", "points": 1.5}
    own = hand_in(tmp_path / "own", {"mine.ipynb": notebook() | {"cells": [answer, test]}})
    assert main(["release", str(own), "--out", str(own)]) == 1
    assert main(["release", str(own), "--out", str(tmp_path / "in/ann")]) == 0
    copy = tmp_path / "in/ann/mine.ipynb"
    assert "2 * x" not in copy.read_text()
    copy.write_text(copy.read_text().replace("raise NotImplementedError", "return x * x"))
    for seed, score in ((2, "1.5"), (3, "0")):
        assert graded(tmp_path / "in", tmp_path / "g.csv", "--solutions", own, "--seed", seed) == {
            "ann": (score, "ok")
        }


def test_the_autograder_zip_writes_gradescopes_results(tmp_path):
    assert main(["gradescope", "--exercise", "02", "--out", str(tmp_path / "a.zip")]) == 0
    zipfile.ZipFile(tmp_path / "a.zip").extractall(tmp_path / "source")
    hand_in(tmp_path, {"submission/mine.ipynb": solved(idf=WRONG_IDF)})
    (tmp_path / "venv").symlink_to(sys.prefix)
    subprocess.run(["bash", "-n", tmp_path / "source/setup.sh"], check=True)
    environment = os.environ | {"AUTOGRADER": str(tmp_path)}
    subprocess.run(["bash", tmp_path / "source/run_autograder"], env=environment, cwd=tmp_path, check=True)
    results = json.loads((tmp_path / "results/results.json").read_text())
    assert results["score"] == 10 and [each["status"] for each in results["tests"]] == ["passed"] * 3 + [
        "failed"
    ]
