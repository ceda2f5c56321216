"""The passes by name, spelled as `opt` spells them. The command line, the widgets and Python all use these."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

from mssa_kit.analysis.alias import ALIAS_RULES
from mssa_kit.analysis.dominators import dominator_tree
from mssa_kit.analysis.frontiers import dominance_frontiers
from mssa_kit.analysis.verifier import verify
from mssa_kit.errors import KitError
from mssa_kit.ir import Function, Module
from mssa_kit.ir.parser.cursor import suggestion
from mssa_kit.memssa import MemorySSA, memory_ssa
from mssa_kit.memssa.optimise import optimise_uses, with_clobbers
from mssa_kit.polly.rules import CODEGEN_RULES
from mssa_kit.rules import Rules, switched_off
from mssa_kit.sinking.alike import SINK_RULES
from mssa_kit.sinking.gvn_sink import gvn_sink
from mssa_kit.transforms.diamonds import MOTION_RULES
from mssa_kit.transforms.dse import STORE_RULES, dse
from mssa_kit.transforms.load_elim import LOAD_RULES, load_elim
from mssa_kit.transforms.mem2reg import mem2reg
from mssa_kit.transforms.mldst_motion import mldst_motion
from mssa_kit.transforms.report import Report


class Subject:
    """A function on its way through a pipeline, with the MemorySSA that its passes share."""

    def __init__(self, function: Function) -> None:
        self.function = function

    @cached_property
    def memory(self) -> MemorySSA:
        return memory_ssa(self.function)

    def drop_memory(self) -> None:
        vars(self).pop("memory", None)


@dataclass(frozen=True)
class Pass:
    """`run` takes a `Subject`; also `off=` if there are `rules`, and True for each of the `switches` that is given."""

    summary: str
    run: Callable[..., str | Report | None]  # a printer returns its text
    transforms: bool = False
    rules: Rules = field(default_factory=dict)
    switches: tuple[str, ...] = ()  # one that ends in `=` takes a number, or a path


def _mem2reg(subject: Subject) -> None:
    mem2reg(subject.function)
    subject.drop_memory()


def _polly_codegen(subject: Subject, **options: Any) -> Report:
    from mssa_kit.polly.passes import polly_codegen

    subject.drop_memory()
    return polly_codegen(subject.function, **options)


def _scops(subject: Subject, **options: Any) -> str:
    from mssa_kit.polly.passes import print_scops

    return print_scops(subject.function, **options)


def _printer(title: str, result: Callable[..., object]) -> Callable[..., str]:
    return lambda subject, **options: (
        f"{title} for function: {subject.function.name}\n{str(result(subject, **options)).rstrip(chr(10))}\n"
    )


def _on_memory(summary: str, run: Callable[..., Report], rules: Rules, *switches: str) -> Pass:
    return Pass(
        summary,
        lambda subject, **options: run(subject.memory, **options),
        True,
        {**rules, **ALIAS_RULES},
        switches,
    )


PASSES = {
    "verify": Pass("check the IR", lambda subject: verify(subject.function)),
    "verify<memoryssa>": Pass("check MemorySSA against the IR", lambda subject: subject.memory.verify()),
    "print<domtree>": Pass(
        "the dominator tree", _printer("DominatorTree", lambda s: dominator_tree(s.function))
    ),
    "print<domfrontier>": Pass(
        "the dominance frontiers", _printer("DominanceFrontier", lambda s: dominance_frontiers(s.function))
    ),
    "print<memoryssa><no-ensure-optimized-uses>": Pass(
        "MemorySSA as it stands", _printer("MemorySSA", lambda subject: subject.memory)
    ),
    "print<memoryssa>": Pass(
        "MemorySSA with optimised uses",
        _printer("MemorySSA", lambda subject, off: optimise_uses(subject.memory, off)),
        rules=ALIAS_RULES,
    ),
    "print<memoryssa-walker>": Pass(
        "the clobber of every access",
        _printer("MemorySSA (walker)", lambda subject, off: with_clobbers(subject.memory, off)),
        rules=ALIAS_RULES,
    ),
    "mem2reg": Pass("promote stack slots to SSA values", _mem2reg, transforms=True),
    "load-elim": _on_memory("remove redundant loads", load_elim, LOAD_RULES),
    "dse": _on_memory("remove dead and no-op stores", dse, STORE_RULES),
    "mldst-motion": _on_memory(
        "merge loads and stores out of diamonds", mldst_motion, MOTION_RULES, "classic"
    ),
    "gvn-sink": _on_memory(
        "merge what the arms of a join have in common",
        gvn_sink,
        SINK_RULES,
        "far",
        "instruction=",
        "phi=",
        "split=",
        "depth=",
    ),
    "print<scops>": Pass(
        "the model of each SCoP", _printer("SCoPs", _scops), switches=("hoist-loads", "delicm")
    ),
    "polly-codegen": Pass(
        "generate new code for each SCoP",
        _polly_codegen,
        True,
        CODEGEN_RULES,
        ("ssa", "alloca", "original", "isl", "tile=", "jscop=", "delicm", "hoist-loads", "checked", "raw"),
    ),
}
ALL_RULES = {name: meaning for each in PASSES.values() for name, meaning in each.rules.items()}


class Chosen(NamedTuple):
    """A pass with its options."""

    name: str
    transforms: bool
    run: Callable[[Subject], str | Report | None]


def parse_pipeline(pipeline: str, off: Collection[str] = ()) -> list[Chosen]:
    """Each pass also does without those rules in `off` that it has."""
    wrapped = re.fullmatch(r"\s*function\((.*)\)\s*", pipeline)
    return [
        _choose(text.strip(), off)
        for text in re.split(r",(?![^<>]*>)", wrapped[1] if wrapped else pipeline)
        if text.strip()
    ]


def _choose(text: str, off: Collection[str]) -> Chosen:
    """`name`, or `name<option;option>`, where an option is a switch, or `no-` and a rule."""
    with_options = None if text in PASSES else re.fullmatch(r"(.+)<([^<>]*)>", text)
    name, words = (with_options[1], with_options[2].split(";")) if with_options else (text, [])
    if name not in PASSES:
        raise KitError(
            f"there is no pass `{text}`{suggestion(text, PASSES) or '.'} The passes are: {', '.join(PASSES)}"
        )
    found, words = PASSES[name], [word.strip() for word in words if word.strip()]
    options: dict[str, object] = {}
    named = []
    for word in words:
        key, equals, value = (part.strip() for part in word.partition("="))
        if key + equals in found.switches:
            options[key.replace("-", "_")] = (
                value if key == "jscop" else number(key, value) if equals else True
            )
        elif found.rules and word.startswith("no-"):
            named.append(word[3:])
        else:
            known = [*found.switches, *(f"no-{rule}" for rule in found.rules)]
            raise KitError(f"`{name}` has no option `{word}`. Its options are: {', '.join(known) or 'none'}")
    if found.rules:
        options["off"] = switched_off(named, found.rules) | (found.rules.keys() & off)
    return Chosen(name, found.transforms, partial(found.run, **options))


def results(
    target: Function | Module, pipeline: str, obey_optnone: bool = False, off: Collection[str] = ()
) -> Iterator[tuple[Function, str, str | Report | None]]:
    """Run the passes, and give each function, pass name and result in turn."""
    passes = parse_pipeline(pipeline, off)
    for function in target.functions if isinstance(target, Module) else [target]:
        subject = Subject(function)
        for each in passes:
            if not (each.transforms and obey_optnone and is_optnone(function)):
                yield function, each.name, each.run(subject)
                if each.transforms:
                    function.renumber()


def run_passes(target: Function | Module, pipeline: str, *, obey_optnone: bool = False) -> str:
    """Run passes such as "mem2reg,print<domtree>" in place, and return what they print."""
    return "".join(text for _, _, text in results(target, pipeline, obey_optnone) if isinstance(text, str))


def is_optnone(function: Function) -> bool:
    """Clang marks functions so at -O0, and `opt` then leaves them as they are."""
    return "optnone" in function.module.expand(function.attributes)


def number(name: str, text: str) -> float:
    if not re.fullmatch(r"-?[0-9]{1,9}([.][0-9]{1,9})?", text.strip()):
        raise KitError(f"`{name}` must be a number, such as 2 or 0.5, and not {text!r}")
    return float(text)
