"""What a check says about an answer."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from html import escape

from mssa_kit.course.quiz import with_code
from mssa_kit.draw.picture import Picture
from mssa_kit.draw.style import shortened
from mssa_kit.errors import KitError

NOT_ATTEMPTED = "Not attempted."  # the grader knows such a task by this message
_LOOKS = {
    "right": ("✓ Right.", "#22a04f"),
    "wrong": ("✗ Not yet.", "#e5484d"),
    "not attempted": ("○ Not attempted.", "#8a98ab"),
}


class Wrong(KitError):
    """An answer's fault. `facts` are such things as the input, and what was expected for it."""

    def __init__(
        self, why: str, facts: Mapping[str, str] | None = None, draw: Callable[[], Picture] | None = None
    ) -> None:
        self.why, self.facts, self.draw = why, dict(facts or {}), draw
        super().__init__("\n".join([why, *(f"  {name}: {text}" for name, text in self.facts.items())]))

    def svg(self) -> str:
        try:
            return self.draw().svg() if self.draw else ""
        except KitError:  # too large
            return ""


class NotAttempted(Wrong):
    def __init__(self) -> None:
        super().__init__(NOT_ATTEMPTED)


class TookTooLong(Wrong):
    """The grader knows this class by its name."""


@dataclass(repr=False)
class Feedback:
    """True if the answer is right. The answer is judged only when somebody looks."""

    judge: Callable[[], None]
    hints: Sequence[str] = field(default_factory=tuple)

    @cached_property
    def fault(self) -> Wrong | None:
        try:
            self.judge()
        except Wrong as fault:
            return fault
        return None

    @property
    def outcome(self) -> str:
        return "right" if self else "not attempted" if isinstance(self.fault, NotAttempted) else "wrong"

    def __bool__(self) -> bool:
        return self.fault is None

    def __repr__(self) -> str:
        return f"wrong: {self.fault}" if self.outcome == "wrong" else self.outcome

    def _repr_html_(self) -> str:
        (lead, colour), body, hints = _LOOKS[self.outcome], "", ""
        if self.fault and self.outcome == "wrong":
            cell = 'style="text-align:left;vertical-align:top;padding:2px 10px 2px 0"'
            rows = "".join(
                (
                    f'<tr style="background:none"><th {cell}>{escape(name)}</th><td '
                    f"{cell}><code>{escape(text)}</code></td></tr>"
                )
                for name, text in self.fault.facts.items()
            )
            body = (
                f'{with_code(self.fault.why)}<div style="display:flex;flex-wrap:wrap;gap:4px 24px;align-items:start">'
                f"{as_image(self.fault.svg())}"
                f'<table style="flex:1 1 20em;margin:8px 0;table-layout:auto">{rows}</table></div>'
            )
        for number, hint in reversed(list(enumerate([] if self else self.hints, 1))):
            hints = (
                f'<details><summary style="cursor:pointer">Hint '
                f"{number}</summary>{with_code(hint)}{hints}</details>"
            )
        return (
            f'<div style="border-left:4px solid {colour};padding:4px 12px;font-size:14px">'
            f'<b style="color:{colour}">{lead}</b> {body}{hints}</div>'
        )


def spelled(value: object) -> str:
    """Like `repr`, but with sets in order."""
    if isinstance(value, Set):
        return shortened("{" + ", ".join(sorted(map(spelled, value))) + "}" if value else "set()", 600)
    if isinstance(value, Mapping):
        return shortened("{" + ", ".join(f"{spelled(k)}: {spelled(v)}" for k, v in value.items()) + "}", 600)
    if isinstance(value, tuple) and len(value) > 1:
        return "(" + ", ".join(map(spelled, value)) + ")"
    if isinstance(value, list):
        return shortened("[" + ", ".join(map(spelled, value)) + "]", 600)
    return shortened(repr(value), 600)


def as_image(svg: str, title: str = "the failing input") -> str:
    """As an image, a picture's styles cannot leak into the page, and nothing in it can run."""
    source = "data:image/svg+xml;base64," + b64encode(svg.encode(errors="replace")).decode()
    return f'<img alt="{title}" style="max-width:100%" src="{source}">' * bool(svg)
