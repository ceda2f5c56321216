"""What a pass did to each access, or the rule by which it left it alone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from mssa_kit.display import Tabular, table

if TYPE_CHECKING:
    import pandas as pd

LEFT = "left"


class Remark(NamedTuple):
    instruction: str  # as it read at the time
    block: str
    outcome: str  # "left", or what was done, such as "removed"
    rule: str
    why: str

    def __str__(self) -> str:
        rule = f" [{self.rule}]" if self.rule else ""
        return f"{self.outcome} `{self.instruction}` in %{self.block}{rule}: {self.why}"


class Report(Tabular):
    """Iterating gives the remarks. `work` counts the instructions looked at and the alias questions asked."""

    def __init__(self) -> None:
        self.remarks: list[Remark] = []
        self.work = 0

    def __iter__(self) -> Iterator[Remark]:
        return iter(self.remarks)

    @property
    def done(self) -> list[Remark]:
        return [remark for remark in self if remark.outcome != LEFT]

    @property
    def left(self) -> list[Remark]:
        return [remark for remark in self if remark.outcome == LEFT]

    def to_pandas(self) -> pd.DataFrame:
        return table(list(self), *Remark._fields)

    def __repr__(self) -> str:
        return "\n".join(map(str, self)) or "There was nothing to look at."
