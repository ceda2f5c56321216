"""The `mssa-kit` command."""

from __future__ import annotations

import argparse
import gc
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from mssa_kit.course.commands import add_commands
from mssa_kit.errors import IRError, KitError
from mssa_kit.ir import Alloca, LoadOrStore, Module
from mssa_kit.ir.parser import decode
from mssa_kit.passes import PASSES, is_optnone, parse_pipeline, results
from mssa_kit.reading import load, parse_module
from mssa_kit.transforms.report import Report

VIEW_NAMES = (
    *("cfg", "dominators", "post-dominators", "loops", "frontiers"),
    *("memory", "memoryssa", "aliases", "clobbers", "kept"),
    *("numbers", "bound", "compare"),
    *("scop", "schedule", "dependences", "lifetimes", "generated"),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(1, f"{self.format_usage()}{self.prog}: error: {message}\n")  # as opt does; argparse exits 2


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as problem:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {problem}") from None


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="mssa-kit", description="Learn how an optimising compiler reasons about memory.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    start = commands.add_parser("start", help="copy the course into a folder and open it in JupyterLab")
    start.add_argument("folder", nargs="?", default="mssa-course", metavar="DIR", help="default: mssa-course")
    start.add_argument("--no-lab", action="store_true", help="only copy")
    start.add_argument("--solutions", action="store_true", help="copy the exercises' answers too")
    start.set_defaults(run=_start)

    opt = commands.add_parser(
        "opt",
        help="run passes, as LLVM's opt does",
        epilog="passes:\n" + "\n".join(f"  {name:<45}{each.summary}" for name, each in PASSES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    opt.add_argument("file", nargs="?", default="-", metavar="FILE", help="textual IR; - is standard input")
    opt.add_argument("-passes", "--passes", "-p", default="", metavar="A,B")
    opt.add_argument("-S", action="store_true", help="write text (we never write bitcode)")
    opt.add_argument("-o", dest="out", default="-", metavar="OUT")
    opt.add_argument("-disable-output", "--disable-output", action="store_true", help="do not write the IR")
    for flag, what in (
        ("pass-remarks", "what they did"),
        ("pass-remarks-missed", "what they left alone, and why"),
    ):
        opt.add_argument(
            f"-{flag}", f"--{flag}", type=_pattern, metavar="REGEX", help=f"these passes say {what}"
        )
    opt.set_defaults(run=_opt)

    run = commands.add_parser("run", help="run @main, as LLVM's lli does")
    run.add_argument(
        "--fuel", type=_count, metavar="N", help="stop after N instructions (default: 200 million)"
    )
    run.add_argument("file", metavar="FILE", help="textual IR; - is standard input")
    run.add_argument("arguments", nargs=argparse.REMAINDER, metavar="ARG", help="for the program")
    run.set_defaults(run=_run)

    check = commands.add_parser("check", help="look for an input on which two versions behave differently")
    check.add_argument("before", metavar="BEFORE", help="textual IR; - is standard input")
    check.add_argument("after", metavar="AFTER")
    check.add_argument("--function", metavar="NAME", help="only this one")
    check.add_argument(
        "--inputs", type=_count, metavar="N", help="to try for each function (default: by its size)"
    )
    check.add_argument(
        "--fuel", type=_count, metavar="N", help="instructions for one run (default: 1 million)"
    )
    check.add_argument("--seed", type=int, default=0)
    check.set_defaults(run=_check)

    draw = commands.add_parser("draw", help="draw a function as SVG, PNG or PDF")
    draw.add_argument("file", metavar="FILE", help="textual IR; - is standard input")
    draw.add_argument("-o", dest="out", required=True, metavar="OUT", help="ends in .svg, .png or .pdf")
    draw.add_argument("--function", metavar="NAME", help="needed if the file defines several")
    draw.add_argument("--view", choices=VIEW_NAMES, default="memory")
    draw.set_defaults(run=_draw)
    add_commands(commands, _count)
    return parser


def _read(file: str) -> Module:
    module = (
        parse_module(decode(sys.stdin.buffer.read(), "<stdin>"), "<stdin>") if file == "-" else load(file)
    )
    for note in module.notes:
        print(f"note: {note}", file=sys.stderr)
    return module


def _start(options: argparse.Namespace) -> int:
    from mssa_kit.course.start import start

    return start(Path(options.folder), lab=not options.no_lab, solutions=options.solutions)


def _opt(options: argparse.Namespace) -> int:
    transforms = any(each.transforms for each in parse_pipeline(options.passes))
    module = _read(options.file)
    _normalise_like_opt(module)
    if transforms and any(map(is_optnone, module)):
        print(
            "note: functions marked optnone stay as they are; give clang -Xclang -disable-O0-optnone",
            file=sys.stderr,
        )
    for function, name, result in results(module, options.passes, obey_optnone=True):
        if isinstance(result, Report):
            wanted = ((options.pass_remarks, result.done), (options.pass_remarks_missed, result.left))
            remarks = [each for pattern, some in wanted if pattern and pattern.search(name) for each in some]
            result = "".join(f"remark: {function.ref}: {name}: {remark}\n" for remark in remarks)
        sys.stderr.buffer.write((result or "").encode())
    if options.disable_output:
        return 0
    if options.out == "-":
        sys.stdout.buffer.write(str(module).encode())
        sys.stdout.flush()
    else:
        Path(options.out).write_bytes(str(module).encode())
    return 0


def _normalise_like_opt(module: Module) -> None:
    """So that a diff of the two tools' output shows no noise."""
    for function in module:
        function.renumber()
        for instruction in function.instructions():
            if isinstance(instruction, LoadOrStore | Alloca) and not instruction.align:
                on_stack = isinstance(instruction, Alloca)
                type_ = (
                    instruction.allocated_type
                    if isinstance(instruction, Alloca)
                    else instruction.accessed_type
                )
                instruction.align = (
                    0 if type_.text.startswith("target(") else module.layout.alignment(type_, on_stack)
                )


def _run(options: argparse.Namespace) -> int:
    from mssa_kit.execution.running import MAIN_FUEL, run_main

    def write(stream: int, data: bytes) -> None:
        (sys.stdout if stream == 1 else sys.stderr).buffer.write(data)

    try:
        return run_main(
            _read(options.file), [options.file, *options.arguments], write, options.fuel or MAIN_FUEL
        )
    finally:
        sys.stdout.flush()  # so that a fault's message comes after what was printed


def _check(options: argparse.Namespace) -> int:
    from mssa_kit.execution.checking import FUEL, check_modules

    before, after = _read(options.before), _read(options.after)
    status = 0
    for verdict in check_modules(
        before, after, options.function, options.inputs, options.fuel or FUEL, options.seed
    ):
        sys.stdout.buffer.write(f"{verdict}\n".encode())
        sys.stdout.flush()
        if verdict.counterexample:
            sys.stderr.buffer.write(f"{verdict.counterexample!r}\n".encode())
            sys.stderr.flush()
            status = 1
    return status


def _draw(options: argparse.Namespace) -> int:
    from mssa_kit.draw.stills import picture

    module = _read(options.file)
    if options.function is None and len(module.functions) > 1:
        raise KitError(
            f"choose a function with --function: {', '.join(function.name for function in module)}"
        )
    picture(module.function(options.function), options.view).save(options.out)
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)  # IR is many small objects that all stay alive: collecting often finds nothing
    try:
        return int(options.run(options))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (KitError, OSError) as problem:
        print(problem if isinstance(problem, IRError) else f"error: {problem}", file=sys.stderr)
        return 1
    finally:
        gc.set_threshold(*thresholds)
