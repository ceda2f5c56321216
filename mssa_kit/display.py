"""How objects show in a notebook, without the kernels depending on the drawing code."""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from mssa_kit.errors import KitError

if TYPE_CHECKING:
    import pandas as pd


class Drawable:
    """Shows as a picture when it is a cell's last line. `mssa_kit.draw` knows how to draw each kind."""

    __slots__ = ()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture to a .svg, .png or .pdf file."""
        import_module("mssa_kit.draw").picture_of(self).save(path)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        try:
            return {"image/svg+xml": import_module("mssa_kit.draw").picture_of(self).svg()}
        except KitError as too_large:
            return {"text/plain": f"{self!r}: {too_large}"}


def table(rows: list[tuple[Any, ...]], *columns: str) -> pd.DataFrame:
    """A DataFrame indexed by its first column."""
    import pandas as pd

    return pd.DataFrame(rows, columns=list(columns)).set_index(columns[0])
