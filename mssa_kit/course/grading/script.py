"""What to run for one submission: the instructor's cells in the instructor's order, with the student's among them."""

from __future__ import annotations

from dataclasses import dataclass, field

from mssa_kit.course.exercise import Cell, Exercise, Notebook

MAX_VERSIONS = 4  # of one answer cell
MAX_EXTRAS = 300


@dataclass
class Part:
    """A test, and all that comes between it and the test before."""

    code: list[tuple[str, bool]] = field(default_factory=list)  # each with whether it is the student's
    retries: list[str] = field(default_factory=list)  # versions of its answers, to try if the test fails
    test: Cell | None = None
    is_attempted: bool = False


def script(exercise: Exercise, submission: Notebook) -> list[Part]:
    """A cell that the student added runs before the answer or test that follows it in the student's notebook."""
    ours = [cell for cell in exercise.cells if cell.is_code]
    by_source = {cell.released: cell for cell in ours if not cell.is_answer}
    by_name = {cell.name: cell for cell in ours if cell.name}
    by_id = {str(cell.raw["id"]): cell for cell in ours if "id" in cell.raw}
    untouched = {cell.released for cell in ours if cell.is_answer}
    answers: dict[str, list[str]] = {}
    extras: dict[str, list[str]] = {}
    pending: list[str] = []
    for cell in (cell for cell in submission.cells if cell.is_code and cell.source.strip()):
        source = cell.source.rstrip()
        twin = by_name.get(cell.name) or by_source.get(source) or by_id.get(str(cell.raw.get("id")))
        if twin and (twin.is_answer or twin.is_test):
            extras.setdefault(twin.name, []).extend(pending)
            pending = []
            if twin.is_answer and source not in untouched:
                answers.setdefault(twin.name, []).append(source)
        elif source not in untouched and not (twin and (twin.is_locked or twin.released == source)):
            pending += [source] * (sum(map(len, extras.values())) + len(pending) < MAX_EXTRAS)
    parts = [Part()]
    for cell in ours:
        part, versions = parts[-1], list(dict.fromkeys(answers.get(cell.name, ())))[-MAX_VERSIONS:]
        theirs = [*extras.get(cell.name, ()), *versions[-1:]]
        part.code += [(source, True) for source in theirs]
        part.retries += reversed(versions)
        part.is_attempted |= bool(theirs)
        if cell.is_test:
            part.test = cell
            parts.append(Part())
        elif not cell.is_answer and not cell.is_for_show:
            part.code.append((cell.source, False))
    parts[-1].code += [(source, True) for source in pending]
    return parts
