"""StableHLO and CHLO, as JAX writes them."""

from collections.abc import Callable, Iterator
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from front_end_ops import Make, brief, floats, grid, positive, spelled, whole

X, IMAGE, CUBE = floats(3, 5), floats(1, 2, 5, 6), floats(2, 3, 4)
DIVISOR = np.where(X[::-1] == 0, np.float32(1.5), X[::-1])
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1], np.float32)
BOTH = [False, True]


def _make(function: Callable, arrays: tuple, settings: dict) -> tuple[str, tuple[str, ...]]:
    lowered = jax.jit(lambda *a: function(*a, **settings), keep_unused=True).lower(*arrays)
    return lowered.as_text(), tuple(map(spelled, arrays))


def call(function: Callable, *arrays: np.ndarray, **choices: list) -> Iterator[tuple[str, Make]]:
    for settings in grid(**choices):
        said = [*map(brief, arrays), *(f"{name}={v}" for name, v in settings.items())]
        yield (
            f"jax.{function.__name__}({', '.join(said)})",
            partial(_make, function, arrays, settings),
        )


def window(x, kind, size, strides, padding, dilation=None, base=None):
    start, body = {"max": (-np.inf, lax.max), "sum": (0.0, lax.add), "product": (1.0, lax.mul)}[
        kind
    ]
    return lax.reduce_window(x, np.float32(start), body, size, strides, padding, base, dilation)


def pool_gradient(x, padding, strides):
    return jax.grad(lambda x: window(x, "max", (2, 3), strides, padding).sum())(x)


def pad(x, config):
    return lax.pad(x, np.float32(7), config)


def take(x, at, mode, axis):
    return jnp.take(x, at, axis, mode=mode)


def update(x, at, values, kind, mode):
    return getattr(x.at[at], kind)(values, mode=mode)


def update_columns(x, at, values, kind):
    return getattr(x.at[:, at], kind)(values)


def update_each_row(x, at, values):
    return jax.vmap(lambda row, place, value: row.at[place].add(value))(x, at, values)


def window_at(x, at):
    return lax.dynamic_slice(x, list(at), (2, 2), allow_negative_indices=False)


def update_at(x, part, at):
    return lax.dynamic_update_slice(x, part, list(at), allow_negative_indices=False)


def product(x, y, dims):
    return lax.dot_general(
        x, y, dims, preferred_element_type=jnp.int32 if x.dtype.kind != "f" else None
    )


def real_transform(x):
    spectrum = jnp.fft.rfft(x)
    return spectrum.real, spectrum.imag


