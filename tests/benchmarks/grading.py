"""Twenty submissions, graded by us and by nbgrader."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.classes import NAME, hand_in, nbgrader_scores, released_by_nbgrader, solved


def main():
    with tempfile.TemporaryDirectory() as name:
        course = Path(name)
        released, wrong = released_by_nbgrader(course), {"idf": "def idf(a, b, defs):\n    return defs"}
        books = [solved(json.loads(released), **(wrong if n % 4 == 0 else {})) for n in range(20)]
        files = {
            f"s{n}/ps/{NAME}.ipynb": book | {"metadata": book["metadata"] | {"n": n}}
            for n, book in enumerate(books)
        }
        hand_in(course / "submitted", files)
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "mssa_kit", "grade", "submitted", "--jobs=2"], cwd=course, check=True
        )
        middle = time.perf_counter()
        nbgrader_scores(course)
        ours, theirs = middle - start, time.perf_counter() - middle
    print(f"ours {ours:.1f} s, nbgrader {theirs:.1f} s: {theirs / ours:.1f} times")
