import os
import subprocess
import sys

import pytest

import mssa_kit as mk

from support.tools import llvm_accepts


def test_programs_are_valid_varied_and_of_the_size_asked_for():
    programs = [mk.random_program(seed, 100) for seed in range(100)]
    assert all(llvm_accepts(f.module) for f in programs)
    assert 85 < sum(len(list(f.instructions())) for f in programs) / 100 < 115
    assert sum(bool(mk.natural_loops(f).irreducible_edges) for f in programs) > 10
    assert sum(len(mk.natural_loops(f)) > 0 for f in programs) > 30
    assert not any("call void @log" in str(mk.random_program(seed, calls=False)) for seed in range(50))


def test_programs_and_verdicts_depend_only_on_the_seed():
    code = """import mssa_kit as mk
f = mk.random_program(5); g = f.copy(); mk.ir.erase([i for i in g.instructions() if i.opcode == "store"][-1])
print(f, mk.check(f, f, inputs=60), mk.check(f, g))"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def without_loads_after_stores(function):
    """A faulty pass: a load gets the value of the store just above it, whatever their addresses."""
    for load in function.instructions():
        store = load.previous
        if load.opcode == "load" and store and store.opcode == "store" and store.value.type is load.type:
            load.replace_all_uses_with(store.value)
    return function


def is_miscompiled(function):
    return mk.check(function, without_loads_after_stores(function.copy()), inputs=15).answer == "differs"


def test_a_failing_program_shrinks_to_a_few_lines():
    failing = [f for f in (mk.random_program(seed, 100) for seed in range(8)) if is_miscompiled(f)][:3]
    assert failing
    for function in failing:
        text = str(function)
        small = mk.shrink(function, is_miscompiled)
        assert len(list(small.instructions())) <= 6 and is_miscompiled(small) and llvm_accepts(small.module)
        assert str(function) == text
    with pytest.raises(mk.KitError, match="to begin with"):
        mk.shrink(failing[0], lambda f: False)
