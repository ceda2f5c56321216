"""Mutated IR beside opt-22's verifier, and mutated jscop files."""

import os

import mssa_kit as mk

from support.mutants import fuzz_ir, fuzz_jscop
from support.tools import ROOT, clang, corpus, run

COUNT = int(os.environ.get("PROGRAMS", 2000))


def opt_accepts(text):
    return not run("opt-22", "-disable-output", "-passes=verify", text=text, check=False).returncode


def main():
    code = (ROOT / "tests/support/programs/work.c").read_text()
    kinds = {
        "examples": [str(mk.example(name).module) for name in mk.examples() if name != "routines"],
        "generated": [str(mk.random_program(seed).module) for seed in range(30)],
        "clang": [clang(code, level) for level in ("-O0", "-O1", "-O2")],
        "clang -g": [clang(code, "-O1", "-g")],
        "corpus": [text for file in corpus() if len(text := file.read_text()) < 6000],
    }
    for name, texts in kinds.items():
        rejected, missed = fuzz_ir(texts, COUNT, judge=opt_accepts)
        print(
            f"{name}: opt rejects {rejected} of {COUNT}, and we {1 - len(missed) / rejected:.1%} of those",
            flush=True,
        )
        if os.environ.get("SHOW"):
            print(
                *([line[:170] for line in each if line and line[0] != ";"][:2] for each in missed[:14]),
                sep="\n",
            )
    print(f"jscop: {fuzz_jscop(COUNT)} of {COUNT} accepted, and no traceback")
