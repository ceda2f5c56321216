"""Valid input with one small change."""

import json
import random
import re

import mssa_kit as mk

from support.tools import llvm_accepts

TOKEN = re.compile(r'[%@!#]?"[^"\n]*"|[%@!#]?[-\w.$]+:?|\S')
ODD = [
    "-1",
    "0",
    "99999999999999999999999",
    "i0",
    "i1",
    "ptr",
    "void",
    "label",
    "undef",
    "null",
    "1.5",
    '"',
    "\0",
    "é",
]


def mutated(text, rng):
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith(";")]
    at, other, roll = rng.randrange(len(lines)), rng.randrange(len(lines)), rng.random()
    token = rng.choice(list(TOKEN.finditer(lines[at])))
    if roll < 0.1:
        del lines[at]
    elif roll < 0.17:
        lines.insert(other, lines[at])
    elif roll < 0.27:
        lines[at], lines[other] = lines[other], lines[at]
    elif roll < 0.3:
        lines[at:] = [lines[at][: token.start()]]
    else:
        words = TOKEN.findall("\n".join(lines))
        alike = rng.choice([word for word in words if word[0] == token[0][0]])
        new = rng.choice(["", rng.choice(words), alike, alike, rng.choice(ODD), f"{token[0]} {token[0]}"])
        lines[at] = lines[at][: token.start()] + new + lines[at][token.end() :]
    return "\n".join(lines) + "\n"


def fuzz_ir(texts, count, seed=0, judge=llvm_accepts):
    """How many mutants LLVM rejects, and those of them that we accept. Anything but a KitError propagates."""
    rng, rejected, missed = random.Random(seed), 0, []
    for _ in range(count):
        original = rng.choice(texts)
        text = mutated(original, rng)
        try:
            module = mk.parse_module(text)
            mk.run_passes(module, "print<memoryssa>,mem2reg,load-elim,dse")
            str(module)
        except mk.KitError:
            module = None
        if not judge(text):
            rejected += 1
            missed += [sorted(set(text.split("\n")) ^ set(original.split("\n")))] * (module is not None)
    return rejected, missed


def fuzz_jscop(count, seed=0):
    """How many mutants were accepted."""
    rng, accepted = random.Random(seed), 0
    scops = [mk.find_scop(mk.example(name)) for name in ("copying", "row_sums", "total")]
    for _ in range(count):
        scop = rng.choice(scops)
        text = mk.export_jscop(scop)
        if rng.random() < 0.3:
            text = mutated(text, rng)
        else:
            content = json.loads(text)
            statement = rng.choice(content["statements"])
            owner = rng.choice([content, statement, statement, *statement["accesses"]])
            key = rng.choice(list(owner))
            is_text = isinstance(owner[key], str) and rng.random() < 0.8
            owner[key] = (
                mutated(owner[key], rng) if is_text else rng.choice([None, 7, [], [1], {}, "", "{ }"])
            )
            text = json.dumps(content)
        try:
            mk.verify(mk.generate(mk.import_jscop(scop, text)))
            accepted += 1
        except mk.IRError:
            raise
        except mk.KitError:
            pass
    return accepted
