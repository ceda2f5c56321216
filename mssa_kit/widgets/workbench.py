"""The workbench as a Jupyter widget: it sends the page one `frame` for each state, and obeys its messages."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

import anywidget
import traitlets

from mssa_kit.analysis.alias import ALIAS_RULES
from mssa_kit.draw.outline import Outline
from mssa_kit.draw.style import PALETTE, stylesheet
from mssa_kit.draw.views import VIEWS
from mssa_kit.errors import IRError, KitError
from mssa_kit.ir import Block, Function, Instruction
from mssa_kit.memssa.audit import audit_clobbers
from mssa_kit.passes import ALL_RULES
from mssa_kit.polly.rules import CODEGEN_RULES
from mssa_kit.widgets import gestures, page
from mssa_kit.widgets.bench import Bench
from mssa_kit.widgets.changes import Changes
from mssa_kit.widgets.editing import Source
from mssa_kit.widgets.executions import Execution
from mssa_kit.widgets.kernels import KERNELS, UPDATER
from mssa_kit.widgets.stepper import KernelStepper
from mssa_kit.widgets.talk import Talk

STATIC = Path(__file__).parent / "static"
_SCRIPTS = (
    "dom.js",
    "editor.js",
    "canvas.js",
    "tools.js",
    "stepper.js",
    "verdict.js",
    "recipe.js",
    "present.js",
    "finder.js",
    "workbench.js",
)
SLICE_SECONDS = 0.025  # the longest that a click waits behind the search for a verdict
LARGE = 60  # blocks and instructions
_DARK = '[data-jp-theme-light="false"] .mk,.vscode-dark .mk'


def _styles() -> str:
    light, dark = (
        ";".join(f"--mk-{name}:{pair[theme]}" for name, pair in PALETTE.items()) for theme in (0, 1)
    )
    shapes = stylesheet(lambda name: f"var(--mk-{name})")
    return f".mk{{{light}}}{_DARK}{{{dark};color-scheme:dark}}{shapes}" + (
        STATIC / "workbench.css"
    ).read_text("utf-8")


class Workbench(Bench, anywidget.AnyWidget):
    """Editable IR beside its graphs.

    `source` is a function, a module, IR as text, a path, or an example's name; `function` picks one of
    several. `view` is the tab to start on, `defs` are blocks to mark as definitions, and `off` are
    rules to switch off. `recipe` says what to do with the function's SCoP.
    """

    _esm = "\n".join((STATIC / name).read_text("utf-8") for name in _SCRIPTS)
    _css = _styles()
    frame: traitlets.Dict[str, Any] = traitlets.Dict().tag(sync=True)
    judged: traitlets.Dict[str, Any] = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        source: Source = "diamond",
        function: str | None = None,
        *,
        view: str = "memory",
        defs: Iterable[str] = (),
        off: Iterable[str] = (),
        recipe: str = "",
    ) -> None:
        Bench.__init__(self, source, function, view=view, defs=defs, off=off, recipe=recipe)
        self._answered: object = None  # the page's last message
        self._refusal = ""
        self._talk: Talk | None = None
        anywidget.AnyWidget.__init__(self, frame=self._frame())
        self.on_msg(lambda _, message, __: self._obey(message))

    def present(self, question: str = "", answer: str = "") -> Self:
        """Switch to large type, with a question for the room. The Home key comes back to the bench as it is now."""
        step = self._stepper.index if self._stepper else 0
        self._talk = Talk(question, answer, self._now, self._off, self._view, self._stepper, step)
        self._refresh()
        return self

    def _restart(self, talk: Talk) -> None:
        self._stepper, self.off = None, talk.off
        with self._changing():
            self._document.push(talk.revision)
        self._changes = Changes()
        self._open(talk.stepper, talk.step)
        self.view = talk.view

    def _refresh(self) -> None:
        self.frame = self._frame()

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

    def _obey(self, message: dict[str, Any]) -> None:
        if message.get("do") == "judge":
            self._think()
            return
        self._answered, self._changes = message.get("id"), Changes()
        try:
            self._dispatch(message)
        except KitError as refusal:
            if refusal is not self.problem:
                self._refusal = f"Not done: {refusal.message if isinstance(refusal, IRError) else refusal}."
        except Exception:
            # Jupyter would show this nowhere.
            if os.environ.get("MSSA_KIT_STRICT"):
                raise
            self._refusal = "This is a fault in mssa_kit; your text is safe.\n" + traceback.format_exc(
                limit=-3
            )
        if self._refusal or self.frame["answered"] != self._answered:
            self._refresh()

    def _think(self) -> None:
        try:
            shown = page.verdict(self._judge.think(SLICE_SECONDS))
        except Exception as fault:
            if os.environ.get("MSSA_KIT_STRICT"):
                raise
            shown = {"answer": "unknown", "reason": f"because of a fault in mssa_kit: {fault!r}"}
        # The count makes every slice a change, which tells the page to ask for the next.
        self.judged = shown | {
            "serial": self._serial,
            "slices": 0 if shown else self.judged.get("slices", 0) + 1,
        }

    def _dispatch(self, message: dict[str, Any]) -> None:
        action, value = message["do"], message.get("value", "")
        match action:
            case "type":
                self.text = value
            case "view" | "recipe":
                setattr(self, action, value)
            case "undo" | "redo" | "reset" | "replay" | "start_here" | "run" | "fold" | "focus":
                getattr(self, action)()
            case "pick" | "apply" | "go_to_step":
                getattr(self, action)(value)
            case "present" if value:
                self.present()
            case "present":
                self._talk = None
            case "restart" if self._talk:
                self._restart(self._talk)
            case "finish":
                self.step_through(None)
                self.apply(value)
            case "rule":
                self.off = self._off ^ {value}
            case "input" if isinstance(self._stepper, KernelStepper):
                self._stepper.chosen |= value
                self._rerun()
                if "access" in value or "expression" in value:
                    self._stepper.go_to(0)
            case "kernel":
                self.step_through(value or None)
            case "input" if isinstance(stepper := self._stepper, Execution):
                self._open(
                    Execution(stepper.typed | value),
                    -1 if stepper.index == len(stepper) - 1 else stepper.index,
                )
            case "export":
                name = f"{self._now.program.function.name.strip(chr(34))}-{self._view}.{value}"
                self.send({"download": name, "id": message.get("id")}, [self.picture().to_bytes(value)])
            case _:
                self._gesture(action, message)

    def _gesture(self, action: str, message: dict[str, Any]) -> None:
        by_place, value = self._now.program.by_place, message.get("value", "")
        if message.get("serial") != self._serial or message["place"] not in by_place:
            raise KitError("the function changed before that gesture arrived")
        part, other = by_place[message["place"]], by_place.get(message.get("to", ""))
        block = part if isinstance(part, Block) else part.block
        match action, part, other:
            case "move", Instruction() as row, Instruction() as anchor:
                self.move(row, before=anchor)
            case "nudge", Instruction() as row, _:
                self._edit(lambda twin: gestures.nudge(twin, down=value > 0), row)
            case "delete", Instruction() as row, _:
                self.delete(row)
            case "replace", Instruction() as row, _:
                self.replace(row, value)
            case "walk", Instruction() as row, _:
                self.step_through("walker", access=row)
            case "bound", Instruction() as row, _:
                self.step_through("phi-bound", expression=row)
            case "set_optimized" | "address_changed", Instruction() as row, _:
                getattr(self, action)(row)
            case "add", _, _:
                self.add(value, block, after=part if isinstance(part, Instruction) else None)
            case "fold_one", _, _:
                self.fold(block)
            case "show", _, _ if self.frame["svg"] and self._outline.shows(block):
                self._selected = message["place"]
                self._show_outline(Outline(self._outline.folded - {block.ref}, self._outline.only))
            case "show" | "focus_on", _, _:
                self._selected = message["place"]
                self.focus(part)
            case "definition", _, _:
                self._show_view("frontiers")
                self.toggle_definition(block)
            case "retarget", _, Block() as target:
                self._edit(lambda source, new: gestures.redirect(source, value, new), block, target)
            case "add_edge" | "remove_edge" | "split_edge", _, Block() as target:
                getattr(self, action)(block, target)
            case _:
                raise KitError("that needs an instruction to be selected")

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]] | None:
        """With a still picture too, for readers of the notebook who have no kernel."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        data["text/plain"] = repr(self)
        if self.frame["svg"]:
            data["image/svg+xml"] = self.picture().svg()
        return data, metadata
