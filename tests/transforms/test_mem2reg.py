import ctypes
import random

import networkx as nx

import mssa_kit as mk

from support.tools import jit, llvm_accepts, opt, stb


def slots_program(seed, name="f"):
    """Three variables and a budget in stack slots, on any CFG. The budget makes it end."""
    rng = random.Random(seed)
    size = rng.randint(2, 9)
    lines = [f"define i32 @{name}(i32 %n) {{", "entry:", *(f"%{slot} = alloca i32" for slot in "xyzk")]
    lines += [
        *(f"store i32 {value}, ptr %{slot}" for slot, value in zip("xyzk", ["%n", 1, 2, 40], strict=True)),
        "br label %b0",
    ]
    for b in range(size):
        read, written = rng.choice("xyz"), rng.choice("xyz")
        work = [
            f"%v{b} = load i32, ptr %{read}",
            f"%w{b} = mul i32 %v{b}, {2 * b + 3}",
            f"store i32 %w{b}, ptr %{written}",
        ]
        lines += [f"b{b}:", *[f"store i32 {b}, ptr %{rng.choice('xyz')}"] * rng.randrange(2), *work]
        lines += [f"%k{b} = load i32, ptr %k", f"%l{b} = sub i32 %k{b}, 1", f"store i32 %l{b}, ptr %k"]
        lines += [
            f"%m{b} = xor i32 %w{b}, %l{b}",
            f"%t{b} = and i32 %m{b}, 3",
            f"%e{b} = icmp sgt i32 %l{b}, 0",
        ]
        lines += [f"%s{b} = select i1 %e{b}, i32 %t{b}, i32 9"]
        cases = " ".join(f"i32 {case}, label %b{rng.randrange(size)}" for case in range(rng.randint(1, 4)))
        lines += [f"switch i32 %s{b}, label %exit [{cases}]"]
    return "\n".join([*lines, "exit:", "%r = load i32, ptr %x", "ret i32 %r", "}\n"])


TEXT = "".join(slots_program(seed, f"f{seed}") for seed in range(120))


def phis_by_block(module):
    return {(function.name, block.name): len(block.phis) for function in module for block in function.blocks}


def test_promoted_code_computes_the_same_natively():
    module = mk.parse_module(TEXT)
    mk.run_passes(module, "mem2reg,verify")
    assert "alloca" not in str(module)
    engines = jit(TEXT), jit(module)
    for function in module:
        before, after = (
            ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(e.get_function_address(function.name))
            for e in engines
        )
        assert [before(n) for n in range(-3, 9)] == [after(n) for n in range(-3, 9)]


def test_phis_stand_where_llvm_puts_them():
    for text in (TEXT, stb("image_write", "-O0", "-g", "-Xclang", "-disable-O0-optnone")):
        module = mk.parse_module(text)
        mk.run_passes(module, "mem2reg")
        theirs = mk.parse_module(opt(text, "mem2reg"))
        assert llvm_accepts(module)
        assert phis_by_block(module) == phis_by_block(theirs)
        assert str(module).count("= alloca") == str(theirs).count("= alloca")


def test_a_pruned_phi_is_one_from_which_a_load_can_be_reached_before_any_store():
    dropped = 0
    for function in mk.parse_module(TEXT):
        for name, choices in mk.phi_sets(function).items():
            slot, graph = function.find(name), nx.DiGraph()
            for block in function.blocks:
                first = next((i.opcode for i in block if slot in i.operands), None)
                graph.add_node(block)
                graph.add_edges_from(
                    (block, to) for to in {"load": ["read"], "store": [], None: block.successors}[first]
                )
            live = nx.ancestors(graph, "read") if "read" in graph else set()
            assert choices.minimal == list(mk.iterated_frontier(function, choices.stored_in, "worklist"))
            assert choices.semi_pruned == (choices.minimal if live else [])
            assert choices.pruned == [block for block in choices.minimal if block in live]
            dropped += len(choices.minimal) - len(choices.pruned)
    assert dropped > 50


def test_what_stays_in_memory():
    function = mk.parse("""
        declare void @keep(ptr)
        define i32 @f() {
          %escapes = alloca i32
          %volatile = alloca i32
          %punned = alloca i32
          %pointee = alloca i32
          %pointer = alloca ptr
          call void @keep(ptr %escapes)
          store volatile i32 1, ptr %volatile
          store i8 1, ptr %punned
          store ptr %pointee, ptr %pointer
          %p = load ptr, ptr %pointer
          store i32 5, ptr %p
          %v = load i32, ptr %pointee
          ret i32 %v
        }""")
    mk.mem2reg(function)
    assert [i.name for i in function.entry if i.opcode == "alloca"] == ["escapes", "volatile", "punned"]
    assert str(function.entry.terminator) == "ret i32 5"
