"""Alias analysis, against opt-22's aa-eval and against the addresses that a run really computes."""

import random
import re

import pytest

import mssa_kit as mk
from mssa_kit.analysis.alias import ALIAS_RULES

from support.tools import run

TAGS = """
!0 = !{!"root"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = distinct !{!6}
!7 = distinct !{!7, !6}
!8 = !{!7}
"""


def function(body):
    return mk.parse(f"""
        @g = global i32 0
        @h = global i32 0
        @k = constant i32 0
        declare void @any()
        declare void @given(ptr) memory(argmem: readwrite)
        declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
        define void @f(ptr %p, ptr %q, ptr noalias %r, i64 %i, i64 %j, i1 %c) {{
          {body.replace(";", chr(10))}
          ret void
        }} {TAGS}""")


def gep(name, base, index, type_="i32"):
    return f"%{name} = getelementptr inbounds {type_}, ptr {base}, i64 {index};"


def pair(first, second, tags=("", "")):
    return f"store i32 1, ptr {first}{tags[0]}; %v = load i32, ptr {second}{tags[1]}"


APART = {
    "objects": pair("@g", "@h"),
    "noalias": pair("%p", "%r"),
    "escape": "%s = alloca i32; %x = load ptr, ptr %p;" + pair("%s", "%x"),
    "size": "store i64 1, ptr %p; %v = load i32, ptr @g",
    "offsets": gep("x", "%p", 1) + pair("%p", "%x"),
    "indices": gep("x", "%p", "%i", "i64")
    + gep("y", "%p", "%j", "i64")
    + gep("z", "%y", 1)
    + pair("%x", "%z"),
    "phis": "%x = select i1 %c, ptr @g, ptr @k;" + pair("@h", "%x"),
    "attributes": "call void @given(ptr @g); %v = load i32, ptr @h",
    "constant": "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false); %v = load i32, ptr @k",
    "tbaa": pair("%p", "%q", (", !tbaa !4", ", !tbaa !5")),
    "scopes": pair("%p", "%q", (", !alias.scope !8", ", !noalias !8")),
}


def last_two(body, off=()):
    matrix = mk.alias_matrix(function(body), off)
    return matrix.between(*matrix.instructions[-2:])


def test_every_rule_but_the_one_about_loops_has_a_case():
    assert set(ALIAS_RULES) - set(APART) == {"iterations"}


@pytest.mark.parametrize("rule", APART)
def test_a_rule_separates_its_case_until_it_is_switched_off(rule):
    answer = last_two(APART[rule])
    assert answer.kind in ("no", "none") and len(answer.why) > 15
    assert answer.rule == rule or rule == "attributes"
    assert last_two(APART[rule], [rule]).kind not in ("no", "none")


@pytest.mark.parametrize(
    "body",
    [
        *(body for body in APART.values() if "call" not in body),
        pair("%p", "%q"),
        pair("%p", "@g"),
        gep("x", "%p", 1) + gep("y", "%p", 4, "i8") + pair("%x", "%y"),
        gep("x", "%p", 2, "i8") + pair("%p", "%x"),
        gep("x", "%p", "%i") + gep("y", "%p", "%j") + pair("%x", "%y"),
        "%s = alloca i32; call void @given(ptr %s); %x = load ptr, ptr %p;" + pair("%s", "%x"),
    ],
)
def test_llvm_gives_the_same_answer(body):
    flags = ["-passes=aa-eval", "-print-all-alias-modref-info", "-evaluate-aa-metadata", "-disable-output"]
    printed = run("opt-22", *flags, text=str(function(body).module)).stderr
    [theirs] = re.findall(r"(No|May|Partial|Must)Alias[^:]*: +%v = load.*<-> +store", printed)
    assert last_two(body).kind == theirs.lower()


def test_a_misspelt_rule_is_refused():
    with pytest.raises(mk.KitError, match="noalias"):
        mk.alias_matrix(mk.example("aliases"), ["noalais"])


def random_address(rng, name):
    """Narrow indices that wrap, with and without the flags that rule that out."""
    lines, pointer = [], "%p"
    for step in range(rng.randint(0, 2)):
        value, at = rng.choice(["%i", "%i", "%j", "3"]), f"%{name}{step}"
        for n in range(rng.randint(0, 2)):
            operation = rng.choice(
                ["add", "add nsw", "add nuw", "mul", "mul nsw", "shl", "sub nsw", "and", "lshr", "or"]
            )
            lines.append(f"{at}.{n} = {operation} i4 {value}, {rng.choice([1, 2, 3])}")
            value = f"{at}.{n}"
        lines.append(f"{at}.x = {rng.choice(['sext', 'zext'])} i4 {value} to i64")
        element = rng.choice(["i8", "i16", "i32", "[3 x i8]"])
        lines.append(
            f"{at} = getelementptr {rng.choice(['', 'inbounds'])} {element}, ptr {pointer}, i64 {at}.x"
        )
        pointer = at
    return lines, pointer, rng.choice([1, 2, 4])


def test_each_definite_answer_holds_for_every_index():
    definite = 0
    for seed in range(150):
        rng = random.Random(seed)
        (first, a, a_size), (second, b, b_size) = random_address(rng, "a"), random_address(rng, "b")
        body = "\n".join(["%p = getelementptr i8, ptr %buffer, i64 200", *first, *second])
        accesses = f"%x = load i{8 * a_size}, ptr {a}, align 1\n%y = load i{8 * b_size}, ptr {b}, align 1"
        distance = f"%m = ptrtoint ptr {a} to i64\n%n = ptrtoint ptr {b} to i64\n%d = sub i64 %m, %n"
        f = mk.parse(
            f"define i64 @f(ptr %buffer, i4 %i, i4 %j) {{\n{body}\n{accesses}\n{distance}\nret i64 %d\n}}"
        )
        kind = mk.alias_matrix(f).between("%x", "%y").kind
        definite += kind != "may"
        for i in range(16 * (kind != "may")):
            for j in (0, 1, 7, 8, 15):
                try:
                    d = mk.run(f, bytearray(400), i, j)
                except mk.UndefinedBehaviour:
                    continue
                overlaps = -a_size < d < b_size
                assert {"no": not overlaps, "partial": overlaps, "must": d == 0}[kind], (seed, i, j)
    assert definite > 25
