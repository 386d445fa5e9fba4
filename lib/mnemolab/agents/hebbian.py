"""A Hebbian store of sparse codes, to stand in for the episodic list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mnemolab import _checks


@dataclass(frozen=True, kw_only=True)
class Hebbian:
    """An episodic memory that keeps no list, only the weights M between units.

    Each observation has a random code of ``active`` units. Two codes share, on average, the
    fraction ``overlap`` of them. Each move does M ← ``lam`` M + p pᵀ, where p joins the codes of
    the place left and the place entered. "cue" recalls the current observation if its code
    retrieves anything; "advance" recalls the one whose code is nearest to what is retrieved.

    ``context`` is the fraction of a code's units that the task's context decides. With
    ``binding="conjunctive"`` those units stand for this place in this context. With "additive"
    they stand for the context alone, and all of its places share them.
    """

    lam: float = 0.9
    overlap: float = 0.02
    active: int = 10
    context: float = 0.0
    binding: str = "conjunctive"

    def __post_init__(self) -> None:
        _checks.number("lam", self.lam, 0, 1)
        if _checks.number("overlap", self.overlap, 0, 1):
            _checks.number("overlap, unless it is 0,", self.overlap, 1e-6, 1)
        _checks.integer("active", self.active, 1, 1000)
        _checks.one_of("binding", self.binding, ("conjunctive", "additive"))
        units = _checks.number("context", self.context, 0, 1) * self.active
        if abs(units - round(units)) > 1e-6:
            raise ValueError(
                f"context × active must be a whole number of units, not {units:g}: "
                f"use a multiple of {1 / self.active:g}, or more active units"
            )

    def draw(self, items: Sequence[tuple[int, int]], rng: np.random.Generator) -> np.ndarray:
        """The active units of each (observation, context), one row for each."""
        told = round(self.context * self.active)
        second = items if self.binding == "conjunctive" else [context for _, context in items]
        parts, first_unit = [], 0
        for keys, n in ([seen for seen, _ in items], self.active - told), (second, told):
            number = {key: i for i, key in enumerate(dict.fromkeys(keys))}
            if self.overlap and n:
                units = round(n / self.overlap)
                codes = np.array([rng.choice(units, n, replace=False) for _ in number])
            else:
                units = n * len(number)
                codes = np.arange(units).reshape(len(number), n)
            parts.append(first_unit + codes[[number[key] for key in keys]])
            first_unit += units
        return np.hstack(parts)


def shared_units(codes: np.ndarray) -> np.ndarray:
    """How many units each pair of codes has in common."""
    units, column = np.unique(codes, return_inverse=True)
    patterns = np.zeros((len(codes), len(units)))
    np.put_along_axis(patterns, column.reshape(codes.shape), 1, axis=1)
    return patterns @ patterns.T
