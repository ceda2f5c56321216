import sys
from importlib import import_module

for name in sys.argv[1:] or [
    "agreement",
    "interpreter",
    "verdicts",
    "verdict_time",
    "memory_passes",
    "sinking",
    "loops",
    "grading",
    "speed",
    "scaling",
    "fuzz",
    "paint",
]:
    print(f"== {name}", flush=True)
    import_module(f"benchmarks.{name}").main()
