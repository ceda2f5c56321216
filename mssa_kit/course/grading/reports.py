"""The table of grades, a page of feedback for each student, and the summary of the class."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path

from mssa_kit.course.feedback import NOT_ATTEMPTED, as_image
from mssa_kit.course.grading.batch import Grade
from mssa_kit.course.grading.marking import Mark
from mssa_kit.course.grading.sheets import number, write_rows
from mssa_kit.course.quiz import with_code
from mssa_kit.draw.picture import Box, Picture, Text
from mssa_kit.draw.style import shortened

_STYLE = """
:root { color-scheme: light dark }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 1.6em }
h3 { margin: 0; font-size: 1em }
:is(h2, h3) span { float: right; font-weight: 400 }
p { margin: 4px 0; white-space: pre-wrap; overflow-wrap: anywhere }
section { margin: 8px 0; padding: 6px 12px; border-left: 4px solid #e5484d; background: #8881 }
section.full { border-color: #22a04f }
table { border-collapse: collapse }
td, th { padding: 2px 20px 2px 0; text-align: left; vertical-align: top }
td:not(:last-child) { white-space: nowrap }
code { padding: 0 3px; border-radius: 3px; background: #8883 }
th { border-bottom: 1px solid #888 }
"""
_STATUSES = {
    "missing": "We found no notebook for this exercise.",
    "unreadable": "We could not read the file, so it has no score yet.",
    "timeout": "Some of the code ran for too long, and was stopped.",
    "crashed": "Some of the code ended Python, or ran out of memory.",
}
_OUTCOMES = {"full marks": "good", "wrong or part": "bad", "not attempted": "edge"}


def write_table(grades: Sequence[Grade], path: Path) -> None:
    rows = [
        (s.name, e.name, number(result.score), number(e.max_score), result.status, s.id, result.note)
        for s, e, result in grades
    ]
    write_rows(path, [("student", "exercise", "score", "max_score", "status", "id", "note"), *rows])


def _write_page(path: Path, title: str, parts: list[str]) -> None:
    head = '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    page = (
        f"{head}<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>{''.join(parts)}"
    )
    path.write_bytes(page.encode(errors="replace"))


def status_words(grade: Grade) -> str:
    return f"{_STATUSES.get(grade.result.status, '')} {grade.result.note}".strip()


def write_feedback(grades: Sequence[Grade], folder: Path) -> None:
    pages: dict[str, list[str]] = {}
    for grade in grades:
        total = f"{number(grade.result.score) or '–'} / {number(grade.exercise.max_score)}"
        parts = pages.setdefault(grade.student.name, [])
        parts.append(
            f"<h2>{escape(grade.exercise.name)} <span>{total}</span></h2><p>{escape(status_words(grade))}</p>"
        )
        for mark in grade.result.marks:
            is_full = mark.score == mark.points
            parts.append(
                f'<section class="{"full" * is_full}"><h3>{"✓" if is_full else "✗"} {escape(mark.task)} '
                f"<span>{number(mark.score)} / {number(mark.points)}</span></h3>"
                f"<p>{with_code(mark.message)}</p>{as_image(mark.picture)}</section>"
            )
    folder.mkdir(parents=True, exist_ok=True)
    taken: Counter[str] = Counter()
    for student, parts in pages.items():
        stem = re.sub(r"[^\w\- ]", "_", student)[:60].strip() or "_"
        taken[stem.casefold()] += 1
        count = taken[stem.casefold()]
        _write_page(folder / f"{stem}{f'.{count}' * (count > 1)}.html", f"Feedback for {student}", parts)


def _outcome(mark: Mark) -> str:
    return (
        "full marks"
        if mark.score == mark.points
        else "not attempted"
        if mark.message == NOT_ATTEMPTED
        else "wrong or part"
    )


def _bars(by_task: dict[str, list[Mark]]) -> Picture:
    chart = Picture(720, 28 * len(by_task) + 40, [], "how the class did on each task")
    for row, (task, marks) in enumerate(by_task.items()):
        x, top, counts = 170.0, 8 + 28 * row, Counter(map(_outcome, marks))
        chart.shapes.append(Text(x - 10, top + 15, shortened(task, 21), "code", "end"))
        for outcome, colour in _OUTCOMES.items():
            if width := 540 * counts[outcome] / len(marks):
                chart.shapes.append(Box(x, top, max(1, width - 1), 22, f"solid-{colour}", 3))
                chart.shapes += [Text(x + width / 2, top + 15, str(counts[outcome]), "badge", "middle")] * (
                    width > 14
                )
                x += width
    for position, (outcome, colour) in enumerate(_OUTCOMES.items()):
        x, y = 170 + 150 * position, chart.height - 22
        chart.shapes += [Box(x, y, 12, 12, f"solid-{colour}", 2), Text(x + 18, y + 10, outcome, "small")]
    return chart


def write_summary(grades: Sequence[Grade], path: Path) -> None:
    parts = []
    for name in dict.fromkeys(grade.exercise.name for grade in grades):
        results = [grade.result for grade in grades if grade.exercise.name == name]
        by_task: dict[str, list[Mark]] = {}
        for mark in (mark for result in results for mark in result.marks):
            by_task.setdefault(mark.task, []).append(mark)
        statuses = ", ".join(
            f"{count} {status}" for status, count in Counter(r.status for r in results).most_common()
        )
        parts.append(
            f"<h2>{escape(name)} <span>{statuses}</span></h2>{as_image(_bars(by_task).svg(), 'chart') * bool(by_task)}"
        )
        parts.append("<table><tr><th>Task<th>Mean<th>The commonest mistake" * bool(by_task))
        for task, marks in by_task.items():
            # Messages that differ only in their names are one mistake.
            firsts = [mark.message.partition("\n")[0] for mark in marks if _outcome(mark) == "wrong or part"]
            kinds = {first: re.sub(r"`[^`]*`|\d+", "", first) for first in firsts}
            common = Counter(kinds[first] for first in firsts).most_common(1)
            example = "".join(
                f"{count} × {with_code(next(f for f in firsts if kinds[f] == kind))}"
                for kind, count in common
            )
            mean = (
                f"{sum(mark.score for mark in marks) / len(marks):.1f}&nbsp;/&nbsp;{number(marks[0].points)}"
            )
            parts.append(f"<tr><td>{escape(task)}<td>{mean}<td>{example}")
        parts.append("</table>" * bool(by_task))
    _write_page(path, "The class", parts)
