"""A network works best with numbers near 1. These turn an environment's own units into such."""

from typing import Any

import jax
import jax.numpy as jnp
from gymnax.environments import spaces
from jax import Array

_UNBOUNDED = 1e30  # some spaces write infinity as the largest float
_LARGEST_CODE = 32  # a grid with no more than this holds codes or counts, and not brightness


def units_of(env: Any, params: Any, first_observations: Array) -> dict[str, Any]:
    """They are kept beside an agent's weights, so that it acts in those that it learned in."""
    units = {}
    if isinstance(space := env.action_space(params), spaces.Box):
        low, high = bounds(space)
        units["action_centre"] = (low + high) / 2
        units["action_radius"] = jnp.where(high > low, (high - low) / 2, 1)
    raw, _ = jax.eval_shape(env.reset, jax.random.key(0), params)
    if raw.dtype == jnp.uint8 or raw.ndim >= 2:
        seen = abs(first_observations).max()
        if raw.dtype == jnp.uint8:  # its first frame may well be black
            seen = jnp.where((seen > _LARGEST_CODE) | (seen == 0), 255.0, 1.0)
        units["brightest"] = jnp.where(seen > _LARGEST_CODE, seen, 1.0)
    return {"units": units} if units else {}


def bounds(space: spaces.Box) -> tuple[Array, Array]:
    """Of each dimension, flat. A side that has none is put 2 from the other, or at ±1."""
    low, high = (jnp.full(space.shape, x, float).ravel() for x in (space.low, space.high))
    has_low, has_high = low > -_UNBOUNDED, high < _UNBOUNDED
    low = jnp.where(has_low, low, jnp.where(has_high, high - 2, -1))
    return low, jnp.where(has_high, high, low + 2)