def _elementwise() -> Iterator[tuple[str, Make]]:
    for function in (
        lax.erf,
        lax.erfc,
        lax.asinh,
        lax.sinh,
        lax.cosh,
        lax.atan,
        lax.tan,
        lax.cbrt,
        lax.expm1,
        lax.logistic,
        lax.bessel_i1e,
    ):
        yield from call(function, X)
    for function in (lax.lgamma, lax.digamma, lax.log1p, lax.rsqrt):
        yield from call(function, positive(3, 5))
    for function in (lax.erf_inv, lax.asin, lax.acos, lax.atanh):
        yield from call(function, X / np.float32(4))
    for function in (lax.sign, lax.is_finite, lax.abs, lax.tanh, jnp.argmax, jnp.sort, jnp.max):
        yield from call(function, SPECIAL)
    for function in (lax.max, lax.min, lax.ne, lax.le, lax.atan2, lax.pow, lax.nextafter):
        yield from call(function, SPECIAL, SPECIAL[::-1].copy())
    yield from call(lax.round, X, rounding_method=list(lax.RoundingMethod))
    yield from call(
        lax.reduce_precision, X / np.float32(3), exponent_bits=[2, 5], mantissa_bits=[0, 3]
    )
    for function in (lax.rem, lax.atan2, jnp.floor_divide):
        yield from call(function, X, DIVISOR)
    yield from call(lax.pow, X, np.round(DIVISOR))
    yield from call(lax.clamp, DIVISOR, X, -DIVISOR)
    for dtype in ("int32", "uint8", "uint32"):
        left, right = whole(dtype, 3, 5), whole(dtype, 3, 5, seed=1)
        for function in (lax.div, lax.rem, lax.max, lax.lt):
            yield from call(function, left, right)
        for function in (lax.shift_left, lax.shift_right_arithmetic, lax.shift_right_logical):
            yield from call(function, left, right % 8)
        for function in (lax.sign, lax.clz, lax.population_count, jnp.argmax, jnp.min, jnp.sort):
            yield from call(function, left)
        yield from call(lax.clamp, right, left, right // 2 + 60)
        yield from call(
            lax.convert_element_type, left, new_dtype=["float32", "int16", "uint16", "bool"]
        )
        yield from call(lax.top_k, left, k=[2])
        yield from call(lax.cummax, left, axis=[1])
        yield from call(product, left, right, dims=[(((1,), (1,)), ((), ()))])
    for function in (lax.max, lax.lt, lax.bitwise_xor):
        yield from call(function, X > 0, DIVISOR > 0)
    yield from call(lax.convert_element_type, X > 0, new_dtype=["float32", "int32"])
    yield from call(
        lax.convert_element_type, X * np.float32(80), new_dtype=["int8", "uint8", "bool", "float16"]
    )
    yield from call(lax.bitcast_convert_type, X, new_dtype=["int32", "uint8"])
    yield from call(lax.bitcast_convert_type, whole("uint8", 3, 4), new_dtype=["int32"])


def _windows() -> Iterator[tuple[str, Make]]:
    paddings = [((0, 0), (0, 0)), ((1, 0), (1, 2))]
    yield from call(
        window,
        X,
        kind=["max", "sum"],
        size=[(2, 2)],
        strides=[(1, 2)],
        padding=paddings,
        dilation=[None, (1, 2)],
        base=[None, (2, 1)],
    )
    rows = [((0, 0), ends) for ends in ((4, 0), (0, 4), (2, 2), (3, 1))]
    yield from call(
        window, X, kind=["max", "sum", "product"], size=[(1, 5)], strides=[(1, 1)], padding=rows
    )
    pools = [((0, 0), (1, 0), (0, 2), (0, 0))]
    yield from call(
        window,
        floats(1, 5, 6, 2),
        kind=["max", "sum"],
        size=[(1, 2, 3, 1)],
        strides=[(1, 2, 1, 1)],
        padding=pools,
        dilation=[None, (1, 2, 1, 1)],
        base=[None, (1, 1, 2, 1)],
    )
    yield from call(pool_gradient, X, padding=["VALID", "SAME"], strides=[(1, 1), (2, 2)])
    for function in (lax.cumsum, lax.cumprod, lax.cummin, lax.cumlogsumexp):
        yield from call(function, CUBE, axis=[0, 2], reverse=BOTH)
    convolve, weights = lax.conv_general_dilated, floats(2, 2, 2, 3)
    edges = [((0, 0), (0, 0)), ((1, 0), (2, 1)), ((-1, 1), (0, -1))]
    yield from call(
        convolve,
        IMAGE,
        weights,
        window_strides=[(2, 1)],
        padding=edges,
        lhs_dilation=[None, (1, 2)],
        rhs_dilation=[None, (2, 1)],
    )
    plain = {"window_strides": [(1, 2)], "padding": ["SAME"]}
    yield from call(convolve, IMAGE, floats(4, 1, 2, 3), **plain, feature_group_count=[2])
    yield from call(
        convolve, floats(1, 4, 3, 3), floats(6, 2, 2, 2), **plain, feature_group_count=[2]
    )
    yield from call(convolve, floats(4, 2, 3, 3), weights, **plain, batch_group_count=[2])
    layouts = [("NHWC", "HWIO", "NHWC"), ("CHWN", "WHOI", "HNCW"), ("NWHC", "HWIO", "NHWC")]
    yield from call(
        convolve, floats(2, 4, 5, 2), floats(2, 3, 2, 2), **plain, dimension_numbers=layouts
    )
    yield from call(
        convolve,
        floats(1, 4, 5, 2),
        floats(2, 3, 1, 4),
        **plain,
        dimension_numbers=layouts[:1],
        feature_group_count=[2],
    )
    yield from call(
        convolve,
        whole("uint8", 1, 2, 5, 6),
        whole("uint8", 2, 2, 2, 3),
        **plain,
        preferred_element_type=["int32"],
    )
    yield from call(jax.image.resize, X, shape=[(5, 3)], method=["nearest", "linear"])


def _moves() -> Iterator[tuple[str, Make]]:
    yield from call(
        pad, X, config=[((1, 2, 0), (0, 0, 2)), ((-1, 0, 1), (2, -3, 1)), ((-1, -1, 0), (-2, 3, 0))]
    )
    yield from call(lax.slice, X, start_indices=[(0, 1)], limit_indices=[(3, 5)], strides=[(2, 3)])
    yield from call(lax.rev, CUBE, dimensions=[(0, 2)])
    inside, outside = np.array([2, 0], np.int32), np.array([7, -9], np.int32)
    for at in (inside, outside, np.array([200, 1], np.uint8)):
        yield from call(window_at, X, at)
        yield from call(update_at, X, floats(2, 2), at)
        yield from call(take, X, at, mode=["clip", "fill"], axis=[0, 1])
        yield from call(update, X, at, floats(2, 5), kind=["set", "add"], mode=["drop", "clip"])
    twice = np.array([1, 1], np.int32)
    yield from call(update, X, twice, floats(2, 5), kind=["set", "add", "mul", "max"], mode=[None])
    yield from call(update_columns, X, inside, floats(3, 2), kind=["set", "min"])
    yield from call(update_each_row, X, np.array([4, 0, 2], np.int32), floats(3))
    yield from call(jnp.take_along_axis, X, np.array([[4, 0], [1, 1], [2, 3]], np.int32), axis=[1])
    yield from call(jnp.argsort, np.sign(CUBE), axis=[0, -1], descending=BOTH, stable=BOTH)
    yield from call(lax.top_k, np.sign(X), k=[3])
    yield from call(jnp.argmin, np.sign(CUBE), axis=[None, 1])
    dims = [
        (((2,), (0,)), ((), ())),
        (((2, 1), (0, 1)), ((0,), (2,))),
        (((), ()), ((1,), (1,))),
        (((0,), (2,)), ((2, 1), (0, 1))),
    ]
    yield from call(product, CUBE, floats(4, 3, 2), dims=dims)
    yield from call(real_transform, floats(2, 8))


def cases() -> Iterator[tuple[str, Make]]:
    for group in (_elementwise, _windows, _moves):
        yield from group()
