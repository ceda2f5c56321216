"""Which row of an old version of a function each row of a new version is."""

from __future__ import annotations

from collections import defaultdict, deque
from difflib import SequenceMatcher
from typing import NamedTuple

from mssa_kit.ir import Function, Instruction


class Match(NamedTuple):
    was: dict[Instruction, Instruction]  # for each new row that is not simply added
    moved: dict[Instruction, None]
    edited: dict[Instruction, None]


def match(old: Function, new: Function) -> Match:
    found = Match({}, {}, {})
    old_blocks = {block.name: list(block) for block in old.blocks}
    gaps: list[tuple[list[Instruction], list[Instruction]]] = []
    for block in new.blocks:
        olds, news = old_blocks.pop(block.name, []), list(block)
        if olds:
            _pair(olds.pop(), news.pop(), found)  # a terminator stays a terminator
        for kind, i, j, k, m in SequenceMatcher(
            None, list(map(str, olds)), list(map(str, news))
        ).get_opcodes():
            if kind == "equal":
                found.was.update(zip(news[k:m], olds[i:j], strict=True))
            else:
                gaps.append((olds[i:j], news[k:m]))
    spare: defaultdict[str, deque[Instruction]] = defaultdict(deque)
    for olds in [*(olds for olds, _ in gaps), *old_blocks.values()]:
        for row in olds:
            spare[str(row)].append(row)
    for row in (row for _, news in gaps for row in news if spare[str(row)]):
        found.was[row], found.moved[row] = spare[str(row)].popleft(), None
    taken = set(found.was.values())
    for olds, news in gaps:
        olds, news = [row for row in olds if row not in taken], [row for row in news if row not in found.was]
        for i, k, length in SequenceMatcher(
            None, _kinds(olds), _kinds(news), autojunk=False
        ).get_matching_blocks():
            for was, now in zip(olds[i : i + length], news[k : k + length], strict=True):
                _pair(was, now, found)
    return found


def _kinds(rows: list[Instruction]) -> list[tuple[str, str]]:
    return [(row.opcode, "" if row.name.isdigit() else row.name) for row in rows]


def _pair(was: Instruction, now: Instruction, found: Match) -> None:
    found.was[now] = was
    if str(was) != str(now):
        found.edited[now] = None
