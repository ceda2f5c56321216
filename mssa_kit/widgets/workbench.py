"""The workbench as a Jupyter widget: it sends the page one `frame` for each state, and obeys its messages."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import anywidget
import traitlets

from mssa_kit.draw.outline import Outline
from mssa_kit.draw.style import PALETTE, stylesheet
from mssa_kit.errors import IRError, KitError
from mssa_kit.ir import Block, Instruction
from mssa_kit.widgets import gestures, page
from mssa_kit.widgets.changes import Changes
from mssa_kit.widgets.editing import Source
from mssa_kit.widgets.executions import Execution
from mssa_kit.widgets.framing import Framing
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
_DARK = '[data-jp-theme-light="false"] .mk,.vscode-dark .mk'


def _styles() -> str:
    light, dark = (
        ";".join(f"--mk-{name}:{pair[theme]}" for name, pair in PALETTE.items()) for theme in (0, 1)
    )
    shapes = stylesheet(lambda name: f"var(--mk-{name})")
    return f".mk{{{light}}}{_DARK}{{{dark};color-scheme:dark}}{shapes}" + (
        STATIC / "workbench.css"
    ).read_text("utf-8")


class Workbench(Framing, anywidget.AnyWidget):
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
        Framing.__init__(self, source, function, view=view, defs=defs, off=off, recipe=recipe)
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
