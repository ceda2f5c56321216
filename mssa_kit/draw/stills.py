"""The still picture of each kind of object."""

from __future__ import annotations

from mssa_kit.analysis.alias_matrix import AliasMatrix
from mssa_kit.analysis.dominators import DominatorTree
from mssa_kit.analysis.frontiers import Frontiers
from mssa_kit.analysis.idf import PhiBlocks
from mssa_kit.analysis.loops import Loops
from mssa_kit.draw.matrix import matrix
from mssa_kit.draw.picture import Picture
from mssa_kit.draw.views import Scene, view_named
from mssa_kit.ir import Function, Module
from mssa_kit.memssa import MemorySSA
from mssa_kit.sinking.numberings import Numberings


def picture(function: Function, view: str = "memory") -> Picture:
    """One of the workbench's views as a still picture."""
    return view_named(view).draw(Scene(function))


def picture_of(thing: object) -> Picture:
    match thing:
        case Module():
            return picture(thing.function(), "cfg")
        case Function():
            return picture(thing, "cfg")
        case DominatorTree():
            return picture(thing.function, "post-dominators" if thing.is_post else "dominators")
        case Frontiers():
            return picture(thing.function, "frontiers")
        case Loops():
            return picture(thing.function, "loops")
        case PhiBlocks():
            return view_named("frontiers").draw(
                Scene(thing.function, defs=[b.name for b in thing.defs], single=True)
            )
        case Numberings():
            return picture(thing.function, "numbers")
        case AliasMatrix():
            return matrix(thing)
        case MemorySSA():
            thing.verify()  # a picture of one that the IR has left behind would mislead
            return view_named("memory").draw(Scene(thing.function, memory=thing))
    raise TypeError(f"no picture for {type(thing).__name__}")
