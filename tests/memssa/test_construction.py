import pytest

import mssa_kit as mk
from mssa_kit.analysis import intrinsics
from mssa_kit.memssa import MemoryDef, MemoryPhi

from support.graphs import DECLARATIONS, UNOPTIMISED, accesses_by_function, random_functions, random_text
from support.tools import opt_prints


def test_random_graphs_get_llvms_accesses_numbers_and_operand_order():
    text = "".join(random_text(seed, f"f{seed}") for seed in range(600)) + DECLARATIONS
    ours = accesses_by_function(mk.run_passes(mk.parse_module(text), UNOPTIMISED))
    assert ours == accesses_by_function(opt_prints(text, UNOPTIMISED))
    assert sum("MemoryPhi" in line for lines in ours.values() for line in lines) > 500


def test_the_forum_threads_example_gets_the_numbers_printed_there():
    assert [repr(access) for access in mk.memory_ssa(mk.example("stale_use"))] == [
        "1 = MemoryDef(liveOnEntry)",
        "2 = MemoryDef(1)",
        "5 = MemoryPhi({entry,2},{body,3})",
        "4 = MemoryPhi({preheader,5},{body,3})",
        "MemoryUse(4)",  # the thread shows this one optimised, to 2
        "3 = MemoryDef(4)",
        "MemoryUse(3)",
    ]


def last_writers(function, memory, load):
    """By definition: search backwards along every path until a def."""
    found, seen, pending = set(), set(), [(load.block, load.previous)]
    while pending:
        block, instruction = pending.pop()
        while instruction and not isinstance(memory.access_of.get(instruction), MemoryDef):
            instruction = instruction.previous
        if instruction or block is function.entry:
            found.add(memory.access_of[instruction] if instruction else memory.live_on_entry)
            continue
        for source in set(block.predecessors) - seen:
            if source in memory.tree:
                seen.add(source)
                pending.append((source, source.last))
    return found


def test_looking_through_phis_gives_exactly_the_defs_that_reach():
    checked = 0
    for function in random_functions(300):
        memory = mk.memory_ssa(function)
        memory.verify()
        for instruction, access in memory.access_of.items():
            if instruction.block not in memory.tree or "@k" in str(instruction):
                continue
            versions = [access.defining]
            for version in versions:
                if isinstance(version, MemoryPhi):
                    versions += [
                        v for v, source in version.incoming if source in memory.tree and v not in versions
                    ]
            assert {v for v in versions if not isinstance(v, MemoryPhi)} == last_writers(
                function, memory, instruction
            )
            checked += 1
    assert checked > 500


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda m: setattr(m["%v"], "defining", m[1]), "the version that reaches it is 3"),
        (lambda m: m[4].set_operand(1, m[2]), "%latch ends with version 3"),
        (lambda m: m[3].uses.clear(), "missing from the users"),
        (lambda m: m.access_of.pop(m["%v"].instruction), "needs a MemoryUse"),
        (lambda m: m[3].blocks.__setitem__(0, m.function["then"]), "one operand for each edge"),
        (lambda m: mk.ir.erase(m[2].instruction), "has been erased"),
        (lambda m: mk.ir.move(m[2].instruction, m.function["latch"].terminator), "has moved"),
        (
            lambda m: mk.ir.retarget_edge(*(m.function[b] for b in ("then", "latch", "exit"))),
            "needs a MemoryPhi",
        ),
    ],
)
def test_the_verifier_catches(damage, says):
    memory = mk.memory_ssa(mk.example("counter"))
    damage(memory)
    with pytest.raises(mk.IRError, match=says):
        memory.verify()


@pytest.mark.parametrize(
    "call",
    [
        "void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)",
        "void @llvm.sideeffect()",
        "void @llvm.donothing()",
        "void @llvm.prefetch.p0(ptr %p, i32 0, i32 0, i32 1)",
        "double @llvm.sqrt.f64(double 2.0)",
        "ptr @llvm.stacksave.p0()",
        "ptr @llvm.launder.invariant.group.p0(ptr %p)",
        "i32 @llvm.vector.reduce.add.v2i32(<2 x i32> zeroinitializer)",
        "<2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, <2 x i1> poison, <2 x i32> poison)",
        'i1 @llvm.allow.runtime.check(metadata !"x")',
    ],
)
def test_an_undeclared_intrinsic_is_classified_as_llvm_does(call):
    text = f"define void @f(ptr %p) {{\n call {call}\n ret void\n}}"
    assert intrinsics.family(call.split("@")[1].split("(")[0])
    assert accesses_by_function(mk.run_passes(mk.parse(text), UNOPTIMISED)) == accesses_by_function(
        opt_prints(text, UNOPTIMISED)
    )


def test_tables_and_graphs():
    memory = mk.memory_ssa(mk.example("counter"))
    assert set(memory.to_networkx().edges()) == {
        ("1", "liveOnEntry"),
        ("4", "1"),
        ("4", "3"),
        ("2", "4"),
        ("3", "4"),
        ("3", "2"),
        ("use 1", "3"),
    }
    assert memory.to_pandas().loc["3", "users"] == "4, use 1"
