"""Named rules that a student can switch off. Each kernel lists its own, as a table from name to meaning."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from mssa_kit.errors import KitError
from mssa_kit.ir.parser.cursor import suggestion

Rules = Mapping[str, str]


def switched_off(off: Iterable[str], known: Rules) -> frozenset[str]:
    """The names in `off`, checked: a misspelt rule would silently stay on."""
    names = frozenset([off] if isinstance(off, str) else off)
    for name in sorted(names - known.keys()):
        raise KitError(
            f"there is no rule `{name}` here{suggestion(name, known) or '.'} The rules are: {', '.join(known)}"
        )
    return names
