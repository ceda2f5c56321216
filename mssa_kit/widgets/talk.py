"""What a lecturer has put on the workbench, so that one key can bring it back."""

from __future__ import annotations

from typing import NamedTuple

from mssa_kit.widgets.document import Revision
from mssa_kit.widgets.stepper import Stepper


class Talk(NamedTuple):
    question: str
    answer: str
    revision: Revision
    off: frozenset[str]
    view: str
    stepper: Stepper | None
    step: int
