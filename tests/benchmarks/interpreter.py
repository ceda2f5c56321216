"""The interpreter against LLVM's for speed, and against native code for its answers."""

import subprocess
import sys
import time

import mssa_kit as mk

from support.native import behaviour, inputs, interpreted
from support.tools import ROOT, clang, tool


def timed(command, text):
    start = time.perf_counter()
    status = subprocess.run([*command, "-"], input=text.encode(), check=False).returncode
    return time.perf_counter() - start, status


def main():
    code = (ROOT / "tests/support/programs/work.c").read_text()
    for level in ("-O0", "-O1"):
        text = clang(code, level, "-ffp-contract=off", "-fno-builtin")
        lli = [tool("lli-22"), "-force-interpreter", "-jit-kind=mcjit"]
        theirs, status = min(timed(lli, text) for _ in range(3))
        ours, our_status = min(timed([sys.executable, "-m", "mssa_kit", "run"], text) for _ in range(3))
        assert status == our_status
        print(f"{level}: lli {theirs:.2f} s, ours {ours:.2f} s: {ours / theirs:.1f} times")
    cases = inputs(8, exits=[0])
    modules = (mk.random_program(seed, 100).module for seed in range(1000))
    print(
        f"{sum(interpreted(m, cases) == behaviour(m, cases) for m in modules)} of 1000 programs agree with native code"
    )
