"""A whole run beside opt-22's, dominators beside networkx's, and the import beside networkx's."""

import os
import random
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from statistics import median

import networkx as nx

import mssa_kit as mk

from support.graphs import text_of
from support.tools import stb, tool


def process(*command):
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(title, ours, theirs):
    runs = [(process(*ours), process(*theirs)) for _ in range(11)]
    mine, peer = (median(run[side][0] for run in runs) for side in (0, 1))
    print(
        f"{title}: ours {mine:.3f} s and {runs[0][0][1]:.0f} MB, peer {peer:.3f} s: {mine / peer:.2f} times"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stb_image.ll")
        file.write_text(stb("image", "-O1"))
        line = ["-passes=print<memoryssa>", "-disable-output", file]
        compare("opt", [sys.executable, "-m", "mssa_kit", "opt", *line], [tool("opt-22"), *line])
    compare("import", *([sys.executable, "-c", f"import {name}"] for name in ("mssa_kit", "networkx")))
    rng, count = random.Random(0), 10_000
    successors = [[n + 1, max(1, min(count - 1, n + rng.randint(-8, 12)))] for n in range(count - 1)]
    function = mk.parse(text_of([*successors, []]))
    graph, defs = function.to_networkx(), rng.sample(function.blocks, 100)
    ours = min(timeit.repeat(lambda: mk.iterated_frontier(function, defs), number=1))
    theirs = min(timeit.repeat(lambda: nx.dominance_frontiers(graph, "b0"), number=1))
    print(f"dominators and IDF {ours:.3f} s; networkx's dominators and frontiers {theirs:.3f} s")
