"""The workbench's state as one `frame`: all that the page needs to draw itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mssa_kit.analysis.alias import ALIAS_RULES
from mssa_kit.draw.outline import Outline
from mssa_kit.draw.views import VIEWS
from mssa_kit.errors import KitError
from mssa_kit.ir import Function
from mssa_kit.memssa.audit import audit_clobbers
from mssa_kit.passes import ALL_RULES
from mssa_kit.polly.rules import CODEGEN_RULES
from mssa_kit.widgets import page
from mssa_kit.widgets.bench import Bench
from mssa_kit.widgets.kernels import KERNELS, UPDATER
from mssa_kit.widgets.talk import Talk

LARGE = 60  # blocks and instructions


class Framing(Bench):
    _answered: object = None  # the page's last message
    _refusal = ""
    _talk: Talk | None = None

    def _frame(self) -> dict[str, Any]:
        now, stepper = self._now, self._stepper
        program, is_editable = now.program, stepper is None or stepper.shows_the_bench
        try:
            picture = self.picture()
            drawn = {
                "svg": picture.svg(standalone=False),
                "relations": {p: vars(r) for p, r in picture.relations.items()},
            }
        except KitError as problem:
            why = f"{program.function.ref} is {problem}." if str(problem).startswith("too ") else str(problem)
            why += " Use Find to see a part of it." * VIEWS[self._view].has_outline
            drawn = {"svg": "", "relations": {}, "instead": why}
        recipe, more_panels = self._recipe_box()
        selected, self._selected = self._selected, None
        refusal, self._refusal = self._refusal, ""
        return drawn | {
            "serial": self._serial,
            "answered": self._answered,
            "text": now.shown,
            "partial": bool(now.before or now.after),
            "problem": page.problem(now),
            "refusal": refusal,
            "notes": program.module.notes,
            "changes": self._changes.summary,
            "changed": self._changes.places if is_editable and self._view != "compare" else [],
            "select": selected,
            "parts": page.parts(now),
            "editable": is_editable,
            "isEdited": bool(self._judge.generated) if self._is_about_scop else not self._judge.is_at_start,
            "recipe": recipe,
            "outline": self._outline_state(),
            "talk": self._talk and {"question": self._talk.question, "answer": self._talk.answer},
            "function": program.function.name,
            "functions": [function.name for function in program.module],
            "view": self._view,
            "hint": VIEWS[self._view].hint,
            "views": [[name, view.title, view.family in ("", self._family)] for name, view in VIEWS.items()],
            "kernels": [
                *([name, kernel.title] for name, kernel in KERNELS.items()),
                [UPDATER, "The updater"],
            ],
            "passes": [kernel.applies for kernel in KERNELS.values() if kernel.applies],
            "rules": self._rules(),
            "stepper": None if stepper is None else stepper.state(),
            "panels": more_panels
            + [(title, page.panel_html(show, program.function)) for title, show in self._shown_panels()],
            "canUndo": self._document.can_undo,
            "canRedo": self._document.can_redo,
        }

    def _outline_state(self) -> dict[str, Any] | None:
        """A small function needs no such buttons."""
        outline, program = self._outline, self._now.program
        if not VIEWS[self._view].has_outline or (len(program.by_place) < LARGE and outline == Outline()):
            return None
        return {
            "folded": sorted(outline.folded),
            "shown": len(outline.only),
            "blocks": len(program.function.blocks),
        }

    def _recipe_box(self) -> tuple[dict[str, Any] | None, list[tuple[str, str]]]:
        if not self._is_about_scop:
            return None, []
        try:
            plan = self._plan()
        except KitError:
            return {"text": self.recipe}, []  # the canvas says why
        from mssa_kit.widgets import recipes

        panels = recipes.both_generators(plan, self._remembered) if self._view == "schedule" else []
        return {"text": self.recipe} | recipes.state(plan), panels

    def _rules(self) -> list[tuple[str, str, bool]]:
        """Those that matter to what is on show; and any that is off, so that it cannot be forgotten."""
        shown = dict(self._stepper.rules if self._stepper else {})
        shown |= CODEGEN_RULES if self._view == "generated" else {}
        shown |= ALIAS_RULES if VIEWS[self._view].asks_aliases else {}
        shown |= {name: ALL_RULES[name] for name in self.off if name not in shown}
        return [(name, meaning, name not in self._off) for name, meaning in shown.items()]

    def _shown_panels(self) -> list[tuple[str, Callable[[Function], object]]]:
        panels = list(self._panels.items())
        if self._view == "kept" and self._stepper is None:
            panels.insert(
                0, ("Each use's clobber", lambda _: audit_clobbers(self._kept().memory, self._alias_off))
            )
        return panels
