"""How long the workbench's verdict takes on the lessons' examples, when it has to try every input."""

import time

import mssa_kit as mk
from mssa_kit.widgets.judge import FUEL


def main():
    seconds = {}
    for name in mk.examples():
        before, after = mk.example(name), mk.example(name)
        start = time.perf_counter()
        mk.check(before, after, fuel=FUEL)
        seconds[name] = time.perf_counter() - start
    print(
        ", ".join(f"{name} {each:.2f} s" for name, each in sorted(seconds.items(), key=lambda pair: pair[1]))
    )
