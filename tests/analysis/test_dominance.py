"""Each analysis against its definition, networkx and LLVM, on graphs of any shape."""

import random
import re

import networkx as nx
import pytest

import mssa_kit as mk

from support.graphs import DECLARATIONS, chain, random_functions, random_text
from support.tools import opt_prints

FUNCTIONS = random_functions(300)


def reachable_part(function):
    graph = nx.DiGraph(function.to_networkx())
    return graph.subgraph({"b0"} | nx.descendants(graph, "b0")).copy()


def dominated_by_definition(graph, root):
    """What can no longer be reached once each block is taken away."""

    def still_reached(removed):
        return (
            set()
            if removed == root
            else {root} | nx.descendants(nx.restricted_view(graph, [removed], []), root)
        )

    return {block: set(graph) - still_reached(block) for block in graph}


def names(blocks):
    return {block.name for block in blocks}


def test_the_random_graphs_have_the_hard_shapes():
    assert sum(bool(mk.natural_loops(f).irreducible_edges) for f in FUNCTIONS) > 20
    assert sum(len(reachable_part(f)) < len(f.blocks) for f in FUNCTIONS) > 20
    assert sum(any(len(set(b.successors)) < len(b.successors) for b in f.blocks) for f in FUNCTIONS) > 20


def test_dominators():
    for function in FUNCTIONS:
        graph, tree = reachable_part(function), mk.dominator_tree(function)
        dominated = dominated_by_definition(graph, "b0")
        assert {a: {b for b in graph if tree.dominates(a, b)} for a in graph} == dominated
        assert mk.dominator_sets(function) == {block: tree.dominators(block) for block in tree.preorder}
        theirs = nx.immediate_dominators(graph, "b0")
        assert set(tree.to_networkx().edges) == {(parent, b) for b, parent in theirs.items() if b != "b0"}


def test_post_dominators():
    endless = 0
    for function in FUNCTIONS:
        tree, backward = mk.post_dominator_tree(function), nx.DiGraph(function.to_networkx()).reverse()
        assert all(block in tree for block in function.blocks)
        backward.add_node("end")
        backward.add_edges_from(("end", block.name) for block in function.blocks if not block.successors)
        if len(nx.descendants(backward, "end")) < len(function.blocks):
            endless += 1
            continue
        for a, expected in dominated_by_definition(backward, "end").items():
            assert a == "end" or names(tree.subtree(function[a])) == expected
    assert 20 < endless < 250


def test_frontiers():
    for function in FUNCTIONS:
        graph = reachable_part(function)
        dominated = dominated_by_definition(graph, "b0")
        expected = {
            a: {b for p in inside for b in graph[p] if b == a or b not in inside}
            for a, inside in dominated.items()
        }
        ours = {block.name: names(joins) for block, joins in mk.dominance_frontiers(function).items()}
        assert ours == expected == nx.dominance_frontiers(graph, "b0")


def joins_by_definition(graph, defs):
    """The blocks at which paths from two different definitions first meet, with the entry as one."""
    found = set()
    for block in graph:
        # Two paths that share nothing but their end are a flow of two through the graph.
        flow = nx.DiGraph((a, "goal" if b == block else b) for a, b in graph.edges)
        flow.add_edges_from(("start", source) for source in {"b0", *defs})
        if "goal" in flow and nx.node_connectivity(flow, "start", "goal") >= 2:
            found.add(block)
    return found


@pytest.mark.parametrize("method", ["dj", "worklist"])
def test_the_idf_is_where_definitions_meet(method):
    for seed, function in enumerate(FUNCTIONS[:150]):
        graph = reachable_part(function)
        defs = [block.name for block in random.Random(seed).sample(function.blocks, 2)]
        assert names(mk.iterated_frontier(function, defs, method)) == joins_by_definition(
            graph, set(defs) & set(graph)
        )


def test_natural_loops():
    for function in FUNCTIONS:
        graph, loops = reachable_part(function), mk.natural_loops(function)
        expected = {}
        for header, inside in dominated_by_definition(graph, "b0").items():
            for latch in inside & set(graph.pred[header]):
                body = (
                    set() if latch == header else nx.ancestors(nx.restricted_view(graph, [header], []), latch)
                )
                expected.setdefault(header, {header}).update({latch}, body)
        assert {loop.header.name: names(loop.blocks) for loop in loops} == expected
        assert all(
            loop.depth == sum(loop.header.name in body for body in expected.values()) for loop in loops
        )


def test_the_printers_write_what_opt_writes():
    text = "".join(random_text(seed, f"f{seed}") for seed in range(100)) + DECLARATIONS
    module = mk.parse_module(text)
    # Building MemorySSA makes LLVM work out the tree's entry and exit times.
    assert mk.run_passes(module, "print<domtree>") == opt_prints(text, "require<memoryssa>,print<domtree>")

    def unordered(printed):
        functions = re.split(r"DominanceFrontier for function: ", printed)
        return [
            sorted((line.split("\t")[0], sorted(line.split()[5:])) for line in f.splitlines())
            for f in functions
        ]

    assert unordered(mk.run_passes(module, "print<domfrontier>")) == unordered(
        opt_prints(text, "print<domfrontier>")
    )


def test_a_chain_of_ten_thousand_blocks():
    function = mk.parse(chain(10_000))
    assert mk.dominator_tree(function).level[function["b9999"]] == 9999
    assert mk.post_dominator_tree(function).dominates("b9999", "b0")
    assert not any(mk.dominance_frontiers(function).values())
    assert len(mk.natural_loops(function)) == len(mk.iterated_frontier(function, function.blocks)) == 0
    memory = mk.memory_ssa(function.copy())
    memory.verify()
    assert repr(list(memory)[-1]) == "MemoryUse(10000)"
    mk.mem2reg(function)


def test_tables_and_graphs():
    function = mk.example("nested")
    assert mk.dominator_tree(function).to_pandas().loc["body", "idom"] == "inner"
    assert mk.dominance_frontiers(function).to_pandas().loc["inner", "frontier"] == "outer, inner"
    assert set(mk.dominance_frontiers(function).to_networkx()["body"]) == {"inner"}
    assert list(mk.natural_loops(function).to_networkx().edges) == [("outer", "inner")]
    assert list(mk.natural_loops(function).to_pandas()["depth"]) == [1, 2]
    assert list(mk.iterated_frontier(function, ["body"]).to_pandas().query("phi").index) == ["outer", "inner"]
