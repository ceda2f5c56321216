from xml.etree import ElementTree

import pytest

import mssa_kit as mk

VIEWS = ("scop", "schedule", "dependences", "lifetimes", "generated")


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_draws_and_exports(view):
    for name, recipe in (("matmul", "delicm\ntile 2"), ("total", "show n=0"), ("split_if", "remove P")):
        bench = mk.Workbench(name, view=view, recipe=recipe)
        ElementTree.fromstring(bench.frame["svg"])
    assert bench.picture().to_bytes("png").startswith(b"\x89PNG")
    assert "no loop" in mk.Workbench("diamond", view=view).frame["instead"]


def test_the_verdict_is_on_the_new_code_and_the_recipe_can_be_undone():
    bench = mk.Workbench("stencil", view="schedule")
    bench.recipe = "interchange i0 i1"
    assert "Illegal" in bench.frame["recipe"]["problem"] and "broken" in bench.frame["svg"]
    bench.recipe += "\nforce"
    assert bench.verdict.answer == "differs" and len(bench.frame["panels"]) == 2
    bench.replace("%from", "%from = getelementptr [8 x i32], ptr %A, i64 %i, i64 %j")
    assert bench.verdict and "broken" not in bench.frame["svg"]
    bench.view = "dominators"
    assert bench.verdict.answer == "differs" and bench.frame["recipe"] is None
    for _ in range(3):
        bench.undo()
    assert bench.recipe == ""


def test_every_line_that_a_menu_offers_is_understood():
    bench = mk.Workbench("copying", view="scop")
    offered = bench.frame["recipe"]
    for line in offered["schedules"] + offered["options"]:
        bench.recipe = line
        assert not bench.frame["recipe"]["problem"].startswith("Line"), line


def test_a_conflict_is_marked_on_the_chart():
    bench = mk.Workbench("row_sums", view="lifetimes", recipe="map s__phi A[0]")
    assert "✗" in bench.frame["svg"]
    bench.recipe = "map s__phi A[i0]"
    assert "✗" not in bench.frame["svg"] and bench.verdict


def test_the_stepper_shows_a_phi_float_and_land():
    bench = mk.Workbench("shifted", recipe="{ S[i] -> [i, 1]; P[i] -> [i + 1, 0] }").step_through(
        "polly-codegen"
    )
    floating = [n for n, step in enumerate(bench.steps) if step.state.get("floating") == "%a.loop"]
    for index, is_drawn in ((floating[-1], False), (floating[-1] + 1, True)):
        bench.go_to_step(index)
        assert ("%a.loop = phi" in bench.frame["svg"]) == is_drawn
