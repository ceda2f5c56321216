"""Who handed in what: from a folder for each student, or a download from Canvas or Moodle."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO, FileIO
from pathlib import Path, PurePosixPath
from typing import IO

from mssa_kit.course.exercise import MAX_BYTES, Exercise, Notebook
from mssa_kit.errors import KitError

MAX_FILES = 200  # in one student's own zip
_MOODLE = re.compile(r"(.+?)_(\d+)_assignsubmission_[a-z]+.*")
_CANVAS = re.compile(r"([^_]*)_(?:late_)?(\d+)_\d+_.+", re.I)
_BROKEN = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
# A file is read only when it is needed, since a class's notebooks can fill the memory.
Reader = Callable[[], bytes]


@dataclass
class Student:
    name: str
    id: str = ""  # in Canvas or Moodle
    work: dict[str, list[tuple[str, Reader]]] = field(default_factory=dict)  # by exercise
    unreadable: dict[str, str] = field(
        default_factory=dict
    )  # why, by exercise; under "" if we cannot tell which
    strays: list[str] = field(default_factory=list)  # notebooks that are none of the exercises


def _read(open_file: Callable[[], IO[bytes]]) -> bytes:
    with open_file() as file:
        return file.read(MAX_BYTES + 1)


def _members(archive: zipfile.ZipFile) -> dict[PurePosixPath, Reader | None]:
    return {
        PurePosixPath(each.filename.replace("\\", "/")): None
        if each.is_dir()
        else partial(_read, partial(archive.open, each))
        for each in archive.infolist()
    }


def _entries(source: Path) -> dict[PurePosixPath, Reader | None]:
    """Folders have no reader. Nothing is unpacked onto the disk, so a path in a zip can lead nowhere."""
    if source.is_dir():
        return {
            PurePosixPath(path.relative_to(source).as_posix()): None
            if path.is_dir()
            else partial(_read, partial(FileIO, path))
            for path in source.rglob("*")
        }
    if not zipfile.is_zipfile(source):
        raise KitError(f"{source} is neither a folder nor a zip file")
    return _members(zipfile.ZipFile(source))


def _is_litter(path: PurePosixPath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def _owner(path: PurePosixPath, is_folder: bool) -> tuple[str, str] | None:
    for part in path.parts:
        if found := _MOODLE.fullmatch(part):
            return found[1], found[2]
    if len(path.parts) > 1 or is_folder:
        return path.parts[0], ""
    if found := _CANVAS.fullmatch(path.name):
        return found[1] or found[2], found[2]
    return (path.stem, "") if path.suffix.lower() in (".ipynb", ".zip") else None


def _unwrapped(
    entries: dict[PurePosixPath, Reader | None], source: Path
) -> dict[PurePosixPath, Reader | None]:
    """Zipping a folder puts everything under that folder's name."""
    if len({path.parts[0] for path in entries}) != 1:
        return entries
    top = next(iter(entries)).parts[0]
    inner = {PurePosixPath(*path.parts[1:]): read for path, read in entries.items() if len(path.parts) > 1}
    folders = {path.parts[0] for path in inner if len(path.parts) > 1} - {
        "exercises",
        "notebooks",
        "solutions",
    }
    is_wrapper = any(_CANVAS.fullmatch(path.name) for path in inner) or (
        source.is_file() and len(folders) > 1
    )
    return inner if is_wrapper and not _MOODLE.fullmatch(top) else entries


def find_students(source: Path, exercises: Sequence[Exercise], only_one: bool = False) -> list[Student]:
    entries = {path: read for path, read in _entries(source).items() if path.parts and not _is_litter(path)}
    students: dict[tuple[str, str], Student] = {("submission", ""): Student("submission")} if only_one else {}
    for path, read in sorted(_unwrapped(entries, source).items(), key=lambda entry: entry[0]):
        if owner := ("submission", "") if only_one else _owner(path, read is None):
            student = students.setdefault(owner, Student(*owner))
            for name, notebook in _notebooks(path, read) if read else ():
                _file(student, name, notebook, exercises)
    if not students:
        raise KitError(f"{source} holds no submissions")
    counts = Counter(student.name for student in students.values())
    for student in students.values():
        student.name += f" ({student.id})" * (counts[student.name] > 1 and bool(student.id))
    return sorted(students.values(), key=lambda student: (student.name.casefold(), student.name))


def _notebooks(path: PurePosixPath, read: Reader) -> Iterator[tuple[str, Reader]]:
    """A browser may add `.json` or `.txt` to a notebook's name."""
    if path.suffix.lower() == ".zip":
        try:
            inside = _members(zipfile.ZipFile(BytesIO(read())))
        except _BROKEN:
            yield path.name, read  # which is then found unreadable
            return
        wanted = [
            (p.name, each)
            for p, each in inside.items()
            if each and ".ipynb" in p.name.lower() and not _is_litter(p)
        ]
        yield from wanted[:MAX_FILES]
    elif ".ipynb" in path.name.lower():
        yield path.name, read


def _file(student: Student, name: str, read: Reader, exercises: Sequence[Exercise]) -> None:
    data = b""
    try:
        notebook = Notebook(data := read(), name)
    except (KitError, *_BROKEN) as problem:
        names = {each.decode(errors="replace") for each in re.findall(rb'"grade_id": *"([^"]*)"', data)}
        found = _likeliest(names, name, exercises)
        student.unreadable[found.name if found else ""] = (
            str(problem) if isinstance(problem, KitError) else f"{name}: {problem}"
        )
        return
    by_name = {each.name: each for each in exercises}
    found = by_name.get(notebook.exercise)
    if not notebook.exercise:
        names = {cell.name or str(cell.raw.get("id")) for cell in notebook.cells}
        # A lesson has the name of its exercise, so a name alone is not enough.
        has_a_test = [
            e
            for e in exercises
            if {t.released for t in e.tests} & {c.source.rstrip() for c in notebook.cells}
        ]
        found = (
            _likeliest(names, "", exercises)
            or _likeliest(set(), name, has_a_test)
            or next(iter(has_a_test), None)
        )
    if found:
        student.work.setdefault(found.name, []).append((name, read))
    else:
        student.strays.append(name)


def _likeliest(cells: set[str], file: str, exercises: Sequence[Exercise]) -> Exercise | None:
    def likeness(each: Exercise) -> tuple[int, int]:
        shared = len(cells & {cell.name for cell in each.cells if cell.name})
        return shared, len(each.name) * (each.name.casefold() in file.casefold())

    return max((each for each in exercises if any(likeness(each))), key=likeness, default=None)
