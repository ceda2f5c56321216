"""A bound on isl's time. With divisions or large coefficients one operation can take seconds, so counting them is
not enough; and a call of isl cannot be interrupted. So such a job is tried first in a copy of this process."""

from __future__ import annotations

import os
import re
import signal
import warnings
from collections.abc import Callable
from typing import TypeVar

from mssa_kit.polly.sets import TooHard, bounded

SECONDS = 5
_DIVISION = re.compile(
    r"\b(?:mod|floord?|ceild?|exists|[su]rem|[su]div|[al]shr)\b|[\w)] ?% ?\d|//|(?<!\w)\d{3,} ?[a-z(*]"
)
T = TypeVar("T")


def within_limits(task: str, about: object, job: Callable[[], T]) -> T:
    """`about`, as text, is what the job works on. The job must change nothing outside this process."""
    with bounded(task):
        if len(_DIVISION.findall(str(about))) > 1:
            _rehearse(task, job)
        return job()


def _rehearse(task: str, job: Callable[[], object]) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about threads, which the copy never waits for
        child = os.fork()
    if not child:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(SECONDS)
            job()
        finally:
            os._exit(0)  # an error will come again, in the real run
    if os.waitpid(child, 0)[1]:
        raise TooHard(f"{task} is too hard: isl did not finish within {SECONDS} seconds")
