"""Finding, for an instruction of one arm, the one of each other arm that it could merge with."""

from __future__ import annotations

from collections.abc import Hashable

from mssa_kit.ir import Call, Instruction, LoadOrStore, Value
from mssa_kit.sinking.alike import Choice, Group, can_move, exact_operation
from mssa_kit.sinking.modelled import ModelledPhis
from mssa_kit.sinking.reach import Path
from mssa_kit.transforms.numbering import Numbering, is_pure, operation


class Twins:
    """A value's twins are the other operands of the phi that holds it. A store's have its address."""

    def __init__(self, paths: list[Path], model: ModelledPhis) -> None:
        self._paths, self._model = paths, model
        self._in_phi: dict[Value, Choice] = {}
        self.add_phis(list(model.phis))
        self._number = Numbering(lambda each: operation(each) if is_pure(each) else None)
        self._unused: list[dict[Hashable, list[Instruction]]] = [{} for _ in paths]
        for path, filed in zip(paths, self._unused, strict=True):
            for instruction in path.movable:
                for key in self._keys(instruction) if not instruction.uses and can_move(instruction) else ():
                    filed.setdefault(key, []).append(instruction)

    def add_phis(self, phis: list[Choice]) -> None:
        self._in_phi.update((choice[0], choice) for choice in phis)

    def of(self, instruction: Instruction) -> Group | None:
        found: Choice | list[Value | None] = self._in_phi.get(instruction, ())
        if not instruction.uses:
            found = [instruction, *(self._last_like(instruction, filed) for filed in self._unused[1:])]
        group = tuple(
            each
            for each, path in zip(found, self._paths, strict=False)
            if isinstance(each, Instruction) and each in path.may_move
        )
        return group if len(group) == len(self._paths) else None

    def _last_like(
        self, instruction: Instruction, filed: dict[Hashable, list[Instruction]]
    ) -> Instruction | None:
        """One with the same address if there is one; or else one that has no such twin of its own."""
        for key in self._keys(instruction):
            alike = filed.get(key, [])
            while alike and alike[-1] in self._model.sunk:
                alike.pop()
            if alike and (key == self._keys(alike[-1])[0] or self._keys(alike[-1])[0] not in self._unused[0]):
                return alike[-1]
        return None

    def _keys(self, instruction: Instruction) -> list[Hashable]:
        target = instruction.operands[-1:] if isinstance(instruction, LoadOrStore | Call) else []
        kind = exact_operation(instruction)
        return [(kind, *map(self._number, target)), kind]
