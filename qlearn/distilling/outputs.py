"""What a policy returns, read as a row of numbers.

For discrete actions the row has a value for each, highest for the best. For continuous ones it is
the action itself.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..knowledge.values import storable
from ..warning import warn
from ..worlds.actions import part_sizes
from ..worlds.world import World

Row = NDArray[np.float64]


def as_numpy(output: Any) -> Any:
    """A tensor as an array, and a torch distribution as its logits or else its mode."""
    if hasattr(output, "log_prob"):
        return _of_distribution(output)
    return output.detach().cpu().double().numpy() if hasattr(output, "detach") else output


def _of_distribution(distribution: Any) -> Any:
    kinds = {kind.__name__ for kind in type(distribution).__mro__}
    if "Independent" in kinds:
        return _of_distribution(distribution.base_dist)
    if "Bernoulli" in kinds:  # a logit says how much better 1 is than 0
        logits = as_numpy(distribution.logits)
        return np.stack([np.zeros_like(logits), logits], axis=-1)
    if kinds & {"Categorical", "OneHotCategorical"}:
        return as_numpy(distribution.logits)
    try:
        return as_numpy(distribution.mode)
    except NotImplementedError:
        raise InputError(
            f"the policy returned a {type(distribution).__name__}, which does not say what its "
            "likeliest action is; return that action instead"
        ) from None


class OutputReader:
    """Continuous actions are scaled from -1..1 if ``squashed``; None means that nobody has said."""

    def __init__(self, world: World, squashed: bool | None = None) -> None:
        self._world, self._squashed = world, squashed
        self._space: Any = world.env.action_space
        self._size = math.prod(world.env.action_space.shape or ())
        self._one_hot = np.eye(len(world.moves))
        self._logits: NDArray[Any] | None = None
        """For each action of several parts, the places of those among the parts' joined logits."""
        self._widths = set() if world.continuous else {len(world.moves)}
        """The sizes of an output that has scores, where an action has another size."""
        if isinstance(self._space, spaces.MultiDiscrete | spaces.MultiBinary):
            sizes = part_sizes(self._space)
            self._logits = np.array(list(np.ndindex(*sizes))) + np.cumsum(sizes) - sizes
            self._widths.add(sum(sizes))
        self._widths.discard(self._size)

    def read(self, output: Any) -> Row:
        if type(output) in (int, str) and not self._world.continuous:
            return self._one_hot[self._world.number(output)]  # type: ignore[no-any-return]
        if isinstance(output, Mapping) and not self._world.continuous:
            row = np.full(len(self._one_hot), -np.inf)
            actions = [self._world.number(storable(name, "an action")) for name in output]
            row[actions] = self._numbers(list(output.values()))
            return row
        array = self.main_output(output)
        if self._world.continuous and array.size == self._size:
            return self._point(self._floats(array))
        if array.size in self._widths:
            return self.of_parts(self._numbers(array))
        if array.size != self._size:
            raise self._misfit(output)
        if any(
            p is None or (isinstance(p, float) and not math.isfinite(p)) for p in array.tolist()
        ):
            raise InputError(f"the policy returned {output!r:.100}: a missing or infinite action")
        parts = [
            int(p) if isinstance(p, bool | float) and p % 1 == 0 else p for p in array.tolist()
        ]
        single = isinstance(self._space, spaces.Discrete)
        action = storable(parts[0], "an action") if single else ",".join(map(str, parts))
        return self._one_hot[self._world.number(action)]  # type: ignore[no-any-return]

    def of_parts(self, scores: Row) -> Row:
        """A score for each action, from scores that may be those of its parts, on the last axis."""
        if self._logits is None or scores.shape[-1] != self._logits.max() + 1:
            return scores
        return scores[..., self._logits].sum(axis=-1)  # type: ignore[no-any-return]

    def _point(self, numbers: Row) -> Row:
        if not np.isfinite(numbers).all():
            raise InputError(
                f"the policy returned {numbers}, but an action must be finite, with no number "
                "missing"
            )
        low, high = self._space.low.ravel(), self._space.high.ravel()
        if self._squashed:
            numbers = low + (numbers + 1) / 2 * (high - low)
        point: Row = numbers.clip(low, high)
        if self._squashed is None and _clipped_from_unit(numbers, point):
            self._squashed = False  # once is enough
            warn(
                f"the policy returned {numbers}, which is clipped to {self._space}. Pass "
                "squashed=True (--squashed) if it answers in -1..1, and else squashed=False"
            )
        return point

    def main_output(self, output: Any) -> NDArray[Any]:
        """Of several outputs, such as logits and a value, the scores or else the first."""
        try:
            if not isinstance(output, tuple) or self._is_flat(output):
                return np.ravel(as_numpy(output))
            first, *_ = parts = [as_numpy(part) for part in output if part is not None]
            if np.size(first) == self._size and _is_whole(output[0]):  # an action, and a memory
                return np.ravel(first)
            arrays = [part for part in parts if isinstance(part, np.ndarray | list)]
            return np.ravel(next((part for part in arrays if np.size(part) in self._widths), first))
        except (ValueError, TypeError):
            raise self._misfit(output) from None

    def _is_flat(self, output: tuple[Any, ...]) -> bool:
        """Whether a tuple is itself an action, or itself the scores."""
        if not all(map(np.isscalar, output)):
            return False
        pair = len(output) == 2 and _is_whole(output[0])  # an action, and such as its probability
        return len(output) == self._size or (len(output) in self._widths and not pair)

    def _floats(self, array: Any) -> Row:
        try:
            return np.array(array, float)
        except (TypeError, ValueError):
            raise self._misfit(array) from None

    def _numbers(self, array: Any) -> Row:
        return ranking(self._floats(array))

    def _misfit(self, output: Any) -> InputError:
        scores = f" or {max(self._widths)} scores, one for each" if self._widths else ""
        return InputError(
            f"the policy must return one action of {self._space}{scores}, not {output!r:.100}"
        )


def ranking(scores: Row) -> Row:
    """``scores``, if they single out some actions. -inf rules one out."""
    if not scores.size or not np.isfinite(scores.max(axis=-1)).all():
        raise InputError(
            f"the policy returned {scores}, which ranks no action: the best score must be finite, "
            "and none may be missing"
        )
    return scores


def _clipped_from_unit(numbers: Row, point: Row) -> bool:
    """Whether ``numbers`` lie in -1..1, and further from ``point`` than a float32 is rounded."""
    return bool(np.abs(numbers - point).max() > 1e-6 and np.abs(numbers).max() <= 1)


def _is_whole(output: Any) -> bool:
    if hasattr(output, "is_floating_point"):
        return not output.is_floating_point()
    return not hasattr(output, "log_prob") and np.asarray(output).dtype.kind != "f"
